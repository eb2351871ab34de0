//! The helper thread. It never touches Ruby, so it keeps working through a C call that lasts for minutes.

use std::io;

use pf2_capture::clock;
use pf2_native::ticker::Ticker;

use super::chores::Chore;
use super::process::{contain, lock};
use super::snooze::TICK;
use super::threads::StallWatch;
use super::{LIVE, Sampler, events};

const TICKS_PER_SCAN: u64 = 4;
const TICKS_PER_COUNT: u64 = 20;
const TICKS_PER_BATCH: u64 = 80;
const TICKS_PER_SETTLEMENT: u64 = 200;
/// Ended threads are kept alive until a batch has named them.
const MOST_ENDED_THREADS: usize = 512;

struct Helper {
    sampler: &'static Sampler,
    started_at: u64,
    /// The numbers of the previous tick and of this one. Those that were slept through count too.
    ticks: (u64, u64),
    cpu_read: u64,
    stalls: StallWatch,
}

pub fn start(sampler: &'static Sampler) -> io::Result<Ticker> {
    let mut helper =
        Helper { sampler, started_at: clock::now(), ticks: (0, 0), cpu_read: 0, stalls: StallWatch::default() };
    Ticker::start("pf2", sampler.snooze.pace(), move || {
        if LIVE.is_on() {
            contain(|| helper.tick());
        }
    })
}

impl Helper {
    fn tick(&mut self) {
        let sampler = self.sampler;
        self.ticks = (self.ticks.1, (clock::now() - self.started_at) / TICK.as_nanos() as u64);
        sampler.refresh_modules();
        if LIVE.wall() {
            self.stalls.look(sampler);
        }
        if self.every(TICKS_PER_SCAN) || sampler.lanes.are_filling() {
            self.collect();
        }
        lock(&sampler.threads).tend_triggers();
        self.ask_for_chores();
        self.tend_sessions();
    }

    fn every(&self, ticks: u64) -> bool {
        self.ticks.0 / ticks != self.ticks.1 / ticks
    }

    fn collect(&mut self) {
        let sampler = self.sampler;
        let mut collector = lock(&sampler.collector);
        collector.drain();
        if collector.wants_emptying() {
            sampler.chores.want(Chore::SendBatch);
        }
        if self.every(TICKS_PER_COUNT) && collector.take_jit_sighting() {
            sampler.chores.want(Chore::CountJit);
        }
        drop(collector);
        lock(&sampler.threads).follow_foreign_threads();
        if self.every(TICKS_PER_COUNT) {
            events::count_resident_memory();
        }
        let cpu = clock::own_cpu();
        sampler.tally.collected_for(cpu - std::mem::replace(&mut self.cpu_read, cpu));
    }

    fn ask_for_chores(&self) {
        let sampler = self.sampler;
        if self.every(TICKS_PER_BATCH) || lock(&sampler.threads).ended_count() > MOST_ENDED_THREADS {
            sampler.chores.want(Chore::SendBatch);
        }
        if self.every(TICKS_PER_SETTLEMENT) && sampler.chores.expects_checkpoints() {
            sampler.chores.want(Chore::Settle);
        }
        if sampler.chores.are_waiting() {
            // SAFETY: the VM's end waits for this tick.
            unsafe { sampler.host.job.trigger() };
        }
    }

    fn tend_sessions(&self) {
        let roster = lock(&self.sampler.roster).clone();
        for enrolled in roster {
            if enrolled.session.is_abandoned() {
                self.sampler.chores.want(Chore::DropAbandoned);
            }
            enrolled.session.tend(self.sampler);
        }
    }
}
