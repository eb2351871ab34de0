//! Borrowing a signal that the program does not use.

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;

pub type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A signal with our handler on it. The handler stays for good, since a signal may always be pending.
#[derive(Clone, Copy)]
pub struct Signal {
    pub number: c_int,
    handler: Handler,
}

impl Signal {
    /// A real-time signal: `trap` has no name for these, so programs that reset every signal leave them alone.
    pub fn for_timers(handler: Handler) -> Option<Self> {
        Self::claim((libc::SIGRTMIN() + 4..libc::SIGRTMAX() - 4).rev(), handler)
    }

    /// A signal that does not queue. Real-time ones pile up while blocked, until the kernel sends a fatal SIGIO.
    pub fn for_perf_events(handler: Handler) -> Option<Self> {
        Self::claim([libc::SIGSTKFLT, libc::SIGPWR].into_iter(), handler)
    }

    fn claim(candidates: impl Iterator<Item = c_int>, handler: Handler) -> Option<Self> {
        candidates
            .map(|number| Self { number, handler })
            .find(|signal| signal.is_ours() || (signal.present_handler() == libc::SIG_DFL && signal.install()))
    }

    /// False once the program has taken the signal over.
    pub fn is_ours(self) -> bool {
        self.present_handler() == self.handler as usize
    }

    fn present_handler(self) -> libc::sighandler_t {
        // SAFETY: zero is a valid `sigaction`, and a null action only reads.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(self.number, null_mut(), &mut action);
            action.sa_sigaction
        }
    }

    fn install(self) -> bool {
        // SAFETY: zero is a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            action.sa_sigaction = self.handler as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            // The handler leaves the alternate stack, so a nested one would start again at its top and overwrite ours.
            libc::sigfillset(&mut action.sa_mask);
            libc::sigaction(self.number, &action, null_mut()) == 0
        }
    }

    /// For the calling thread, which has inherited its creator's mask.
    pub fn unblock(self) {
        // SAFETY: the set is initialised before it is read.
        unsafe {
            let mut set = zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, self.number);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
        }
    }
}

/// Which of our triggers sent a signal.
pub enum Sender {
    /// With the value that the timer was given.
    Timer(usize),
    PerfEvent {
        descriptor: c_int,
    },
    Other,
}

impl Sender {
    pub fn of(info: &libc::siginfo_t) -> Self {
        const POLL_CODES: std::ops::RangeInclusive<c_int> = 1..=6;
        #[repr(C)]
        struct PollInfo {
            header: [c_int; 4],
            band: libc::c_long,
            descriptor: c_int,
        }
        match info.si_code {
            // SAFETY: the code says which member of the union is in use.
            libc::SI_TIMER => Self::Timer(unsafe { info.si_value() }.sival_ptr as usize),
            code if POLL_CODES.contains(&code) => {
                // SAFETY: as above; `PollInfo` is the start of `siginfo_t` for these codes.
                Self::PerfEvent { descriptor: unsafe { (*std::ptr::from_ref(info).cast::<PollInfo>()).descriptor } }
            }
            _ => Self::Other,
        }
    }
}
