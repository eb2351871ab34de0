//! What changed between two profiles, and by how much chance alone would change it.

use std::ops::AddAssign;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::tree::{each, method_name};
use super::words::clock;
use super::{ByState, Error, Filter, FunctionId, Group, Grouping, Selection};
use crate::{Frame, FrameKind, Id, Sample, State};

/// Chance goes beyond this many standard deviations once in a thousand times. A report has many rows.
pub const SIGMAS: f64 = 3.3;
/// The standard deviation of the time of unchanged code between real runs, as a share of that time.
pub const DRIFT: f64 = 0.03;

/// What the times of the two profiles are divided by.
#[derive(Clone, Debug, Default)]
pub enum Per {
    /// Nothing.
    #[default]
    Run,
    /// The number of units of work in each.
    Units(f64, f64),
    /// The spans whose data has this label. Each value is weighed alike in both, so a new mix is not a change.
    Label(String),
    /// Requests or jobs if both profiles have them, and otherwise nothing.
    AnyUnit,
}

#[derive(Clone, Debug, Default)]
pub struct Basis {
    pub per: Per,
    pub filter: Filter,
    /// How many times longer the second machine takes to compute, which is taken out of the second profile.
    pub machine_factor: Option<f64>,
}

/// Milliseconds before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub before: f64,
    pub after: f64,
    /// The largest difference that chance explains.
    pub noise: f64,
}

#[derive(Clone, Debug)]
pub struct FunctionChange<'p> {
    pub name: &'p str,
    /// From the second profile (`side` 1) where it has the function.
    pub frame: Frame,
    pub side: usize,
    pub own: Change,
    /// With the libraries that it called, for a function of the app.
    pub charged: Change,
    pub total: Change,
}

/// The units of one kind, such as the requests of one endpoint.
#[derive(Clone, Debug)]
pub struct GroupChange {
    pub name: String,
    pub units: [u64; 2],
    /// Per unit. `None` unless both profiles have some.
    pub time: Option<Change>,
}

/// Milliseconds, with the variance that sampling gives them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Estimate {
    pub ms: f64,
    pub variance: f64,
}

pub struct Side<'p> {
    pub selection: Selection<'p>,
    /// By stack. Waiting for a CPU is left out, since it tells of the machine and not of the code.
    pub(super) estimates: Vec<Estimate>,
    states: [Estimate; State::ALL.len()],
    /// By function, its row in the comparison.
    row_of: Vec<usize>,
}

pub struct Comparison<'p> {
    pub sides: [Side<'p>; 2],
    /// What the times are per, such as `request`.
    pub unit: Option<String>,
    pub groups: Vec<GroupChange>,
    /// Each function of either profile, with the side that describes it.
    pub(super) rows: Vec<(usize, Frame)>,
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, other: Self) {
        self.ms += other.ms;
        self.variance += other.variance;
    }
}

impl Change {
    pub(super) fn between(before: Estimate, after: Estimate) -> Self {
        let variance = before.variance + after.variance + (DRIFT * before.ms.min(after.ms)).powi(2);
        Self { before: before.ms, after: after.ms, noise: SIGMAS * variance.sqrt() }
    }

    pub fn difference(&self) -> f64 {
        self.after - self.before
    }

    pub fn is_real(&self) -> bool {
        self.difference().abs() > self.noise
    }
}

impl<'p> Comparison<'p> {
    pub fn new(before: &'p crate::Profile, after: &'p crate::Profile, basis: &Basis) -> Result<Self, Error> {
        let clocks = [before, after].map(|profile| clock(profile.meta.time_mode));
        if clocks[0] != clocks[1] {
            return Err(Error::DifferentClocks(clocks[0], clocks[1]));
        }
        let selections = [Selection::new(before, &basis.filter)?, Selection::new(after, &basis.filter)?];
        let speeds = [1.0, basis.machine_factor.unwrap_or(1.0)];
        let work = selections[0].unit_of_work().filter(|work| selections[1].unit_of_work() == Some(*work));
        let division = match (&basis.per, work) {
            (Per::Units(before, after), _) => Division::even(Some("unit"), [*before, *after]),
            (Per::Label(label), work) => {
                let unit = work.filter(|(_, name)| name == label).map_or(label.as_str(), |(unit, _)| unit);
                Division::by_label(&selections, label, unit)?
            }
            (Per::AnyUnit, Some((unit, label))) => Division::by_label(&selections, label, unit)?,
            (Per::Run | Per::AnyUnit, _) => Division::even(None, [1.0; 2]),
        };
        let (mut rows, mut side) = (IndexMap::<_, _, FxBuildHasher>::default(), 0);
        let sides = selections.map(|selection| {
            let hot: FxHashMap<_, _> = selection.hottest().iter().map(|hot| (hot.function, hot.frame)).collect();
            let row = |(id, function): (FunctionId, &Frame)| {
                let entry = rows.entry(identity(&selection, function));
                let row = entry.index();
                let described = entry.or_insert((side, *function));
                *described = hot.get(&id).map_or(*described, |frame| (side, *frame));
                row
            };
            let row_of = selection.tree.functions.iter().map(row).collect();
            let (estimates, states) =
                estimate(&selection, speeds[side], |thread, it| division.weight(side, thread, it));
            side += 1;
            Side { selection, estimates, states, row_of }
        });
        Ok(Self { sides, unit: division.unit, groups: division.groups, rows: rows.into_values().collect() })
    }

    pub fn state(&self, state: State) -> Change {
        Change::between(self.sides[0].states[state as usize], self.sides[1].states[state as usize])
    }

    /// All the time but the waits for a CPU. Sampling does not blur it, since it is measured.
    pub fn total(&self) -> Change {
        let [before, after] = self.sides.each_ref().map(|side| Estimate { variance: 0.0, ..sum(&side.estimates) });
        Change::between(before, after)
    }

    /// Every function that has time in either profile, the largest change in its own time first.
    pub fn functions(&self) -> Vec<FunctionChange<'p>> {
        let [before, after] = self.sides.each_ref().map(|side| {
            let tree = &side.selection.tree;
            let mut own = vec![Estimate::default(); self.rows.len()];
            each(&tree.own_weights(&side.estimates))
                .for_each(|(id, time): (FunctionId, _)| own[side.row_of[id.index()]] += time);
            let charged = tree.sums(&side.estimates, self.rows.len(), |stack| Some(side.row(tree.nearest(stack).app?)));
            [own, charged, side.totals(&side.estimates, self.rows.len())]
        });
        let changes = self.rows.iter().enumerate().map(|(row, &(side, frame))| {
            let [own, charged, total] = [0, 1, 2].map(|part| Change::between(before[part][row], after[part][row]));
            FunctionChange { name: self.sides[side].selection.tree.name(&frame), frame, side, own, charged, total }
        });
        let mut changes: Vec<_> = changes.filter(|it| it.total.before + it.total.after > 0.0).collect();
        changes.sort_by(|a, b| b.own.difference().abs().total_cmp(&a.own.difference().abs()));
        changes
    }
}

impl Side<'_> {
    /// By stack, its milliseconds per unit.
    pub fn times(&self) -> impl Iterator<Item = (crate::StackId, f64)> {
        each(&self.estimates).map(|(stack, estimate)| (stack, estimate.ms))
    }

    pub(super) fn row(&self, stack: crate::StackId) -> usize {
        self.row_of[self.selection.tree.function(stack).index()]
    }

    pub(super) fn totals(&self, estimates: &[Estimate], rows: usize) -> Vec<Estimate> {
        self.selection.tree.totals(estimates, rows, |stack| Some(self.row(stack)))
    }
}

pub(super) fn sum(estimates: &[Estimate]) -> Estimate {
    let mut sum = Estimate::default();
    estimates.iter().for_each(|estimate| sum += *estimate);
    sum
}

/// What a function is known by in both profiles. Folders, lines and the versions of gems differ between them.
fn identity<'p>(selection: &Selection<'p>, function: &Frame) -> (&'p str, bool, Option<&'p str>) {
    let name = selection.tree.name(function);
    let file = function.file.filter(|_| method_name(name).starts_with('<'));
    let file = file.and_then(|file| selection.profile.texts[file].rsplit('/').next());
    (name, function.kind == FrameKind::Native, file)
}

fn estimate(
    selection: &Selection,
    machine_factor: f64,
    weight: impl Fn(usize, &Sample) -> f64,
) -> (Vec<Estimate>, [Estimate; State::ALL.len()]) {
    let interval = sampling_interval(selection);
    let mut stacks = vec![Estimate::default(); selection.profile.stacks.len()];
    let mut states = [Estimate::default(); State::ALL.len()];
    for &(thread, sample) in &selection.samples {
        let weight = weight(thread, sample) / if sample.state == State::Blocked { 1.0 } else { machine_factor };
        let ms = sample.duration.as_ms();
        // A row can be several samples joined, so it counts as its time in intervals. A GC pause is one lump, though.
        let lump = if sample.state == State::Gc { ms.max(interval) } else { interval };
        let estimate = Estimate { ms: ms * weight, variance: ms * lump * weight * weight };
        states[sample.state as usize] += estimate;
        if sample.state != State::CpuWait {
            stacks[sample.stack.index()] += estimate;
        }
    }
    (stacks, states)
}

pub(super) fn sampling_interval(selection: &Selection) -> f64 {
    // A slow kernel tick stretches the interval. A mean beyond the slowest tick comes of long calls, which are measured.
    const SLOWEST_TICK: crate::Nanos = crate::Nanos(10_000_000);
    let profile = selection.profile;
    profile.stats.interval_delivered().unwrap_or_default().min(SLOWEST_TICK).max(profile.meta.interval).as_ms()
}

/// The weight of each sample, once times are divided by units of work.
struct Division {
    unit: Option<String>,
    groups: Vec<GroupChange>,
    /// For each side, by group.
    weights: [Vec<f64>; 2],
    groupings: Option<[Grouping; 2]>,
}

impl Division {
    fn even(unit: Option<&str>, units: [f64; 2]) -> Self {
        let weights = units.map(|units| vec![1.0 / units]);
        Self { unit: unit.map(str::to_owned), groups: Vec::new(), weights, groupings: None }
    }

    fn by_label(selections: &[Selection; 2], label: &str, unit: &str) -> Result<Self, Error> {
        let groupings = [Grouping::new(selections[0].profile, label)?, Grouping::new(selections[1].profile, label)?];
        let mut pairs = IndexMap::<&str, [Option<Group>; 2], FxBuildHasher>::default();
        for side in [1, 0] {
            for group in selections[side].groups(&groupings[side]).into_iter().filter(|it| it.units.count > 0) {
                let name = &groupings[side].names[group.index];
                pairs.entry(name).or_default()[side] = Some(group);
            }
        }
        let units = |pair: &[Option<Group>; 2]| pair.each_ref().map(|it| it.as_ref().map_or(0, |it| it.units.count));
        let both = |pair: &[Option<Group>; 2]| units(pair).map(|count| count as f64).iter().sum::<f64>();
        let all: f64 = pairs.values().filter(|pair| pair.iter().all(Option::is_some)).map(both).sum();
        if all == 0.0 {
            return Err(Error::NoCommonUnits(label.to_owned()));
        }
        let mut weights = groupings.each_ref().map(|grouping| vec![0.0; grouping.names.len()]);
        let mut groups = Vec::new();
        for (name, pair) in &pairs {
            let time = pair[0].as_ref().zip(pair[1].as_ref()).map(|(before, after)| {
                let [before, after] = [(0, before), (1, after)].map(|(side, group)| {
                    weights[side][group.index] = both(pair) / all / group.units.count as f64;
                    per_unit(&group.times, group.units.count as f64, sampling_interval(&selections[side]))
                });
                Change::between(before, after)
            });
            groups.push(GroupChange { name: (*name).to_owned(), units: units(pair), time });
        }
        Ok(Self { unit: Some(unit.to_owned()), groups, weights, groupings: Some(groupings) })
    }

    fn weight(&self, side: usize, thread: usize, sample: &Sample) -> f64 {
        self.weights[side][self.groupings.as_ref().map_or(0, |groupings| groupings[side].of(thread, sample.labels))]
    }
}

fn per_unit(times: &ByState, units: f64, interval: f64) -> Estimate {
    let ms = (times.all() - times[State::CpuWait]).as_ms();
    Estimate { ms: ms / units, variance: ms * interval / (units * units) }
}
