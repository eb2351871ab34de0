//! The VM's thread and event hooks, and the raw handles that they pass around.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use magnus::Ruby;
use rb_sys::{VALUE, ruby_value_type as Type};

use super::view::ThreadView;

pub fn current_thread() -> VALUE {
    // SAFETY: only Ruby threads call this.
    unsafe { rb_sys::rb_thread_current() }
}

/// # Safety
/// `thread` is a live Thread.
pub unsafe fn view_of(thread: VALUE) -> ThreadView {
    // SAFETY: a Thread is typed data.
    ThreadView(unsafe { rb_sys::RTYPEDDATA_GET_DATA(thread) } as u64)
}

/// The VM's data of `object`, if it is a Proc.
///
/// # Safety
/// `object` is live.
pub unsafe fn proc_data(object: VALUE) -> Option<u64> {
    // SAFETY: a Proc is typed data.
    unsafe { rb_sys::TEST(rb_sys::rb_obj_is_proc(object)).then(|| rb_sys::RTYPEDDATA_GET_DATA(object) as u64) }
}

pub type ThreadHook = unsafe extern "C" fn(u32, *const rb_sys::rb_internal_thread_event_data_t, *mut c_void);

/// For good: in a forked child, removing a hook can hang on a lock that a vanished thread holds.
pub fn add_thread_hook(_: &Ruby, hook: ThreadHook) {
    // SAFETY: the hook has no data.
    unsafe {
        rb_sys::rb_internal_thread_add_event_hook(Some(hook), rb_sys::RUBY_INTERNAL_THREAD_EVENT_MASK, null_mut())
    };
}

/// A hook for some of the VM's events. None of those used here makes a JIT discard code.
pub struct EventHook {
    events: u32,
    callback: unsafe extern "C" fn(VALUE, VmEvent),
    installed: AtomicBool,
}

impl EventHook {
    pub const fn new(events: u32, callback: unsafe extern "C" fn(VALUE, VmEvent)) -> Self {
        Self { events, callback, installed: AtomicBool::new(false) }
    }

    /// For the main Ractor.
    pub fn set(&self, _: &Ruby, on: bool) {
        if self.installed.swap(on, Ordering::Relaxed) == on {
            return;
        }
        use rb_sys::rb_event_hook_flag_t::RUBY_EVENT_HOOK_FLAG_RAW_ARG;
        // SAFETY: with RAW_ARG the VM calls the function by its real signature.
        unsafe {
            let callback = std::mem::transmute::<*const (), rb_sys::rb_event_hook_func_t>(self.callback as *const ());
            if on {
                rb_sys::rb_add_event_hook2(callback, self.events, rb_sys::Qnil.into(), RUBY_EVENT_HOOK_FLAG_RAW_ARG);
            } else {
                rb_sys::rb_remove_event_hook(callback);
            }
        }
    }
}

/// Only the VM makes one, for the length of a callback.
#[repr(transparent)]
pub struct VmEvent(*mut rb_sys::rb_trace_arg_t);

impl VmEvent {
    /// For NEWOBJ and FREEOBJ.
    pub fn object(&self) -> VALUE {
        // SAFETY: the event is running.
        unsafe { rb_sys::rb_tracearg_object(self.0) }
    }

    /// For NEWOBJ. It is 0 for the VM's internal objects, which keep something else in that field.
    pub fn class(&self) -> VALUE {
        let object = self.object();
        // SAFETY: a new object's header is written before the event.
        unsafe {
            match rb_sys::RB_BUILTIN_TYPE(object) {
                Type::RUBY_T_IMEMO | Type::RUBY_T_NODE | Type::RUBY_T_ICLASS => 0,
                Type::RUBY_T_CLASS => rb_sys::rb_cClass,
                _ => (*(object as *const rb_sys::RBasic)).klass,
            }
        }
    }
}
