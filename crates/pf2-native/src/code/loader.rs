//! Asks the dynamic loader what it has loaded.

use std::ffi::{CStr, c_int, c_void};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{slice, thread};

/// One entry of the loader's list. It cannot be unloaded while this is borrowed.
pub struct Loaded<'a> {
    /// Empty for the program itself.
    pub name: &'a CStr,
    pub bias: usize,
    pub segments: &'a [libc::Elf64_Phdr],
    /// Changes whenever anything is loaded or unloaded.
    pub generation: u64,
}

pub fn each_loaded(mut visit: impl FnMut(&Loaded) -> ControlFlow<()>) {
    type Visit<'a> = &'a mut dyn FnMut(&Loaded) -> ControlFlow<()>;

    unsafe extern "C" fn call(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, and `visit` is the closure below.
        unsafe {
            let info = &*info;
            let loaded = Loaded {
                name: if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) },
                bias: info.dlpi_addr as usize,
                segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                generation: info.dlpi_adds + info.dlpi_subs,
            };
            (*visit.cast::<Visit>())(&loaded).is_break().into()
        }
    }

    let mut visit: Visit = &mut visit;
    hold_back_forks();
    close_gate();
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
    open_gate();
}

/// glibc does not release the lock of its list in a forked child, whose next `dlopen` would then hang. So `fork` and
/// `each_loaded` take turns. A flag, unlike a mutex, has no queue of waiters for the child to inherit.
static GATE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

fn hold_back_forks() {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);

    if !IS_REGISTERED.swap(true, Ordering::AcqRel) {
        // SAFETY: the handlers only use an atomic and sleep.
        unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(open_gate)) };
    }
}

extern "C" fn close_gate() {
    while GATE_IS_CLOSED.swap(true, Ordering::Acquire) {
        thread::sleep(Duration::from_micros(20));
    }
}

extern "C" fn open_gate() {
    GATE_IS_CLOSED.store(false, Ordering::Release);
}
