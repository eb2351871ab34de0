//! The previous walk, from which the next one takes the frames that have not changed.
//!
//! Beside each frame are the words of stack memory that led from it to the root. A walk that reaches the same call at
//! the same depth, and finds those words as they were, would go the same way. Comparing them is several times quicker
//! than unwinding, where each step waits for the one before.

use alloc::vec::Vec;

use super::stack::Stack;
use super::{MAX_NATIVE_FRAMES, NativeStack};

/// A word of the stack, and what it held.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub address: usize,
    pub value: usize,
}

/// One frame, and how its caller was found.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub address: usize,
    pub sp: usize,
    pub fp: usize,
    pub uses_fp: bool,
    /// At address zero if the step rested on more than these words, so that it is never taken on trust.
    pub return_address: Word,
    /// At address zero if the caller's frame pointer is still in its register.
    pub caller_fp: Word,
}

#[derive(Clone, Copy)]
struct Frame {
    sp: usize,
    /// Only if the way to the root depends on it. Mostly the register holds some variable.
    fp: Option<usize>,
    /// How many of the trail's words lead from here to the root.
    words: usize,
}

/// Root first. The vectors never outgrow their first capacity.
pub struct Trail {
    addresses: Vec<usize>,
    frames: Vec<Frame>,
    words: Vec<Word>,
}

/// How far a walk has come along the trail.
pub struct Cursor {
    /// So many frames from the root may still be joined.
    frames: usize,
    verified_words: usize,
}

impl Trail {
    pub fn new() -> Self {
        Self {
            addresses: Vec::with_capacity(2 * MAX_NATIVE_FRAMES),
            frames: Vec::with_capacity(MAX_NATIVE_FRAMES),
            words: Vec::with_capacity(2 * MAX_NATIVE_FRAMES),
        }
    }

    pub fn forget(&mut self) {
        self.frames.clear();
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { frames: self.frames.len(), verified_words: 0 }
    }

    /// If the trail from this calling frame to the root still holds, the number of frames on it.
    #[inline(always)]
    pub fn join(
        &self,
        cursor: &mut Cursor,
        address: usize,
        sp: usize,
        fp: usize,
        stack: &mut impl Stack,
    ) -> Option<usize> {
        let (index, frame) = loop {
            let index = cursor.frames.checked_sub(1)?;
            let frame = self.frames.get(index)?;
            if frame.sp >= sp {
                break (index, frame);
            }
            cursor.frames = index;
        };
        let is_same =
            frame.sp == sp && self.addresses.get(index) == Some(&address) && frame.fp.is_none_or(|old| old == fp);
        (is_same && self.verify(cursor, frame.words, stack)).then_some(index + 1)
    }

    #[inline(never)]
    fn verify(&self, cursor: &mut Cursor, count: usize, stack: &mut impl Stack) -> bool {
        let words = self.words.get(cursor.verified_words..count).unwrap_or_default();
        let Some(changed) = words.iter().position(|word| stack.read(word.address) != Some(word.value)) else {
            return true;
        };
        cursor.verified_words += changed;
        cursor.frames = self.frames.partition_point(|frame| frame.words <= cursor.verified_words);
        false
    }

    /// Makes the trail its own first `kept` frames followed by `steps`, which are leaf first.
    pub fn extend(&mut self, kept: usize, steps: &[Step], reaches_root: bool) -> NativeStack<'_> {
        self.addresses.truncate(kept);
        self.addresses.extend(steps.iter().rev().map(|step| step.address));
        let excess = self.addresses.len().saturating_sub(MAX_NATIVE_FRAMES);
        let complete = reaches_root && excess == 0;

        self.frames.truncate(if complete { kept } else { 0 });
        // The leaf is left out, since it was not at a call.
        if complete && let [_, callers @ ..] = steps {
            self.remember(callers);
        }
        NativeStack { addresses: self.addresses.get(excess..).unwrap_or_default(), complete }
    }

    fn remember(&mut self, steps: &[Step]) {
        let mut caller = self.frames.last().copied();
        self.words.truncate(caller.map_or(0, |frame| frame.words));
        for step in steps.iter().rev() {
            let caller_needs_fp = caller.is_some_and(|frame| frame.fp.is_some());
            let is_fp_saved = step.caller_fp.address != 0;
            if caller.is_some() {
                self.words.push(step.return_address);
            }
            if caller_needs_fp && is_fp_saved {
                self.words.push(step.caller_fp);
            }
            let needs_fp = step.uses_fp || (caller_needs_fp && !is_fp_saved);
            let frame = Frame { sp: step.sp, fp: needs_fp.then_some(step.fp), words: self.words.len() };
            self.frames.push(frame);
            caller = Some(frame);
        }
    }
}
