//! Gives up detail to stay within a memory limit. Total time, and the count of everything counted, never change.

mod annotations;
mod stacks;
mod threads;
mod timeline;
mod values;

use std::cmp::Reverse;
use std::iter::successors;

use crate::size::Sizes;
use crate::{Id, Loss, Nanos, Profile, Thread};

/// The timeline keeps about this many slices for as long as anything else can be given up.
const FEWEST_SLICES: u64 = 64;

type Shrink = fn(&mut Profile);
/// Something that tells rows apart: how many of it there are, and how to make that fewer.
type Variety = (fn(&Profile) -> usize, Shrink);
const THREADS: Variety = (threads::variety, threads::merge_ended);
const STACKS: Variety = (stacks::variety, stacks::fold_cold);
const VALUES: Variety = (values::variety, values::fold_rare);

impl Profile {
    /// If the profile holds more than `bytes`, reduces it to about half of that, so that it can grow for a while.
    /// Returns whether it did, in which case handles and the order of threads have changed.
    ///
    /// A thread counts as ended, and may be merged with others, when its `end` is before `meta.duration`.
    pub fn shrink_to(&mut self, bytes: usize) -> bool {
        if self.heap_size() <= bytes {
            return false;
        }
        self.compact();
        while self.heap_size() > bytes / 2 && self.shrink_largest_part() {}
        self.threads.shrink_to_fit();
        for thread in &mut self.threads {
            thread.samples.shrink_to_fit();
            thread.markers.shrink_to_fit();
            thread.allocations.shrink_to_fit();
            thread.events.shrink_to_fit();
        }
        true
    }

    /// Returns false when nothing is left to give up.
    fn shrink_largest_part(&mut self) -> bool {
        let before = self.heap_size();
        let sizes = Sizes::of(self);
        let texts_of_frames = self.texts_of_frames_size().min(sizes.texts);
        let mut parts: [(usize, Shrink); 7] = [
            (sizes.samples, Self::shrink_samples),
            (sizes.markers, Self::shrink_markers),
            (sizes.occurrences, Self::shrink_occurrences),
            (sizes.counters, annotations::thin_counters),
            (sizes.threads, threads::merge_ended),
            (sizes.stacks + texts_of_frames, stacks::fold_cold),
            (sizes.fields + sizes.texts - texts_of_frames, values::fold_rare),
        ];
        parts.sort_by_key(|&(size, _)| Reverse(size));
        // A part too small to matter is left whole, even when the large ones cannot shrink.
        parts.into_iter().filter(|&(size, _)| size > before / 16).any(|(size, shrink)| {
            shrink(self);
            self.compact();
            self.heap_size() + size / 16 < before
        })
    }

    fn texts_of_frames_size(&self) -> usize {
        let mut is_of_frame = vec![false; self.texts.len()];
        for (_, frame) in self.frames.iter() {
            [Some(frame.name), frame.file].into_iter().flatten().for_each(|text| is_of_frame[text.index()] = true);
        }
        let row = self.texts.heap_size() / self.texts.len().max(1);
        self.texts.iter().filter(|(id, _)| is_of_frame[id.index()]).map(|(_, text)| row + text.len()).sum()
    }

    fn shrink_samples(&mut self) {
        let rows = |thread: &Thread| thread.samples.len();
        let goal = self.goal_for(rows);
        let widest = self.widest_slice();
        let finest = self.meta.interval.0.clamp(100_000, 1_000_000_000).next_power_of_two() * 8;
        for width in successors(Some(finest), |width| width.checked_mul(4)).take_while(|&width| width < widest.0) {
            timeline::coarsen(self, Nanos(width));
            if self.count_rows(rows) <= goal {
                return;
            }
        }
        self.add_up_rows(rows, goal, timeline::coarsen, &mut [THREADS, STACKS, VALUES]);
    }

    fn shrink_markers(&mut self) {
        let rows = |thread: &Thread| thread.markers.len();
        self.add_up_rows(rows, self.goal_for(rows), annotations::fold_markers, &mut [THREADS, VALUES]);
    }

    fn shrink_occurrences(&mut self) {
        let rows = |thread: &Thread| thread.allocations.len() + thread.events.len();
        let goal = self.goal_for(rows);
        self.add_up_rows(rows, goal, annotations::fold_occurrences, &mut [THREADS, STACKS, VALUES]);
    }

    /// Runs `add_up`, which joins rows that are alike within slices of time. While too few are, makes them more so.
    fn add_up_rows(
        &mut self,
        rows: fn(&Thread) -> usize,
        goal: usize,
        add_up: fn(&mut Self, Nanos),
        varieties: &mut [Variety],
    ) {
        let slice = self.widest_slice();
        add_up(self, slice);
        while self.count_rows(rows) > goal {
            if !self.reduce_variety(varieties) {
                return add_up(self, Nanos(u64::MAX));
            }
            add_up(self, slice);
        }
    }

    /// Slices are powers of two, so that each is made of whole slices of an earlier pass.
    fn widest_slice(&self) -> Nanos {
        let extent = self.extent();
        Nanos(((extent.end - extent.start).0 / FEWEST_SLICES).next_power_of_two())
    }

    /// Folds whichever tells most rows apart. Returns whether any could be folded.
    fn reduce_variety(&mut self, sources: &mut [Variety]) -> bool {
        sources.sort_by_cached_key(|(variety, _)| Reverse(variety(self)));
        sources.iter().any(|(variety, fold)| {
            let before = variety(self);
            fold(self);
            self.compact();
            variety(self) < before - before / 16
        })
    }

    /// Each round gets rid of a third of the rows.
    fn goal_for(&self, rows: fn(&Thread) -> usize) -> usize {
        self.count_rows(rows) * 2 / 3
    }

    fn count_rows(&self, rows: fn(&Thread) -> usize) -> usize {
        self.threads.iter().map(rows).sum()
    }

    /// Counts what was folded away, where reports will show it.
    fn record_loss(&mut self, what: &str, count: usize, note: &str) {
        if count > 0 {
            self.stats.add_loss(&format!("memory_limit_{what}"), Loss { count: count as u64, time: Nanos::ZERO });
            self.note_limit(note);
        }
    }

    fn note_limit(&mut self, consequence: &str) {
        self.stats.notes.insert(format!("To stay within max_memory_mb, {consequence}."));
    }

    /// How much an allocation, event or marker counts for, beside the time of samples, in deciding what to keep.
    fn weight_of_annotation(&self) -> Nanos {
        self.meta.interval.max(Nanos(1))
    }
}
