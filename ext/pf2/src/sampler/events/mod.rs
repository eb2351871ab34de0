//! What happens besides the passing of time: labels, spans, GC, allocations and counters.

pub mod allocations;
mod gc;
pub mod journal;
pub mod labels;
mod page;
pub mod prepared;
pub mod spans;

use magnus::value::ReprValue;
use magnus::{Error, Module, RModule, Ruby, Value};
use pf2_native::tasks;

pub(super) use gc::revive_hooks;

use super::{Config, LIVE, Sampler};
use crate::vm::job;

/// Sets the VM's event hooks to match. `None` is for when sampling ends.
pub(super) fn configure(ruby: &Ruby, sampler: &Sampler, config: Option<&Config>) {
    set_hooks(ruby, config);
    allocations::configure(sampler, config);
    if config.is_none() {
        journal::turn_page(&Default::default());
    }
}

/// A forked child inherits the hooks, whether or not it goes on sampling.
pub fn set_hooks(ruby: &Ruby, config: Option<&Config>) {
    gc::follow(ruby, config.is_some());
    labels::follow_fibers(ruby, config.is_some());
    allocations::set_hooks(ruby, config);
}

/// What a profile should say of how it was sampled.
pub(super) fn notes(ruby: &Ruby, sampler: &Sampler) -> impl Iterator<Item = String> {
    let cause =
        if sampler.host.has_view { "`continuation` is loaded" } else { "pf2 does not know this Ruby's internals" };
    let safe_points = format!("Because {cause}, stacks were read at safe points, with no native frames or blocks.");
    (!sampler.host.walks_view()).then_some(safe_points).into_iter().chain(allocations::stop_for_ractors(ruby, sampler))
}

pub(super) fn count_heap(sampler: &Sampler) {
    journal::count("Heap (live objects)", sampler.host.figures.live_objects() as f64);
}

pub fn count_resident_memory() {
    if let Some(bytes) = tasks::resident_bytes() {
        journal::count("Resident memory (MB)", (bytes >> 16) as f64 / 16.0);
    }
}

/// Calls a method of `Pf2::VmEvents`, which holds the hooks that Ruby offers only to Ruby code.
pub fn tell_ruby(ruby: &Ruby, method: &str) -> Result<(), Error> {
    let vm_events: RModule = ruby.class_object().const_get::<_, RModule>("Pf2")?.const_get("VmEvents")?;
    vm_events.funcall::<_, _, Value>(method, ()).map(drop)
}

pub(super) fn count_jit_from_job(ruby: &Ruby, sampler: &Sampler) {
    if sampler.host.has_view && LIVE.is_on() {
        let _unsampled = allocations::Unsampled::begin(ruby);
        // SAFETY: the view is checked. A failure costs one reading of a counter.
        unsafe { job::without_interrupts(ruby, || drop(tell_ruby(ruby, "count_jit"))) };
    }
}
