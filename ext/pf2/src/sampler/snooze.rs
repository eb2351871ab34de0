//! Puts off the helper's next tick for as long as samples show that there is nothing for it to catch.
//!
//! Waking a thread costs as much as ten samples. Safe in every context.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pf2_capture::clock;
use pf2_native::ticker::Pace;
use pf2_native::timer::Alarm;

/// Short enough to catch a call that blocks while holding the GVL.
pub const TICK: Duration = Duration::from_millis(25);
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// Brief stalls are seen only by chance, so after one every tick counts for this long.
const WATCHFUL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Snooze {
    alarm: Alarm,
    /// Pressing does nothing before this time.
    next_press: AtomicU64,
}

impl Snooze {
    pub fn pace(&'static self) -> Pace {
        Pace { period: TICK, longest: LONGEST_SLEEP, alarm: &self.alarm }
    }

    /// The GVL's holder is running. If it blocks from now on, the helper still looks within a tick.
    pub fn press(&self, now: u64) {
        if now > self.next_press.load(Relaxed) {
            self.refuse_for(TICK / 2);
            self.alarm.ring_in(TICK);
        }
    }

    /// There is work for the helper, so its next tick comes on time.
    pub fn disturb(&self) {
        self.refuse_for(TICK);
    }

    /// A thread has blocked while holding the GVL.
    pub fn notice_stall(&self) {
        self.refuse_for(WATCHFUL);
    }

    /// There is work that should not wait for a tick.
    pub fn wake(&self) {
        self.disturb();
        self.alarm.ring_in(Duration::from_nanos(1));
    }

    fn refuse_for(&self, time: Duration) {
        self.next_press.fetch_max(clock::now() + time.as_nanos() as u64, Relaxed);
    }
}
