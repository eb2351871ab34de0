//! LTTng events, through `tracef`. The library is opened on demand, so that nobody needs it to build or run pf2.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::{MaybeUninit, transmute_copy};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Event;

const LIBRARY_NAME: &CStr = c"liblttng-ust.so.1";

static LIBRARY: OnceLock<Library> = OnceLock::new();
static USERS: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, thiserror::Error)]
#[error("LTTng events need LTTng-UST 2.13 or later (on Debian, the package liblttng-ust1): {0}")]
pub struct LttngError(String);

/// Events go to LTTng for as long as one of these lives. A forked child inherits it.
#[derive(Debug)]
pub struct Lttng(());

impl Drop for Lttng {
    fn drop(&mut self) {
        USERS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The first call loads the library, which waits up to three seconds for a running session daemon to answer.
pub fn enable_lttng() -> Result<Lttng, LttngError> {
    if LIBRARY.get().is_none() && LIBRARY.set(Library::open(LIBRARY_NAME)?).is_ok() {
        // SAFETY: the handlers are plain functions, and neither library is ever unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork_in_parent), Some(after_fork_in_child)) };
    }
    USERS.fetch_add(1, Ordering::Relaxed);
    Ok(Lttng(()))
}

#[inline]
pub fn enabled() -> bool {
    USERS.load(Ordering::Relaxed) != 0
}

pub fn send(event: &Event) {
    let Some(library) = LIBRARY.get() else { return };
    let message = event.to_string();
    let length = c_int::try_from(message.len()).unwrap_or(c_int::MAX);
    // SAFETY: the format takes a length and that many bytes.
    unsafe { (library.tracef)(c"%.*s".as_ptr(), length, message.as_ptr()) };
}

type ForkStep = unsafe extern "C" fn(*mut libc::sigset_t);

#[derive(Debug)]
struct Library {
    tracef: unsafe extern "C" fn(*const c_char, ...),
    before_fork: ForkStep,
    after_fork_parent: ForkStep,
    after_fork_child: ForkStep,
}

impl Library {
    /// It is never closed: its own threads run its code.
    fn open(name: &CStr) -> Result<Self, LttngError> {
        // SAFETY: the names are C strings, and each field has the type that LTTng's headers give the function.
        unsafe {
            let handle = found(libc::dlopen(name.as_ptr(), libc::RTLD_NOW))?;
            let symbol = |name: &CStr| found(libc::dlsym(handle, name.as_ptr()));
            Ok(Self {
                tracef: transmute_copy(&symbol(c"lttng_ust__tracef")?),
                before_fork: transmute_copy(&symbol(c"lttng_ust_before_fork")?),
                after_fork_parent: transmute_copy(&symbol(c"lttng_ust_after_fork_parent")?),
                after_fork_child: transmute_copy(&symbol(c"lttng_ust_after_fork_child")?),
            })
        }
    }
}

fn found(address: *mut c_void) -> Result<*mut c_void, LttngError> {
    if !address.is_null() {
        return Ok(address);
    }
    // SAFETY: the loader has just failed on this thread, so it has a message.
    Err(LttngError(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned()))
}

/// LTTng must be told of a fork. Otherwise the child may inherit a held lock, is unknown to the session daemon, and at
/// exit cancels threads that it does not have.
fn fork_step(step: fn(&Library) -> ForkStep) {
    thread_local! {
        static SIGNAL_MASK: Cell<MaybeUninit<libc::sigset_t>> = const { Cell::new(MaybeUninit::uninit()) };
    }
    if let Some(library) = LIBRARY.get() {
        // SAFETY: the step before the fork fills the mask, and the step after it reads it on the same thread.
        SIGNAL_MASK.with(|mask| unsafe { step(library)(mask.as_ptr().cast()) });
    }
}

extern "C" fn before_fork() {
    fork_step(|library| library.before_fork);
}

extern "C" fn after_fork_in_parent() {
    fork_step(|library| library.after_fork_parent);
}

extern "C" fn after_fork_in_child() {
    fork_step(|library| library.after_fork_child);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_is_named_with_what_to_install() {
        let message = Library::open(c"liblttng-absent.so.1").unwrap_err().to_string();
        assert!(message.contains("liblttng-ust1") && message.contains("liblttng-absent.so.1"), "{message}");
    }

    #[test]
    fn events_flow_until_the_last_user_has_gone() {
        let (first, second) = (enable_lttng().unwrap(), enable_lttng().unwrap());
        drop(first);
        assert!(enabled());
        drop(second);
        assert!(!enabled());
    }
}
