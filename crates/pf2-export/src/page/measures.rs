//! Everything that can be summed over stacks, in one shape: time, allocations, perf events and GVL blame.

use std::borrow::Cow;
use std::collections::BTreeSet;

use pf2_profile::query::words::clock;
use pf2_profile::query::{Blame, Selection};
use pf2_profile::{FieldsId, Id, Nanos, Profile, StackId, State, TextId, Thread};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::format::{printable, value_text};

/// The page counts idle time as one more state, which starts out hidden.
const IDLE: u8 = State::ALL.len() as u8;

#[derive(Serialize)]
pub struct Measure {
    pub name: String,
    pub unit: Unit,
    pub timing: Timing,
    /// By thread.
    pub series: Vec<Series>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Time,
    Count,
}

/// How rows lie on the timeline.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    /// Each lasts for its amount.
    Stretch,
    Instant,
    None,
}

/// Rows in time order, as columns.
#[derive(Default, Serialize)]
pub struct Series {
    /// Counted from the row before: from its end for a stretch, which makes nearly all of them 0.
    start: Vec<i128>,
    amount: Vec<u64>,
    stack: Vec<usize>,
    labels: Vec<usize>,
    state: Vec<u8>,
    #[serde(skip)]
    clock: Nanos,
}

#[derive(Default)]
pub struct Row {
    pub start: Nanos,
    pub amount: u64,
    pub stack: usize,
    pub labels: usize,
    pub state: u8,
}

impl Series {
    pub fn of_instants(rows: impl IntoIterator<Item = Row>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|row| row.start);
        let mut series = Self::default();
        rows.into_iter().for_each(|row| series.push(row, Nanos::ZERO));
        series
    }

    fn push(&mut self, row: Row, length: Nanos) {
        self.start.push(i128::from(row.start.0) - i128::from(self.clock.0));
        self.clock = row.start + length;
        self.amount.push(row.amount);
        self.stack.push(row.stack);
        self.labels.push(row.labels);
        self.state.push(row.state);
    }
}

pub type LabelSet<'p> = Vec<(Cow<'p, str>, Cow<'p, str>)>;

/// Numbers the sets of labels that rows use. An allocation's class is one more label.
struct Labeller<'p> {
    profile: &'p Profile,
    numbers: FxHashMap<(Option<FieldsId>, Option<TextId>), usize>,
    sets: Vec<LabelSet<'p>>,
}

impl Labeller<'_> {
    fn row(&mut self, start: Nanos, amount: u64, stack: StackId, key: (Option<FieldsId>, Option<TextId>)) -> Row {
        let labels = *self.numbers.entry(key).or_insert_with(|| {
            let (labels, class) = key;
            let class = class.map(|class| ("class".into(), printable(&self.profile.texts[class])));
            self.sets.push(pairs(self.profile, labels).chain(class).collect());
            self.sets.len() - 1
        });
        Row { start, amount, stack: stack.index(), labels, state: State::Running as u8 }
    }
}

/// Labels or a marker's data, as text.
pub fn pairs(profile: &Profile, fields: Option<FieldsId>) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    let fields = fields.into_iter().flat_map(|fields| profile.fields[fields].iter());
    fields.map(|&(key, value)| (printable(&profile.texts[key]), value_text(profile, value)))
}

/// Time comes first, and then whichever others the profile has. The first set of labels is empty.
pub fn measures<'p>(selection: &Selection<'p>) -> (Vec<Measure>, Vec<LabelSet<'p>>) {
    let profile = selection.profile;
    let numbers = FxHashMap::from_iter([((None, None), 0)]);
    let mut labeller = Labeller { profile, numbers, sets: vec![Vec::new()] };
    let mut measures = vec![time(selection, &mut labeller)];
    let mut others = vec![allocations(profile, &mut labeller)];
    let events: BTreeSet<_> = profile.threads.iter().flat_map(|thread| &thread.events).map(|it| it.event).collect();
    others.extend(events.into_iter().map(|event| perf_event(profile, event, &mut labeller)));
    others.push(blame(profile, &mut labeller));
    measures.extend(others.into_iter().filter(|it| it.series.iter().any(|series| !series.start.is_empty())));
    (measures, labeller.sets)
}

pub fn time_name(profile: &Profile) -> String {
    format!("Time ({})", clock(profile.meta.time_mode))
}

fn time(selection: &Selection, labeller: &mut Labeller) -> Measure {
    let series = selection.threads().map(|(index, thread)| {
        let mut series = Series::default();
        for sample in &thread.samples {
            let state = if selection.is_idle(index, sample) { IDLE } else { sample.state as u8 };
            let row = labeller.row(sample.start, sample.duration.0, sample.stack, (sample.labels, None));
            series.push(Row { state, ..row }, sample.duration);
        }
        series
    });
    Measure { name: time_name(selection.profile), unit: Unit::Time, timing: Timing::Stretch, series: series.collect() }
}

fn counted(name: &str, profile: &Profile, series: impl FnMut(&Thread) -> Series) -> Measure {
    let series = profile.threads.iter().map(series).collect();
    Measure { name: name.to_owned(), unit: Unit::Count, timing: Timing::Instant, series }
}

fn allocations(profile: &Profile, labeller: &mut Labeller) -> Measure {
    counted(if profile.meta.retained { "Retained objects" } else { "Allocations" }, profile, |thread| {
        let all = thread.allocations.iter();
        Series::of_instants(all.map(|it| labeller.row(it.time, it.count, it.stack, (it.labels, Some(it.class_name)))))
    })
}

fn perf_event(profile: &Profile, event: TextId, labeller: &mut Labeller) -> Measure {
    counted(&profile.texts[event], profile, |thread| {
        let all = thread.events.iter().filter(|it| it.event == event);
        Series::of_instants(all.map(|it| labeller.row(it.time, it.count, it.stack, (it.labels, None))))
    })
}

fn blame(profile: &Profile, labeller: &mut Labeller) -> Measure {
    let blame = Blame::new(profile);
    let mut series: Vec<_> = profile.threads.iter().map(|_| Series::default()).collect();
    for culprit in blame.of(blame.waits()).culprits {
        let row = labeller.row(Nanos::ZERO, culprit.time.0, culprit.stack, (culprit.labels, None));
        series[culprit.thread].push(Row { state: culprit.state as u8, ..row }, Nanos::ZERO);
    }
    Measure { name: "GVL waits caused".to_owned(), unit: Unit::Time, timing: Timing::None, series }
}
