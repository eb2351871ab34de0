//! The stacks again, for formats that know only functions: lines are dropped, and a state is a leaf of its own.

use std::hash::Hash;

use pf2_profile::{Frame, FrameId, Id, Nanos, Profile, Sample, StackId, Stacks, State, Table};

use super::state_frame_name;

pub(super) struct CallTree<F> {
    pub functions: Table<FrameId, F>,
    pub stacks: Stacks,
    by_stack: Vec<StackId>,
    state_leaves: [Option<FrameId>; State::ALL.len()],
}

impl<F: Hash + Eq> CallTree<F> {
    /// Frames for which `function` gives equal values become one. A state's leaf has a name but no frame.
    pub fn new<'a>(profile: &'a Profile, function: impl Fn(&'a str, Option<&Frame>) -> F) -> Self {
        let mut functions = Table::default();
        let frames = profile.frames.iter();
        let by_frame: Vec<FrameId> =
            frames.map(|(_, frame)| functions.intern(function(&profile.texts[frame.name], Some(frame)))).collect();
        let state_leaves = State::ALL.map(|state| Some(functions.intern(function(state_frame_name(state)?, None))));

        let (mut stacks, mut by_stack) = (Stacks::default(), Vec::with_capacity(profile.stacks.len()));
        for (_, parent, frame) in profile.stacks.iter() {
            by_stack.push(stacks.push(parent.map(|parent| by_stack[parent.index()]), by_frame[frame.index()]));
        }
        Self { functions, stacks, by_stack, state_leaves }
    }

    pub fn stack_of(&mut self, sample: &Sample) -> StackId {
        let stack = self.by_stack[sample.stack.index()];
        self.state_leaves[sample.state as usize].map_or(stack, |leaf| self.stacks.push(Some(stack), leaf))
    }

    /// The time of each stack that has any, callers first.
    pub fn totals<'a>(&mut self, samples: impl IntoIterator<Item = &'a Sample>) -> Vec<(StackId, Nanos)> {
        let mut totals = rustc_hash::FxHashMap::<StackId, Nanos>::default();
        for sample in samples {
            *totals.entry(self.stack_of(sample)).or_default() += sample.duration;
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_unstable();
        totals
    }

    /// The functions of a stack, from its root.
    pub fn path(&self, stack: StackId) -> Vec<FrameId> {
        let mut path: Vec<_> = self.stacks.frames(stack).collect();
        path.reverse();
        path
    }
}
