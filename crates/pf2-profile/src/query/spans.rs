//! Statistics of spans and other markers.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Selection;
use super::groups::{field, value_text};
use crate::{Marker, MarkerKind, Nanos, Profile, TextId, Thread};

/// The spans that are units of work, each with the label that tells their kinds apart.
pub const UNITS: [(&str, &str); 2] = [("request", "endpoint"), ("job", "job")];

#[derive(Clone, Debug, Default)]
pub struct Durations {
    pub count: u64,
    pub total: Nanos,
    /// Markers that were folded to save memory have only a total, and are not among these.
    each: Vec<Nanos>,
}

#[derive(Clone, Debug)]
pub struct MarkerStats<'p> {
    pub name: &'p str,
    pub kind: MarkerKind,
    /// The part of their data that these markers have in common.
    pub detail: Option<String>,
    pub first: Nanos,
    pub durations: Durations,
    /// The time outside any marker of the same kind nested in these.
    pub own: Nanos,
}

/// A marker in its place among those of its kind and fiber.
pub struct Nested<'p> {
    pub marker: &'p Marker,
    /// The position of the marker around it, which is always earlier.
    pub parent: Option<usize>,
    pub own: Nanos,
}

impl Durations {
    pub(super) fn add(&mut self, marker: &Marker) {
        self.count = self.count.saturating_add(marker.count);
        self.total += marker.duration.unwrap_or_default();
        self.each.extend(marker.duration.filter(|_| marker.count == 1));
    }

    pub(super) fn sort(&mut self) {
        self.each.sort_unstable();
    }

    /// The shortest duration that at least `percent` of them do not exceed.
    pub fn percentile(&self, percent: usize) -> Option<Nanos> {
        self.each.get((self.each.len() * percent).div_ceil(100).checked_sub(1)?).copied()
    }
}

impl<'p> Selection<'p> {
    /// The name of the profile's unit of work, such as `request`, and of the label that goes with it.
    pub fn unit_of_work(&self) -> Option<(&'static str, &'static str)> {
        unit_of_work(self.profile)
    }

    /// Markers of one kind by name, the longest first. With a key, only those that have it, also by its value.
    pub fn markers(&self, kind: MarkerKind, key: Option<TextId>) -> Vec<MarkerStats<'p>> {
        let profile = self.profile;
        self.marker_stats(kind, |marker| match key {
            Some(key) => field(profile, marker.data, key).map(Some),
            None => Some(None),
        })
    }

    /// Markers of one kind by name and by the first value of their data, such as the path of a loaded file.
    pub fn markers_in_detail(&self, kind: MarkerKind) -> Vec<MarkerStats<'p>> {
        let profile = self.profile;
        self.marker_stats(kind, |marker| Some(Some(value_text(profile, profile.fields[marker.data?].first()?.1))))
    }

    fn marker_stats<D: Eq + std::hash::Hash + Clone + Into<String>>(
        &self,
        kind: MarkerKind,
        detail_of: impl Fn(&Marker) -> Option<Option<D>>,
    ) -> Vec<MarkerStats<'p>> {
        let mut groups = FxHashMap::default();
        for (_, thread) in self.threads() {
            let nested = nest(thread, kind);
            for (Nested { marker, own, .. }, _) in nested.iter().zip(self.chosen(&nested)).filter(|(_, chosen)| *chosen)
            {
                let Some(detail) = detail_of(marker) else { continue };
                let stats = groups.entry((marker.name, detail.clone())).or_insert_with(|| MarkerStats {
                    name: &self.profile.texts[marker.name],
                    kind,
                    detail: detail.map(D::into),
                    first: marker.start,
                    durations: Durations::default(),
                    own: Nanos::ZERO,
                });
                stats.first = stats.first.min(marker.start);
                stats.durations.add(marker);
                stats.own += *own;
            }
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.iter_mut().for_each(|stats| stats.durations.sort());
        groups.sort_by_key(|it| (Reverse((it.durations.total, it.durations.count)), it.first, it.name));
        groups
    }

    /// For each marker, whether it or one around it has the filter's labels as its data.
    pub(super) fn chosen(&self, nested: &[Nested]) -> Vec<bool> {
        let profile = self.profile;
        let has_labels = |marker: &Marker| {
            self.filter.labels.iter().all(|(key, wanted)| {
                let value = profile.texts.find(key.as_str()).and_then(|key| field(profile, marker.data, key));
                value.is_some_and(|value| value == *wanted)
            })
        };
        let mut chosen: Vec<bool> = Vec::with_capacity(nested.len());
        for Nested { marker, parent, .. } in nested {
            chosen.push(parent.is_some_and(|parent| chosen[parent]) || has_labels(marker));
        }
        chosen
    }
}

pub fn unit_of_work(profile: &Profile) -> Option<(&'static str, &'static str)> {
    UNITS.into_iter().find(|&(unit, label)| {
        let Some((unit, label)) = profile.texts.find(unit).zip(profile.texts.find(label)) else { return false };
        let mut markers = profile.threads.iter().flat_map(|thread| &thread.markers);
        markers.any(|marker| marker.name == unit && field(profile, marker.data, label).is_some())
    })
}

pub fn nest(thread: &Thread, kind: MarkerKind) -> Vec<Nested<'_>> {
    let mut markers: Vec<_> = thread.markers.iter().filter(|marker| marker.kind == kind).collect();
    markers.sort_by_key(|marker| (marker.fiber, marker.start, Reverse(marker.duration)));
    let end = |marker: &Marker| marker.start + marker.duration.unwrap_or_default();
    let (mut nested, mut open) = (Vec::<Nested>::with_capacity(markers.len()), Vec::<usize>::new());
    for marker in markers {
        let (own, mut parent) = (marker.duration.unwrap_or_default(), None);
        if marker.count == 1 {
            let contains = |outer: &Marker| outer.fiber == marker.fiber && end(outer) >= end(marker);
            while open.pop_if(|outer| !contains(nested[*outer].marker)).is_some() {}
            parent = open.last().copied();
            open.push(nested.len());
        }
        if let Some(parent) = parent {
            nested[parent].own = nested[parent].own - own;
        }
        nested.push(Nested { marker, parent, own });
    }
    nested
}
