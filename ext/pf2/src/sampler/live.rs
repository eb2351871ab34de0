//! What the handler and the hooks must know at once, without a lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use pf2_native::timer::kernel_tick;

use super::Config;

pub static LIVE: Live = Live {
    on: AtomicBool::new(false),
    wall: AtomicBool::new(false),
    native: AtomicBool::new(false),
    interval: AtomicU64::new(0),
    tick: AtomicU64::new(0),
    continuations: AtomicBool::new(false),
    ractors: AtomicBool::new(false),
};

pub struct Live {
    on: AtomicBool,
    wall: AtomicBool,
    native: AtomicBool,
    interval: AtomicU64,
    tick: AtomicU64,
    continuations: AtomicBool,
    ractors: AtomicBool,
}

impl Live {
    pub(super) fn turn_on(&self, config: &Config) {
        self.wall.store(config.wall, Relaxed);
        self.native.store(config.native, Relaxed);
        self.interval.store(config.interval, Relaxed);
        self.tick.store(kernel_tick().as_nanos() as u64, Relaxed);
        self.on.store(true, Release);
    }

    pub(super) fn turn_off(&self) {
        self.on.store(false, Release);
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.on.load(Acquire)
    }

    #[inline]
    pub(super) fn wall(&self) -> bool {
        self.wall.load(Relaxed)
    }

    pub(super) fn native(&self) -> bool {
        self.native.load(Relaxed)
    }

    pub(super) fn interval(&self) -> u64 {
        self.interval.load(Relaxed)
    }

    /// How often the kernel looks at CPU timers.
    pub(super) fn tick(&self) -> u64 {
        self.tick.load(Relaxed)
    }

    /// `callcc` overwrites a VM stack in place, so from now on no handler may read one.
    pub fn notice_continuations(&self) {
        self.continuations.store(true, Release);
    }

    pub(super) fn has_continuations(&self) -> bool {
        self.continuations.load(Acquire)
    }

    pub fn notice_ractors(&self) {
        self.ractors.store(true, Relaxed);
    }

    pub(super) fn forget_ractors(&self) {
        self.ractors.store(false, Relaxed);
    }

    pub(super) fn has_ractors(&self) -> bool {
        self.ractors.load(Relaxed)
    }
}
