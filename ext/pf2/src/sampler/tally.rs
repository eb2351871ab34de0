//! Counts of how sampling goes. Safe in every context.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pf2_profile::{Loss, Nanos, Stats};

/// Why there is no stack where there should be one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Miss {
    #[default]
    RingFull,
    LanesBusy,
    /// Another thread was collecting garbage.
    DuringGc,
    StackChanging,
    /// Captures were taking too large a share of the thread's time.
    BackedOff,
    MemoryLimit,
}

impl Miss {
    const ALL: [Self; 6] =
        [Self::RingFull, Self::LanesBusy, Self::DuringGc, Self::StackChanging, Self::BackedOff, Self::MemoryLimit];

    pub fn cause(self) -> &'static str {
        match self {
            Self::RingFull => "ring_full",
            Self::LanesBusy => "rings_busy",
            Self::DuringGc => "during_gc",
            Self::StackChanging => "stack_changing",
            Self::BackedOff => "backed_off",
            Self::MemoryLimit => "memory_limit",
        }
    }
}

#[derive(Default)]
pub struct Tally {
    misses: [AtomicU64; Miss::ALL.len()],
    capturing: AtomicU64,
    collecting: AtomicU64,
}

impl Tally {
    pub fn missed(&self, miss: Miss) {
        if let Some(count) = self.misses.get(miss as usize) {
            count.fetch_add(1, Relaxed);
        }
    }

    pub fn captured_for(&self, nanos: u64) {
        self.capturing.fetch_add(nanos, Relaxed);
    }

    pub fn collected_for(&self, nanos: u64) {
        self.collecting.fetch_add(nanos, Relaxed);
    }

    pub fn take(&self) -> Stats {
        let capture_time = Nanos(self.capturing.swap(0, Relaxed));
        let own_time = capture_time + Nanos(self.collecting.swap(0, Relaxed));
        let mut stats = Stats { capture_time, own_time, ..Stats::default() };
        for (miss, count) in Miss::ALL.into_iter().zip(&self.misses) {
            match count.swap(0, Relaxed) {
                0 => {}
                count => stats.add_loss(miss.cause(), Loss { count, time: Nanos::ZERO }),
            }
        }
        stats
    }
}
