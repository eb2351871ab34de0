//! The timers and perf events of every native thread.

use std::io;
use std::ptr::from_ref;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use pf2_capture::clock::{self, Tid};
use pf2_native::perf::{self, Counter, PerfEvent, TASK_CLOCK};
use pf2_native::signal::Signal;
use pf2_native::timer::{Timer, kernel_tick};
use rustc_hash::FxHashMap;

use super::Seat;
use super::perf_table::{self, Armed};
use crate::sampler::Config;
use crate::sampler::capture::handler;

/// A thread that has had no signal for this long may lose its perf events to a busier one.
const IDLE_NANOS: u64 = 200_000_000;

#[derive(Clone, PartialEq)]
struct Plan {
    timer_period: Duration,
    counters: Vec<(&'static Counter, u64)>,
}

struct Carrier {
    seat: &'static Seat,
    timer: Option<Timer>,
    perf_events: Vec<Armed>,
    has_unblocked: bool,
}

#[derive(Default)]
pub struct Triggers {
    plan: Option<Plan>,
    timer_signal: Option<Signal>,
    perf_signal: Option<Signal>,
    carriers: FxHashMap<Tid, Carrier>,
    spare: Vec<&'static Seat>,
    /// Why the interval cannot be delivered.
    coarse: Option<String>,
    failure: Option<String>,
}

impl Triggers {
    pub fn configure(&mut self, config: &Config) -> Result<(), String> {
        let (interval, tick) = (Duration::from_nanos(config.interval), kernel_tick());
        let mut plan = Plan { timer_period: interval, counters: config.events.clone() };
        self.coarse = None;
        let has_new_signals = self.claim_signals(interval < tick || !plan.counters.is_empty());
        if self.timer_signal.is_none() {
            return Err("every real-time signal is in use".into());
        }
        for &(counter, period) in &plan.counters {
            self.try_counter(counter, period).map_err(|why| format!("cannot sample on {}: {why}", counter.name))?;
        }
        if interval < tick {
            match self.try_counter(&TASK_CLOCK, config.interval) {
                // The timer stays, to see time in the kernel.
                Ok(()) => {
                    plan.timer_period = 2 * tick;
                    plan.counters.push((&TASK_CLOCK, config.interval));
                }
                Err(why) => self.coarse = Some(format!("CPU samples came every {tick:?}, not {interval:?}: {why}.")),
            }
        }
        if has_new_signals || self.plan.as_ref() != Some(&plan) {
            self.plan = Some(plan);
            self.rearm();
        }
        Ok(())
    }

    /// The signal that timers would use, and whether perf events are allowed.
    pub fn try_out() -> (Option<i32>, bool) {
        let mut trial = Self::default();
        trial.claim_signals(true);
        (
            trial.timer_signal.map(|signal| signal.number),
            trial.try_counter(&TASK_CLOCK, TASK_CLOCK.default_period).is_ok(),
        )
    }

    fn try_counter(&self, counter: &Counter, period: u64) -> Result<(), String> {
        let signal = self.perf_signal.ok_or("the program uses both SIGSTKFLT and SIGPWR")?;
        PerfEvent::open(counter, period, clock::own_tid(), signal).map(drop).map_err(|error| perf::explain(&error))
    }

    /// Returns whether a signal has changed.
    fn claim_signals(&mut self, with_perf: bool) -> bool {
        let before = self.signals().map(|signal| signal.map(|signal| signal.number));
        let kept = |signal: Option<Signal>| signal.filter(|signal| signal.is_ours());
        self.timer_signal = kept(self.timer_signal).or_else(|| Signal::for_timers(handler));
        self.perf_signal =
            with_perf.then(|| kept(self.perf_signal).or_else(|| Signal::for_perf_events(handler))).flatten();
        before != self.signals().map(|signal| signal.map(|signal| signal.number))
    }

    fn signals(&self) -> [Option<Signal>; 2] {
        [self.timer_signal, self.perf_signal]
    }

    fn rearm(&mut self) {
        for tid in self.carriers.keys().copied().collect::<Vec<_>>() {
            self.carriers.entry(tid).and_modify(Carrier::disarm);
            // A failure has been noted.
            let _ = self.start_timer(tid);
        }
        self.prepare_own_thread();
    }

    /// The seat of `tid`, and whether it has its timer.
    pub fn cover(&mut self, tid: Tid) -> (&'static Seat, io::Result<()>) {
        if let Some(carrier) = self.carriers.get(&tid) {
            return (carrier.seat, Ok(()));
        }
        let seat = self.spare.pop().unwrap_or_else(|| Box::leak(Box::default()));
        seat.signalled_at.store(0, Relaxed);
        self.carriers.insert(tid, Carrier { seat, timer: None, perf_events: Vec::new(), has_unblocked: false });
        (seat, self.start_timer(tid))
    }

    fn start_timer(&mut self, tid: Tid) -> io::Result<()> {
        let (Some(carrier), Some(plan), Some(signal)) = (self.carriers.get_mut(&tid), &self.plan, self.timer_signal)
        else {
            return Ok(());
        };
        let timer = Timer::on_cpu_clock(tid, signal, from_ref(carrier.seat) as usize, plan.timer_period);
        // EINVAL only means that the thread has just ended.
        if let Some(error) = timer.as_ref().err().filter(|error| error.kind() != io::ErrorKind::InvalidInput) {
            self.failure = Some(format!("Some threads got no CPU timer, so their time is (unsampled): {error}."));
        }
        carrier.timer = Some(timer?);
        Ok(())
    }

    /// Does what only a thread itself can, and what only a thread that runs is worth. Returns false if it was done.
    pub fn prepare_own_thread(&mut self) -> bool {
        let (tid, signals) = (clock::own_tid(), self.signals());
        let Some(carrier) = self.carriers.get_mut(&tid).filter(|carrier| !carrier.has_unblocked) else { return false };
        carrier.has_unblocked = true;
        signals.into_iter().flatten().for_each(Signal::unblock);
        self.open_perf_events(tid);
        true
    }

    fn open_perf_events(&mut self, tid: Tid) {
        let (Some(carrier), Some(plan), Some(signal)) = (self.carriers.get_mut(&tid), &self.plan, self.perf_signal)
        else {
            return;
        };
        if carrier.perf_events.is_empty() && perf_table::has_room_for(plan.counters.len()) {
            let arm = |&(counter, period): &(&'static Counter, u64)| {
                Armed::new(PerfEvent::open(counter, period, tid, signal).ok()?, (counter, period), carrier.seat)
            };
            carrier.perf_events = plan.counters.iter().filter_map(arm).collect();
        }
    }

    /// For the helper thread. Moves off a signal that the program has taken over, and returns whether it did.
    pub fn tend(&mut self) -> bool {
        let Some(counters) = self.plan.as_ref().map(|plan| plan.counters.len()) else { return false };
        let has_new_signals = self.claim_signals(counters > 0);
        if has_new_signals {
            self.rearm();
        }
        if counters > 0 {
            self.move_perf_events_to_busy_threads(counters);
        }
        has_new_signals
    }

    fn move_perf_events_to_busy_threads(&mut self, counters: usize) {
        let idle_since = clock::now().saturating_sub(IDLE_NANOS);
        let is_busy = |carrier: &Carrier| carrier.seat.signalled_at.load(Relaxed) > idle_since;
        let wanting = self.carriers.iter().filter(|(_, carrier)| carrier.perf_events.is_empty() && is_busy(carrier));
        for tid in wanting.map(|(&tid, _)| tid).collect::<Vec<_>>() {
            if !perf_table::has_room_for(counters) {
                let idle =
                    self.carriers.values_mut().find(|carrier| !carrier.perf_events.is_empty() && !is_busy(carrier));
                idle.into_iter().for_each(|carrier| carrier.perf_events.clear());
            }
            self.open_perf_events(tid);
        }
    }

    pub fn covers(&self, tid: Tid) -> bool {
        self.carriers.contains_key(&tid)
    }

    pub fn vacate(&self, tid: Tid) {
        self.carriers.get(&tid).into_iter().for_each(|carrier| carrier.seat.set_occupant(None));
    }

    pub fn uncover(&mut self, tid: Tid) {
        self.vacate(tid);
        self.spare.extend(self.carriers.remove(&tid).map(|carrier| carrier.seat));
    }

    pub fn clear(&mut self) {
        self.carriers.keys().copied().collect::<Vec<_>>().into_iter().for_each(|tid| self.uncover(tid));
        (self.plan, self.coarse, self.failure) = (None, None, None);
    }

    pub fn notes(&mut self) -> Vec<String> {
        self.coarse.clone().into_iter().chain(self.failure.take()).collect()
    }
}

impl Carrier {
    fn disarm(&mut self) {
        self.timer = None;
        self.perf_events.clear();
        self.has_unblocked = false;
    }
}
