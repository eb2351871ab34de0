//! The VM's thread hook. It often runs under the scheduler's lock, and may not touch Ruby.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use pf2_capture::Times;
use pf2_capture::clock::{self, Moment};
use pf2_capture::record::RubyFrame;
use pf2_capture::schedstat::Schedstat;
use pf2_capture::unwind::Registers;
use pf2_native::probes::{self, Event};
use rb_sys::{
    RUBY_INTERNAL_THREAD_EVENT_EXITED as EXITED, RUBY_INTERNAL_THREAD_EVENT_READY as READY,
    RUBY_INTERNAL_THREAD_EVENT_RESUMED as RESUMED, RUBY_INTERNAL_THREAD_EVENT_STARTED as STARTED,
    RUBY_INTERNAL_THREAD_EVENT_SUSPENDED as SUSPENDED, VALUE,
};

use super::{Phase, Registry, Slot};
use crate::sampler::capture::Vantage;
use crate::sampler::process::{contain, lock};
use crate::sampler::{LIVE, Sampler};
use crate::vm::hooks::{current_thread, proc_data, view_of};
use crate::vm::memory::Direct;

/// It stays for good, so while sampling is off it does not even save a register.
pub unsafe extern "C" fn hook(event: u32, data: *const rb_sys::rb_internal_thread_event_data_t, _: *mut c_void) {
    if LIVE.is_on() {
        // SAFETY: the VM passes a live thread.
        unsafe { follow(event, (*data).thread) };
    }
}

/// A brief release that no other thread used costs two readings of the cheapest clock, and stores nothing.
///
/// # Safety
/// `thread` is a live Thread.
#[inline(never)]
unsafe extern "C" fn follow(event: u32, thread: VALUE) {
    // SAFETY: the contract.
    let slot = unsafe { Slot::of(thread) };
    match (event, slot) {
        (SUSPENDED, Some(slot)) => slot.enter(Phase::Released),
        (READY, Some(slot)) => slot.enter(Phase::Queued),
        (RESUMED, Some(slot))
            if slot.is_set_up_here() && slot.was_last_holder() && (!LIVE.wall() || slot.was_away_briefly()) =>
        {
            slot.enter(Phase::Holding);
        }
        (SUSPENDED | READY, None) => {}
        _ => rare_event(event, thread),
    }
}

#[cold]
#[inline(never)]
fn rare_event(event: u32, thread: VALUE) {
    let Some(sampler) = Sampler::running() else { return };
    contain(|| match event {
        STARTED => started(sampler, thread),
        RESUMED => resumed(sampler, thread),
        EXITED => exited(sampler, thread),
        _ => {}
    });
}

/// The registry, unless sampling has stopped while waiting for it.
fn registry(sampler: &Sampler) -> Option<std::sync::MutexGuard<'_, Registry>> {
    Some(lock(&sampler.threads)).filter(|_| LIVE.is_on())
}

/// Runs on the creator, inside `Thread.new`.
fn started(sampler: &Sampler, thread: VALUE) {
    let Some(mut registry) = registry(sampler) else { return };
    // SAFETY: the VM passed the thread.
    let identity = &mut unsafe { registry.join(sampler.host, thread, Phase::Queued) }.identity;
    identity.is_newborn = true;
    identity.block = sampler.host.has_view.then(creators_block).flatten();
    if identity.ractor != 0 {
        LIVE.notice_ractors();
    }
}

fn creators_block() -> Option<RubyFrame> {
    // SAFETY: the view is checked, and this thread holds its GVL, so no other can move objects.
    unsafe { view_of(current_thread()).block(&mut Direct::new(), |handler| proc_data(handler)) }
}

fn resumed(sampler: &Sampler, thread: VALUE) {
    // SAFETY: the VM passed the thread.
    let slot = unsafe { Slot::of(thread) }.filter(|slot| slot.is_set_up_here());
    let Some(slot) = slot.or_else(|| set_up(sampler, thread)) else { return };
    let mut books = slot.books.hold();
    if slot.thread() != thread {
        return;
    }
    // A release that no signal saw may still have been for computing: the CPU clock tells.
    let (now, running) = (LIVE.wall().then(Moment::now), books.account.running());
    let mut due = now.map_or_else(Times::default, |now| books.advance(now.nanos, slot.absence(now, sampler.origin)));
    if std::mem::take(&mut books.wants_capture) || keeps_missing_ticks(running, books.account.running()) {
        due.running = books.account.take_running(u64::MAX);
    }
    let time = now.map_or_else(clock::now, |now| now.nanos);
    sampler.charge_time(slot, &mut books, time, due, Vantage::Hook(Registers::here()));
    slot.become_holder();
}

/// On a busy machine, brief bursts between waits can all fall between the kernel's ticks, and so get no signal. Once they
/// add up to far more than chance allows, the stack that waits is the best there is for them.
fn keeps_missing_ticks(unsampled_before: u64, unsampled: u64) -> bool {
    let limit = 10 * LIVE.interval().max(LIVE.tick());
    unsampled_before <= limit && limit < unsampled && unsampled - unsampled_before < LIVE.tick()
}

/// The first time that a thread is seen on a native thread. Under M:N that is at most switches.
fn set_up(sampler: &Sampler, thread: VALUE) -> Option<&'static Slot> {
    let mut registry = registry(sampler)?;
    // SAFETY: the VM passed the thread.
    let slot = unsafe { Slot::of(thread).unwrap_or_else(|| registry.join(sampler.host, thread, Phase::Holding).slot) };
    if slot.ractor.load(Relaxed) != 0 {
        LIVE.notice_ractors();
    }
    // A failure has been noted for the profile.
    let _ = take_seat(&mut registry, slot);
    Some(slot)
}

/// On the slot's own thread.
pub(super) fn take_seat(registry: &mut Registry, slot: &'static Slot) -> std::io::Result<()> {
    let timer = registry.seat(slot, clock::own_tid());
    if registry.triggers.prepare_own_thread() {
        slot.books.hold().account.start_from(Schedstat::own());
    }
    if registry
        .identity_mut(slot)
        .is_some_and(|identity| identity.is_newborn && !std::mem::replace(&mut identity.has_run, true))
    {
        probes::emit(&Event::ThreadStart);
    }
    slot.set_up_here();
    timer
}

/// Ruby frees the thread's signal stack some time after this, so its timer must go now.
fn exited(sampler: &Sampler, thread: VALUE) {
    probes::emit(&Event::ThreadEnd);
    let Some(mut registry) = registry(sampler) else { return };
    // SAFETY: the VM passed the thread, and the registry pins it if it has a slot.
    let Some(slot) = (unsafe { Slot::of(thread) }) else { return };
    slot.enter(Phase::Holding);
    registry.end(slot);
}
