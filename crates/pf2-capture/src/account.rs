//! One thread's time, from the clocks to the samples. Every nanosecond that comes in goes out exactly once.
//!
//! Only two readings are trusted for totals: the wall clock and the thread's CPU clock. Their difference is time off the
//! CPU, and the hooks' timestamps merely divide that into waiting for the GVL, waiting with the GVL released, and the
//! rest, called a stall: preempted, or blocked while holding the GVL.

use core::mem::take;

use crate::Times;
use crate::pool::{Dice, Pool};
use crate::schedstat::Schedstat;

#[derive(Clone, Copy, Debug, Default)]
pub struct Clocks {
    pub wall: u64,
    pub cpu: u64,
}

/// The latest time away from the GVL, which lasts until the clocks were read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Absence {
    /// From releasing the GVL until wanting it again. The thread may have slept, or computed.
    pub released: u64,
    /// From then on.
    pub queued: u64,
}

#[derive(Debug, Default)]
pub struct Account {
    read: Clocks,
    /// CPU time not yet charged, including what `gc` holds.
    cpu: u64,
    stalled: u64,
    gc: Pool,
    blocked: Pool,
    queued: Pool,
    dice: Dice,
    off_cpu: OffCpu,
}

impl Account {
    pub fn open(now: Clocks) -> Self {
        Self { read: now, dice: Dice(now.wall), ..Self::default() }
    }

    /// Books the time since the last reading, and returns the waiting that is due to the thread's present stack.
    pub fn advance(&mut self, now: Clocks, absence: Absence, interval: u64) -> Times {
        let cpu = now.cpu.saturating_sub(self.read.cpu);
        // The clocks are not read at one instant. Where CPU time runs ahead, the next reading makes up for it.
        let elapsed = now.wall.saturating_sub(self.read.wall).max(cpu);
        self.read = Clocks { wall: self.read.wall + elapsed, cpu: self.read.cpu + cpu };

        let queued = absence.queued.min(elapsed - cpu);
        let blocked = absence.released.min(elapsed - cpu - queued);
        let stalled = elapsed - cpu - queued - blocked;
        self.cpu += cpu;
        self.stalled += stalled;
        self.off_cpu.add(stalled, blocked, queued);
        Times {
            blocked: self.blocked.add(blocked, interval, &mut self.dice),
            gvl_wait: self.queued.add(queued, interval, &mut self.dice),
            ..Times::default()
        }
    }

    /// Sets aside as GC some CPU time that `advance` has booked, and returns what is due to the present stack.
    pub fn collected(&mut self, cpu: u64, interval: u64) -> u64 {
        let due = self.gc.add(cpu.min(self.running()), interval, &mut self.dice);
        self.cpu -= due;
        due
    }

    pub fn running(&self) -> u64 {
        self.cpu - self.gc.pending()
    }

    /// What `take_running` would give after the CPU clock was read as `cpu`.
    pub fn running_at(&self, cpu: u64) -> u64 {
        self.running() + cpu.saturating_sub(self.read.cpu)
    }

    pub fn put_back_running(&mut self, taken: u64) {
        self.cpu += taken;
    }

    pub fn take_running(&mut self, at_most: u64) -> u64 {
        let taken = self.running().min(at_most);
        self.cpu -= taken;
        taken
    }

    /// Nothing until `at_least` has gathered, since the two clocks always differ a little.
    pub fn take_stalled(&mut self, at_least: u64) -> u64 {
        if self.stalled >= at_least { take(&mut self.stalled) } else { 0 }
    }

    /// Moves the part of `due.blocked` and of `stalled` during which the thread was runnable to `cpu_wait`, and
    /// returns `stalled` so divided.
    pub fn find_cpu_wait(&mut self, due: &mut Times, stalled: u64, now: Option<Schedstat>) -> Times {
        let (of_stalled, of_blocked) = self.off_cpu.runnable_shares(now);
        let part = |whole: u64, share: f64| ((whole as f64 * share) as u64).min(whole);
        let (from_stalled, from_blocked) = (part(stalled, of_stalled), part(due.blocked, of_blocked));
        due.blocked -= from_blocked;
        due.cpu_wait += from_blocked;
        Times { blocked: stalled - from_stalled, cpu_wait: from_stalled, ..Times::default() }
    }

    /// The scheduler's figures belong to a native thread, so they start afresh on another.
    pub fn start_from(&mut self, schedstat: Option<Schedstat>) {
        self.off_cpu = OffCpu { before: schedstat, ..OffCpu::default() };
    }

    /// Everything that no stack has been due for yet.
    pub fn take_rest(&mut self) -> Times {
        let (running, stalled) = (self.take_running(u64::MAX), self.take_stalled(0));
        self.cpu = 0;
        Times {
            running,
            gc: self.gc.take(),
            gvl_wait: self.queued.take(),
            blocked: self.blocked.take(),
            cpu_wait: stalled,
        }
    }
}

/// Time off the CPU since the scheduler's figures were last read.
#[derive(Debug, Default)]
struct OffCpu {
    before: Option<Schedstat>,
    stalled: u64,
    blocked: u64,
    queued: u64,
}

impl OffCpu {
    fn add(&mut self, stalled: u64, blocked: u64, queued: u64) {
        self.stalled += stalled;
        self.blocked += blocked;
        self.queued += queued;
    }

    /// The shares of stalled and of blocked time that were spent runnable.
    fn runnable_shares(&mut self, now: Option<Schedstat>) -> (f64, f64) {
        let Self { before, stalled, blocked, queued } =
            core::mem::replace(self, Self { before: now, ..Self::default() });
        // With nothing to compare, a stall is most likely preemption and a release most likely a wait.
        let (Some(before), Some(now)) = (before, now) else { return (1.0, 0.0) };
        if now.turns == before.turns {
            // The thread never left its CPU, so a hypervisor took the time.
            return (1.0, 1.0);
        }
        let runnable = now.queued.saturating_sub(before.queued);
        let share = |part: u64, whole: u64| if part >= whole { 1.0 } else { part as f64 / whole as f64 };
        (share(runnable, stalled), share(runnable.saturating_sub(stalled), (blocked + queued).max(1)))
    }
}
