//! Catches a thread that blocks while holding its GVL, which fires no hook and no timer. For the helper thread.

use std::sync::atomic::Ordering::Relaxed;

use pf2_capture::Times;
use pf2_capture::account::Absence;
use pf2_capture::clock::{self, Tid};
use pf2_capture::record::{Header, MAX_RUBY_FRAMES, RawStack, RubyFrame, Source};
use pf2_capture::unwind::{Method, Registers, Unwinder};
use pf2_native::tasks;

use super::slot::HOLDERS;
use super::{Books, Phase, Slot};
use crate::sampler::capture::time_header;
use crate::sampler::process::lock;
use crate::sampler::{LIVE, Sampler};
use crate::vm::gc;
use crate::vm::memory::Checked;

/// Less time off the CPU than this since the last look is not worth asking the kernel about.
const LEAST_STALL: u64 = 500_000;

#[derive(Clone, Copy, Default)]
struct Sighting {
    serial: u32,
    time: u64,
    cpu: u64,
    /// Whether the stack it stood in has been recorded.
    is_recorded: bool,
}

#[derive(Default)]
pub struct StallWatch {
    sightings: [Sighting; HOLDERS.len()],
    unwinder: Option<Unwinder>,
}

impl StallWatch {
    pub fn look(&mut self, sampler: &Sampler) {
        for (index, holder) in HOLDERS.iter().enumerate() {
            // SAFETY: the pointer is null or a leaked slot.
            if let Some(slot) = unsafe { holder.load(Relaxed).as_ref() }.filter(|slot| slot.phase() == Phase::Holding) {
                self.sightings[index] = self.look_at(sampler, slot, self.sightings[index]).unwrap_or_default();
            }
        }
    }

    fn look_at(&mut self, sampler: &Sampler, slot: &Slot, last: Sighting) -> Option<Sighting> {
        let (tid, cpu) =
            slot.books.try_hold().and_then(|books| books.tid()).and_then(|tid| Some((tid, clock::cpu_of(tid)?)))?;
        let now = Sighting { serial: slot.serial(), time: clock::now(), cpu, is_recorded: false };
        let is_same = last.serial == now.serial;
        let kept_running =
            is_same && (now.time - last.time).saturating_sub(now.cpu.saturating_sub(last.cpu)) < LEAST_STALL;
        // A second reading costs less than /proc, and shows most running threads for what they are.
        if kept_running || clock::cpu_of(tid)? != cpu || !tasks::is_asleep(tid) {
            return Some(now);
        }
        sampler.snooze.notice_stall();
        let is_repeat = is_same && last.is_recorded && last.cpu == now.cpu;
        Some(Sighting { is_recorded: self.record(sampler, slot, (tid, cpu), is_repeat).is_some(), ..now })
    }

    fn record(&mut self, sampler: &Sampler, slot: &Slot, (tid, cpu): (Tid, u64), is_repeat: bool) -> Option<()> {
        // The GC's marking waits for the collector, so what is read under its lock lives on.
        let mut collector = lock(&sampler.collector);
        let mut books = slot.books.try_hold().filter(|books| books.tid() == Some(tid))?;
        if !LIVE.is_on() || gc::is_running() || slot.phase() != Phase::Holding {
            return None;
        }
        let mut frames = vec![RubyFrame::default(); if is_repeat { 0 } else { MAX_RUBY_FRAMES }];
        let mut stack = RawStack::default();
        if !is_repeat {
            let modules = std::sync::Arc::clone(collector.modules());
            let unwinder = self.unwinder.get_or_insert_with(|| Unwinder::new(Method::Framehop));
            let registers = tasks::pc_and_sp(tid).filter(|_| LIVE.native()).map(|(pc, sp)| Registers::at(pc, sp));
            let native = registers.map(|at| unwinder.unwind_foreign(modules.map(), at)).unwrap_or_default();
            let ruby = read_if_still(&books, &mut frames)?;
            let native = if ruby.is_empty() { Default::default() } else { native };
            stack = RawStack { ruby, native: native.addresses, rooted: native.complete };
        }
        let (time, labels) = (clock::now(), slot.any_labels());
        if clock::cpu_of(tid) != Some(cpu) {
            return None;
        }

        books.advance(time, Absence::default());
        let times = Times { blocked: books.account.take_stalled(0), ..Times::default() };
        let source = if is_repeat { Source::LatestStall } else { Source::Outside };
        collector.drain();
        collector.add(Header { labels, holds_gvl: true, ..time_header(slot, time, times, source) }, stack);
        Some(())
    }
}

/// Reads the stack of a thread that might wake. `None` unless it stood still throughout. The caller
/// holds the collector, and no GC is running.
pub(super) fn read_if_still<'a>(books: &Books, frames: &'a mut [RubyFrame]) -> Option<&'a [RubyFrame]> {
    // A thread with no native thread cannot get one while its books are held.
    let before = books.cpu();
    let read = books.view?.walk(&mut Checked::default(), &[], frames)?;
    // Preempted, a thread stands still too, but perhaps halfway through restoring a continuation.
    let is_asleep = || !LIVE.has_continuations() || books.tid().is_none_or(tasks::is_asleep);
    (is_asleep() && books.cpu() == before).then_some(read)
}
