//! The part of a profile that a report is about.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::groups::{field, label_key};
use super::idle::{Idle, Idleness};
use super::tree::{CallTree, each};
use super::words::{choices, share};
use super::{ByState, Error};
use crate::{Allocation, EventSample, FieldsId, Id, Nanos, Profile, Sample, StackId, State, Thread};

/// Which samples to keep. An empty list keeps all, and a list of several keeps what matches any of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Each a name, an id, or part of a name.
    pub threads: Vec<String>,
    pub states: Vec<State>,
    /// Stacks must have one of these frames.
    pub focus: Vec<String>,
    /// Stacks must have none of these frames.
    pub ignore: Vec<String>,
    /// Samples must have all of these labels.
    pub labels: BTreeMap<String, String>,
    /// Keeps the time in which threads had nothing to do.
    pub idle: bool,
}

pub struct Selection<'p> {
    pub profile: &'p Profile,
    pub tree: CallTree<'p>,
    /// Each with the index of its thread.
    pub samples: Vec<(usize, &'p Sample)>,
    /// By stack.
    pub times: Vec<ByState>,
    pub total: ByState,
    /// By thread, the time set aside.
    pub idle_times: Vec<Nanos>,
    pub(super) filter: Filter,
    idle: Idle,
    threads: Vec<bool>,
    stacks: Vec<bool>,
    labels: Option<Vec<bool>>,
}

impl<'p> Selection<'p> {
    /// Everything but idle time.
    pub fn whole(profile: &'p Profile) -> Self {
        Self::new(profile, &Filter::default()).expect("an empty filter matches")
    }

    pub fn new(profile: &'p Profile, filter: &Filter) -> Result<Self, Error> {
        let tree = CallTree::new(profile);
        let mut selection = Self {
            profile,
            samples: Vec::new(),
            times: vec![ByState::default(); profile.stacks.len()],
            total: ByState::default(),
            idle_times: Vec::new(),
            filter: filter.clone(),
            idle: Idle::new(&tree, if filter.idle { Idleness::None } else { Idleness::Parked }),
            threads: choose_threads(profile, &filter.threads)?,
            stacks: choose_stacks(&tree, filter)?,
            labels: choose_labels(profile, &filter.labels)?,
            tree,
        };
        selection.gather();
        for level in [Idleness::Handoffs, Idleness::None] {
            if level < selection.idle.level && selection.waiting_is_the_story() {
                selection.idle.level = level;
                selection.gather();
            }
        }
        for (_, sample) in &selection.samples {
            selection.times[sample.stack.index()][sample.state] += sample.duration;
        }
        Ok(selection)
    }

    pub fn is_idle(&self, thread: usize, sample: &Sample) -> bool {
        self.idle.covers(&self.tree, thread, sample)
    }

    /// The chosen threads, each with its index.
    pub fn threads(&self) -> impl Iterator<Item = (usize, &'p Thread)> {
        self.profile.threads.iter().enumerate().filter(|(index, _)| self.threads[*index])
    }

    pub fn allocations(&self) -> impl Iterator<Item = (usize, &'p Allocation)> {
        let all = self.threads().flat_map(|(index, thread)| thread.allocations.iter().map(move |it| (index, it)));
        all.filter(|(_, it)| self.keeps(it.stack, it.labels))
    }

    pub fn events(&self) -> impl Iterator<Item = &'p EventSample> {
        self.threads().flat_map(|(_, thread)| &thread.events).filter(|it| self.keeps(it.stack, it.labels))
    }

    /// Each stack with the nanoseconds that `part` picks from its time.
    pub fn weights(&self, part: impl Fn(&ByState) -> Nanos) -> impl Iterator<Item = (StackId, u64)> {
        each(&self.times).map(move |(stack, times)| (stack, part(&times).0))
    }

    /// Whether, for most of the time, the only code outside libraries is the stub that loads a gem's executable.
    pub fn runs_a_gems_command(&self) -> bool {
        let tree = &self.tree;
        let is_loaded =
            |stack| tree.nearest(stack).entry.is_some_and(|call| tree.name(tree.frame(call)) == "Kernel#load");
        let loaded: Nanos = each(&self.times).filter(|&(stack, _)| is_loaded(stack)).map(|(_, it)| it.all()).sum();
        share(loaded.0, self.total.all().0) > 0.5
    }

    fn keeps(&self, stack: StackId, labels: Option<FieldsId>) -> bool {
        let has_labels = |chosen: &Vec<bool>| labels.is_some_and(|labels| chosen[labels.index()]);
        self.stacks[stack.index()] && self.labels.as_ref().is_none_or(has_labels)
    }

    fn gather(&mut self) {
        let (mut samples, mut total) = (Vec::new(), ByState::default());
        let mut idle_times = vec![Nanos::ZERO; self.threads.len()];
        let in_state = |sample: &Sample| self.filter.states.is_empty() || self.filter.states.contains(&sample.state);
        for (index, thread) in self.threads() {
            for sample in thread.samples.iter().filter(|it| in_state(it) && self.keeps(it.stack, it.labels)) {
                if self.is_idle(index, sample) {
                    idle_times[index] += sample.duration;
                } else {
                    total[sample.state] += sample.duration;
                    samples.push((index, sample));
                }
            }
        }
        (self.samples, self.total, self.idle_times) = (samples, total, idle_times);
    }

    /// Whether setting idle time aside has left next to nothing, in a program that is not just a quiet server.
    fn waiting_is_the_story(&self) -> bool {
        let longest_idle = self.idle_times.iter().max().map_or(0, |time| time.0);
        longest_idle > 0
            && (self.samples.is_empty() || (!self.idle.serves && share(self.total.all().0, longest_idle) < 0.05))
    }
}

fn choose_threads(profile: &Profile, patterns: &[String]) -> Result<Vec<bool>, Error> {
    let mut chosen = vec![patterns.is_empty(); profile.threads.len()];
    for pattern in patterns.iter().map(|pattern| pattern.trim()) {
        let exactly = |thread: &Thread| thread.name == pattern || pattern.parse() == Ok(thread.id);
        let partly = |thread: &Thread| thread.name.to_lowercase().contains(&pattern.to_lowercase());
        let matches: &dyn Fn(&Thread) -> bool = if profile.threads.iter().any(exactly) { &exactly } else { &partly };
        if !profile.threads.iter().any(matches) {
            return Err(Error::NoThread(pattern.to_owned(), choices(profile.threads.iter().map(|it| &it.name))));
        }
        chosen.iter_mut().zip(&profile.threads).for_each(|(chosen, thread)| *chosen |= matches(thread));
    }
    Ok(chosen)
}

fn choose_stacks(tree: &CallTree, filter: &Filter) -> Result<Vec<bool>, Error> {
    let mut chosen = vec![filter.focus.is_empty(); tree.profile.stacks.len()];
    for (patterns, keep) in [(&filter.focus, true), (&filter.ignore, false)] {
        for pattern in patterns {
            let under = tree.under(&tree.matching(pattern)?);
            chosen.iter_mut().zip(under).filter(|(_, under)| *under).for_each(|(chosen, _)| *chosen = keep);
        }
    }
    Ok(chosen)
}

fn choose_labels(profile: &Profile, wanted: &BTreeMap<String, String>) -> Result<Option<Vec<bool>>, Error> {
    let mut chosen = None;
    for (name, value) in wanted {
        let key = label_key(profile, name)?;
        let values: Vec<_> = profile.fields.iter().map(|(fields, _)| field(profile, Some(fields), key)).collect();
        if !values.iter().flatten().any(|known| known == value) {
            return Err(Error::NoLabelValue(name.clone(), value.clone(), choices(values.iter().flatten())));
        }
        let chosen = chosen.get_or_insert_with(|| vec![true; values.len()]);
        chosen.iter_mut().zip(values).for_each(|(chosen, known)| *chosen &= known.as_deref() == Some(value));
    }
    Ok(chosen)
}
