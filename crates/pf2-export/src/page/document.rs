//! All that the page knows. `assets/data.js` describes the same shape for the scripts.

use pf2_profile::query::Selection;
use pf2_profile::query::words::{Paths, clock, counted, duration, number, share};
use pf2_profile::{Id, MarkerKind, Nanos, Profile, Thread};
use serde::Serialize;

use super::Options;
use super::calls::Calls;
use super::comparison::Changes;
use super::gvl::Gvl;
use super::markers::{Layout, Markers, SpanSummary, span_summaries};
use super::measures::{LabelSet, Measure, measures};
use super::sources::{Source, sources};

/// A thread that was idle for this much of its time starts out without a row in the timeline.
const IDLE_SHARE: f64 = 0.99;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'p> {
    pub title: String,
    pub subtitle: String,
    pub findings: Vec<String>,
    pub notes: Vec<&'p str>,
    pub facts: Vec<(String, String)>,
    pub extent: [Nanos; 2],
    pub processes: usize,
    pub folds_libraries: bool,
    #[serde(flatten)]
    pub calls: Calls<'p>,
    pub threads: Vec<Track<'p>>,
    pub measures: Vec<Measure>,
    pub labels: Vec<LabelSet<'p>>,
    pub marker_texts: Vec<Box<str>>,
    pub spans: Vec<SpanSummary<'p>>,
    pub counters: Vec<Counter<'p>>,
    pub gvl: Option<Gvl>,
    pub sources: Option<Vec<Source<'p>>>,
    pub comparison: Option<Changes>,
}

#[derive(Default, Serialize)]
pub struct Track<'p> {
    pub name: &'p str,
    pub id: u64,
    pub pid: u32,
    pub idle: bool,
    /// Whether it stands for the first profile of a comparison.
    pub earlier: bool,
    pub markers: Markers,
}

#[derive(Serialize)]
pub struct Counter<'p> {
    name: &'p str,
    pid: u32,
    times: Vec<Nanos>,
    values: Vec<f64>,
}

impl<'p> Document<'p> {
    pub fn of_profile(profile: &'p Profile, options: &Options, paths: Paths) -> Self {
        let selection = Selection::whole(profile);
        let calls = Calls::new(&selection, paths);
        let (measures, labels) = measures(&selection);
        let mut layout = Layout::default();
        let threads = selection.threads().map(|(index, thread)| Track {
            name: &thread.name,
            id: thread.id,
            pid: thread.pid,
            idle: is_idle(thread, selection.idle_times[index]),
            earlier: false,
            markers: layout.markers(profile, thread),
        });
        let extent = profile.extent();
        Self {
            title: title(profile),
            subtitle: subtitle(profile),
            findings: selection.findings(paths).into_iter().map(|finding| finding.text).collect(),
            notes: profile.stats.notes.iter().map(String::as_str).collect(),
            facts: facts(profile),
            extent: [extent.start, extent.end.max(extent.start + Nanos(1))],
            processes: profile.meta.processes.len(),
            folds_libraries: calls.is_an_app(),
            calls,
            threads: threads.collect(),
            measures,
            labels,
            marker_texts: layout.texts.iter().map(|(_, text)| text.clone()).collect(),
            spans: span_summaries(&selection),
            counters: counters(profile),
            gvl: Gvl::new(&selection, paths),
            sources: options.sources.then(|| sources(profile, paths)),
            comparison: None,
        }
    }
}

fn is_idle(thread: &Thread, idle: Nanos) -> bool {
    let all: Nanos = thread.samples.iter().map(|sample| sample.duration).sum();
    let is_annotated = thread.markers.iter().any(|it| matches!(it.kind, MarkerKind::Span | MarkerKind::Mark));
    !is_annotated && share(idle.0, all.0) >= IDLE_SHARE
}

fn counters(profile: &Profile) -> Vec<Counter<'_>> {
    let mut counters: Vec<_> = profile.counters.iter().filter(|counter| !counter.points.is_empty()).collect();
    counters.sort_by_key(|counter| (counter.name.index(), counter.pid));
    let columns = counters.into_iter().map(|counter| {
        let (times, values) = counter.points.iter().copied().unzip();
        Counter { name: &profile.texts[counter.name], pid: counter.pid, times, values }
    });
    columns.collect()
}

/// The name of the program that the first thread belongs to.
pub fn title(profile: &Profile) -> String {
    let first = profile.threads.first().and_then(|thread| profile.meta.processes.get(&thread.pid));
    first.map_or("Profile", String::as_str).to_owned()
}

pub fn subtitle(profile: &Profile) -> String {
    let extent = profile.extent();
    let mut parts = vec![
        format!("{} in {} mode", duration(extent.end - extent.start), clock(profile.meta.time_mode)),
        counted(profile.stats.samples, "sample"),
        counted(profile.threads.len() as u64, "thread"),
    ];
    if profile.meta.processes.len() > 1 {
        parts.push(format!("{} processes", profile.meta.processes.len()));
    }
    parts.join(" · ")
}

fn facts(profile: &Profile) -> Vec<(String, String)> {
    let (meta, stats) = (&profile.meta, &profile.stats);
    let mut facts =
        vec![("Ruby".to_owned(), meta.ruby.clone()), ("Interval asked for".into(), duration(meta.interval))];
    facts.extend(stats.interval_delivered().map(|interval| ("Interval delivered".into(), duration(interval))));
    facts.push(("Time inside pf2".into(), duration(stats.own_time)));
    facts.push(("Memory held by pf2".into(), format!("{} MB", number(stats.own_memory as f64 / 1e6, 1))));
    for (cause, loss) in &stats.dropped {
        let amount = format!("{}, {} without a stack", number(loss.count as f64, 0), duration(loss.time));
        facts.push((format!("Dropped: {}", cause.replace('_', " ")), amount));
    }
    facts.extend(meta.processes.iter().map(|(pid, name)| (format!("Process {pid}"), name.clone())));
    facts
}
