//! Joins the profiles of several processes, or of several stretches of time, into one.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::renumber::Renumbering;
use crate::{Counter, Meta, Nanos, Profile, TextId, Thread, TimeMode};

/// Each piece of a run reads the time of day afresh, so two that follow each other can seem to overlap by this much.
const CLOCK_SKEW: Nanos = Nanos(10_000_000);

impl Profile {
    /// One profile with all that `profiles` hold, its times counted from the earliest start.
    ///
    /// Pieces of one thread (the same pid and id) become one track. If they overlap in time they cannot be one
    /// thread, as with the first processes of two containers, and the later one gets a track and an id of its own.
    pub fn merge(profiles: &[&Self]) -> Self {
        let mut profiles = profiles.to_vec();
        profiles.sort_by_key(|profile| (profile.was_never_started(), profile.meta.started_at));
        let Some(first) = profiles.first() else { return Self::default() };

        let mut merged = Self { meta: first.meta.clone(), ..Self::default() };
        let mut tracks = Tracks::new(&profiles);
        let mut counters = IndexMap::<(TextId, u32), Vec<(Nanos, f64)>, FxBuildHasher>::default();
        for profile in profiles {
            let delay = profile.meta.started_at - merged.meta.started_at;
            let renumbering = Renumbering::copy_tables(profile, &mut merged);
            for mut thread in profile.threads.iter().cloned() {
                renumbering.apply(&mut thread);
                thread.move_times(|time| time + delay);
                tracks.add(thread);
            }
            for counter in &profile.counters {
                let points = counters.entry((renumbering.texts.of(counter.name), counter.pid)).or_default();
                points.extend(counter.points.iter().map(|&(time, value)| (time + delay, value)));
            }
            merged.stats.add(&profile.stats);
            if !profile.was_never_started() {
                merged.add_meta(&profile.meta, delay);
            }
        }

        merged.threads = tracks.finish();
        for ((name, pid), mut points) in counters {
            points.sort_by_key(|&(time, _)| time);
            merged.counters.push(Counter { name, pid, points });
        }
        merged.meta.duration = merged.extent().end;
        merged
    }

    fn was_never_started(&self) -> bool {
        self.meta.started_at == Nanos::ZERO && self.threads.is_empty()
    }

    fn add_meta(&mut self, other: &Meta, delay: Nanos) {
        let meta = &mut self.meta;
        meta.duration = meta.duration.max(other.duration + delay);
        meta.interval = meta.interval.max(other.interval);
        meta.processes.extend(other.processes.clone());
        meta.retained |= other.retained;
        if (meta.time_mode == TimeMode::Wall) != (other.time_mode == TimeMode::Wall) {
            meta.time_mode = TimeMode::Wall;
            let note = "Profiles of wall time and of CPU time were merged, so only some of the waiting is shown.";
            self.stats.notes.insert(note.to_owned());
        }
    }
}

struct Tracks {
    threads: Vec<Thread>,
    /// The tracks that began with this pid and thread id.
    by_identity: FxHashMap<(u32, u64), Vec<usize>>,
    highest_id: u64,
}

impl Tracks {
    fn new(profiles: &[&Profile]) -> Self {
        let ids = profiles.iter().flat_map(|profile| &profile.threads).map(|thread| thread.id);
        Self { threads: Vec::new(), by_identity: FxHashMap::default(), highest_id: ids.max().unwrap_or(0) }
    }

    fn add(&mut self, mut piece: Thread) {
        let namesakes = self.by_identity.entry((piece.pid, piece.id)).or_default();
        let start = piece.samples.first().map_or(piece.end, |sample| sample.start);
        if let Some(&index) = namesakes.iter().find(|&&index| self.threads[index].sampled_until() <= start + CLOCK_SKEW)
        {
            let track = &mut self.threads[index];
            track.name.clone_from(&piece.name);
            track.absorb(piece);
            return;
        }
        if !namesakes.is_empty() {
            self.highest_id = self.highest_id.wrapping_add(1);
            piece.id = self.highest_id;
        }
        namesakes.push(self.threads.len());
        self.threads.push(piece);
    }

    fn finish(mut self) -> Vec<Thread> {
        for thread in &mut self.threads {
            thread.remove_overlaps();
            thread.end = thread.end.max(thread.sampled_until());
        }
        self.threads
    }
}
