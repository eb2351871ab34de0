use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use magnus::Ruby;

/// Runs `work` while other Ruby threads go on. Interrupts wait until the calling method has returned to Ruby.
pub fn without_gvl<T: Send>(_: &Ruby, work: impl FnOnce() -> T + Send) -> T {
    unsafe extern "C" fn call(run: *mut c_void) -> *mut c_void {
        // SAFETY: `run` is the closure below, which outlives this call.
        unsafe { (*run.cast::<&mut dyn FnMut()>())() };
        std::ptr::null_mut()
    }

    let (mut work, mut outcome) = (Some(work), None);
    let mut run: &mut dyn FnMut() = &mut || {
        if let Some(work) = work.take() {
            outcome = Some(catch_unwind(AssertUnwindSafe(work)));
        }
    };
    // SAFETY: `call` cannot unwind, and this variant never raises, so no Rust frame is jumped over.
    unsafe { rb_sys::rb_thread_call_without_gvl2(Some(call), (&raw mut run).cast(), None, std::ptr::null_mut()) };
    // With an interrupt pending, the VM returns without having called.
    run();
    outcome.expect("the work has run").unwrap_or_else(|panic| resume_unwind(panic))
}
