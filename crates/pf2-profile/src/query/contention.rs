//! GVL blame, summed into the few rows that a person can read.

use rustc_hash::FxHashSet;

use super::sites::{heaviest, ranked};
use super::{Blame, Grain, Grouping, Selection, Site, Verdict};
use crate::{Nanos, Sample, State};

/// Each row costs a pass over the lock's samples, so there are only so many.
const MOST_ROWS: usize = 20;

#[derive(Clone, Debug)]
pub struct Contention {
    pub waited: Nanos,
    pub unexplained: Nanos,
    /// The code that held the lock, weighed by the waiting that it caused.
    pub holders: Vec<Site>,
    /// The same by group.
    pub holding_groups: Vec<(usize, Nanos)>,
    pub waiters: Vec<Waiter>,
    pub waiting_groups: Vec<GroupWait>,
}

#[derive(Clone, Debug)]
pub struct Waiter {
    pub site: Site,
    pub behind: Option<Site>,
}

#[derive(Clone, Debug)]
pub struct GroupWait {
    pub group: usize,
    pub waited: Nanos,
    pub behind: Option<(usize, Nanos)>,
}

impl Selection<'_> {
    /// Who waited among the selected samples, and behind whom among all of them.
    pub fn contention(&self, grouping: &Grouping, limit: usize) -> Contention {
        let (blame, limit) = (Blame::new(self.profile), limit.min(MOST_ROWS));
        let waits: Vec<_> = self.gvl_waits().collect();
        let judge =
            |keep: &dyn Fn(usize, &Sample) -> bool| blame.of(waits.iter().copied().filter(|it| keep(it.0, it.1)));
        let by_group = |verdict: &Verdict| {
            ranked(verdict.culprits.iter().map(|it| (grouping.of(it.thread, it.labels), it.time.0)))
                .into_iter()
                .map(|(group, time)| (group, Nanos(time)))
        };
        let waiter = |site: Site| {
            let stacks: FxHashSet<_> = site.stacks.iter().map(|(stack, _)| *stack).collect();
            Waiter { behind: self.holders(&judge(&|_, wait| stacks.contains(&wait.stack)), 1).pop(), site }
        };
        let group_wait = |(group, waited)| {
            let behind = by_group(&judge(&|thread, wait| grouping.of(thread, wait.labels) == group)).next();
            GroupWait { group, waited: Nanos(waited), behind }
        };
        let sites = self.tree.sites(self.weights(|times| times[State::GvlWait]), Grain::Method, limit);
        let groups = ranked(waits.iter().map(|&(thread, wait)| (grouping.of(thread, wait.labels), wait.duration.0)));
        let verdict = judge(&|_, _| true);
        Contention {
            waited: verdict.waited,
            unexplained: verdict.unexplained,
            holders: self.holders(&verdict, limit),
            holding_groups: by_group(&verdict).take(limit).collect(),
            waiters: sites.into_iter().filter(|site| site.weight >= verdict.waited.0 / 100).map(waiter).collect(),
            waiting_groups: groups.into_iter().take(limit).map(group_wait).collect(),
        }
    }

    /// The code behind which most of the waiting was, and the group it ran in if that was mostly one.
    pub(super) fn worst_holder(&self, grouping: Option<&Grouping>) -> Option<(Site, Option<usize>)> {
        let verdict = Blame::new(self.profile).of(self.gvl_waits());
        let site = self.holders(&verdict, 1).pop()?;
        let stacks: FxHashSet<_> = site.stacks.iter().map(|(stack, _)| *stack).collect();
        let culprits = verdict.culprits.iter().filter(|culprit| stacks.contains(&culprit.stack));
        let group = grouping.and_then(|grouping| {
            let (group, time) = heaviest(culprits.map(|it| (grouping.of(it.thread, it.labels), it.time.0)))?;
            (time >= site.weight / 2 && !grouping.is_rest(group)).then_some(group)
        });
        Some((site, group))
    }

    fn gvl_waits(&self) -> impl Iterator<Item = (usize, &Sample)> {
        self.samples.iter().copied().filter(|(_, sample)| sample.state == State::GvlWait)
    }

    fn holders(&self, verdict: &Verdict, limit: usize) -> Vec<Site> {
        self.tree.sites(verdict.culprits.iter().map(|it| (it.stack, it.time.0)), Grain::Method, limit)
    }
}
