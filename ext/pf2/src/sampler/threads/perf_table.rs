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
    period: AtomicU64,
    charged: AtomicU64,
}

static ROWS: [Row; 128] = [const {
    Row {
        descriptor: AtomicI32::new(FREE),
        seat: AtomicPtr::new(null_mut()),
        event: AtomicU64::new(0),
        period: AtomicU64::new(0),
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
    pub fn new(event: PerfEvent, (counter, period): (&Counter, u64), seat: &'static Seat) -> Option<Self> {
        let row = free_rows().next()?;
        let index = COUNTERS.iter().position(|known| known == counter);
        seat.has_task_clock.fetch_or(index.is_none(), Relaxed);
        row.seat.store(from_ref(seat).cast_mut(), Relaxed);
        row.event.store(index.map_or(TASK_CLOCK, |index| index as u64), Relaxed);
        row.period.store(period, Relaxed);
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

/// The seat that a descriptor signals, and whether it is the task clock.
pub fn find(descriptor: c_int) -> Option<(&'static Seat, bool)> {
    let row = ROWS.iter().find(|row| row.descriptor.load(Acquire) == descriptor)?;
    // SAFETY: the pointer is null or a leaked seat.
    Some((unsafe { row.seat.load(Relaxed).as_ref() }?, row.event.load(Relaxed) == TASK_CLOCK))
}

/// Offers `charge` each of the seat's counters that has passed its period, as an index into `COUNTERS` and a count.
/// Signals that do not queue merge when counters overflow together, so one signal must serve them all.
pub fn charge_overflows(seat: &Seat, mut charge: impl FnMut(u64, u64) -> bool) {
    for row in &ROWS {
        let (descriptor, event) = (row.descriptor.load(Acquire), row.event.load(Relaxed));
        if descriptor != FREE
            && event != TASK_CLOCK
            && std::ptr::eq(row.seat.load(Relaxed), seat)
            && let Some(count) = PerfEvent::count(descriptor)
            && let (charged, period) = (row.charged.load(Relaxed), row.period.load(Relaxed))
            && count.checked_div(period) > charged.checked_div(period)
            && charge(event, count - charged)
        {
            row.charged.store(count, Relaxed);
        }
    }
}

/// In a forked child. The events count its parent's threads, so they are closed but not disabled.
pub fn close_inherited() {
    for descriptor in ROWS.iter().map(|row| row.descriptor.swap(FREE, Relaxed)).filter(|&old| old != FREE) {
        // SAFETY: its owner was abandoned with the parent's sampler, and is never dropped.
        unsafe { libc::close(descriptor) };
    }
}
