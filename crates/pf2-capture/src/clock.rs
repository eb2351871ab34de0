//! Clocks, in nanoseconds unless they say otherwise.

/// The id of a native thread.
pub type Tid = libc::pid_t;

#[inline]
fn read(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let found = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    found.then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

#[inline]
pub fn now() -> u64 {
    read(libc::CLOCK_MONOTONIC).unwrap_or(0)
}

pub fn own_cpu() -> u64 {
    read(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0)
}

pub fn process_cpu() -> u64 {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or(0)
}

/// `None` once the thread has ended.
pub fn cpu_of(tid: Tid) -> Option<u64> {
    read(cpu_clock_of(tid))
}

/// Linux's MAKE_THREAD_CPUCLOCK. `pthread_getcpuclockid` needs a `pthread_t`, which Ruby does not give out.
pub fn cpu_clock_of(tid: Tid) -> libc::clockid_t {
    (!tid << 3) | 6
}

pub fn own_tid() -> Tid {
    // SAFETY: takes no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) as Tid }
}

/// A moment on the cheapest clock there is, for the hooks that run at every GVL release.
#[derive(Clone, Copy, Default)]
pub struct Ticks(pub u64);

impl Ticks {
    /// Between 10 and 20 µs. A thread that sleeps takes longer than this to come back.
    pub const BRIEF: u64 = if cfg!(target_arch = "x86_64") { 40_000 } else { 15_000 };

    #[inline]
    pub fn now() -> Self {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86_64 processor has the instruction.
        return Self(unsafe { core::arch::x86_64::_rdtsc() });
        #[cfg(not(target_arch = "x86_64"))]
        Self(now())
    }
}

/// Both clocks read together. Two of these give the rate of ticks, so nothing waits for a calibration.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub nanos: u64,
    pub ticks: Ticks,
}

impl Moment {
    pub fn now() -> Self {
        Self { nanos: now(), ticks: Ticks::now() }
    }

    /// The nanoseconds from `then` until this moment, at the rate seen since `origin`.
    pub fn since(self, then: Ticks, origin: Moment) -> u64 {
        let ticks_since = |earlier: Ticks| self.ticks.0.saturating_sub(earlier.0) as f64;
        (ticks_since(then) * self.nanos.saturating_sub(origin.nanos) as f64 / ticks_since(origin.ticks)) as u64
    }
}
