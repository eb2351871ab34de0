//! Charges weight to the code that a programmer can change, whichever library spent it.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::tree::{CallTree, method_name};
use crate::{Frame, FrameId, StackId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// The newest line of the app. Stacks without one are left out.
    AppLine,
    /// The newest method of the app, with its blocks. Where the app only launches a library, the library's method.
    Method,
}

#[derive(Clone, Debug)]
pub struct Site {
    /// Its heaviest line.
    pub frame: Frame,
    pub weight: u64,
    /// The method of the app that called it, for most of the weight.
    pub caller: Option<Frame>,
    /// The library method that it called, for most of the weight.
    pub callee: Option<Frame>,
    /// The method that was running, for most of the weight.
    pub leaf: Option<Frame>,
    pub stacks: Vec<(StackId, u64)>,
}

impl CallTree<'_> {
    /// The `limit` heaviest sites, heaviest first.
    pub fn sites(&self, weights: impl IntoIterator<Item = (StackId, u64)>, grain: Grain, limit: usize) -> Vec<Site> {
        let mut by_frame = FxHashMap::<FrameId, Vec<_>>::default();
        for (stack, weight) in weights.into_iter().filter(|(_, weight)| *weight > 0) {
            if let Some(anchor) = self.anchor(stack, grain) {
                by_frame.entry(self.profile.stacks.leaf(anchor)).or_default().push((stack, weight));
            }
        }
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for (id, stacks) in by_frame {
            let frame = &self.profile.frames[id];
            let method = method_name(self.name(frame));
            // What a file does outside methods has no name to share, so each of its lines stands alone.
            let line = (grain == Grain::AppLine || method.starts_with('<')).then_some(frame.line);
            groups.entry((method, frame.file, line)).or_default().extend(stacks);
        }
        let mut groups: Vec<_> = groups.into_iter().map(|(key, stacks)| (Reverse(sum(&stacks)), key, stacks)).collect();
        groups.sort_unstable_by_key(|(weight, key, _)| (*weight, *key));
        groups.into_iter().take(limit).filter_map(|(.., stacks)| self.site(stacks, grain)).collect()
    }

    fn anchor(&self, stack: StackId, grain: Grain) -> Option<StackId> {
        let nearest = self.nearest(stack);
        match grain {
            Grain::AppLine => nearest.app,
            Grain::Method => {
                let app = nearest.app.filter(|&app| !self.is_top_level(self.frame(app)) || !self.is_deep(stack, app));
                Some(app.or(nearest.source).unwrap_or(self.method(stack)))
            }
        }
    }

    /// Whether more Ruby frames lie between `app` and the leaf than a plain call into a library takes.
    fn is_deep(&self, stack: StackId, app: StackId) -> bool {
        const SHALLOW: usize = 3;
        let sources = std::iter::successors(self.nearest(stack).source, |&source| self.callers(source).source);
        sources.take(SHALLOW + 1).all(|source| source != app)
    }

    fn site(&self, stacks: Vec<(StackId, u64)>, grain: Grain) -> Option<Site> {
        let weight = sum(&stacks);
        let most = |pick: &dyn Fn(StackId) -> Option<StackId>| {
            let picked = stacks.iter().filter_map(|&(stack, weight)| Some((self.function(pick(stack)?), weight)));
            heaviest(picked).filter(|(_, part)| *part >= weight / 2).map(|(function, _)| self.functions[function])
        };
        let anchor = |stack| self.anchor(stack, grain);
        let lines =
            stacks.iter().filter_map(|&(stack, weight)| Some((self.profile.stacks.leaf(anchor(stack)?), weight)));
        Some(Site {
            frame: self.profile.frames[heaviest(lines)?.0],
            weight,
            caller: most(&|stack| self.calling_method(anchor(stack)?)),
            callee: most(&|stack| self.nearest(stack).entry.filter(|_| self.nearest(stack).app == anchor(stack))),
            leaf: most(&|stack| Some(self.method(stack))),
            stacks,
        })
    }

    fn calling_method(&self, stack: StackId) -> Option<StackId> {
        /// Keeps deep recursion from costing its depth for each of its stacks.
        const FARTHEST: usize = 64;
        let method = |stack| method_name(self.name(self.frame(stack)));
        let callers = std::iter::successors(self.callers(stack).app, |&app| self.callers(app).app);
        callers.take(FARTHEST).find(|&app| method(app) != method(stack)).filter(|&app| !method(app).starts_with('<'))
    }
}

fn sum(stacks: &[(StackId, u64)]) -> u64 {
    stacks.iter().fold(0, |sum, (_, weight)| sum.saturating_add(*weight))
}

/// Sums weights by key, heaviest first.
pub fn ranked<K: Copy + Ord + Hash>(weights: impl IntoIterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut sums = FxHashMap::<K, u64>::default();
    for (key, weight) in weights {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(weight);
    }
    let mut sums: Vec<_> = sums.into_iter().filter(|(_, weight)| *weight > 0).collect();
    sums.sort_unstable_by_key(|&(key, weight)| (Reverse(weight), key));
    sums
}

pub fn heaviest<K: Copy + Ord + Hash>(weights: impl IntoIterator<Item = (K, u64)>) -> Option<(K, u64)> {
    ranked(weights).first().copied()
}
