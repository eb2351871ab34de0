//! A profile's stacks, indexed so that a sum over callers or callees takes one pass however deep they are.

use std::ops::AddAssign;

use crate::{Frame, FrameId, FrameKind, Id, Profile, StackId, Table, id};

id!(
    /// A method, block or native function: a frame without its line.
    pub FunctionId
);

pub struct CallTree<'p> {
    pub profile: &'p Profile,
    pub functions: Table<FunctionId, Frame>,
    function_of: Vec<FunctionId>,
    /// Each stack before its descendants, with the position at which they end.
    preorder: Vec<(StackId, u32)>,
    nearest: Vec<Nearest>,
}

/// The newest frames of note in one stack, each as the stack that ends in it.
#[derive(Clone, Copy)]
pub struct Nearest {
    /// Any frame but a native one.
    pub method: Option<StackId>,
    /// A frame with Ruby source.
    pub source: Option<StackId>,
    pub app: Option<StackId>,
    /// The method that `app` called.
    pub entry: Option<StackId>,
}

impl Nearest {
    const NONE: Self = Self { method: None, source: None, app: None, entry: None };

    fn after(self, stack: StackId, kind: FrameKind) -> Self {
        let here = Some(stack);
        match kind {
            FrameKind::App => Self { method: here, source: here, app: here, entry: None },
            FrameKind::Gem | FrameKind::Stdlib => {
                Self { method: here, source: here, entry: self.entry.or(here), ..self }
            }
            FrameKind::CMethod | FrameKind::Note => Self { method: here, entry: self.entry.or(here), ..self },
            FrameKind::Native => self,
        }
    }
}

impl<'p> CallTree<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut functions = Table::default();
        let function_of = profile.frames.iter().map(|(_, frame)| functions.intern(Frame { line: None, ..*frame }));
        let function_of = function_of.collect();
        let nearest = inherit(profile, Nearest::NONE, |above, stack, frame| {
            // Core methods that are written in Ruby, such as `Integer#times`, have no source that a user could open.
            let is_core = frame.file.is_some_and(|file| profile.texts[file].starts_with("<internal:"));
            above.after(stack, if is_core { FrameKind::CMethod } else { frame.kind })
        });
        Self { profile, functions, function_of, preorder: preorder(profile), nearest }
    }

    pub fn frame(&self, stack: StackId) -> &'p Frame {
        &self.profile.frames[self.profile.stacks.leaf(stack)]
    }

    pub fn name(&self, frame: &Frame) -> &'p str {
        &self.profile.texts[frame.name]
    }

    pub fn function_of(&self, frame: FrameId) -> FunctionId {
        self.function_of[frame.index()]
    }

    pub fn function(&self, stack: StackId) -> FunctionId {
        self.function_of(self.profile.stacks.leaf(stack))
    }

    pub fn nearest(&self, stack: StackId) -> Nearest {
        self.nearest[stack.index()]
    }

    /// The stack without the native frames at its leaf, unless it has no others.
    pub fn method(&self, stack: StackId) -> StackId {
        self.nearest(stack).method.unwrap_or(stack)
    }

    /// The newest frames of note below the leaf of `stack`.
    pub fn callers(&self, stack: StackId) -> Nearest {
        self.profile.stacks.parent(stack).map_or(Nearest::NONE, |parent| self.nearest(parent))
    }

    /// Whether a frame is a file's own code, outside any method or block.
    pub fn is_top_level(&self, frame: &Frame) -> bool {
        matches!(self.name(frame), "<main>" | "<top (required)>")
    }

    /// Sums values by stack.
    pub fn by_stack<W: Copy + Default + AddAssign>(&self, rows: impl IntoIterator<Item = (StackId, W)>) -> Vec<W> {
        let mut sums = vec![W::default(); self.nearest.len()];
        rows.into_iter().for_each(|(stack, weight)| sums[stack.index()] += weight);
        sums
    }

    /// Adds to each stack's weight that of its descendants.
    pub fn with_descendants<W: Copy + AddAssign>(&self, weights: &[W]) -> Vec<W> {
        let mut sums = weights.to_vec();
        for (stack, parent, _) in self.profile.stacks.iter().rev() {
            if let Some(parent) = parent {
                let sum = sums[stack.index()];
                sums[parent.index()] += sum;
            }
        }
        sums
    }

    /// For each key below `keys`, the weight of the stacks that have it anywhere, counted once where it recurs.
    pub fn totals<W: Copy + Default + AddAssign>(
        &self,
        weights: &[W],
        keys: usize,
        key_of: impl Fn(StackId) -> Option<usize>,
    ) -> Vec<W> {
        let subtrees = self.with_descendants(weights);
        let (mut totals, mut counted_until) = (vec![W::default(); keys], vec![0; keys]);
        for (position, &(stack, end)) in (0..).zip(&self.preorder) {
            if let Some(key) = key_of(stack).filter(|&key| position >= counted_until[key]) {
                totals[key] += subtrees[stack.index()];
                counted_until[key] = end;
            }
        }
        totals
    }

    /// For each key below `keys`, the weight of the stacks whose key it is.
    pub fn sums<W: Copy + Default + AddAssign>(
        &self,
        weights: &[W],
        keys: usize,
        key_of: impl Fn(StackId) -> Option<usize>,
    ) -> Vec<W> {
        let mut sums = vec![W::default(); keys];
        for (stack, weight) in each(weights) {
            if let Some(key) = key_of(stack) {
                sums[key] += weight;
            }
        }
        sums
    }

    /// For each stack, whether any of its frames is one of the chosen functions.
    pub fn under(&self, chosen: &[bool]) -> Vec<bool> {
        inherit(self.profile, false, |above, stack, _| above || chosen[self.function(stack).index()])
    }

    /// For each function, whether it is the method `name` or a block in it.
    pub fn named(&self, name: &str) -> Vec<bool> {
        self.functions.iter().map(|(_, it)| self.name(it) == name || method_name(self.name(it)) == name).collect()
    }

    /// The functions so named or, if there are none, those with `pattern` in their name or file, in either case.
    pub fn matching(&self, pattern: &str) -> Result<Vec<bool>, super::Error> {
        let mut chosen = self.named(pattern.trim());
        if !chosen.contains(&true) {
            let pattern = pattern.trim().to_lowercase();
            let has = |text| self.profile.texts[text].to_lowercase().contains(&pattern);
            chosen = self.functions.iter().map(|(_, it)| has(it.name) || it.file.is_some_and(has)).collect();
        }
        if chosen.contains(&true) { Ok(chosen) } else { Err(super::Error::NoFrame(pattern.to_owned())) }
    }
}

/// `Post#title`, for that method or any block in it.
pub fn method_name(name: &str) -> &str {
    let mut name = name;
    while ["block ", "rescue ", "ensure "].iter().any(|word| name.starts_with(word)) {
        let Some((_, outer)) = name.split_once(" in ") else { break };
        name = outer;
    }
    name
}

/// Pairs values that are indexed by a handle with that handle.
pub fn each<I: Id, W: Copy>(values: &[W]) -> impl Iterator<Item = (I, W)> {
    values.iter().enumerate().map(|(index, value)| (I::from_index(index), *value))
}

/// A value for each stack, made from its parent's.
pub fn inherit<T: Copy>(profile: &Profile, root: T, derive: impl Fn(T, StackId, &Frame) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(profile.stacks.len());
    for (stack, parent, frame) in profile.stacks.iter() {
        let above = parent.map_or(root, |parent| values[parent.index()]);
        values.push(derive(above, stack, &profile.frames[frame]));
    }
    values
}

fn preorder(profile: &Profile) -> Vec<(StackId, u32)> {
    let mut sizes = vec![1; profile.stacks.len()];
    for (stack, parent, _) in profile.stacks.iter().rev() {
        if let Some(parent) = parent {
            sizes[parent.index()] += sizes[stack.index()];
        }
    }
    let mut order = vec![(StackId::from_index(0), 0); sizes.len()];
    let (mut next_child, mut next_root) = (Vec::with_capacity(sizes.len()), 0);
    for (stack, parent, _) in profile.stacks.iter() {
        let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent.index()]);
        let position: u32 = *next;
        *next += sizes[stack.index()];
        order[position as usize] = (stack, *next);
        next_child.push(position + 1);
    }
    order
}
