//! One session's share of the batches, and the profile that it builds from them. Nothing here touches Ruby.

mod importer;
mod loads;
mod recording;
mod track;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use pf2_profile::{Meta, Profile};

use super::collect::Batch;
use super::events::journal::Page;
use super::process::{has_faulted, lock};
use super::{Sampler, Settings};
use recording::Recording;

#[derive(Clone)]
pub struct Delivery {
    pub batch: Arc<Batch>,
    /// When the session last started or resumed. `None` if it was paused.
    pub since: Option<u64>,
    /// The spans that were open, if the session was about to hand out a profile.
    pub unfinished: Option<Arc<Page>>,
}

pub struct Session {
    pub settings: Settings,
    inbox: Mutex<Inbox>,
    /// Can be held for long, so never with the GVL. `None` once the session has stopped.
    recording: Mutex<Option<Recording>>,
    abandoned: AtomicBool,
}

#[derive(Default)]
struct Inbox {
    deliveries: VecDeque<Delivery>,
    idle_until: u64,
}

/// Batches wait for their late labels, but not so many of them that memory would notice.
const MOST_WAITING_BYTES: usize = 4 << 20;

impl Session {
    pub fn new(settings: Settings, meta: Meta) -> Self {
        let recording = Mutex::new(Some(Recording::new(meta)));
        Self { settings, inbox: Mutex::default(), recording, abandoned: AtomicBool::new(false) }
    }

    pub(super) fn deliver(&self, delivery: Delivery) {
        lock(&self.inbox).deliveries.push_back(delivery);
    }

    /// Time has passed with the sampler off.
    pub(super) fn idle_until(&self, now: u64) {
        lock(&self.inbox).idle_until = now;
    }

    /// Nobody can stop it any more.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    /// For a session that is yet to start.
    pub fn note(&self, note: &str) {
        lock(&self.recording).iter_mut().for_each(|recording| recording.note(note));
    }

    /// For the helper thread, or for its stand-in without the GVL.
    pub fn tend(&self, sampler: &Sampler) {
        let Ok(mut recording) = self.recording.try_lock() else { return };
        let Some(recording) = recording.as_mut() else { return };
        self.add_ready(sampler, recording);
        if let Some(path) = self.settings.checkpoint.as_deref().filter(|_| recording.is_checkpoint_due()) {
            let is_waiting = !lock(&self.inbox).deliveries.is_empty();
            let preview = is_waiting.then(|| self.completed(sampler, recording.clone()));
            recording.save_checkpoint(path, preview);
        }
    }

    fn add_ready(&self, sampler: &Sampler, recording: &mut Recording) {
        while let Some(delivery) = self.next_ready() {
            recording.add(sampler, &self.settings, &delivery);
        }
    }

    fn next_ready(&self) -> Option<Delivery> {
        let deliveries = &mut lock(&self.inbox).deliveries;
        let waiting = || deliveries.iter().map(|delivery| delivery.batch.heap_size()).sum::<usize>();
        let is_ready = !deliveries.front()?.batch.has_open_labels() || waiting() > MOST_WAITING_BYTES;
        if is_ready { deliveries.pop_front() } else { None }
    }

    /// Adds the batches that are still waiting, with their labels as they stand. They stay in the inbox.
    fn completed(&self, sampler: &Sampler, mut recording: Recording) -> Recording {
        let (waiting, idle_until) = {
            let inbox = lock(&self.inbox);
            (inbox.deliveries.clone(), inbox.idle_until)
        };
        waiting.iter().for_each(|delivery| recording.add(sampler, &self.settings, delivery));
        recording.extend_to(idle_until);
        if has_faulted() {
            recording.note("pf2 had an internal error and stopped sampling early. Please report it.");
        }
        recording
    }

    /// `None` if the session has been stopped meanwhile. Call without the GVL.
    pub fn snapshot(&self, sampler: &Sampler) -> Option<Profile> {
        let mut guard = lock(&self.recording);
        let recording = guard.as_mut()?;
        self.add_ready(sampler, recording);
        Some(self.completed(sampler, recording.clone()).into_profile(&self.settings))
    }

    /// Call without the GVL.
    pub fn finish(&self, sampler: &Sampler) -> Option<Profile> {
        let recording = lock(&self.recording).take()?;
        Some(self.completed(sampler, recording).into_profile(&self.settings))
    }
}
