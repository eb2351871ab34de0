//! The part of a slot that one context at a time may use.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use pf2_capture::Times;
use pf2_capture::account::{Absence, Account, Clocks};
use pf2_capture::clock::{self, Tid};
use pf2_capture::schedstat::Schedstat;
use pf2_capture::unwind::StackBounds;

use crate::sampler::LIVE;
use crate::sampler::tally::Miss;
use crate::vm::view::ThreadView;

#[derive(Default)]
pub struct Books {
    pub account: Account,
    /// For a Ruby thread, where the view matches this Ruby.
    pub view: Option<ThreadView>,
    /// The native thread that it is on, and that thread's CPU clock when it came.
    seat: Option<(Tid, u64)>,
    /// CPU time used on earlier native threads.
    banked_cpu: u64,
    pub bounds: StackBounds,
    /// Time that was due to a stack that could not be captured, and why the last could not.
    pub lost: (Times, Miss),
    /// No capture by signal before this time.
    pub rest_until: u64,
    pub last_cost: u64,
    /// How much CPU time the task clock's signals have stood for since the last capture.
    pub quota: u64,
    /// A signal has asked for a capture at the next safe point.
    pub wants_capture: bool,
    pub gc_step: Option<GcStep>,
}

/// The clocks and the GC's count as this thread began a GC step.
#[derive(Clone, Copy)]
pub struct GcStep {
    pub began: Clocks,
    pub count: u64,
}

impl Books {
    pub(super) fn open(now: u64, view: Option<ThreadView>) -> Self {
        Self { account: Account::open(Clocks { wall: now, cpu: 0 }), view, ..Self::default() }
    }

    pub fn tid(&self) -> Option<Tid> {
        self.seat.map(|(tid, _)| tid)
    }

    /// The CPU time used since the books were opened.
    pub fn cpu(&self) -> u64 {
        let on_seat = self.seat.and_then(|(tid, base)| clock::cpu_of(tid)?.checked_sub(base));
        self.banked_cpu + on_seat.unwrap_or(0)
    }

    /// The CPU time that no stack has been charged with, whether booked or not.
    pub fn unread_running(&self) -> u64 {
        self.account.running_at(self.cpu())
    }

    pub(super) fn move_to(&mut self, tid: Option<Tid>) {
        self.banked_cpu = self.cpu();
        self.seat = tid.and_then(|tid| Some((tid, clock::cpu_of(tid)?)));
        self.bounds.reset();
        self.account.start_from(None);
    }

    /// Books the time until `now`, and returns the waiting that is due to the present stack.
    pub fn advance(&mut self, now: u64, absence: Absence) -> Times {
        self.advance_to(Clocks { wall: now, cpu: self.cpu() }, absence)
    }

    pub fn advance_to(&mut self, now: Clocks, absence: Absence) -> Times {
        let due = self.account.advance(now, absence, LIVE.interval());
        if LIVE.wall() { due } else { Times::default() }
    }

    /// On the thread itself: tells waiting for a CPU from blocking in `due`, and returns any stall worth a record.
    pub fn sort_out_waits(&mut self, due: &mut Times) -> Times {
        let stalled = if LIVE.wall() { self.account.take_stalled(LIVE.interval() / 2) } else { 0 };
        if stalled + due.blocked == 0 {
            return Times::default();
        }
        self.account.find_cpu_wait(due, stalled, Schedstat::own())
    }

    pub fn lose(&mut self, times: Times, miss: Miss) {
        if times.total() > 0 {
            self.lost.0 += times;
            self.lost.1 = miss;
        }
    }
}
