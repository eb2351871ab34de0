//! Labels live in a fiber-local variable. A thread's slot shows those of its running fiber to the handler.

use std::sync::atomic::{AtomicBool, Ordering};

use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue};
use magnus::value::{LazyId, ReprValue};
use magnus::{Error, RArray, RHash, Ruby, Value};
use rb_sys::{RUBY_EVENT_FIBER_SWITCH, VALUE};

use crate::sampler::Sampler;
use crate::sampler::threads::Slot;
use crate::vm::fields::{Pair, Pairs};
use crate::vm::hooks::{EventHook, VmEvent, current_thread, view_of};
use crate::vm::job::in_main_ractor;
use crate::vm::memory::Direct;

static VARIABLE: LazyId = LazyId::new("pf2_labels");
static FIBER_HOOK: EventHook = EventHook::new(RUBY_EVENT_FIBER_SWITCH, fiber_switched);
/// A program that has no labels pays nothing for its fibers.
static IN_USE: AtomicBool = AtomicBool::new(false);

/// One `Pf2.label` block, as an Array of the three parts below.
#[derive(Clone, Copy)]
pub struct Scope(RArray);

const PAIRS: isize = 0;
const OUTER: isize = 1;
/// False once the values are final. Until then the program's Hash, or true if that is another Ractor's to read.
const LATE: isize = 2;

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

    pub fn outer(&self) -> Option<Self> {
        RArray::from_value(self.part(OUTER)?).map(Self)
    }

    pub fn is_open(&self) -> bool {
        self.part(LATE).is_some_and(ReprValue::to_bool)
    }

    /// The values that it has by now, and then those that it began with. For the main Ractor; runs no Ruby.
    pub fn labels(&self, ruby: &Ruby) -> Vec<Pair> {
        let late = self.part(LATE).and_then(RHash::from_value).and_then(|hash| Pairs::of_plain(ruby, hash).ok());
        let first = self.part(PAIRS).and_then(RArray::from_value).map(Pairs);
        late.into_iter().chain(first).flat_map(Pairs::read).collect()
    }
}

fn scope_of(ruby: &Ruby, thread: VALUE) -> Value {
    // SAFETY: callers pass a live thread of this Ractor.
    unsafe { Value::from_raw(rb_sys::rb_thread_local_aref(thread, LazyId::get_inner_with(&VARIABLE, ruby).as_raw())) }
}

/// Apart from `enter`, so that the caller has the scope to leave however soon an interrupt comes.
pub fn new_scope(ruby: &Ruby, labels: RHash, is_late: bool) -> Result<RArray, Error> {
    let late = if is_late && in_main_ractor(ruby) { labels.as_value() } else { ruby.into_value(is_late) };
    let scope =
        ruby.ary_new_from_values(&[Pairs::of(ruby, labels)?.0.as_value(), scope_of(ruby, current_thread()), late]);
    if !IN_USE.load(Ordering::Relaxed) && in_main_ractor(ruby) {
        IN_USE.store(true, Ordering::Relaxed);
        follow_fibers(ruby, Sampler::running().is_some());
    }
    Ok(scope)
}

pub fn enter(ruby: &Ruby, scope: RArray) -> Result<(), Error> {
    set(ruby, scope.as_value())
}

/// `late` has the final values of a late scope.
pub fn leave(ruby: &Ruby, scope: RArray, late: Option<RHash>) -> Result<(), Error> {
    set(ruby, scope.entry(OUTER)?)?;
    if let Some(labels) = late {
        scope.store(PAIRS, Pairs::of(ruby, labels)?.0)?;
        scope.store(LATE, false)?;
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
