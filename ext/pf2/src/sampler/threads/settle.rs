//! Charges the time that threads have spent since their last record, with the main Ractor's GVL held.

use std::mem::take;

use magnus::Ruby;
use pf2_capture::Times;
use pf2_capture::account::Absence;
use pf2_capture::clock::Moment;
use pf2_capture::record::{MAX_RUBY_FRAMES, RawStack, RubyFrame, Source};

use super::stalls::read_if_still;
use super::{Books, Phase, Slot};
use crate::sampler::Sampler;
use crate::sampler::capture::time_header;
use crate::sampler::collect::Collector;
use crate::sampler::process::lock;
use crate::vm::hooks::current_thread;
use crate::vm::memory::Direct;
use crate::vm::public_frames;

/// When threads ended, by serial.
pub type Ended = rustc_hash::FxHashMap<u32, u64>;

struct Debtor {
    slot: &'static Slot,
    ended_at: Option<u64>,
    in_main_ractor: bool,
}

impl Sampler {
    /// Settles the threads that have ended, or with `all` every thread. Returns the former.
    pub(in crate::sampler) fn settle(&self, ruby: &Ruby, all: bool) -> Ended {
        let debtors: Vec<Debtor> = (lock(&self.threads).members())
            .map(|member| Debtor {
                slot: member.slot,
                ended_at: member.identity.ended_at,
                in_main_ractor: member.identity.in_main_ractor,
            })
            .collect();
        let (collector, mut frames) = (&mut *lock(&self.collector), Vec::new());
        for debtor in &debtors {
            let (slot, books) = (debtor.slot, &mut *debtor.slot.books.hold());
            if all || debtor.ended_at.is_some() {
                // Its own records come first, for what follows refers to them.
                collector.drain();
                self.settle_thread(ruby, collector, debtor, books, &mut frames);
            }
            let (lost, miss) = take(&mut books.lost);
            collector.add_loss(slot.serial(), lost, miss);
        }
        debtors.iter().filter_map(|debtor| Some((debtor.slot.serial(), debtor.ended_at?))).collect()
    }

    fn settle_thread(
        &self,
        ruby: &Ruby,
        collector: &mut Collector,
        debtor: &Debtor,
        books: &mut Books,
        frames: &mut Vec<RubyFrame>,
    ) {
        let (slot, now) = (debtor.slot, Moment::now());
        let (is_current, time) = (slot.thread() == current_thread(), debtor.ended_at.unwrap_or(now.nanos));
        let phase = if is_current || debtor.ended_at.is_some() { Phase::Holding } else { slot.phase() };
        let absence = if phase == Phase::Holding { Absence::default() } else { slot.absence(now, self.origin) };
        let mut due = books.advance(time, absence);
        if is_current {
            let stall = books.sort_out_waits(&mut due);
            collector.add(time_header(slot, time, stall, Source::LatestStall), RawStack::default());
        }
        let mut rest = books.account.take_rest();
        match phase {
            Phase::Released => due.blocked += take(&mut rest.blocked),
            Phase::Queued => due.gvl_wait += take(&mut rest.gvl_wait),
            Phase::Holding => {}
        }

        let is_waiting = due.total() > 0 && crate::sampler::LIVE.wall() && slot.thread() != 0;
        frames.resize(if is_waiting { MAX_RUBY_FRAMES } else { frames.len() }, RubyFrame::default());
        match is_waiting.then(|| self.parked_stack(ruby, debtor, books, frames)).flatten() {
            Some((ruby, labels)) => {
                let header = pf2_capture::record::Header { labels, ..time_header(slot, time, due, Source::Outside) };
                collector.add(header, RawStack { ruby, ..RawStack::default() });
            }
            None => rest += take::<Times>(&mut due),
        }
        collector.add(time_header(slot, time, rest, Source::Latest), RawStack::default());
    }

    /// The stack and labels of a thread that does not hold its GVL.
    fn parked_stack<'a>(
        &self,
        _: &Ruby,
        debtor: &Debtor,
        books: &Books,
        frames: &'a mut [RubyFrame],
    ) -> Option<(&'a [RubyFrame], u64)> {
        let stack = match (books.view, debtor.in_main_ractor) {
            // SAFETY: it cannot run Ruby while this thread holds their GVL, and nothing moves while any thread does.
            (Some(view), true) => view.walk(&mut unsafe { Direct::new() }, &[], frames)?,
            // SAFETY: as above; the registry pins the thread.
            (None, true) => unsafe { public_frames::walk(debtor.slot.thread(), frames) },
            (_, false) => read_if_still(books, frames).filter(|_| !crate::vm::gc::is_running())?,
        };
        Some((stack, debtor.slot.any_labels()))
    }
}
