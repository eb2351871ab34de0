//! Tells waiting for something to do from waiting that is part of the work.
//!
//! It is decided sample by sample, since a server's thread is idle between requests and busy in them.

use super::tree::CallTree;
use super::words::share;
use super::{ByState, spans};
use crate::{Id, Sample, StackId, State, Thread};

/// Waits for another thread or Ractor, whose own samples say where that time went.
const HANDOFFS: &[&str] = &[
    "Thread#join",
    "Thread#value",
    "Thread.stop",
    "Thread::Queue#pop",
    "Thread::Queue#shift",
    "Thread::Queue#deq",
    "Thread::SizedQueue#pop",
    "Thread::SizedQueue#shift",
    "Thread::SizedQueue#deq",
    "Thread::ConditionVariable#wait",
    "Thread::Mutex#sleep",
    "Monitor#wait_for_cond",
    "Ractor#take",
    "Ractor#join",
    "Ractor#value",
    "Ractor.receive",
    "Ractor.select",
    "Ractor::Port#receive",
    "TCPServer#accept",
    "UNIXServer#accept",
];
/// The same, once the child processes are in the profile.
const CHILD_WAITS: &[&str] = &[
    "Process.wait",
    "Process.wait2",
    "Process.waitpid",
    "Process.waitpid2",
    "Process.waitall",
    "Process::Status.wait",
];
const PAUSES: &[&str] = &["Kernel#sleep", "Kernel.sleep", "IO.select"];

/// How much waiting is taken for idleness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Idleness {
    None,
    /// Waits for other threads, and the waits of threads that only a library runs.
    Handoffs,
    /// Also the waits of threads that sleep or stay parked from the start of the profile to its end.
    Parked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wait {
    Handoff,
    Pause,
    Other,
}

pub struct Idle {
    pub level: Idleness,
    /// Whether the profile has requests or jobs, which tell where the work is.
    pub serves: bool,
    waits: Vec<Wait>,
    /// By thread, whether it lived through the profile and was nearly always blocked, and whether it ever ran.
    parked: Vec<(bool, bool)>,
}

impl Idle {
    pub fn new(tree: &CallTree, level: Idleness) -> Self {
        let profile = tree.profile;
        let has_children = profile.meta.processes.len() > 1;
        let wait = |name: &str| match name {
            _ if HANDOFFS.contains(&name) || (has_children && CHILD_WAITS.contains(&name)) => Wait::Handoff,
            _ if PAUSES.contains(&name) => Wait::Pause,
            _ => Wait::Other,
        };
        let parked = |thread: &Thread| {
            let mut times = ByState::default();
            thread.samples.iter().for_each(|sample| times[sample.state] += sample.duration);
            let (blocked, on_cpu) = (times[State::Blocked].0, times.on_cpu().0);
            let lasts = share(times.all().0, profile.meta.duration.0) >= 0.9;
            (lasts && share(blocked, blocked.saturating_add(on_cpu)) >= 0.98, times.on_cpu() > profile.meta.interval)
        };
        let serves = spans::unit_of_work(profile).is_some();
        Self {
            level: if serves || profile.threads.len() > 1 { level } else { Idleness::None },
            serves,
            waits: tree.functions.iter().map(|(_, function)| wait(tree.name(function))).collect(),
            parked: profile.threads.iter().map(parked).collect(),
        }
    }

    pub fn covers(&self, tree: &CallTree, thread: usize, sample: &Sample) -> bool {
        if self.level == Idleness::None || sample.state != State::Blocked || sample.labels.is_some() || sample.holds_gvl
        {
            return false;
        }
        let wait = self.wait(tree, sample.stack);
        let in_app = tree.nearest(sample.stack).app.is_some_and(|app| !tree.is_top_level(tree.frame(app)));
        let in_background = self.serves || !tree.profile.threads[thread].is_main;
        let (is_parked, has_run) = self.parked[thread];
        wait == Wait::Handoff
            || (in_background && !in_app)
            || (self.level == Idleness::Parked && is_parked && (wait == Wait::Pause || !has_run))
    }

    /// A condition variable sleeps in a method of its mutex, so the caller of the newest method counts too.
    fn wait(&self, tree: &CallTree, stack: StackId) -> Wait {
        let method = tree.method(stack);
        let of = |stack| self.waits[tree.function(stack).index()];
        if tree.callers(method).method.is_some_and(|caller| of(caller) == Wait::Handoff) {
            Wait::Handoff
        } else {
            of(method)
        }
    }
}
