//! Postponed jobs: code that the VM runs with the GVL at its next safe point.
//!
//! The VM discards whatever a job raises. A job that checked for interrupts could thus swallow a `Thread#raise` or a
//! `Thread#kill`, so jobs call no Ruby method, except through [`without_interrupts`].

use std::ffi::c_void;
use std::ptr::{dangling_mut, null_mut};
use std::sync::OnceLock;

use magnus::Ruby;

use super::hooks::{current_thread, view_of};
use super::memory::Direct;

#[derive(Clone, Copy)]
pub struct Job(rb_sys::rb_postponed_job_handle_t);

impl Job {
    /// `None` if the VM's table of jobs is full.
    pub fn register(_: &Ruby, run: unsafe extern "C" fn(*mut c_void)) -> Option<Self> {
        // SAFETY: the job has no data.
        let handle = unsafe { rb_sys::rb_postponed_job_preregister(0, Some(run), null_mut()) };
        (handle != !0).then_some(Self(handle))
    }

    /// Wakes nobody: a job waits until some thread runs Ruby.
    ///
    /// # Safety
    /// The VM has not been destroyed.
    pub unsafe fn trigger(self) {
        // SAFETY: the handle is registered.
        unsafe { rb_sys::rb_postponed_job_trigger(self.0) };
    }
}

/// Lets a job call Ruby methods, by putting off thread switches and interrupts. Does nothing unless the interrupt mask
/// is found to be as the VM sets it for jobs.
///
/// # Safety
/// The view has passed its check.
pub unsafe fn without_interrupts(_: &Ruby, work: impl FnOnce()) {
    const JOBS_AND_TRAPS: u32 = 0x0c;
    const TIMER_PENDING_AND_TERMINATE: u32 = 0x13;
    // SAFETY: the contract; this thread's own context is stable, and only this thread writes its mask.
    unsafe {
        let Some(address) = view_of(current_thread()).interrupt_mask_address(&mut Direct::new()) else { return };
        let mask = address as *mut u32;
        if mask.read_volatile() == JOBS_AND_TRAPS {
            mask.write_volatile(JOBS_AND_TRAPS | TIMER_PENDING_AND_TERMINATE);
            work();
            mask.write_volatile(JOBS_AND_TRAPS);
        }
    }
}

struct RactorKey(rb_sys::rb_ractor_local_key_t);

// SAFETY: a key is only a name, which every Ractor may use.
unsafe impl Send for RactorKey {}
// SAFETY: as above.
unsafe impl Sync for RactorKey {}

static MAIN_RACTOR: OnceLock<RactorKey> = OnceLock::new();

/// Call from the main Ractor.
pub fn remember_main_ractor(_: &Ruby) {
    static PLAIN: rb_sys::rb_ractor_local_storage_type =
        rb_sys::rb_ractor_local_storage_type { mark: None, free: None };
    // SAFETY: the value is never read through, marked or freed.
    unsafe {
        let key = MAIN_RACTOR.get_or_init(|| RactorKey(rb_sys::rb_ractor_local_storage_ptr_newkey(&PLAIN)));
        rb_sys::rb_ractor_local_storage_ptr_set(key.0, dangling_mut());
    }
}

/// A job runs in whichever Ractor comes to it first.
pub fn in_main_ractor(_: &Ruby) -> bool {
    // SAFETY: the key is valid.
    MAIN_RACTOR.get().is_some_and(|key| !unsafe { rb_sys::rb_ractor_local_storage_ptr(key.0) }.is_null())
}
