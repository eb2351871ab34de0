//! Self and total weight, by function and by line.

use std::cmp::Reverse;
use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use super::sites::ranked;
use super::tree::{CallTree, FunctionId, each, inherit, method_name};
use super::{ByState, Error, Selection};
use crate::{Engine, Frame, FrameId, FrameKind, Id, Nanos, StackId, Table, id};

#[derive(Clone, Copy, Debug)]
pub struct Hot<W> {
    pub function: FunctionId,
    /// Its heaviest line.
    pub frame: Frame,
    /// A Ruby method's own weight includes the native functions that it ran.
    pub own: W,
    pub total: W,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub frame: Frame,
    /// With the methods written in C that the line called, which have no lines of their own.
    pub own: Nanos,
    pub total: Nanos,
}

/// The calls into and out of one function.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub subject: Hot<ByState>,
    /// Each with the time spent under the subject when that line called it.
    pub callers: Vec<(Frame, Nanos)>,
    /// What its blocks called is among these.
    pub callees: Vec<(Frame, Nanos)>,
}

id!(LineId);

impl CallTree<'_> {
    /// By function. The Ruby functions' own weights add up to the whole, and the native ones' repeat a part of it.
    pub fn own_weights<W: Copy + Default + AddAssign>(&self, weights: &[W]) -> Vec<W> {
        let mut own = self.sums(weights, self.functions.len(), |stack| Some(self.function(self.method(stack)).index()));
        for (stack, weight) in each(weights).filter(|&(stack, _)| self.method(stack) != stack) {
            own[self.function(stack).index()] += weight;
        }
        own
    }

    /// The functions that have any weight, the heaviest by their own weight first.
    pub fn hottest<W: Copy + Default + AddAssign>(&self, weights: &[W], size: impl Fn(&W) -> u64) -> Vec<Hot<W>> {
        let frames = &self.profile.frames;
        let by_line = self.totals(weights, frames.len(), |stack| Some(self.profile.stacks.leaf(stack).index()));
        let mut lines = vec![(0, None); self.functions.len()];
        for (frame, weight) in each::<FrameId, _>(&by_line) {
            let line = &mut lines[self.function_of(frame).index()];
            if size(&weight) > line.0 {
                *line = (size(&weight), Some(frames[frame]));
            }
        }
        let own = self.own_weights(weights);
        let totals = self.totals(weights, self.functions.len(), |stack| Some(self.function(stack).index()));
        let hot = each(&totals).zip(own).zip(lines);
        let mut hot: Vec<_> = hot
            .filter_map(|(((function, total), own), (_, frame))| Some(Hot { function, frame: frame?, own, total }))
            .collect();
        hot.sort_by_key(|it| Reverse((size(&it.own), size(&it.total))));
        hot
    }
}

impl Selection<'_> {
    pub fn hottest(&self) -> Vec<Hot<ByState>> {
        self.tree.hottest(&self.times, |times| times.all().0)
    }

    /// By function, the time for which it was the newest Ruby frame: in JIT code, and in the interpreter.
    pub fn engines(&self) -> Vec<(Nanos, Nanos)> {
        let mut times = vec![(Nanos::ZERO, Nanos::ZERO); self.tree.functions.len()];
        for (_, sample) in self.samples.iter().filter(|(_, sample)| sample.state.uses_cpu()) {
            let method = Some(self.tree.method(sample.stack)).filter(|&method| self.tree.frame(method).file.is_some());
            let Some(source) = method.or(self.tree.nearest(sample.stack).source) else { continue };
            let (jit, interpreter) = &mut times[self.tree.function(source).index()];
            match sample.engine {
                Engine::Jit => *jit += sample.duration,
                Engine::Interpreter => *interpreter += sample.duration,
                Engine::Unknown => {}
            }
        }
        times
    }

    /// Every line of Ruby source that has any time.
    pub fn lines(&self) -> Vec<Line> {
        let (profile, tree) = (self.profile, &self.tree);
        // A block and its method can share a line.
        let (mut lines, mut frames) = (Table::<LineId, _>::default(), FxHashMap::default());
        let mut line_of = Vec::new();
        for (_, frame) in profile.frames.iter() {
            let place = frame.file.zip(frame.line).filter(|_| frame.kind != FrameKind::Native);
            line_of.push(place.map(|place| lines.intern(place).index()));
            line_of.last().copied().flatten().map(|line| frames.entry(line).or_insert(*frame));
        }
        let line = |stack| line_of[profile.stacks.leaf(stack).index()];
        let times: Vec<_> = self.times.iter().map(ByState::all).collect();
        let own = tree.sums(&times, lines.len(), |stack| line(tree.nearest(stack).source?));
        let totals = tree.totals(&times, lines.len(), line).into_iter().zip(own).enumerate();
        let all = totals.map(|(line, (total, own))| Line { frame: frames[&line], own, total });
        all.filter(|line| line.total > Nanos::ZERO).collect()
    }

    /// The neighbours of the hottest function that matches. Native frames are passed over, unless it is one.
    pub fn neighbours(&self, pattern: &str) -> Result<Neighbours, Error> {
        let (profile, tree) = (self.profile, &self.tree);
        let matching = tree.matching(pattern)?;
        let candidates = self.hottest().into_iter().filter(|hot| matching[hot.function.index()]);
        let subject = candidates.max_by_key(|hot| (tree.name(&hot.frame) == pattern, hot.total.all()));
        let subject = subject.ok_or_else(|| Error::NoFrame(pattern.to_owned()))?;
        let is_native = subject.frame.kind == FrameKind::Native;
        let is_its_block = |frame: &Frame| {
            frame.file == subject.frame.file && method_name(tree.name(frame)) == tree.name(&subject.frame)
        };
        // Recursion counts once: the caller is that of the oldest call, and the callee that of the newest.
        let ends = inherit(profile, (None, None), |(oldest, callee): (Option<StackId>, _), stack, frame| {
            if tree.function(stack) == subject.function {
                (oldest.or(Some(stack)), None)
            } else if frame.file.is_some() && is_its_block(frame) {
                (oldest, None)
            } else {
                (oldest, callee.or(oldest.and(Some(stack)).filter(|_| is_native || frame.kind != FrameKind::Native)))
            }
        });
        let under = || self.weights(ByState::all).map(|(stack, time)| (ends[stack.index()], time));
        let caller = |call| if is_native { profile.stacks.parent(call) } else { tree.callers(call).source };
        let callers = under().filter_map(|((oldest, _), time)| Some((profile.stacks.leaf(caller(oldest?)?), time)));
        let callees = under().filter_map(|((_, callee), time)| Some((tree.function(callee?), time)));
        Ok(Neighbours {
            subject,
            callers: ranked(callers).into_iter().map(|(frame, time)| (profile.frames[frame], Nanos(time))).collect(),
            callees: ranked(callees).into_iter().map(|(callee, time)| (tree.functions[callee], Nanos(time))).collect(),
        })
    }
}
