//! Cuts one request out of a profile.

use std::ops::Range;

use super::{ENDPOINT_KEY, ID_KEY, Request, value};
use crate::{FieldsId, Marker, MarkerKind, Meta, Nanos, Profile, Sample, State, Stats, Thread, TimeMode, Value};

/// A profile of the request alone, plus the samples of other threads that held the GVL while it waited.
pub fn cut(request: &Request) -> Profile {
    let source = request.profile;
    let home = &source.threads[request.thread];
    let mut cut = Cut::new(request);
    let own = cut.own_track(home);
    let waits: Vec<_> = overlapping(&home.samples, &cut.time)
        .filter(|sample| sample.state == State::GvlWait && cut.owns(sample.labels))
        .map(|sample| sample.start.max(cut.time.start)..sample.end().min(cut.time.end))
        .collect();
    let rivals = source.threads.iter().filter(|thread| (thread.pid, thread.ractor) == (home.pid, home.ractor));
    let holders = rivals.filter(|thread| thread.id != home.id).filter_map(|thread| cut.holder_track(thread, &waits));
    cut.profile.threads = std::iter::once(own).chain(holders).collect();
    super::tidy(&mut cut.profile);
    cut.profile.compact();
    cut.profile
}

struct Cut<'p> {
    request: Request<'p>,
    time: Range<Nanos>,
    profile: Profile,
}

impl<'p> Cut<'p> {
    fn new(request: &Request<'p>) -> Self {
        let source = request.profile;
        let time = request.span.start..request.span.start + request.duration();
        let mut meta = Meta {
            started_at: source.meta.started_at + time.start,
            duration: request.duration(),
            ..source.meta.clone()
        };
        meta.processes.retain(|&pid, _| pid == request.pid);
        let profile = Profile {
            meta,
            stats: Stats { notes: source.stats.notes.clone(), ..Stats::default() },
            texts: source.texts.clone(),
            frames: source.frames.clone(),
            stacks: source.stacks.clone(),
            fields: source.fields.clone(),
            ..Profile::default()
        };
        Self { request: *request, time, profile }
    }

    fn id_in(&self, labels: Option<FieldsId>) -> Option<i64> {
        let source = self.request.profile;
        let Value::Integer(id) = value(source, labels, source.texts.find(ID_KEY)?)? else { return None };
        Some(id)
    }

    fn owns(&self, labels: Option<FieldsId>) -> bool {
        self.id_in(labels) == Some(self.request.id)
    }

    /// Whether other requests ran on the thread meanwhile. Ids grow, so one request after another shows them in order.
    fn shares(&self, home: &Thread) -> bool {
        let ids = overlapping(&home.samples, &self.time).filter_map(|sample| self.id_in(sample.labels));
        !std::iter::once(self.request.id).chain(ids).is_sorted()
    }

    fn empty_track(&self, thread: &Thread) -> Thread {
        let Thread { id, pid, ractor, is_main, .. } = *thread;
        Thread {
            name: thread.name.clone(),
            id,
            pid,
            ractor,
            is_main,
            end: self.request.duration(),
            ..Thread::default()
        }
    }

    fn own_track(&mut self, home: &Thread) -> Thread {
        let mut track = self.empty_track(home);
        let (time, shared) = (self.time.clone(), self.shares(home));
        for sample in overlapping(&home.samples, &time) {
            if self.owns(sample.labels) {
                self.profile.stats.samples += 1;
                track.samples.push(self.clip(sample, &time));
            } else if self.profile.meta.time_mode == TimeMode::Wall {
                track.samples.push(self.stand_in(sample, shared));
            }
        }
        let markers = home.markers.iter().filter(|marker| self.has(marker));
        track.markers = markers.map(|marker| Marker { start: marker.start - time.start, ..*marker }).collect();
        track.allocations = home.allocations.iter().filter(|row| self.owns(row.labels)).copied().collect();
        track.allocations.iter_mut().for_each(|row| row.time = row.time - time.start);
        track.events = home.events.iter().filter(|row| self.owns(row.labels)).copied().collect();
        track.events.iter_mut().for_each(|row| row.time = row.time - time.start);
        track
    }

    /// Keeps the time of a sample that is not the request's, so that the request still adds up to its span.
    fn stand_in(&mut self, sample: &Sample, shared: bool) -> Sample {
        // A sample is taken at its end, so the one that covers the request's last moments saw what came next.
        let (name, state) = if sample.end() > self.time.end {
            ("(unsampled)", sample.state)
        } else if shared {
            ("(suspended: other requests had the thread)", State::Blocked)
        } else {
            ("(unsampled, or in another fiber)", sample.state)
        };
        let frame = self.profile.note_frame(name);
        let stack = self.profile.stacks.push(None, frame);
        let endpoint = self.profile.texts.find(ENDPOINT_KEY).and_then(|key| {
            let endpoint = value(&self.profile, self.request.span.data, key)?;
            Some(self.profile.fields.intern([(key, endpoint)].into()))
        });
        Sample { stack, state, labels: endpoint, ..self.clip(sample, &self.time) }
    }

    fn has(&self, marker: &Marker) -> bool {
        let end = marker.start + marker.duration.unwrap_or_default();
        let within = self.time.start <= marker.start && end <= self.time.end;
        within && (marker.fiber == self.request.span.fiber || marker.kind == MarkerKind::Gc)
    }

    fn holder_track(&self, thread: &Thread, waits: &[Range<Nanos>]) -> Option<Thread> {
        let holding = |wait| overlapping(&thread.samples, wait).filter(|s| s.holds_gvl).map(|s| self.clip(s, wait));
        let samples: Vec<_> = waits.iter().flat_map(holding).collect();
        (!samples.is_empty()).then(|| Thread { samples, ..self.empty_track(thread) })
    }

    /// The part of `sample` that lies within `time`, counted from the request's start.
    fn clip(&self, sample: &Sample, time: &Range<Nanos>) -> Sample {
        let start = sample.start.max(time.start);
        Sample { start: start - self.time.start, duration: sample.end().min(time.end) - start, ..*sample }
    }
}

fn overlapping<'s>(samples: &'s [Sample], time: &Range<Nanos>) -> std::slice::Iter<'s, Sample> {
    let samples = &samples[samples.partition_point(|sample| sample.end() <= time.start)..];
    samples[..samples.partition_point(|sample| sample.start < time.end)].iter()
}
