//! Charges time spent waiting for a GVL to the samples that held that lock meanwhile.
//!
//! Pairing each wait with each holder would cost their product. Instead a lock's timeline is cut wherever a hold
//! begins or ends, the waits are summed over those segments, and each hold reads its share from the running sum.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{FieldsId, Nanos, Profile, Sample, StackId, State, Thread};

/// Who held each of a profile's GVLs, and when.
pub struct Blame<'p> {
    profile: &'p Profile,
    locks: FxHashMap<(u32, u32), Lock<'p>>,
}

/// Who is to blame for some waits. The culprits' times and `unexplained` add up to `waited`.
#[derive(Debug, Default)]
pub struct Verdict {
    pub waited: Nanos,
    /// Waiting while no profiled thread held the lock.
    pub unexplained: Nanos,
    /// The worst first.
    pub culprits: Vec<Culprit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Culprit {
    /// An index into the profile's threads.
    pub thread: usize,
    pub stack: StackId,
    pub labels: Option<FieldsId>,
    pub state: State,
    /// The waiting it caused, summed over the threads that waited.
    pub time: Nanos,
}

impl<'p> Blame<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut locks = FxHashMap::default();
        for thread in &profile.threads {
            if !locks.contains_key(&lock_of(thread)) && thread.samples.iter().any(|it| it.state == State::GvlWait) {
                locks.insert(lock_of(thread), Lock::new(profile, lock_of(thread)));
            }
        }
        Self { profile, locks }
    }

    /// Every wait for a GVL, with the index of its thread.
    pub fn waits(&self) -> impl Iterator<Item = (usize, &'p Sample)> + use<'p> {
        let threads = self.profile.threads.iter().enumerate();
        threads.flat_map(|(index, thread)| {
            thread.samples.iter().filter(|sample| sample.state == State::GvlWait).map(move |sample| (index, sample))
        })
    }

    /// Judges any selection of [`Self::waits`], in time linear in the samples of the locks they waited for.
    pub fn of<'a>(&self, waits: impl IntoIterator<Item = (usize, &'a Sample)>) -> Verdict {
        let mut waits_by_lock = FxHashMap::<_, Vec<_>>::default();
        for (thread, wait) in waits {
            waits_by_lock.entry(lock_of(&self.profile.threads[thread])).or_default().push(wait);
        }
        let mut charges = FxHashMap::<_, f64>::default();
        for (key, waits) in &waits_by_lock {
            let Some(lock) = self.locks.get(key) else { continue };
            let owed = lock.owed_before_each_cut(waits, self.profile.meta.interval);
            for Hold { thread, sample, cuts } in &lock.holds {
                let charge = owed[cuts[1]] - owed[cuts[0]];
                if charge >= 1.0 {
                    *charges.entry((*thread, sample.stack, sample.labels, sample.state)).or_default() += charge;
                }
            }
        }
        let mut culprits: Vec<_> = charges
            .into_iter()
            .map(|((thread, stack, labels, state), time)| Culprit {
                thread,
                stack,
                labels,
                state,
                time: Nanos(time.round() as u64),
            })
            .collect();
        culprits.sort_unstable_by_key(|it| (Reverse(it.time), it.thread, it.stack, it.labels, it.state));
        let waited: Nanos = waits_by_lock.values().flatten().map(|wait| wait.duration).sum();
        Verdict { waited, unexplained: waited - culprits.iter().map(|it| it.time).sum(), culprits }
    }
}

fn lock_of(thread: &Thread) -> (u32, u32) {
    (thread.pid, thread.ractor)
}

struct Lock<'p> {
    holds: Vec<Hold<'p>>,
    /// In time order. The first is at zero, so every moment falls in some cut's segment.
    cuts: Vec<Cut>,
}

struct Hold<'p> {
    thread: usize,
    sample: &'p Sample,
    /// Where it begins and ends.
    cuts: [usize; 2],
}

/// The start of a segment in which the holders do not change.
#[derive(Clone, Copy, Default)]
struct Cut {
    time: Nanos,
    /// More than one where inexact positions make samples overlap. They then share the blame.
    holders: u32,
    held_before: Nanos,
}

impl Cut {
    fn held_until(&self, time: Nanos) -> Nanos {
        self.held_before + if self.holders > 0 { time - self.time } else { Nanos::ZERO }
    }
}

impl<'p> Lock<'p> {
    fn new(profile: &'p Profile, key: (u32, u32)) -> Self {
        let (mut holds, mut edges) = (Vec::new(), Vec::new());
        for (thread, track) in profile.threads.iter().enumerate().filter(|(_, track)| lock_of(track) == key) {
            for sample in track.samples.iter().filter(|sample| sample.holds_gvl && sample.state != State::GvlWait) {
                edges.extend([(sample.start, holds.len() as u32, false), (sample.end(), holds.len() as u32, true)]);
                holds.push(Hold { thread, sample, cuts: [0; 2] });
            }
        }
        edges.sort_by_key(|&(time, ..)| time);
        let (mut cuts, mut last) = (Vec::new(), Cut::default());
        for (time, hold, is_end) in edges {
            if time > last.time {
                cuts.push(last);
                last = Cut { time, holders: last.holders, held_before: last.held_until(time) };
            }
            last.holders = if is_end { last.holders - 1 } else { last.holders + 1 };
            holds[hold as usize].cuts[usize::from(is_end)] = cuts.len();
        }
        cuts.push(last);
        Self { holds, cuts }
    }

    fn cut_at(&self, time: Nanos) -> usize {
        self.cuts.partition_point(|cut| cut.time <= time) - 1
    }

    /// The nanoseconds of waiting that one holder owes for everything before each cut.
    fn owed_before_each_cut(&self, waits: &[&Sample], interval: Nanos) -> Vec<f64> {
        // A wait changes the rate of waiting from the start of a segment, less the part that lay before the change.
        let mut changes = vec![(0.0, 0.0); self.cuts.len()];
        for wait in waits {
            let (first, last) = (self.cut_at(wait.start), self.cut_at(wait.end()));
            let held = self.cuts[last].held_until(wait.end()) - self.cuts[first].held_until(wait.start);
            if held == Nanos::ZERO {
                continue;
            }
            // Each end of a sample can be an interval off, so the holders seen also answer for gaps of that size.
            let weight = wait.duration.min(held + interval + interval).0 as f64 / held.0 as f64;
            for (cut, time, change) in [(first, wait.start, weight), (last, wait.end(), -weight)] {
                changes[cut].0 += change;
                changes[cut].1 += change * (time - self.cuts[cut].time).0 as f64;
            }
        }
        let (mut rate, mut owed) = (0.0, 0.0);
        let after_each_segment = self.cuts.windows(2).zip(changes).map(|(ends, (change, too_early))| {
            rate += change;
            if ends[0].holders > 0 {
                owed += (rate * (ends[1].time - ends[0].time).0 as f64 - too_early) / f64::from(ends[0].holders);
            }
            owed
        });
        std::iter::once(0.0).chain(after_each_segment).collect()
    }
}
