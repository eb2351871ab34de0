//! Capturing a thread's own stacks into a ring, from the signal handler or from a hook.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

mod handler;
mod lanes;

use magnus::Ruby;
use pf2_capture::Times;
use pf2_capture::account::Absence;
use pf2_capture::clock;
use pf2_capture::record::{Charge, Header, Source};
use pf2_capture::unwind::Registers;

pub use handler::handler;
pub use lanes::Lanes;

use super::Sampler;
use super::tally::Miss;
use super::threads::{Books, Phase, Slot};

/// Where a capture is made from.
#[derive(Clone, Copy)]
pub enum Vantage {
    /// Anywhere at all.
    Signal(Registers),
    /// A place where the VM's stack is whole.
    Hook(Registers),
    /// The end of a GC step that this thread has run, when nothing moves any more.
    OwnGc(Registers),
    /// Like `Hook`, but with Ruby frames only.
    SafePoint,
    /// No stack can be read here.
    Blind,
}

impl Vantage {
    fn source(self) -> Source {
        match self {
            Self::Signal(_) => Source::Signal,
            Self::Hook(_) | Self::OwnGc(_) | Self::SafePoint => Source::Hook,
            Self::Blind => Source::Latest,
        }
    }

    fn registers(self) -> Option<Registers> {
        match self {
            Self::Signal(registers) | Self::Hook(registers) | Self::OwnGc(registers) => Some(registers),
            Self::SafePoint | Self::Blind => None,
        }
    }
}

pub fn time_header(slot: &Slot, time: u64, times: Times, source: Source) -> Header {
    Header { thread: slot.serial(), time, charge: Charge::Time(times), source, holds_gvl: false, labels: 0 }
}

impl Sampler {
    /// Charges `due` to the calling thread's stack. Whatever happens, the time is kept.
    pub(super) fn charge_time(&self, slot: &Slot, books: &mut Books, time: u64, mut due: Times, vantage: Vantage) {
        let stall = books.sort_out_waits(&mut due);
        // A stall belongs with the running around it: before a wait, but with the sample that a signal takes.
        let is_signal = matches!(vantage, Vantage::Signal(_));
        if !is_signal {
            self.charge_stall(slot, books, time, stall);
        }
        if due.total() > 0
            && let Err(miss) = self.charge(slot, books, time, Charge::Time(due), vantage)
        {
            // The next sample is moments away, unless the rings stay full.
            if miss != Miss::RingFull {
                books.account.put_back_running(std::mem::take(&mut due.running));
            }
            books.lose(due, miss);
        }
        if is_signal {
            self.charge_stall(slot, books, time, stall);
        }
    }

    fn charge_stall(&self, slot: &Slot, books: &mut Books, time: u64, stall: Times) {
        if stall.blocked > 0 {
            self.snooze.notice_stall();
        }
        let header = time_header(slot, time, stall, Source::LatestStall);
        if stall.total() > 0
            && let Err(miss) = self.record(slot, books, header, Vantage::Blind)
        {
            books.lose(stall, miss);
        }
    }

    pub(super) fn charge(
        &self,
        slot: &Slot,
        books: &Books,
        time: u64,
        charge: Charge,
        vantage: Vantage,
    ) -> Result<(), Miss> {
        let holds_gvl = slot.phase() == Phase::Holding;
        let header = Header { thread: slot.serial(), time, charge, source: vantage.source(), holds_gvl, labels: 0 };
        self.record(slot, books, header, vantage)
    }

    fn record(&self, slot: &Slot, books: &Books, header: Header, vantage: Vantage) -> Result<(), Miss> {
        let outcome = self.lanes.record(slot, books, header, vantage, &self.snooze);
        // The handler times all of itself.
        if matches!(vantage, Vantage::Hook(_) | Vantage::OwnGc(_) | Vantage::SafePoint) {
            self.tally.captured_for(clock::now().saturating_sub(header.time));
        }
        outcome.inspect_err(|&miss| self.tally.missed(miss))
    }
}

/// The postponed job's part in sampling, where the handler may not read stacks.
pub fn at_safe_point(_: &Ruby, sampler: &Sampler) {
    let Some(slot) = Slot::current() else { return };
    let mut books = slot.books.hold();
    if std::mem::take(&mut books.wants_capture) {
        let now = clock::now();
        let mut due = books.advance(now, Absence::default());
        due.running = books.account.take_running(u64::MAX);
        sampler.charge_time(slot, &mut books, now, due, Vantage::Hook(Registers::here()));
    }
}
