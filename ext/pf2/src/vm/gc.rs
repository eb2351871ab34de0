//! What the sampler needs from the garbage collector.

use std::ffi::c_void;
use std::marker::PhantomData;

use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::{Ruby, StaticSymbol, Value};
use rb_sys::VALUE;

/// True on every thread while any is inside a GC step. Safe in a signal handler.
pub fn is_running() -> bool {
    // SAFETY: it only loads a flag, and tolerates a missing VM.
    unsafe { rb_sys::rb_during_gc() != 0 }
}

/// The number of collections that have started.
pub fn count() -> u64 {
    // SAFETY: only loads a counter.
    unsafe { rb_sys::rb_gc_count() as u64 }
}

/// Proof of being inside the collector's marking.
pub struct Marking(PhantomData<*const ()>);

impl Marking {
    /// Keeps the object alive and in its place. 0 is no object.
    pub fn pin(&self, object: VALUE) {
        // SAFETY: the collector is marking, and callers have kept the object alive since they got it.
        unsafe { rb_sys::rb_gc_mark(object) };
    }
}

/// Something that lives as long as the VM and takes part in every collection.
pub trait Root {
    fn mark(marking: &Marking);
    /// `new_place` tells where a live object is after compaction.
    fn compact(new_place: &dyn Fn(VALUE) -> VALUE);
    fn vm_ends();
}

/// The root has no write barrier, so it is marked in every collection, and again at the end of an incremental one.
pub fn add_root<R: Root>(_: &Ruby) {
    unsafe extern "C" fn mark<R: Root>(_: *mut c_void) {
        // Heap dumps call this too, with a callback that may run Ruby.
        if is_running() {
            R::mark(&Marking(PhantomData));
        }
    }
    unsafe extern "C" fn compact<R: Root>(_: *mut c_void) {
        // SAFETY: the collector is updating references.
        R::compact(&|object| unsafe { rb_sys::rb_gc_location(object) });
    }
    unsafe extern "C" fn free<R: Root>(_: *mut c_void) {
        R::vm_ends();
    }

    // SAFETY: zero is valid for every field, the type is never freed, and the data is never read through.
    unsafe {
        let kind: &mut rb_sys::rb_data_type_t = Box::leak(Box::new(std::mem::zeroed()));
        kind.wrap_struct_name = c"pf2 sampler".as_ptr();
        kind.function.dmark = Some(mark::<R>);
        kind.function.dcompact = Some(compact::<R>);
        kind.function.dfree = Some(free::<R>);
        kind.flags = rb_sys::rbimpl_typeddata_flags::RUBY_TYPED_FREE_IMMEDIATELY as VALUE;
        rb_sys::rb_gc_register_mark_object(rb_sys::rb_data_typed_object_wrap(0, std::ptr::dangling_mut(), kind));
    }
}

/// Reads the collector's figures without allocating, so GC hooks may use it.
pub struct Figures {
    major_by: VALUE,
    gc_by: VALUE,
    live_slots: VALUE,
}

impl Figures {
    pub fn new(ruby: &Ruby) -> Self {
        let [major_by, gc_by, live_slots] =
            ["major_by", "gc_by", "heap_live_slots"].map(|name| ruby.sym_new(name).as_raw());
        let figures = Self { major_by, gc_by, live_slots };
        // The first calls make the collector's own symbols.
        figures.latest();
        figures.live_objects();
        figures
    }

    /// Whether the latest collection is a major one, and what set it off.
    pub fn latest(&self) -> (bool, &'static str) {
        // SAFETY: both keys are known to the collector.
        let ask = |key| StaticSymbol::from_value(unsafe { Value::from_raw(rb_sys::rb_gc_latest_gc_info(key)) });
        let reason = ask(self.gc_by).and_then(|reason| reason.name().ok());
        (ask(self.major_by).is_some(), reason.unwrap_or("unknown"))
    }

    pub fn live_objects(&self) -> u64 {
        // SAFETY: the key is known to the collector.
        unsafe { rb_sys::rb_gc_stat(self.live_slots) as u64 }
    }
}
