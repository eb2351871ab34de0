//! The signal handler.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use pf2_capture::InHandler;
use pf2_capture::clock::{self, Moment};
use pf2_capture::record::Charge;
use pf2_capture::unwind::Registers;
use pf2_native::signal::Sender;

use super::Vantage;
use crate::sampler::chores::Chore;
use crate::sampler::tally::Miss;
use crate::sampler::threads::{Books, Phase, Seat, Slot, charge_overflows, find_perf_event};
use crate::sampler::{LIVE, Sampler};
use crate::vm::gc;

/// After a capture the thread runs this many times as long before the next, which caps the cost at a fifth.
const REST_PER_COST: u64 = 4;
/// CPU time that the task clock has not seen is the kernel's. It waits so many ticks for a timer to land in a system call.
const MOST_BACKLOG_TICKS: u64 = 6;

enum Trigger {
    Timer,
    TaskClock,
    Counter,
}

pub unsafe extern "C" fn handler(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the arguments are the kernel's.
    let handler = unsafe { InHandler::enter(info, context) };
    if let Some((sampler, (seat, trigger))) = Sampler::running().zip(sender(&handler)) {
        handle(&handler, sampler, seat, trigger);
    }
}

fn sender(handler: &InHandler) -> Option<(&'static Seat, Trigger)> {
    match Sender::of(handler.info) {
        // SAFETY: only our timers send this signal, and each was given a leaked seat.
        Sender::Timer(seat) => Some((unsafe { (seat as *const Seat).as_ref() }?, Trigger::Timer)),
        Sender::PerfEvent { descriptor } => find_perf_event(descriptor)
            .map(|(seat, is_clock)| (seat, if is_clock { Trigger::TaskClock } else { Trigger::Counter })),
        Sender::Other => None,
    }
}

/// Wherever this gives up, the time stays in the thread's account for its next sample.
fn handle(handler: &InHandler, sampler: &Sampler, seat: &Seat, trigger: Trigger) -> Option<()> {
    let (now, registers) = (Moment::now(), Registers::from_context(handler.context));
    let slot = seat.occupant().filter(|_| !handler.interrupted_a_handler(registers.sp))?;
    // A signal can outlive its timer, and the seat be another thread's by now.
    let books =
        &mut *slot.books.try_hold().filter(|books| slot.is_set_up_here() || books.tid() == Some(clock::own_tid()))?;
    seat.signalled_at.store(now.nanos, Relaxed);
    if gc::is_running() {
        // The GC's hooks measure this time.
        if books.gc_step.is_some() {
            return None;
        }
        if slot.thread() != 0 && slot.phase() != Phase::Holding {
            sampler.tally.missed(Miss::DuringGc);
            return None;
        }
    } else if books.gc_step.take().is_some() {
        // The hooks fell silent in mid-step, and a batch revives them.
        sampler.chores.want(Chore::SendBatch);
    }
    if matches!(trigger, Trigger::TaskClock) {
        books.quota += LIVE.interval() + LIVE.interval() / 16;
    }
    if now.nanos < books.rest_until {
        sampler.tally.missed(Miss::BackedOff);
        return None;
    }

    let can_read = slot.thread() == 0 || sampler.host.walks_view();
    let vantage = if can_read { Vantage::Signal(registers) } else { Vantage::Blind };
    match trigger {
        Trigger::Counter => charge_overflows(seat, |event, count| {
            sampler.charge(slot, books, now.nanos, Charge::Events { event, count }, vantage).is_ok()
        }),
        _ if !can_read => ask_for_safe_point(handler, sampler, slot, books),
        Trigger::TaskClock => {
            let quota = std::mem::take(&mut books.quota);
            sample(sampler, slot, books, now, vantage, quota);
        }
        Trigger::Timer if !seat.has_task_clock.load(Relaxed) => sample(sampler, slot, books, now, vantage, u64::MAX),
        Trigger::Timer
            if handler.follows_system_call() || books.unread_running() > MOST_BACKLOG_TICKS * LIVE.tick() =>
        {
            sample(sampler, slot, books, now, vantage, u64::MAX);
        }
        Trigger::Timer => return None,
    }

    let end = clock::now();
    let cost = end.saturating_sub(now.nanos);
    sampler.tally.captured_for(cost);
    // One slow capture is a page fault or a preemption. Only two in a row say that captures are slow.
    books.rest_until = end + REST_PER_COST * cost.min(std::mem::replace(&mut books.last_cost, cost));
    Some(())
}

/// Charges the stack with the thread's CPU time since its last sample, up to `most`.
fn sample(sampler: &Sampler, slot: &Slot, books: &mut Books, now: Moment, mut vantage: Vantage, most: u64) {
    let mut due = books.advance(now.nanos, slot.absence(now, sampler.origin));
    due.running = books.account.take_running(most);
    // Before Ruby 4.0 the GC's hooks miss other Ractors, and stop altogether when one is freed.
    if gc::is_running() && slot.phase() == Phase::Holding {
        (due.gc, vantage) = (std::mem::take(&mut due.running), Vantage::Blind);
    }
    sampler.charge_time(slot, books, now.nanos, due, vantage);
    // With Ractors, the holder of another GVL could be blocked meanwhile.
    if slot.phase() == Phase::Holding && !LIVE.has_ractors() && !sampler.chores.are_waiting() {
        sampler.snooze.press(now.nanos);
    }
}

/// A thread without the GVL is captured when it gets it back.
fn ask_for_safe_point(_: &InHandler, sampler: &Sampler, slot: &Slot, books: &mut Books) {
    books.wants_capture = true;
    if slot.phase() == Phase::Holding {
        // SAFETY: sampling is off before the VM is destroyed.
        unsafe { sampler.host.job.trigger() };
    }
}
