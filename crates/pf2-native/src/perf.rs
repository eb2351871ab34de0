//! perf events that signal one thread each time a counter overflows.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use perf_event_open_sys::bindings as perf;
use pf2_capture::clock::Tid;

use crate::signal::Signal;

#[derive(Debug, PartialEq, Eq)]
pub struct Counter {
    pub name: &'static str,
    pub default_period: u64,
    kind: u32,
    config: u32,
}

const fn software(name: &'static str, config: u32, default_period: u64) -> Counter {
    Counter { name, default_period, kind: perf::PERF_TYPE_SOFTWARE, config }
}

const fn hardware(name: &'static str, config: u32, default_period: u64) -> Counter {
    Counter { name, default_period, kind: perf::PERF_TYPE_HARDWARE, config }
}

/// CPU time in nanoseconds. Unlike a CPU timer it is not bound to the kernel tick.
pub static TASK_CLOCK: Counter = software("task_clock", perf::PERF_COUNT_SW_TASK_CLOCK, 1_000_000);

pub static COUNTERS: [Counter; 9] = [
    software("page_faults", perf::PERF_COUNT_SW_PAGE_FAULTS, 100),
    software("minor_faults", perf::PERF_COUNT_SW_PAGE_FAULTS_MIN, 100),
    software("major_faults", perf::PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1),
    hardware("cycles", perf::PERF_COUNT_HW_CPU_CYCLES, 10_000_000),
    hardware("instructions", perf::PERF_COUNT_HW_INSTRUCTIONS, 10_000_000),
    hardware("cache_references", perf::PERF_COUNT_HW_CACHE_REFERENCES, 100_000),
    hardware("cache_misses", perf::PERF_COUNT_HW_CACHE_MISSES, 10_000),
    hardware("branches", perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 2_000_000),
    hardware("branch_misses", perf::PERF_COUNT_HW_BRANCH_MISSES, 10_000),
];

pub struct PerfEvent(OwnedFd);

impl PerfEvent {
    /// The event is silent until [`Self::enable`].
    pub fn open(counter: &Counter, period: u64, tid: Tid, signal: Signal) -> io::Result<Self> {
        let mut attributes = perf::perf_event_attr::default();
        attributes.size = size_of_val(&attributes) as u32;
        attributes.type_ = counter.kind;
        attributes.config = counter.config.into();
        attributes.sample_period = period;
        attributes.set_disabled(1);
        // A signal raised inside a system call would interrupt it, or outlive an `exec` and kill the new program.
        attributes.set_exclude_kernel(1);
        attributes.set_exclude_hv(1);

        const F_SETSIG: c_int = 10;
        const F_SETOWN_EX: c_int = 15;
        const F_OWNER_TID: c_int = 0;
        let checked = |status: c_int| if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) };
        // SAFETY: the pointers are to live locals of the types that the calls expect, and the descriptor is new.
        unsafe {
            let flags = perf::PERF_FLAG_FD_CLOEXEC.into();
            let descriptor = checked(perf_event_open_sys::perf_event_open(&mut attributes, tid, -1, -1, flags))?;
            let event = Self(OwnedFd::from_raw_fd(descriptor));
            checked(libc::fcntl(descriptor, F_SETOWN_EX, &[F_OWNER_TID, tid]))?;
            checked(libc::fcntl(descriptor, F_SETSIG, signal.number))?;
            checked(libc::fcntl(descriptor, libc::F_SETFL, libc::O_ASYNC))?;
            Ok(event)
        }
    }

    pub fn descriptor(&self) -> c_int {
        self.0.as_raw_fd()
    }

    pub fn enable(&self) {
        // SAFETY: the descriptor is an open perf event.
        unsafe { perf_event_open_sys::ioctls::ENABLE(self.descriptor(), 0) };
    }

    /// The count so far of the event behind `descriptor`. Safe in a signal handler.
    pub fn count(descriptor: c_int) -> Option<u64> {
        let mut count = 0u64;
        // SAFETY: `count` is eight writable bytes.
        (unsafe { libc::read(descriptor, (&raw mut count).cast(), 8) } == 8).then_some(count)
    }
}

impl Drop for PerfEvent {
    fn drop(&mut self) {
        // Closing is not enough while a forked child still has a copy of the descriptor.
        // SAFETY: the descriptor is an open perf event.
        unsafe { perf_event_open_sys::ioctls::DISABLE(self.descriptor(), 0) };
    }
}

/// Says what a failure of [`PerfEvent::open`] means.
pub fn explain(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM | libc::ENOSYS) => {
            "perf events are forbidden here, by kernel.perf_event_paranoid above 2 or by a seccomp filter".into()
        }
        Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP) => {
            "this machine has no such counter; most virtual machines have no hardware counters".into()
        }
        _ => format!("perf_event_open failed: {error}"),
    }
}
