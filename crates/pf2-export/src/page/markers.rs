//! Markers laid out in lanes under their thread, and the summary of spans.

use std::cmp::Reverse;

use pf2_profile::query::Selection;
use pf2_profile::{FieldsId, Id, MarkerKind, Nanos, Profile, TextId, Texts, Thread};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::measures::pairs;

/// Markers that find no lane are listed but not drawn.
const MOST_LANES: usize = 8;

/// In time order, as columns. Names and details are indexes into the [`Layout`]'s texts.
#[derive(Default, Serialize)]
pub struct Markers {
    lanes: usize,
    start: Vec<Nanos>,
    duration: Vec<Option<Nanos>>,
    name: Vec<usize>,
    details: Vec<usize>,
    kind: Vec<MarkerKind>,
    lane: Vec<usize>,
}

#[derive(Default)]
pub struct Layout {
    pub texts: Texts,
    details: FxHashMap<Option<FieldsId>, TextId>,
}

impl Layout {
    pub fn markers(&mut self, profile: &Profile, thread: &Thread) -> Markers {
        let mut sorted: Vec<_> = thread.markers.iter().collect();
        sorted.sort_by_key(|marker| (marker.start, Reverse(marker.duration)));
        let (mut markers, mut taken_until) = (Markers::default(), [Nanos::ZERO; MOST_LANES]);
        for marker in sorted {
            // One that stands for several has their total for a duration, which is no stretch of the timeline.
            let duration = marker.duration.filter(|_| marker.count == 1);
            let lane = taken_until.iter().position(|&end| end <= marker.start).unwrap_or(MOST_LANES);
            if let Some(end) = taken_until.get_mut(lane) {
                *end = marker.start + duration.unwrap_or_default();
                markers.lanes = markers.lanes.max(lane + 1);
            }
            let name = &profile.texts[marker.name];
            let name = match marker.count {
                1 => self.texts.intern_str(name),
                count => self.texts.intern_str(&format!("{name} × {count}")),
            };
            markers.start.push(marker.start);
            markers.duration.push(duration);
            markers.name.push(name.index());
            markers.details.push(self.details(profile, marker.data).index());
            markers.kind.push(marker.kind);
            markers.lane.push(lane);
        }
        markers
    }

    fn details(&mut self, profile: &Profile, data: Option<FieldsId>) -> TextId {
        *self.details.entry(data).or_insert_with(|| {
            let pairs: Vec<_> = pairs(profile, data).map(|(key, value)| format!("{key}: {value}")).collect();
            self.texts.intern_str(&pairs.join(", "))
        })
    }
}

#[derive(Serialize)]
pub struct SpanSummary<'p> {
    name: &'p str,
    count: u64,
    total: Nanos,
    own: Nanos,
    p50: Option<Nanos>,
    p99: Option<Nanos>,
}

pub fn span_summaries<'p>(selection: &Selection<'p>) -> Vec<SpanSummary<'p>> {
    let summaries = selection.markers(MarkerKind::Span, None).into_iter().map(|span| SpanSummary {
        name: span.name,
        count: span.durations.count,
        total: span.durations.total,
        own: span.own,
        p50: span.durations.percentile(50),
        p99: span.durations.percentile(99),
    });
    summaries.collect()
}
