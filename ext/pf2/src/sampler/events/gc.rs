//! Hooks around each step of the GC, on the thread that runs it. They may not touch Ruby.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use magnus::Ruby;
use pf2_capture::account::{Absence, Clocks};
use pf2_capture::clock;
use pf2_capture::unwind::Registers;
use pf2_native::probes::{self, Event};
use pf2_profile::{MarkerKind, Value};
use rb_sys::{RUBY_INTERNAL_EVENT_GC_ENTER, RUBY_INTERNAL_EVENT_GC_EXIT, VALUE};

use super::journal;
use crate::sampler::capture::Vantage;
use crate::sampler::process::contain;
use crate::sampler::threads::{GcStep, Slot};
use crate::sampler::{LIVE, Sampler};
use crate::vm::gc;
use crate::vm::hooks::{EventHook, VmEvent};

/// Sweeping takes thousands of shorter steps a second. They are in the samples, but get no marker.
const SHORTEST_MARKED_STEP: u64 = 500_000;

static HOOKS: [EventHook; 2] =
    [EventHook::new(RUBY_INTERNAL_EVENT_GC_ENTER, enter), EventHook::new(RUBY_INTERNAL_EVENT_GC_EXIT, exit)];

/// The GC's count when a step last ended. No count while a step has not.
static LAST_SEEN: AtomicU64 = AtomicU64::new(0);

pub fn follow(ruby: &Ruby, on: bool) {
    HOOKS.iter().for_each(|hook| hook.set(ruby, on));
}

/// Before Ruby 4.0, freeing a Ractor silences all of the GC's hooks (bug 19112). Adding one brings them back.
pub fn revive_hooks(ruby: &Ruby) {
    if LAST_SEEN.swap(gc::count(), Relaxed) != gc::count() {
        [false, true].into_iter().for_each(|on| follow(ruby, on));
    }
}

unsafe extern "C" fn enter(_: VALUE, _: VmEvent) {
    contain(|| {
        probes::emit(&Event::GcBegin);
        LAST_SEEN.store(u64::MAX, Relaxed);
        if let Some(mut books) = Slot::current().map(|slot| slot.books.hold()) {
            books.gc_step = Some(GcStep { began: Clocks { wall: clock::now(), cpu: books.cpu() }, count: gc::count() });
        }
    });
}

unsafe extern "C" fn exit(_: VALUE, _: VmEvent) {
    contain(|| {
        probes::emit(&Event::GcEnd);
        LAST_SEEN.store(gc::count(), Relaxed);
        if let Some((sampler, slot)) = Sampler::running().zip(Slot::current())
            && let Some(step) = charge_step(sampler, slot)
            && (step.count != gc::count() || clock::now() - step.began.wall >= SHORTEST_MARKED_STEP)
        {
            mark_pause(sampler, slot, step);
        }
    });
}

/// The stack is still the one that allocated.
fn charge_step(sampler: &Sampler, slot: &Slot) -> Option<GcStep> {
    let mut books = slot.books.hold();
    let step = books.gc_step.take()?;
    let now = Clocks { wall: clock::now(), cpu: books.cpu() };
    let mut due = books.advance_to(now, Absence::default());
    due.gc = books.account.collected(now.cpu.saturating_sub(step.began.cpu), LIVE.interval());
    if due.gc > 0 {
        sampler.charge_time(slot, &mut books, now.wall, due, Vantage::OwnGc(Registers::here()));
    }
    Some(step)
}

fn mark_pause(sampler: &Sampler, slot: &Slot, step: GcStep) {
    let (is_major, reason) = sampler.host.figures.latest();
    let phase = if step.count == gc::count() { "continued" } else { "start" };
    let data = [("kind", if is_major { "major" } else { "minor" }), ("reason", reason), ("step", phase)];
    let mut journal = journal::open();
    if journal.has_room() {
        let (name, data) =
            (journal.page.name("GC"), journal.page.fields(&data.map(|(key, text)| (key, Value::Text(text)))));
        journal.page.add(slot.serial(), MarkerKind::Gc, name, (step.began.wall, Some(clock::now())), data, 0);
    }
    drop(journal);
    super::count_heap(sampler);
}
