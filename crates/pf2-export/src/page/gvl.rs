//! Who waited for the GVL, and whose code held it.

use pf2_profile::query::words::Paths;
use pf2_profile::query::{Grouping, Selection, Site};
use pf2_profile::{Nanos, State};
use serde::Serialize;

/// Each row of waiters costs a pass over the samples. The flame graph of the holders has them all.
const ROWS: usize = 5;

#[derive(Serialize)]
pub struct Gvl {
    waited: Nanos,
    unexplained: Nanos,
    holders: Vec<Party>,
    waiters: Vec<Party>,
    groups: Vec<Party>,
    /// What the groups are: `thread`, or a label.
    grouping: &'static str,
}

#[derive(Serialize)]
struct Party {
    name: String,
    time: Nanos,
    /// What a holder was running, or whom a waiter was mostly behind.
    other: Option<String>,
}

impl Gvl {
    /// `None` if nobody waited.
    pub fn new(selection: &Selection, paths: Paths) -> Option<Self> {
        if selection.total[State::GvlWait] == Nanos::ZERO {
            return None;
        }
        let profile = selection.profile;
        let mut keys = selection.unit_of_work().map(|(_, label)| label).into_iter().chain(["thread"]);
        let (key, grouping) = keys.find_map(|key| Some((key, Grouping::new(profile, key).ok()?)))?;
        let contention = selection.contention(&grouping, ROWS);
        let name = |site: &Site| paths.name_and_place(profile, &site.frame);
        let party = |site: &Site, other| Party { name: name(site), time: Nanos(site.weight), other };
        let holder = |site: &Site| party(site, site.leaf.map(|leaf| profile.texts[leaf.name].to_string()));
        let groups = contention.waiting_groups.iter().map(|wait| Party {
            name: grouping.names[wait.group].clone(),
            time: wait.waited,
            other: wait.behind.map(|(group, _)| grouping.names[group].clone()),
        });
        Some(Self {
            waited: contention.waited,
            unexplained: contention.unexplained,
            holders: contention.holders.iter().map(holder).collect(),
            waiters: contention.waiters.iter().map(|it| party(&it.site, it.behind.as_ref().map(name))).collect(),
            groups: groups.collect(),
            grouping: key,
        })
    }
}
