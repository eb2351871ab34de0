//! A background thread that the program cannot notice.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::signal::{SigSet, SigmaskHow};

pub struct Ticker {
    stopping: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Ticker {
    /// Calls `tick` every `period`. The thread blocks all signals, so that none meant for the program lands on it.
    pub fn start(name: &str, period: Duration, mut tick: impl FnMut() + Send + 'static) -> io::Result<Self> {
        let stopping = Arc::new(AtomicBool::new(false));
        let stop = Arc::clone(&stopping);
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            loop {
                thread::park_timeout(period);
                if stop.load(Ordering::Acquire) {
                    break;
                }
                tick();
            }
        });
        mask.thread_set_mask()?;
        Ok(Self { stopping, thread: thread? })
    }

    /// Asks the thread to end, without waiting.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Release);
        self.thread.thread().unpark();
    }

    pub fn join(self) {
        self.stop();
        // A panic has been reported where it happened.
        let _ = self.thread.join();
    }
}
