//! Samples allocations, and follows the sampled objects until they are freed. The hooks may not touch Ruby.
//!
//! There is only one Ractor while this runs, so the GVL guards the countdown.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use magnus::Ruby;
use pf2_capture::clock;
use pf2_capture::pool::Dice;
use pf2_capture::record::Charge;
use rb_sys::{RUBY_INTERNAL_EVENT_FREEOBJ, RUBY_INTERNAL_EVENT_NEWOBJ, VALUE};
use rustc_hash::FxHashMap;

use crate::sampler::capture::Vantage;
use crate::sampler::chores::Chore;
use crate::sampler::process::{contain, lock};
use crate::sampler::threads::Slot;
use crate::sampler::{Config, LIVE, Sampler};
use crate::vm::hooks::{EventHook, VmEvent};

static NEW_HOOK: EventHook = EventHook::new(RUBY_INTERNAL_EVENT_NEWOBJ, allocated);
static FREE_HOOK: EventHook = EventHook::new(RUBY_INTERNAL_EVENT_FREEOBJ, freed);
/// Allocations to go until the next sample.
static COUNTDOWN: AtomicU64 = AtomicU64::new(u64::MAX);
static IS_OWN_WORK: AtomicBool = AtomicBool::new(false);

/// The state of allocation sampling that only a sample needs.
#[derive(Default)]
pub struct Survivors {
    /// One in how many, on average. 0 when off.
    rate: u64,
    /// How many allocations the next sample stands for.
    stride: u64,
    dice: Dice,
    follows: bool,
    last_time: u64,
    /// The time of each sampled object's allocation, which no other has.
    living: FxHashMap<VALUE, u64>,
    freed: Vec<u64>,
}

impl Survivors {
    pub fn take_freed(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.freed)
    }

    pub fn follow(&mut self, new_place: &dyn Fn(VALUE) -> VALUE) {
        // Freeing a Ractor can silence the hook that says which of these addresses are still objects.
        if LIVE.has_ractors() {
            self.living.clear();
        }
        self.living = self.living.drain().map(|(object, time)| (new_place(object), time)).collect();
    }

    /// A fixed stride would fall in step with a loop.
    fn start_stride(&mut self) {
        self.stride = self.dice.around(self.rate);
        COUNTDOWN.store(self.stride, Relaxed);
    }
}

pub(super) fn set_hooks(ruby: &Ruby, config: Option<&Config>) {
    let config = config.filter(|_| !LIVE.has_ractors());
    NEW_HOOK.set(ruby, config.is_some_and(|config| config.allocations.is_some()));
    FREE_HOOK.set(ruby, config.is_some_and(|config| config.retained));
}

pub(super) fn configure(sampler: &Sampler, config: Option<&Config>) {
    let rate = config.and_then(|config| config.allocations).unwrap_or(0);
    let follows = config.is_some_and(|config| config.retained);
    let mut survivors = lock(&sampler.survivors);
    survivors.follows = follows;
    if !follows {
        (survivors.living, survivors.freed) = Default::default();
    }
    if std::mem::replace(&mut survivors.rate, rate) != rate {
        survivors.dice = Dice(clock::now());
        survivors.start_stride();
    }
}

/// Another Ractor's GC can mark a half-built object during the hook. Returns a note if this ended the sampling.
pub(super) fn stop_for_ractors(ruby: &Ruby, sampler: &Sampler) -> Option<String> {
    (LIVE.has_ractors() && lock(&sampler.survivors).rate > 0).then(|| {
        set_hooks(ruby, None);
        configure(sampler, None);
        "Allocation sampling ended when a Ractor was created, as it is not safe beside one.".into()
    })
}

/// While one of these lives, allocations are pf2's own. No other thread may run meanwhile.
pub struct Unsampled(bool);

impl Unsampled {
    pub fn begin(_: &Ruby) -> Self {
        Self(IS_OWN_WORK.swap(true, Relaxed))
    }
}

impl Drop for Unsampled {
    fn drop(&mut self) {
        IS_OWN_WORK.store(self.0, Relaxed);
    }
}

unsafe extern "C" fn allocated(_: VALUE, event: VmEvent) {
    match COUNTDOWN.load(Relaxed) {
        0 | 1 => sample(&event),
        left => COUNTDOWN.store(left - 1, Relaxed),
    }
}

#[cold]
#[inline(never)]
fn sample(event: &VmEvent) {
    let Some((sampler, slot)) = Sampler::running().zip(Slot::current()) else { return };
    // The VM holds its lock around this hook, and would hang if the stack overflowed here.
    // SAFETY: a Ruby thread is running.
    if IS_OWN_WORK.load(Relaxed) || unsafe { rb_sys::ruby_stack_check() } != 0 {
        return;
    }
    if LIVE.has_ractors() {
        return sampler.chores.want(Chore::SendBatch);
    }
    contain(|| {
        let mut survivors = lock(&sampler.survivors);
        let (time, count) = (clock::now().max(survivors.last_time + 1), survivors.stride);
        let charge = Charge::Allocations { class: event.class(), count };
        if sampler.charge(slot, &slot.books.hold(), time, charge, Vantage::SafePoint).is_err() {
            // The next allocation stands for this one too.
            survivors.stride += 1;
            return;
        }
        survivors.last_time = time;
        if survivors.follows {
            survivors.living.insert(event.object(), time);
        }
        survivors.start_stride();
        drop(survivors);
        sampler.keep_up();
    });
}

unsafe extern "C" fn freed(_: VALUE, event: VmEvent) {
    if let Some(sampler) = Sampler::running() {
        let mut survivors = lock(&sampler.survivors);
        if let Some(time) = survivors.living.remove(&event.object()) {
            survivors.freed.push(time);
        }
    }
}
