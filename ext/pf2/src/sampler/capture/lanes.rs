//! A lane is all that one capture needs: buffers, an unwinder, a stack to run on and a ring to write to.
//!
//! Lanes belong to no thread, so their number follows the processors. With a GVL, the first does nearly all the work.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pf2_capture::record::{self, Header, MAX_RUBY_FRAMES, RawStack, Reader, RubyFrame, Writer};
use pf2_capture::unwind::{Method, NativeStack, Unwinder};
use pf2_capture::{Latch, ScratchStack};
use pf2_native::code::Modules;

use super::Vantage;
use crate::sampler::LIVE;
use crate::sampler::snooze::Snooze;
use crate::sampler::tally::Miss;
use crate::sampler::threads::{Books, Slot};
use crate::vm::memory::Direct;
use crate::vm::{gc, public_frames};

/// Makes each ring 512 KiB.
const DEEPEST_CAPTURES_PER_RING: usize = 8;

struct Lane {
    stack: ScratchStack,
    tools: Tools,
}

struct Tools {
    writer: Writer,
    frames: Box<[RubyFrame]>,
    method: Method,
    unwinder: Unwinder,
    modules: Arc<Modules>,
}

pub struct Lanes {
    lanes: Box<[Latch<Lane>]>,
    filling: AtomicBool,
}

impl Lanes {
    pub fn new(modules: &Arc<Modules>) -> (Self, Vec<Reader>) {
        // SAFETY: takes no pointer.
        let processors = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
        let lane = |_| {
            let (writer, reader) = record::channel(DEEPEST_CAPTURES_PER_RING);
            // SAFETY: zero is a valid frame.
            let frames = unsafe { Box::new_zeroed_slice(MAX_RUBY_FRAMES).assume_init() };
            let method = Method::default();
            let tools = Tools { writer, frames, method, unwinder: Unwinder::new(method), modules: Arc::clone(modules) };
            (Latch::new(Lane { stack: ScratchStack::default(), tools }), reader)
        };
        let (lanes, readers): (Vec<_>, _) = (0..(processors + 2).clamp(6, 12)).map(lane).unzip();
        (Self { lanes: lanes.into(), filling: AtomicBool::new(false) }, readers)
    }

    pub fn set_modules(&self, modules: &Arc<Modules>) {
        self.lanes.iter().for_each(|lane| lane.hold().tools.modules = Arc::clone(modules));
    }

    pub fn use_unwinder(&self, method: Method) {
        for mut lane in self.lanes.iter().map(Latch::hold).filter(|lane| lane.tools.method != method) {
            (lane.tools.method, lane.tools.unwinder) = (method, Unwinder::new(method));
        }
    }

    pub fn wait_for_captures(&self) {
        self.lanes.iter().for_each(Latch::wait_for_holder);
    }

    /// Whether a ring has been half full since the last call.
    pub fn are_filling(&self) -> bool {
        self.filling.swap(false, Relaxed)
    }

    /// Writes `header` with the calling thread's stacks and labels. `slot` is that thread's.
    pub(super) fn record(
        &self,
        slot: &Slot,
        books: &Books,
        header: Header,
        vantage: Vantage,
        snooze: &Snooze,
    ) -> Result<(), Miss> {
        let mut miss = Miss::LanesBusy;
        for mut lane in self.lanes.iter().filter_map(Latch::try_hold) {
            if lane.tools.writer.is_half_full() {
                self.filling.store(true, Relaxed);
                snooze.disturb();
            }
            if !lane.tools.writer.has_room() {
                miss = Miss::RingFull;
                continue;
            }
            lane.announce();
            if !LIVE.is_on() {
                return Ok(());
            }
            let Lane { stack, tools } = &mut *lane;
            // SAFETY: capturing neither panics nor raises.
            return unsafe { stack.run(|| tools.capture(slot, books, header, vantage, snooze)) };
        }
        Err(miss)
    }
}

impl Tools {
    fn capture(
        &mut self,
        slot: &Slot,
        books: &Books,
        mut header: Header,
        vantage: Vantage,
        snooze: &Snooze,
    ) -> Result<(), Miss> {
        let Self { writer, frames, unwinder, modules, .. } = self;
        let (mut ruby, mut has_finish_flags): (&[RubyFrame], _) = (&[], true);
        if header.source.has_stack() && slot.thread() != 0 {
            if gc::is_running() && !matches!(vantage, Vantage::OwnGc(_)) {
                return Err(Miss::DuringGc);
            }
            // SAFETY: the thread is the caller, and a GC that starts now waits for this lane before it moves anything.
            let memory = &mut unsafe { Direct::new() };
            let is_signal = matches!(vantage, Vantage::Signal(_));
            match books.view.filter(|_| !LIVE.has_continuations()) {
                Some(view) => ruby = view.walk(memory, writer.previous_ruby(), frames).ok_or(Miss::StackChanging)?,
                None if is_signal => return Err(Miss::StackChanging),
                // SAFETY: the thread is the caller, at a safe point.
                None => (ruby, has_finish_flags) = (unsafe { public_frames::walk(slot.thread(), frames) }, false),
            }
            header.labels = slot.labels_of(books.view.and_then(|view| view.context(memory)).unwrap_or(0));
        }

        let can_weave = has_finish_flags && (slot.thread() == 0 || !ruby.is_empty());
        let native = match vantage.registers().filter(|_| can_weave && LIVE.native()) {
            Some(registers) => unwinder.unwind(modules.map(), registers, &books.bounds),
            None => NativeStack::default(),
        };
        writer.write(header, RawStack { ruby, native: native.addresses, rooted: native.complete });
        if unwinder.take_strange_code() {
            snooze.disturb();
        }
        Ok(())
    }
}
