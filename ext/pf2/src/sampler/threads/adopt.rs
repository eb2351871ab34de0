//! Threads that existed before sampling began, which no hook announces.

use std::io;

use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, RArray, RString, Ruby, TryConvert, Value};
use pf2_capture::clock::Tid;

use super::hook::take_seat;
use super::{Phase, Slot};
use crate::sampler::process::lock;
use crate::sampler::{LIVE, Sampler, events};
use crate::vm::hooks::current_thread;
use crate::vm::to_utf8;

/// Comes first, so that the main Ractor is number 0 and a failure to create timers shows at once.
pub fn adopt_current(_: &Ruby, sampler: &Sampler) -> io::Result<()> {
    let mut registry = lock(&sampler.threads);
    // SAFETY: the current thread is live.
    let slot = unsafe { registry.join(sampler.host, current_thread(), Phase::Holding) }.slot;
    slot.become_holder();
    take_seat(&mut registry, slot)
}

/// Adopts the main Ractor's threads. Other threads may run meanwhile, and the hooks keep up with them.
pub fn adopt_threads(ruby: &Ruby, sampler: &Sampler) -> Result<(), Error> {
    // A subclass may have methods of its own by these names.
    let method = |name: &str| ruby.class_thread().funcall::<_, _, Value>("instance_method", (name,));
    let (name, tid, status) = (method("name")?, method("native_thread_id")?, method("status")?);
    for thread in ruby.class_thread().funcall::<_, _, RArray>("list", ())? {
        let ask = |method: Value| method.funcall::<_, _, Value>("bind_call", (thread,));
        let (name, tid) = (ask(name)?, Option::<Tid>::try_convert(ask(tid)?)?);
        let Some(status) = RString::from_value(ask(status)?).map(to_utf8) else { continue };
        if !LIVE.is_on() || !sampler.is_current() {
            break;
        }
        let slot = adopt(sampler, thread, tid, if status == "run" { Phase::Queued } else { Phase::Released });
        rename_thread(thread, name);
        events::labels::show_on(ruby, sampler, slot);
    }
    Ok(())
}

fn adopt(sampler: &Sampler, thread: Value, tid: Option<Tid>, phase: Phase) -> &'static Slot {
    let mut registry = lock(&sampler.threads);
    // SAFETY: the thread came from Thread.list.
    let slot = unsafe { Slot::of(thread.as_raw()) }.unwrap_or_else(|| {
        // SAFETY: as above.
        let slot = unsafe { registry.join(sampler.host, thread.as_raw(), phase) }.slot;
        // It may be computing without the GVL. A failure has been noted for the profile.
        let _ = tid.map(|tid| registry.seat(slot, tid));
        slot
    });
    if let Some(identity) = registry.identity_mut(slot) {
        identity.in_main_ractor = true;
    }
    slot
}

pub fn rename_thread(thread: Value, name: Value) {
    let Some(sampler) = Sampler::running().filter(|_| magnus::Thread::from_value(thread).is_some()) else { return };
    let name = RString::from_value(name).map(to_utf8);
    let mut registry = lock(&sampler.threads);
    // SAFETY: it is a Thread.
    if let Some(identity) = unsafe { Slot::of(thread.as_raw()) }.and_then(|slot| registry.identity_mut(slot)) {
        identity.name = name;
    }
}
