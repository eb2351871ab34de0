//! One session's share of the batches, and the profile that it builds from them. Nothing here touches Ruby.

mod importer;
mod loads;
mod recording;
mod track;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use pf2_profile::{Meta, Nanos, Profile};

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

impl Inbox {
    fn bytes(&self) -> usize {
        self.deliveries.iter().map(|delivery| delivery.batch.heap_size()).sum()
    }
}

/// Routine batches are further apart than this, and so never wait for the next.
const LONGEST_LAG: Nanos = Nanos(1_000_000_000);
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

    pub(super) fn has_much_waiting(&self) -> bool {
        lock(&self.inbox).bytes() > MOST_WAITING_BYTES / 4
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
        if self.is_import_due(recording) {
            self.add_ready(sampler, recording);
        }
        if let Some(path) = self.settings.checkpoint.as_deref().filter(|_| recording.is_checkpoint_due()) {
            let is_waiting = !lock(&self.inbox).deliveries.is_empty();
            let preview = is_waiting.then(|| self.completed(sampler, recording.clone()));
            recording.save_checkpoint(path, preview);
        }
    }

    /// Naming native code takes a pass over its libraries, so batches that come in quick succession share one.
    fn is_import_due(&self, recording: &Recording) -> bool {
        let latest = lock(&self.inbox).deliveries.back().map(|delivery| delivery.batch.until);
        latest.is_some_and(|until| recording.lag_behind(until) > LONGEST_LAG) || self.has_much_waiting()
    }

    fn add_ready(&self, sampler: &Sampler, recording: &mut Recording) {
        recording.add_all(sampler, &self.settings, std::iter::from_fn(|| self.next_ready()).collect());
    }

    fn next_ready(&self) -> Option<Delivery> {
        let mut inbox = lock(&self.inbox);
        let is_ready = !inbox.deliveries.front()?.batch.has_open_labels() || inbox.bytes() > MOST_WAITING_BYTES;
        if is_ready { inbox.deliveries.pop_front() } else { None }
    }

    /// Adds the batches that are still waiting, with their labels as they stand. They stay in the inbox.
    fn completed(&self, sampler: &Sampler, mut recording: Recording) -> Recording {
        let (waiting, idle_until) = {
            let inbox = lock(&self.inbox);
            (Vec::from(inbox.deliveries.clone()), inbox.idle_until)
        };
        recording.add_all(sampler, &self.settings, waiting);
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
