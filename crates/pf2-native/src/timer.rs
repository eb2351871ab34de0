//! Timers on a thread's CPU clock. They never interrupt a blocked call, since a blocked thread's clock stands still.

use std::io;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::time::Duration;

use nix::sys::time::TimeSpec;
use nix::time::{ClockId, clock_getres};
use pf2_capture::clock::{Tid, cpu_clock_of};

use crate::signal::Signal;

/// Not nix's timer, which cannot name a real-time signal.
pub struct CpuTimer(libc::timer_t);

// SAFETY: a timer's id is valid throughout the process.
unsafe impl Send for CpuTimer {}

impl CpuTimer {
    /// Signals `tid` with `value` at the first kernel tick that finds it running, and then every `interval`.
    pub fn start(tid: Tid, signal: Signal, value: usize, interval: Duration) -> io::Result<Self> {
        let succeeded = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        // SAFETY: zero is a valid `sigevent`, and every pointer is to a live local.
        unsafe {
            let mut event: libc::sigevent = zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal.number;
            event.sigev_notify_thread_id = tid;
            event.sigev_value.sival_ptr = value as *mut _;
            let mut id = null_mut();
            succeeded(libc::timer_create(cpu_clock_of(tid), &mut event, &mut id))?;
            let timer = Self(id);
            let [it_value, it_interval] =
                [Duration::from_nanos(1), interval].map(|time| *TimeSpec::from(time).as_ref());
            succeeded(libc::timer_settime(id, 0, &libc::itimerspec { it_value, it_interval }, null_mut()))?;
            Ok(timer)
        }
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        // SAFETY: the id is this timer's own.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// The kernel looks at CPU timers only this often.
pub fn kernel_tick() -> Duration {
    clock_getres(ClockId::CLOCK_MONOTONIC_COARSE).map_or(Duration::from_millis(4), Duration::from)
}
