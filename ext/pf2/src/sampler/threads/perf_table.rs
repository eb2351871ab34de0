//! Leads the handler from a perf event's descriptor to its thread. Its size is the cap on descriptors.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::ffi::c_int;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64};

use pf2_native::perf::{COUNTERS, Counter, PerfEvent};

use super::Seat;

const FREE: c_int = -1;
const TASK_CLOCK: u64 = u64::MAX;

struct Row {
    descriptor: AtomicI32,
    seat: AtomicPtr<Seat>,
    /// An index into `COUNTERS`, or `TASK_CLOCK`.
    event: AtomicU64,
    charged: AtomicU64,
}

static ROWS: [Row; 128] = [const {
    Row {
        descriptor: AtomicI32::new(FREE),
        seat: AtomicPtr::new(null_mut()),
        event: AtomicU64::new(0),
        charged: AtomicU64::new(0),
    }
}; 128];

fn free_rows() -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(|row| row.descriptor.load(Relaxed) == FREE)
}

pub fn has_room_for(events: usize) -> bool {
    free_rows().take(events).count() == events
}

/// A perf event that is running and in the table. Made and dropped under the registry's lock.
pub struct Armed {
    row: &'static Row,
    seat: &'static Seat,
    _event: PerfEvent,
}

impl Armed {
    pub fn new(event: PerfEvent, counter: &Counter, seat: &'static Seat) -> Option<Self> {
        let row = free_rows().next()?;
        let index = COUNTERS.iter().position(|known| known == counter);
        seat.has_task_clock.fetch_or(index.is_none(), Relaxed);
        row.seat.store(from_ref(seat).cast_mut(), Relaxed);
        row.event.store(index.map_or(TASK_CLOCK, |index| index as u64), Relaxed);
        row.charged.store(0, Relaxed);
        row.descriptor.store(event.descriptor(), Release);
        event.enable();
        Some(Self { row, seat, _event: event })
    }
}

impl Drop for Armed {
    fn drop(&mut self) {
        self.row.descriptor.store(FREE, Release);
        self.seat.has_task_clock.store(false, Relaxed);
    }
}

/// A counter other than the task clock that has overflowed.
pub struct Overflow {
    row: &'static Row,
    descriptor: c_int,
}

impl Overflow {
    /// Which of `COUNTERS`.
    pub fn event(&self) -> u64 {
        self.row.event.load(Relaxed)
    }

    /// Signals that do not queue can merge, so the count is read rather than assumed.
    pub fn uncharged(&self) -> Option<u64> {
        PerfEvent::count(self.descriptor)?.checked_sub(self.row.charged.load(Relaxed))
    }

    pub fn charge(&self, count: u64) {
        self.row.charged.fetch_add(count, Relaxed);
    }
}

pub fn find(descriptor: c_int) -> Option<(&'static Seat, Option<Overflow>)> {
    let row = ROWS.iter().find(|row| row.descriptor.load(Acquire) == descriptor)?;
    // SAFETY: the pointer is null or a leaked seat.
    let seat = unsafe { row.seat.load(Relaxed).as_ref() }?;
    Some((seat, (row.event.load(Relaxed) != TASK_CLOCK).then_some(Overflow { row, descriptor })))
}

/// In a forked child. The events count its parent's threads, so they are closed but not disabled.
pub fn close_inherited() {
    for descriptor in ROWS.iter().map(|row| row.descriptor.swap(FREE, Relaxed)).filter(|&old| old != FREE) {
        // SAFETY: its owner was abandoned with the parent's sampler, and is never dropped.
        unsafe { libc::close(descriptor) };
    }
}
