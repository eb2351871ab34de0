//! The few things in a profile that are most worth fixing, each as a sentence.

use std::cmp::Reverse;

use serde::Serialize;

use super::sites::{heaviest, ranked};
use super::tree::{each, inherit, method_name};
use super::words::{Paths, duration, number, percent, share};
use super::{Grain, Grouping, Repeat, Selection, Site};
use crate::{Frame, FrameKind, Id, Nanos, StackId, State};

const MOST_FINDINGS: usize = 6;
/// Shares of the whole time.
const NOTABLE: f64 = 0.05;
const LARGE: f64 = 0.1;
/// A line with this much of the time under it starts the program, rather than being a part of it.
const NEARLY_ALL: f64 = 0.75;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// The time that is at stake.
    pub time: Nanos,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    RepeatedQuery,
    GvlWait,
    Gc,
    Blocked,
    Loading,
    HotLine,
    HotMethod,
    CpuWait,
}

struct Finder<'s, 'p> {
    selection: &'s Selection<'p>,
    paths: Paths<'s>,
    whole: u64,
    /// By stack, the oldest `require` that it is under.
    loading: Vec<Option<StackId>>,
}

impl Selection<'_> {
    /// The weightiest first. Repeated queries lead, since they cost several times what their spans show.
    pub fn findings(&self, paths: Paths) -> Vec<Finding> {
        let finder = Finder { selection: self, paths, whole: self.total.all().0, loading: loading(self) };
        let mut findings: Vec<_> = self.repeats().iter().take(2).map(|repeat| finder.repeat(repeat)).collect();
        findings.extend([finder.gvl(), finder.gc(), finder.loading(), finder.cpu_wait()].into_iter().flatten());
        findings.extend(finder.blocked());
        findings.extend(finder.computing());
        findings.sort_by_key(|it| (it.kind != FindingKind::RepeatedQuery, Reverse(it.time)));
        findings.truncate(MOST_FINDINGS);
        findings
    }

    /// `Post#title, post.rb:7 (in String#gsub), called from Feed#render`.
    pub fn describe(&self, site: &Site, paths: Paths) -> String {
        let mut text = paths.name_and_place(self.profile, &site.frame);
        if let Some(callee) = site.callee {
            text += &format!(" (in {})", self.tree.name(&callee));
        }
        if let Some(caller) = site.caller {
            text += &format!(", called from {}", method_name(self.tree.name(&caller)));
        }
        text
    }
}

impl Finder<'_, '_> {
    fn finding(&self, kind: FindingKind, time: u64, predicate: String) -> Finding {
        let text = format!("{} ({}) is {predicate}", percent(time, self.whole), duration(Nanos(time)));
        Finding { kind, time: Nanos(time), text }
    }

    fn at_least(&self, least: f64, time: u64) -> Option<u64> {
        // A busy machine must not push the program's own costs out of sight.
        (share(time, self.whole - self.selection.total[State::CpuWait].0) >= least).then_some(time)
    }

    /// The weights of one state, apart from loading code.
    fn weights(&self, state: State) -> impl Iterator<Item = (StackId, u64)> {
        self.selection.weights(move |times| times[state]).filter(|(stack, _)| self.loading[stack.index()].is_none())
    }

    fn name(&self, frame: &Frame) -> &str {
        self.selection.tree.name(frame)
    }

    fn place(&self, frame: &Frame) -> String {
        self.paths.name_and_place(self.selection.profile, frame)
    }

    fn repeat(&self, repeat: &Repeat) -> Finding {
        const LONGEST_SQL: usize = 120;
        let times = number(repeat.count as f64 / repeat.units as f64, 0);
        let per = repeat.unit.map_or(String::new(), |(unit, _)| format!(" per {unit}"));
        let source = repeat.source.map(|line| format!(", from {}", self.paths.shorten(line, FrameKind::App)));
        let within = repeat.unit.map_or(String::new(), |(_, name)| format!(" in {name}"));
        let mut sql: String = repeat.sql.split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some((cut, _)) = sql.char_indices().nth(LONGEST_SQL) {
            sql.replace_range(cut.., "…");
        }
        let (source, time) = (source.unwrap_or_default(), duration(Nanos(repeat.time.0 / repeat.units)));
        let text = format!("One query{within} runs {times} times{per}{source} ({time}{per}): {sql}");
        Finding { kind: FindingKind::RepeatedQuery, time: repeat.time, text }
    }

    fn gvl(&self) -> Option<Finding> {
        let selection = self.selection;
        let time = self.at_least(NOTABLE, selection.total[State::GvlWait].0)?;
        let unit = selection.unit_of_work();
        let grouping = unit.and_then(|(_, label)| Grouping::new(selection.profile, label).ok());
        let mut text = "waiting for the GVL".to_owned();
        if let Some((site, group)) = selection.worst_holder(grouping.as_ref()) {
            text += &format!(", {} of it behind {}", percent(site.weight, time), selection.describe(&site, self.paths));
            if let Some(((group, grouping), (unit, _))) = group.zip(grouping).zip(unit) {
                text += &format!(", in {unit}s of {}", grouping.names[group]);
            }
        }
        Some(self.finding(FindingKind::GvlWait, time, text))
    }

    fn gc(&self) -> Option<Finding> {
        let time = self.at_least(LARGE, self.selection.total[State::Gc].0)?;
        let site =
            self.selection.tree.sites(self.selection.weights(|times| times[State::Gc]), Grain::Method, 1).pop()?;
        let place = self.selection.describe(&site, self.paths);
        let text = match share(site.weight, time) {
            0.5.. => format!("GC, mostly allocated under {place}"),
            0.15.. => format!("GC, {} of it allocated under {place}", percent(site.weight, time)),
            _ => "GC, spread over many methods; record with `allocations:` to see what they allocate".to_owned(),
        };
        Some(self.finding(FindingKind::Gc, time, text))
    }

    fn cpu_wait(&self) -> Option<Finding> {
        let time = self.at_least(LARGE, self.selection.total[State::CpuWait].0)?;
        let text = "waiting for a CPU: the machine was busy, or the container had used up its quota";
        Some(self.finding(FindingKind::CpuWait, time, text.to_owned()))
    }

    fn loading(&self) -> Option<Finding> {
        let tree = &self.selection.tree;
        let loads = self.selection.weights(|times| times.on_cpu() + times[State::Blocked]);
        let loads = ranked(loads.filter_map(|(stack, time)| Some((self.loading[stack.index()]?, time))));
        let time = self.at_least(LARGE, loads.iter().map(|(_, time)| Nanos(*time)).sum::<Nanos>().0)?;
        let line = |load| {
            tree.callers(load).app.filter(|&app| tree.name(tree.frame(app)) != "<main>").or(tree.callers(load).source)
        };
        let lines = loads.iter().filter_map(|&(load, time)| Some((tree.profile.stacks.leaf(line(load)?), time)));
        let worst = heaviest(lines).and_then(|(frame, part)| {
            let place = self.paths.place(tree.profile, &tree.profile.frames[frame])?;
            Some(format!(", {} of it required from {place}", percent(part, time)))
        });
        Some(self.finding(FindingKind::Loading, time, format!("loading code{}", worst.unwrap_or_default())))
    }

    fn blocked(&self) -> impl Iterator<Item = Finding> {
        let sites = self.selection.tree.sites(self.weights(State::Blocked), Grain::Method, 3);
        sites.into_iter().filter(|site| self.at_least(LARGE, site.weight).is_some()).map(|site| {
            let call = site.leaf.filter(|leaf| leaf.name != site.frame.name);
            let text = match call.or(site.callee) {
                Some(call) => {
                    let site = Site { callee: site.callee.filter(|callee| callee.name != call.name), ..site.clone() };
                    format!("blocked in {}, under {}", self.name(&call), self.selection.describe(&site, self.paths))
                }
                None => format!("blocked in {}", self.selection.describe(&site, self.paths)),
            };
            self.finding(FindingKind::Blocked, site.weight, text)
        })
    }

    /// The app's hottest methods, then any library method that is hot in what they leave unexplained.
    fn computing(&self) -> Vec<Finding> {
        let tree = &self.selection.tree;
        let mut rest = tree.by_stack(self.weights(State::Running).map(|(stack, time)| (stack, Nanos(time))));
        let mut findings = Vec::new();
        for site in tree.sites(self.weights(State::Running), Grain::Method, 3) {
            let only_launches =
                site.leaf.is_none() && site.callee.is_some() && share(site.weight, self.whole) >= NEARLY_ALL / 2.0;
            if site.frame.kind == FrameKind::App && self.at_least(LARGE, site.weight).is_some() {
                let text = format!("computing in {}", self.selection.describe(&site, self.paths));
                findings.push(self.finding(FindingKind::HotLine, site.weight, text));
                if !only_launches {
                    site.stacks.iter().for_each(|(stack, _)| rest[stack.index()] = Nanos::ZERO);
                }
            }
        }
        let hot = tree.hottest(&rest, |time| time.0);
        let hot = hot.iter().filter(|hot| !matches!(hot.frame.kind, FrameKind::Native | FrameKind::Note));
        for (rank, hot) in hot.take(3).enumerate().filter(|(_, hot)| hot.own.0 > 0) {
            if self.at_least(NOTABLE, hot.own.0).is_some() || (rank == 0 && findings.is_empty()) {
                let calls = each(&rest)
                    .map(|(stack, time)| (stack, time.0))
                    .filter(|&(stack, time)| time > 0 && tree.function(tree.method(stack)) == hot.function);
                let caller = |stack| tree.callers(tree.method(stack)).source;
                let callers = calls.filter_map(|(stack, time)| Some((tree.profile.stacks.leaf(caller(stack)?), time)));
                let caller = heaviest(callers).filter(|(_, time)| hot.frame.file.is_none() && *time >= hot.own.0 / 2);
                let caller =
                    caller.map(|(frame, _)| format!(", called from {}", self.place(&tree.profile.frames[frame])));
                let mut text = format!("computing in {}{}", self.place(&hot.frame), caller.unwrap_or_default());
                if self.at_least(NOTABLE, hot.own.0).is_none() {
                    text += ". No method is hotter, so look at total times, or at --by gem";
                }
                findings.push(self.finding(FindingKind::HotMethod, hot.own.0, text));
            }
        }
        findings
    }
}

/// By stack, the oldest `require` that it is under, passing over any that runs the whole program, as `bin/rails` has.
fn loading(selection: &Selection) -> Vec<Option<StackId>> {
    let (profile, tree) = (selection.profile, &selection.tree);
    let is_require = |frame: &Frame| {
        matches!(tree.name(frame).rsplit_once(['#', '.']), Some(("Kernel", "require" | "require_relative")))
    };
    let main = || profile.threads.iter().filter(|thread| thread.is_main).flat_map(|thread| &thread.samples);
    let under = tree.with_descendants(&tree.by_stack(main().map(|sample| (sample.stack, sample.duration))));
    let whole: Nanos = main().map(|sample| sample.duration).sum();
    let requires: Vec<_> = tree.functions.iter().map(|(_, function)| is_require(function)).collect();
    inherit(profile, None, |oldest, stack, _| {
        let loads = || requires[tree.function(stack).index()] && share(under[stack.index()].0, whole.0) < NEARLY_ALL;
        oldest.or_else(|| loads().then_some(stack))
    })
}
