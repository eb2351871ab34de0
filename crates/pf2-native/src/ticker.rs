//! A background thread that the program cannot notice.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use nix::sys::signal::{SigSet, SigmaskHow};

pub struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    stopping: AtomicBool,
    ticking: Mutex<()>,
}

impl Ticker {
    /// Calls `tick` every `period`. The thread blocks all signals, so that none meant for the program lands on it.
    pub fn start(name: &str, period: Duration, mut tick: impl FnMut() + Send + 'static) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let own = Arc::clone(&shared);
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let spawned = thread::Builder::new().name(name.into()).spawn(move || {
            loop {
                thread::park_timeout(period);
                let _ticking = own.ticking.lock();
                if own.stopping.load(Ordering::Acquire) {
                    break;
                }
                tick();
            }
        });
        mask.thread_set_mask()?;
        Ok(Self { shared, thread: spawned?.thread().clone() })
    }

    /// Asks the thread to end, without waiting.
    pub fn stop(&self) {
        self.shared.stopping.store(true, Ordering::Release);
        self.thread.unpark();
    }

    /// Waits for a tick in progress, after which there is none. The thread's end is not waited for: on a busy
    /// machine it can be milliseconds before it gets a CPU.
    pub fn finish(self) {
        self.stop();
        drop(self.shared.ticking.lock());
    }
}
