use crate::{FrameId, Table, id};

id!(pub StackId);

/// Stacks as a tree of parent pointers. A parent's id is always lower than its children's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stacks(Table<StackId, (Option<StackId>, FrameId)>);

impl Stacks {
    /// The stack of `frame` called from `parent`.
    #[inline]
    pub fn push(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        self.0.intern((parent, frame))
    }

    pub fn parent(&self, stack: StackId) -> Option<StackId> {
        self.0[stack].0
    }

    pub fn leaf(&self, stack: StackId) -> FrameId {
        self.0[stack].1
    }

    /// The frames of `stack`, from its leaf to its root.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(stack), |&stack| self.parent(stack)).map(|stack| self.leaf(stack))
    }

    /// Every stack with its parent and leaf, parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (StackId, Option<StackId>, FrameId)> + ExactSizeIterator {
        self.0.iter().map(|(stack, &(parent, frame))| (stack, parent, frame))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    pub fn reserve(&mut self, stacks: usize) {
        self.0.reserve(stacks);
    }
}
