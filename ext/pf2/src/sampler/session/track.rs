//! Lays one thread's entries out on its track.
//!
//! An entry says how much time a stack is due, not when it passed. In wall mode the samples are laid end to end, which
//! puts each within about an interval of its true place and makes them tile the thread's life.

use pf2_capture::Times;
use pf2_capture::record::{Charge, Source};
use pf2_native::perf::COUNTERS;
use pf2_profile::{Allocation, Engine, EventSample, FieldsId, Loss, Nanos, Profile, Sample, StackId, State, TimeMode};

use super::importer::Importer;
use crate::sampler::Settings;
use crate::sampler::collect::{Batch, Entry, ThreadInfo, Whence};

/// In the order of `Times::to_array`.
const STATES: [State; 5] = [State::Blocked, State::CpuWait, State::GvlWait, State::Gc, State::Running];
/// How far back to look for a sample whose stack will do.
const LOOK_BACK: usize = 256;
/// A stall that the helper thread did not see is taken for one that it saw at most this long ago.
const RECENT: Nanos = Nanos(1_000_000_000);
/// More CPU time than this, and than five intervals, since the last sample means that signals were not arriving.
const LONGEST_GAP: Nanos = Nanos(60_000_000);

#[derive(Clone, Copy)]
struct Context {
    stack: StackId,
    labels: Option<FieldsId>,
    holds_gvl: bool,
    engine: Engine,
}

pub struct Track<'a, 'b> {
    pub profile: &'a mut Profile,
    pub importer: &'a mut Importer<'b>,
    pub settings: &'a Settings,
    pub batch: &'a Batch,
    pub info: &'a ThreadInfo,
    /// Which of the profile's threads.
    pub index: usize,
    /// No sample starts before this.
    pub earliest: Nanos,
}

impl Track<'_, '_> {
    /// `time` is the entry's, counted from the start of the profile.
    pub fn add(&mut self, entry: &Entry, time: Nanos) {
        match entry.header.charge {
            Charge::Time(times) => self.add_time(entry, time, times),
            Charge::Allocations { class, count } if self.settings.allocations.is_some() => {
                let Context { stack, labels, .. } = self.context(entry, State::Running, Nanos::ZERO);
                let class_name = self.profile.texts.intern_str(self.batch.classes.get(&class).map_or("", |name| name));
                self.profile.threads[self.index].allocations.push(Allocation {
                    time,
                    stack,
                    labels,
                    class_name,
                    count,
                });
            }
            Charge::Events { event, count } => {
                let counter = &COUNTERS[event as usize];
                if self.settings.events.iter().any(|&(wanted, _)| wanted == counter) {
                    let Context { stack, labels, .. } = self.context(entry, State::Running, Nanos::ZERO);
                    let event = self.profile.texts.intern_str(counter.name);
                    self.profile.threads[self.index].events.push(EventSample { time, stack, labels, event, count });
                }
            }
            Charge::Allocations { .. } => {}
        }
    }

    fn add_time(&mut self, entry: &Entry, time: Nanos, times: Times) {
        let is_wall = self.settings.time_mode == TimeMode::Wall;
        let parts = STATES.into_iter().zip(times.to_array().map(Nanos));
        let parts = parts.filter(|&(state, duration)| duration > Nanos::ZERO && (is_wall || state.uses_cpu()));
        let total: Nanos = parts.clone().map(|(_, duration)| duration).sum();
        if total > Nanos::ZERO && matches!(entry.whence, Whence::Captured(_)) {
            let stats = &mut self.profile.stats;
            let captures = u64::from(entry.captures);
            stats.samples += captures;
            stats.partial_unwinds += captures * u64::from(entry.is_partial);
            stats.cpu_samples += captures * u64::from(times.running > 0);
            stats.cpu_time += Nanos(times.running);
        }

        let cursor = self.profile.threads[self.index].sampled_until().max(self.earliest);
        let mut start = if is_wall { cursor } else { cursor.max(time - total) };
        for (state, duration) in parts {
            let Context { stack, labels, holds_gvl, engine } = self.context(entry, state, duration);
            let holds_gvl = holds_gvl && state != State::GvlWait;
            let engine = if state == State::Running { engine } else { Engine::Unknown };
            self.profile.threads[self.index].push_sample(Sample {
                start,
                duration,
                stack,
                labels,
                state,
                holds_gvl,
                engine,
            });
            start += duration;
        }
    }

    fn context(&mut self, entry: &Entry, state: State, duration: Nanos) -> Context {
        let stack = match entry.whence {
            Whence::Captured(stack) => {
                let stack = stack.and_then(|stack| self.importer.stack(self.profile, stack)).or_else(|| self.block());
                stack.unwrap_or_else(|| self.note(None, "(no Ruby frames)"))
            }
            Whence::Lost(miss) => {
                // The sampler has counted it, but knew no time.
                self.profile.stats.add_loss(miss.cause(), Loss { count: 0, time: duration });
                self.note(None, &format!("(dropped: {})", miss.cause().replace('_', " ")))
            }
            Whence::Earlier => match self.earlier(entry.header.source, state, duration) {
                Some(&Sample { stack, labels, holds_gvl, engine, .. }) => {
                    return Context { stack, labels, holds_gvl, engine };
                }
                None => {
                    self.profile.stats.add_loss("unsampled", Loss { count: 1, time: duration });
                    let block = self.block();
                    self.note(block, "(unsampled)")
                }
            },
        };
        let labels = self.importer.labels(self.profile, entry.header.labels);
        Context { stack, labels, holds_gvl: entry.header.holds_gvl, engine: entry.engine }
    }

    /// The sample whose stack best stands for time that has none of its own.
    fn earlier(&self, source: Source, state: State, duration: Nanos) -> Option<&Sample> {
        let thread = &self.profile.threads[self.index];
        let latest =
            |fits: &dyn Fn(&Sample) -> bool| thread.samples.iter().rev().take(LOOK_BACK).find(|sample| fits(sample));
        let running = || latest(&|sample| sample.state == State::Running);
        let is_recent_stall = |sample: &Sample| {
            sample.state == State::Blocked && sample.holds_gvl && thread.sampled_until() - sample.end() < RECENT
        };
        match state {
            State::Running if duration > LONGEST_GAP.max(Nanos(5 * self.settings.interval.0)) => None,
            State::Running | State::CpuWait => running(),
            State::Gc => latest(&|sample| sample.state.uses_cpu()),
            State::Blocked if source == Source::LatestStall => latest(&is_recent_stall).or_else(running),
            State::Blocked | State::GvlWait => latest(&|sample| sample.state == state && !sample.holds_gvl),
        }
    }

    /// The block that the thread was created with.
    fn block(&mut self) -> Option<StackId> {
        let frame = self.importer.frame(self.profile, self.info.block?);
        Some(self.profile.stacks.push(None, frame))
    }

    fn note(&mut self, parent: Option<StackId>, note: &str) -> StackId {
        let frame = self.profile.note_frame(note);
        self.profile.stacks.push(parent, frame)
    }
}
