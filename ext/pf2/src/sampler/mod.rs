//! The one sampler that all sessions share. ARCHITECTURE.md follows a sample through it.
//!
//! Code here runs in one of four contexts, and each module says which: the signal handler (`InHandler`), a VM hook,
//! the helper thread, or a Ruby thread that holds the GVL (`&Ruby`).

mod capture;
mod chores;
mod collect;
mod config;
pub mod control;
pub mod events;
mod helper;
mod live;
pub mod process;
pub mod session;
mod snooze;
mod tally;
mod threads;

use std::sync::{Arc, Mutex};

use pf2_capture::clock::Moment;
use pf2_native::code::{Modules, Symbols};

pub use chores::notice_eval;
pub use config::{Config, Settings};
pub use live::LIVE;
pub use threads::{Triggers, adopt_threads, rename_thread};

use capture::Lanes;
use chores::Chores;
use collect::Collector;
use control::{Control, Roster};
use events::allocations::Survivors;
use process::{Host, PerProcess, lock};
use snooze::Snooze;
use tally::Tally;
use threads::Registry;

/// Whoever holds one of these locks makes no Ruby object meanwhile, since the GC's marking takes them too. The one
/// exception is `control`.
pub struct Sampler {
    host: &'static Host,
    origin: Moment,
    lanes: Lanes,
    tally: Tally,
    chores: Chores,
    snooze: Snooze,
    collector: Mutex<Collector>,
    threads: Mutex<Registry>,
    survivors: Mutex<Survivors>,
    roster: Mutex<Roster>,
    /// Only for holders of the main Ractor's GVL.
    control: Mutex<Control>,
    /// Can be held for long, so never with the GVL.
    symbols: Mutex<Symbols>,
}

static SAMPLER: PerProcess<Sampler> = PerProcess::new();

impl Sampler {
    fn new(host: &'static Host) -> Self {
        // What a forked child's parent knew of their libraries still holds, unless it was in the middle of a change.
        let inherited = SAMPLER.inherited().and_then(|parent| {
            let modules = Arc::clone(parent.collector.try_lock().ok()?.modules());
            Some((modules, std::mem::take(&mut *parent.symbols.try_lock().ok()?)))
        });
        let (modules, symbols) = inherited.unwrap_or_else(|| (Arc::clone(&host.modules), Symbols::default()));
        let (lanes, readers) = Lanes::new(&modules);
        Self {
            host,
            origin: Moment::now(),
            lanes,
            tally: Tally::default(),
            chores: Chores::default(),
            snooze: Snooze::default(),
            collector: Mutex::new(Collector::new(&host.interpreter, modules, readers)),
            threads: Mutex::default(),
            survivors: Mutex::default(),
            roster: Mutex::default(),
            control: Mutex::default(),
            symbols: Mutex::new(symbols),
        }
    }

    /// Safe in every context.
    #[inline]
    fn running() -> Option<&'static Self> {
        if LIVE.is_on() { SAMPLER.get() } else { None }
    }

    /// Catches up with libraries that have been loaded or unloaded.
    fn refresh_modules(&self) {
        let known = Arc::clone(lock(&self.collector).modules());
        if known.is_stale() {
            let modules = Arc::new(Modules::scan(Some(&known)));
            lock(&self.collector).set_modules(Arc::clone(&modules));
            self.lanes.set_modules(&modules);
        }
    }
}
