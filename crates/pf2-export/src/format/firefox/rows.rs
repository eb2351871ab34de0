//! Cuts long samples into several rows. The viewer takes a row to be an instant with a weight, so a range of time
//! that is selected in the middle of a long wait would otherwise hold all of it or none.

use pf2_profile::{Nanos, Profile, Sample, Thread};

/// The most rows that cutting adds to a file.
const BUDGET: u64 = 200_000;
/// Six days and a half. Any duration up to this survives being written in milliseconds, to the nanosecond.
const LONGEST_ROW: u64 = 1 << 49;
const INSET: Nanos = Nanos(1000);

#[derive(Clone, Copy)]
pub struct Cutter {
    step: u64,
}

pub struct Row<'a> {
    pub sample: &'a Sample,
    /// Just inside the row's end. The viewer spreads a row's CPU time over the gap since the row before, and leaves
    /// out of a range whatever lies exactly at its end.
    pub time: Nanos,
    pub duration: Nanos,
}

impl Cutter {
    /// Finds the shortest step, doubling from the interval, that stays within the budget.
    pub fn new(profile: &Profile) -> Self {
        let mut cutter = Self { step: profile.meta.interval.0.clamp(100_000, LONGEST_ROW / 2) };
        let samples = profile.threads.iter().flat_map(|thread| &thread.samples);
        let long: Vec<_> = samples.filter(|sample| cutter.count(sample) > 1).collect();
        let added = |cutter: Self| long.iter().fold(0, |sum: u64, sample| sum.saturating_add(cutter.count(sample) - 1));
        while added(cutter) > BUDGET && cutter.step < LONGEST_ROW / 2 {
            cutter.step = (cutter.step * 2).min(LONGEST_ROW / 2);
        }
        cutter
    }

    /// The number of rows for a sample. The last takes the remainder, so it is up to two steps long.
    fn count(self, sample: &Sample) -> u64 {
        if sample.duration.0 < 2 * self.step { 1 } else { sample.duration.0 / self.step }
    }

    /// How many of [`Self::rows`] belong to each sample.
    pub fn counts(self, thread: &Thread) -> impl Iterator<Item = u64> {
        thread.samples.iter().enumerate().map(move |(index, sample)| self.count(sample) + u64::from(index == 0))
    }

    /// The first row is empty and marks the start, since the viewer ignores the CPU time of a thread's first row.
    pub fn rows(self, thread: &Thread) -> impl Iterator<Item = Row<'_>> {
        let start = thread.samples.first().map(|sample| Row { sample, time: sample.start, duration: Nanos::ZERO });
        start.into_iter().chain(thread.samples.iter().flat_map(move |sample| {
            let count = self.count(sample);
            (0..count).map(move |row| {
                let before = row * self.step;
                let duration = Nanos(if row + 1 == count { sample.duration.0 - before } else { self.step });
                let end = sample.start + Nanos(before) + duration;
                Row { sample, time: end - INSET.min(Nanos(duration.0 / 2)), duration }
            })
        }))
    }
}
