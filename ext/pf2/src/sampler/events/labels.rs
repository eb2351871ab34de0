//! Labels live in a fiber-local variable. A thread's slot shows those of its running fiber to the handler.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue};
use magnus::value::{LazyId, ReprValue};
use magnus::{Error, RArray, RHash, Ruby, Value};
use pf2_profile::Value as Field;
use rb_sys::{RUBY_EVENT_FIBER_SWITCH, VALUE};

use crate::sampler::Sampler;
use crate::sampler::threads::Slot;
use crate::vm::fields;
use crate::vm::hooks::{EventHook, VmEvent, current_thread, view_of};
use crate::vm::job::in_main_ractor;
use crate::vm::memory::Direct;

static VARIABLE: LazyId = LazyId::new("pf2_labels");
static FIBER_HOOK: EventHook = EventHook::new(RUBY_EVENT_FIBER_SWITCH, fiber_switched);
/// A program that has no labels pays nothing for its fibers.
static IN_USE: AtomicBool = AtomicBool::new(false);

/// One `Pf2.label` block: its Hash, the scope around it, and whether its values may yet change.
#[derive(Clone, Copy)]
pub struct Scope(RArray);

impl Scope {
    /// # Safety
    /// `object` is live.
    pub unsafe fn from_raw(_: &Ruby, object: VALUE) -> Option<Self> {
        // SAFETY: the contract.
        RArray::from_value(unsafe { Value::from_raw(object) }).map(Self)
    }

    fn part(&self, index: isize) -> Option<Value> {
        self.0.entry(index).ok()
    }

    fn hash(&self) -> Option<RHash> {
        RHash::from_value(self.part(0)?)
    }

    pub fn outer(&self) -> Option<Self> {
        RArray::from_value(self.part(1)?).map(Self)
    }

    pub fn is_open(&self) -> bool {
        self.part(2).is_some_and(ReprValue::to_bool)
    }

    pub fn each_label(&self, visit: impl FnMut(&str, Field<Cow<str>>)) {
        if let Some(hash) = self.hash() {
            fields::each(hash, visit);
        }
    }
}

fn scope_of(ruby: &Ruby, thread: VALUE) -> Value {
    // SAFETY: callers pass a live thread of this Ractor.
    unsafe { Value::from_raw(rb_sys::rb_thread_local_aref(thread, LazyId::get_inner_with(&VARIABLE, ruby).as_raw())) }
}

/// Returns the scope, for `leave`.
pub fn enter(ruby: &Ruby, labels: RHash, is_open: bool) -> Result<RArray, Error> {
    let labels = if is_open { labels } else { fields::made_plain(ruby, labels)? };
    let scope =
        ruby.ary_new_from_values(&[labels.as_value(), scope_of(ruby, current_thread()), ruby.into_value(is_open)]);
    if !IN_USE.load(Ordering::Relaxed) && in_main_ractor(ruby) {
        IN_USE.store(true, Ordering::Relaxed);
        follow_fibers(ruby, Sampler::running().is_some());
    }
    set(ruby, scope.as_value())?;
    Ok(scope)
}

pub fn leave(ruby: &Ruby, scope: RArray) -> Result<(), Error> {
    set(ruby, scope.entry(1)?)?;
    if let Some(labels) = Scope(scope).hash().filter(|_| Scope(scope).is_open()) {
        scope.store(2, false)?;
        scope.store(0, fields::made_plain(ruby, labels)?)?;
    }
    Ok(())
}

fn set(ruby: &Ruby, scope: Value) -> Result<(), Error> {
    let variable = LazyId::get_inner_with(&VARIABLE, ruby).as_raw();
    // SAFETY: all three are live, and the call is protected.
    magnus::rb_sys::protect(|| unsafe { rb_sys::rb_thread_local_aset(current_thread(), variable, scope.as_raw()) })?;
    show_own(ruby);
    Ok(())
}

fn show_own(ruby: &Ruby) {
    if let Some((sampler, slot)) = Sampler::running().zip(Slot::current()) {
        show_on(ruby, sampler, slot);
    }
}

/// The slot's thread is the caller, or shares its GVL.
pub fn show_on(ruby: &Ruby, sampler: &Sampler, slot: &Slot) {
    let scope = scope_of(ruby, slot.thread());
    slot.set_labels(if scope.is_nil() { 0 } else { scope.as_raw() }, fiber_context(sampler, slot.thread()));
}

/// Tells a thread's running fiber from its others. Without the view it is 0, and no signal needs to tell.
pub fn fiber_context(sampler: &Sampler, thread: VALUE) -> u64 {
    // SAFETY: the view is checked, and the thread is live and not running elsewhere.
    sampler.host.has_view.then(|| unsafe { view_of(thread).context(&mut Direct::new()) }).flatten().unwrap_or(0)
}

pub(super) fn follow_fibers(ruby: &Ruby, on: bool) {
    FIBER_HOOK.set(ruby, on && IN_USE.load(Ordering::Relaxed));
}

unsafe extern "C" fn fiber_switched(_: VALUE, _: VmEvent) {
    // SAFETY: the event fires in the new fiber, with the GVL.
    show_own(&unsafe { Ruby::get_unchecked() });
}
