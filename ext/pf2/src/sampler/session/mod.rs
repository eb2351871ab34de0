//! One session's share of the batches, and the profile that it builds from them. Nothing here touches Ruby.

mod importer;
mod loads;
mod recording;
mod track;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use pf2_profile::{Meta, Profile};

use super::collect::Batch;
use super::events::journal::Page;
use super::process::{has_faulted, lock};
use super::{Sampler, Settings};
use recording::Recording;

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
const MOST_WAITING_ENTRIES: usize = 50_000;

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

    /// For the helper thread.
    pub(super) fn tend(&self, sampler: &Sampler) {
        let Ok(mut recording) = self.recording.try_lock() else { return };
        let Some(recording) = recording.as_mut() else { return };
        let checkpoint = self.settings.checkpoint.as_deref().filter(|_| recording.is_checkpoint_due());
        while let Some(delivery) = self.next_delivery(checkpoint.is_some()) {
            recording.add(sampler, &self.settings, &delivery);
        }
        if let Some(path) = checkpoint {
            recording.save_checkpoint(path);
        }
    }

    fn next_delivery(&self, at_once: bool) -> Option<Delivery> {
        let deliveries = &mut lock(&self.inbox).deliveries;
        let waiting = || deliveries.iter().map(|delivery| 100 + delivery.batch.entries.len()).sum::<usize>();
        let is_ready = at_once || !deliveries.front()?.batch.has_open_labels() || waiting() > MOST_WAITING_ENTRIES;
        if is_ready { deliveries.pop_front() } else { None }
    }

    /// For a session that is yet to start.
    pub fn note(&self, note: &str) {
        lock(&self.recording).iter_mut().for_each(|recording| recording.note(note));
    }

    /// For when there is no helper thread to do it. Call without the GVL.
    pub fn empty_inbox(&self, sampler: &Sampler) {
        drop(self.catch_up(sampler));
    }

    fn catch_up(&self, sampler: &Sampler) -> MutexGuard<'_, Option<Recording>> {
        let mut guard = lock(&self.recording);
        if let Some(recording) = guard.as_mut() {
            while let Some(delivery) = self.next_delivery(true) {
                recording.add(sampler, &self.settings, &delivery);
            }
            recording.extend_to(lock(&self.inbox).idle_until);
            if has_faulted() {
                recording.note("pf2 had an internal error and stopped sampling early. Please report it.");
            }
        }
        guard
    }

    /// `None` if the session has been stopped meanwhile. Call without the GVL.
    pub fn snapshot(&self, sampler: &Sampler) -> Option<Profile> {
        let copy = self.catch_up(sampler).clone();
        copy.map(|recording| recording.into_profile(&self.settings))
    }

    /// Call without the GVL.
    pub fn finish(&self, sampler: &Sampler) -> Option<Profile> {
        let recording = self.catch_up(sampler).take();
        recording.map(|recording| recording.into_profile(&self.settings))
    }
}
