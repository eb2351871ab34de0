//! POSIX timers that signal one thread.

use std::ffi::c_int;
use std::io;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::time::TimeSpec;
use nix::time::{ClockId, clock_getres};
use pf2_capture::clock::{Tid, cpu_clock_of, own_tid};

use crate::signal::Signal;

/// Not nix's timer, which cannot name a real-time signal.
pub struct Timer(usize);

impl Timer {
    /// Signals `tid` with `value` at the first kernel tick that finds it running, and then every `interval` of its CPU
    /// time. That never interrupts a blocked call, since a blocked thread's clock stands still.
    pub fn on_cpu_clock(tid: Tid, signal: Signal, value: usize, interval: Duration) -> io::Result<Self> {
        let timer = Self::create(cpu_clock_of(tid), tid, signal.number, value)?;
        if set(timer.0, Duration::from_nanos(1), interval) { Ok(timer) } else { Err(io::Error::last_os_error()) }
    }

    fn create(clock: libc::clockid_t, tid: Tid, signal: c_int, value: usize) -> io::Result<Self> {
        // SAFETY: zero is a valid `sigevent`, and every pointer is to a live local.
        unsafe {
            let mut event: libc::sigevent = zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = tid;
            event.sigev_value.sival_ptr = value as *mut _;
            let mut id = null_mut();
            let is_made = libc::timer_create(clock, &mut event, &mut id) == 0;
            if is_made { Ok(Self(id as usize)) } else { Err(io::Error::last_os_error()) }
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the id is this timer's own.
        unsafe { libc::timer_delete(self.0 as libc::timer_t) };
    }
}

fn set(id: usize, first: Duration, interval: Duration) -> bool {
    let [it_value, it_interval] = [first, interval].map(|time| *TimeSpec::from(time).as_ref());
    // SAFETY: the id of a timer that signals is the kernel's own, which refuses it once the timer is gone.
    unsafe { libc::timer_settime(id as libc::timer_t, 0, &libc::itimerspec { it_value, it_interval }, null_mut()) == 0 }
}

/// The way to a one-shot timer that any thread may set, even in a signal handler. It does nothing until it is wired.
pub struct Alarm(AtomicUsize);

const UNWIRED: usize = usize::MAX;

impl Default for Alarm {
    fn default() -> Self {
        Self(AtomicUsize::new(UNWIRED))
    }
}

impl Alarm {
    /// Until the result is dropped, the alarm signals the calling thread.
    pub fn wire(&'static self, signal: c_int) -> io::Result<Wiring> {
        let timer = Timer::create(libc::CLOCK_MONOTONIC, own_tid(), signal, 0)?;
        self.0.store(timer.0, Relaxed);
        Ok(Wiring { alarm: self, timer })
    }

    /// Replaces the previous setting. Returns whether the alarm will ring.
    pub fn ring_in(&self, delay: Duration) -> bool {
        let id = self.0.load(Relaxed);
        id != UNWIRED && set(id, delay, Duration::ZERO)
    }
}

pub struct Wiring {
    alarm: &'static Alarm,
    timer: Timer,
}

impl Drop for Wiring {
    fn drop(&mut self) {
        // It fails if the alarm has been wired anew.
        let _ = self.alarm.0.compare_exchange(self.timer.0, UNWIRED, Relaxed, Relaxed);
    }
}

/// The kernel looks at CPU timers only this often.
pub fn kernel_tick() -> Duration {
    clock_getres(ClockId::CLOCK_MONOTONIC_COARSE).map_or(Duration::from_millis(4), Duration::from)
}
