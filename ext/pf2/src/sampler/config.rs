//! What one session asks for, and what the sampler does to serve all of them.

use std::path::PathBuf;

use pf2_capture::unwind::Method;
use pf2_native::perf::Counter;
use pf2_profile::{Nanos, TimeMode};
use rustc_hash::FxHashSet;

#[derive(Clone, Debug)]
pub struct Settings {
    pub time_mode: TimeMode,
    pub interval: Nanos,
    /// Object ids. `None` is every thread.
    pub threads: Option<FxHashSet<u64>>,
    pub native: bool,
    pub unwinder: Method,
    pub history: Option<Nanos>,
    pub max_bytes: usize,
    pub allocations: Option<u64>,
    pub retained: bool,
    pub events: Vec<(&'static Counter, u64)>,
    pub lttng: bool,
    pub checkpoint: Option<PathBuf>,
}

/// The most that any session asks for. Each session leaves out the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub interval: u64,
    pub wall: bool,
    pub foreign_threads: bool,
    pub native: bool,
    pub unwinder: Method,
    pub allocations: Option<u64>,
    pub retained: bool,
    /// Each counter once, with its period.
    pub events: Vec<(&'static Counter, u64)>,
    pub checkpoints: bool,
    /// How large the collector's tables may grow between two batches.
    pub batch_bytes: usize,
}

impl Config {
    pub(super) fn serving(all: &[&Settings]) -> Option<Self> {
        let any = |wants: fn(&Settings) -> bool| all.iter().any(|settings| wants(settings));
        let mut events: Vec<_> = all.iter().flat_map(|settings| settings.events.iter().copied()).collect();
        events.sort_by_key(|&(counter, period)| (counter.name, period));
        events.dedup_by_key(|(counter, _)| counter.name);
        Some(Self {
            interval: all.iter().map(|settings| settings.interval.0).min()?,
            wall: any(|settings| settings.time_mode == TimeMode::Wall),
            foreign_threads: any(|settings| settings.time_mode == TimeMode::ProcessCpu),
            native: any(|settings| settings.native),
            unwinder: if any(|settings| settings.unwinder == Method::Framehop) {
                Method::Framehop
            } else {
                Method::Backtrace
            },
            allocations: all.iter().filter_map(|settings| settings.allocations).min(),
            retained: any(|settings| settings.retained),
            events,
            checkpoints: any(|settings| settings.checkpoint.is_some()),
            batch_bytes: (all.iter().map(|settings| settings.max_bytes).min()? / 8).max(2 << 20),
        })
    }
}
