//! A profile in the making: adds batches to it, and keeps it within its limits.

use std::path::Path;
use std::sync::Arc;

use pf2_capture::clock;
use pf2_capture::record::Charge;
use pf2_export::format::{self, Format};
use pf2_profile::{Engine, Marker, MarkerKind, Meta, Nanos, Profile, Sample, State, Thread, TimeMode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::importer::Importer;
use super::track::Track;
use super::{Delivery, loads};
use crate::sampler::collect::{Batch, ThreadInfo};
use crate::sampler::events::journal::Page;
use crate::sampler::process::lock;
use crate::sampler::{Sampler, Settings};

/// What sampling needs however short the profile: rings, batches, symbols and pf2's own code.
const FIXED_BYTES: usize = 16 << 20;
const SECOND: u64 = 1_000_000_000;
/// The track of CPU time that the process used outside the threads that were followed.
const OTHER_THREADS_ID: u64 = 1 << 41;

#[derive(Clone)]
pub struct Recording {
    profile: Profile,
    /// The monotonic time that the profile counts from.
    origin: u64,
    /// Where each thread is in the profile, by id.
    tracks: FxHashMap<u64, usize>,
    /// The threads that have not ended, by id, and how far their samples reach, which outlasts a trimming.
    living: FxHashMap<u64, Nanos>,
    unfinished: Option<(Arc<Page>, Arc<Batch>, u64)>,
    /// The process's CPU time less that of the samples.
    cpu_elsewhere: i64,
    trimmed_at: u64,
    entries_since_trimming: usize,
    checkpoint_due_at: u64,
    has_news: bool,
}

impl Recording {
    pub fn new(meta: Meta) -> Self {
        let origin = clock::now();
        Self {
            profile: Profile { meta, ..Profile::default() },
            origin,
            tracks: FxHashMap::default(),
            living: FxHashMap::default(),
            unfinished: None,
            cpu_elsewhere: 0,
            trimmed_at: origin,
            entries_since_trimming: 0,
            checkpoint_due_at: origin + 5 * SECOND,
            has_news: false,
        }
    }

    fn time(&self, monotonic: u64) -> Nanos {
        Nanos(monotonic.saturating_sub(self.origin))
    }

    pub fn note(&mut self, note: &str) {
        self.profile.stats.notes.insert(note.into());
    }

    pub fn extend_to(&mut self, monotonic: u64) {
        self.profile.meta.duration = self.profile.meta.duration.max(self.time(monotonic));
    }

    pub fn lag_behind(&self, monotonic: u64) -> Nanos {
        self.time(monotonic) - self.profile.meta.duration
    }

    pub fn add_all(&mut self, sampler: &Sampler, settings: &Settings, deliveries: Vec<Delivery>) {
        // The latest modules still know the libraries that have been unloaded.
        if let Some(latest) = deliveries.last().filter(|_| settings.native) {
            let recorded = deliveries.iter().filter(|delivery| delivery.since.is_some());
            let addresses: Vec<_> = recorded.flat_map(|delivery| delivery.batch.native_addresses()).collect();
            lock(&sampler.symbols).resolve(&latest.batch.modules, &addresses);
        }
        deliveries.into_iter().for_each(|delivery| self.add(sampler, settings, &delivery));
    }

    fn add(&mut self, sampler: &Sampler, settings: &Settings, delivery: &Delivery) {
        let batch = &delivery.batch;
        if let Some(since) = delivery.since {
            self.add_entries(sampler, settings, batch, since);
            self.add_page(settings, &batch.page, batch, since);
            self.profile.stats.add(&batch.stats);
            self.unfinished = delivery.unfinished.clone().map(|page| (page, Arc::clone(batch), since));
            if settings.time_mode == TimeMode::ProcessCpu && settings.threads.is_none() {
                self.add_cpu_elsewhere(batch);
            }
        }
        if settings.retained && !batch.freed.is_empty() {
            let freed: FxHashSet<Nanos> = batch.freed.iter().map(|&time| self.time(time)).collect();
            self.profile
                .threads
                .iter_mut()
                .for_each(|thread| thread.allocations.retain(|row| !freed.contains(&row.time)));
        }
        self.close_batch(batch);
        self.has_news = true;
        self.entries_since_trimming += batch.entries.len() + batch.page.len();
        // Measuring the profile takes time in proportion to its tables, and batches can come with every request.
        if batch.until > self.trimmed_at + SECOND || self.entries_since_trimming > 5_000 {
            self.trim(settings, batch);
        }
    }

    fn add_entries(&mut self, sampler: &Sampler, settings: &Settings, batch: &Batch, since: u64) {
        let symbols = settings.native.then(|| lock(&sampler.symbols));
        let importer =
            &mut Importer::new(batch, symbols.as_deref().map(|symbols| (symbols, &sampler.host.interpreter)));
        let mut tracks = FxHashMap::default();
        for entry in &batch.entries {
            let serial = entry.header.thread;
            let track =
                *tracks.entry(serial).or_insert_with(|| self.open_track(settings, batch.threads.get(&serial)?, since));
            if let Some(((index, earliest), info)) = track.zip(batch.threads.get(&serial)) {
                let time = self.time(entry.header.time);
                Track { profile: &mut self.profile, importer, settings, batch, info, index, earliest }.add(entry, time);
            }
        }
    }

    /// The thread's index and the earliest that its next sample may start, if the session wants it.
    fn open_track(&mut self, settings: &Settings, info: &ThreadInfo, since: u64) -> Option<(usize, Nanos)> {
        let identity = &info.identity;
        let is_wanted = settings.threads.as_ref().is_none_or(|ids| ids.contains(&info.id))
            && (identity.thread != 0 || settings.time_mode == TimeMode::ProcessCpu);
        let start = is_wanted.then(|| self.time(identity.joined_at.max(since)))?;
        let is_new = !self.living.contains_key(&info.id);
        let earliest = start.max(*self.living.entry(info.id).or_default());
        let index = self.track(info.id, earliest);
        let thread = &mut self.profile.threads[index];
        (thread.ractor, thread.is_main) = (identity.ractor, info.is_main);
        thread.name.clone_from(&info.name);
        if is_new && identity.is_newborn && identity.joined_at >= since {
            self.mark(index, "thread start", start);
        }
        Some((index, earliest))
    }

    fn track(&mut self, id: u64, start: Nanos) -> usize {
        let threads = &mut self.profile.threads;
        *self.tracks.entry(id).or_insert_with(|| {
            threads.push(Thread { id, pid: std::process::id(), start, end: start, ..Thread::default() });
            threads.len() - 1
        })
    }

    fn mark(&mut self, track: usize, name: &str, start: Nanos) {
        let name = self.profile.texts.intern_str(name);
        let marker = Marker { name, kind: MarkerKind::Vm, start, duration: None, data: None, fiber: 0, count: 1 };
        self.profile.threads[track].markers.push(marker);
    }

    fn add_page(&mut self, settings: &Settings, page: &Page, batch: &Batch, since: u64) {
        let tracks: FxHashMap<u32, Option<usize>> = (page.threads().collect::<FxHashSet<_>>().into_iter())
            .map(|serial| (serial, batch.threads.get(&serial).and_then(|info| self.open_track(settings, info, since))))
            .map(|(serial, track)| (serial, track.map(|(index, _)| index)))
            .collect();
        page.copy_into(&mut self.profile, self.origin, since, |serial| tracks.get(&serial).copied().flatten());
    }

    /// Threads that lived between two looks at /proc, and pf2's own.
    fn add_cpu_elsewhere(&mut self, batch: &Batch) {
        let sampled = batch.entries.iter().map(|entry| match entry.header.charge {
            Charge::Time(times) => times.running + times.gc,
            _ => 0,
        });
        self.cpu_elsewhere += batch.process_cpu as i64 - sampled.sum::<u64>() as i64;
        if batch.is_settled && self.cpu_elsewhere > 0 {
            let duration = Nanos(std::mem::take(&mut self.cpu_elsewhere) as u64);
            let (index, note) = (self.track(OTHER_THREADS_ID, Nanos::ZERO), self.profile.note_frame("(unsampled)"));
            let (stack, until) = (self.profile.stacks.push(None, note), self.time(batch.until));
            let thread = &mut self.profile.threads[index];
            let start = thread.sampled_until().max(thread.start).max(until - duration);
            let (state, engine) = (State::Running, Engine::Unknown);
            thread.push_sample(Sample { start, duration, stack, labels: None, state, holds_gvl: false, engine });
            (thread.name, thread.end) = ("other native threads".into(), start + duration);
            self.profile.meta.duration = self.profile.meta.duration.max(start + duration);
        }
    }

    fn close_batch(&mut self, batch: &Batch) {
        self.extend_to(batch.until);
        for info in batch.threads.values() {
            let (Some(&index), true) = (self.tracks.get(&info.id), self.living.contains_key(&info.id)) else {
                continue;
            };
            let reach = self.profile.threads[index].sampled_until().max(self.profile.threads[index].start);
            self.profile.meta.duration = self.profile.meta.duration.max(reach);
            self.living.insert(info.id, reach);
            if let Some(ended_at) = info.identity.ended_at {
                let end = self.time(ended_at).max(reach);
                self.living.remove(&info.id);
                self.profile.threads[index].end = end;
                self.mark(index, "thread end", end);
                // Spare capacity would be most of a short thread's size, and the limit does not count it.
                self.profile.threads[index].samples.shrink_to_fit();
                self.profile.threads[index].markers.shrink_to_fit();
            }
        }
    }

    /// The model takes a thread that ends with the profile for a living one.
    fn extend_living(&mut self) {
        for index in self.living.keys().filter_map(|id| self.tracks.get(id)) {
            self.profile.threads[*index].end = self.profile.meta.duration;
        }
    }

    fn history_start(&self, settings: &Settings) -> Option<Nanos> {
        settings.history.map(|history| self.profile.meta.duration - history)
    }

    fn trim(&mut self, settings: &Settings, batch: &Batch) {
        (self.trimmed_at, self.entries_since_trimming) = (batch.until, 0);
        self.extend_living();
        self.note_memory(batch.stats.own_memory);
        if let Some(start) = self.history_start(settings) {
            self.profile.forget_before(start);
        }
        // The other two thirds are for the allocator's gaps, and the copy that shrinking makes.
        let limit = (settings.max_bytes.saturating_sub(FIXED_BYTES) / 3).max(settings.max_bytes / 8);
        if self.profile.shrink_to(limit) {
            pf2_native::memory::release_freed();
        }
        self.tracks = self.profile.threads.iter().enumerate().map(|(index, thread)| (thread.id, index)).collect();
    }

    fn note_memory(&mut self, beside: u64) {
        let held = self.profile.heap_size() as u64 + beside;
        self.profile.stats.own_memory = self.profile.stats.own_memory.max(held);
    }

    pub fn is_checkpoint_due(&self) -> bool {
        clock::now() >= self.checkpoint_due_at
    }

    /// Every 5 s, or for a large profile as seldom as keeps the cost to a fiftieth, but at least every 20 s.
    /// `preview` is this with more batches added, and is saved in its place.
    pub fn save_checkpoint(&mut self, path: &Path, mut preview: Option<Self>) {
        let began = clock::now();
        if std::mem::take(&mut self.has_news) || preview.is_some() {
            let latest = preview.as_mut().unwrap_or(self);
            latest.extend_living();
            // A child that outlives its parent finds the folder gone, and has no more use for it.
            let saved = format::save(&latest.profile, Format::Firefox, path);
            if let Some(error) = saved.err().filter(|error| error.kind() != std::io::ErrorKind::NotFound) {
                self.note(&format!("A checkpoint could not be saved: {error}."));
            }
        }
        self.checkpoint_due_at = began + (50 * (clock::now() - began)).clamp(5 * SECOND, 20 * SECOND);
    }

    pub fn into_profile(mut self, settings: &Settings) -> Profile {
        if let Some((page, batch, since)) = self.unfinished.take() {
            self.add_page(settings, &page, &batch, since);
        }
        self.extend_living();
        self.note_memory(0);
        self.note_what_went_wrong();
        loads::stretch(&mut self.profile);
        if let Some(start) = self.history_start(settings) {
            self.profile.start_from(start);
        }
        self.profile.threads.sort_by_key(|thread| (!thread.is_main, thread.start, thread.id));
        self.profile.threads.iter_mut().for_each(|thread| thread.markers.sort_by_key(|marker| marker.start));
        self.profile
    }

    fn note_what_went_wrong(&mut self) {
        let stats = &self.profile.stats;
        if stats.dropped.get("backed_off").is_some_and(|loss| loss.count > 20 + stats.cpu_samples / 20) {
            self.note("Capturing took too long for the interval, so the rate backed off. Times are still right.");
        }
    }
}
