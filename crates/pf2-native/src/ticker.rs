//! A background thread that the program cannot notice.

use std::io;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::time::TimeSpec;
use pf2_capture::clock::own_tid;

use crate::timer::{Alarm, Wiring};

/// Ruby keeps this signal for itself and sends it only to its own threads, so waiting for it takes nobody's away.
const WAKE_UP: Signal = Signal::SIGVTALRM;

pub struct Ticker {
    shared: Arc<Shared>,
}

/// Ticks are `period` apart. Whoever sets `alarm` in between puts the next off, to at most `longest` after the last.
#[derive(Clone, Copy)]
pub struct Pace {
    pub period: Duration,
    pub longest: Duration,
    pub alarm: &'static Alarm,
}

#[derive(Default)]
struct Shared {
    stopping: AtomicBool,
    /// 0 until the thread runs.
    tid: AtomicI32,
    /// Held during a tick. The alarm is wired at the first, which a short session does not live to see.
    ticking: Mutex<Option<Wiring>>,
}

impl Ticker {
    /// The thread blocks all signals, so that none meant for the program lands on it.
    pub fn start(name: &str, pace: Pace, tick: impl FnMut() + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let own = Arc::clone(&shared);
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let spawned = thread::Builder::new().name(name.into()).spawn(move || own.run(pace, tick));
        mask.thread_set_mask()?;
        spawned.map(|_detached| Self { shared })
    }

    /// Asks the thread to end, without waiting.
    pub fn stop(&self) {
        if !self.shared.stopping.swap(true, SeqCst) {
            // SAFETY: takes no pointer. It fails if the thread has yet to run, or has seen the flag and ended.
            unsafe {
                libc::syscall(libc::SYS_tgkill, libc::getpid(), self.shared.tid.load(SeqCst), WAKE_UP as libc::c_int)
            };
        }
    }

    /// Waits for a tick in progress, after which there is none. The thread's end is not waited for: on a busy
    /// machine it can be milliseconds before it gets a CPU.
    pub fn finish(self) {
        self.stop();
        *self.shared.ticking() = None;
    }
}

impl Shared {
    fn ticking(&self) -> MutexGuard<'_, Option<Wiring>> {
        self.ticking.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, Pace { period, longest, alarm }: Pace, mut tick: impl FnMut()) {
        self.tid.store(own_tid(), SeqCst);
        let mut patience = period;
        while !self.stopping.load(SeqCst) {
            // SAFETY: both pointers are to live temporaries.
            unsafe {
                libc::sigtimedwait(SigSet::from(WAKE_UP).as_ref(), null_mut(), TimeSpec::from(patience).as_ref())
            };
            let mut wiring = self.ticking();
            if self.stopping.load(SeqCst) {
                break;
            }
            tick();
            *wiring = wiring.take().or_else(|| alarm.wire(WAKE_UP as _).ok());
            patience = if alarm.ring_in(period) { longest } else { period };
        }
    }
}
