//! The private layout of CRuby 3.3.4 to 4.0, and nothing else. `view_check` vets it before it is used.
//!
//! `rb_profile_frames` will not do in a signal handler: it faults while an environment moves to the heap, leaves out the
//! running method under a JIT, and hides blocks.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use pf2_capture::record::RubyFrame;

use super::memory::Memory;

const WORD: u64 = 8;

mod thread {
    pub const OBJECT: u64 = 16;
    pub const RACTOR: u64 = 24;
    pub const CONTEXT: u64 = 48;
}

mod context {
    pub const STACK: u64 = 0;
    pub const STACK_WORDS: u64 = 8;
    pub const FRAME: u64 = 16;
    /// The high half of this word. The low half has the flags.
    pub const INTERRUPT_MASK: u64 = 32;
}

mod frame {
    pub const SIZE: u64 = 56;
    pub const PC: u64 = 0;
    pub const ISEQ: u64 = 16;
    pub const ENV: u64 = 32;
}

/// An environment's pointer is at its flags, with its parent or block one word below and its method two.
mod env {
    /// Clear once the flags have been overwritten with a pointer to the environment's copy on the heap.
    pub const INTACT: u64 = 0x1;
    pub const LOCAL: u64 = 0x2;
    pub const FINISH: u64 = 0x20;
    pub const KIND: u64 = 0x7fff_0000;
    pub const METHOD: u64 = 0x1111_0000;
    pub const BLOCK: u64 = 0x2222_0000;
    pub const CLASS: u64 = 0x3333_0000;
    pub const TOP: u64 = 0x4444_0000;
    pub const C_METHOD: u64 = 0x5555_0000;
    pub const EVAL: u64 = 0x7777_0000;
    pub const RESCUE: u64 = 0x7888_0000;
    /// More than any program nests its blocks.
    pub const MAX_NESTING: usize = 4096;
}

/// The type and kind bits of an internal object's header.
mod header {
    pub const MASK: u64 = 0xf01f;
    pub const SVAR: u64 = 0x201a;
    pub const METHOD: u64 = 0x601a;
    pub const ISEQ: u64 = 0x701a;
}

/// The VM's own data of a thread, `rb_thread_t`.
#[derive(Clone, Copy, Debug)]
pub struct ThreadView(pub u64);

impl ThreadView {
    pub fn object(self, memory: &mut impl Memory) -> Option<u64> {
        memory.word(self.0 + thread::OBJECT)
    }

    pub fn ractor(self, memory: &mut impl Memory) -> Option<u64> {
        memory.word(self.0 + thread::RACTOR)
    }

    /// The running fiber's execution context.
    pub fn context(self, memory: &mut impl Memory) -> Option<u64> {
        memory.word(self.0 + thread::CONTEXT)
    }

    pub fn interrupt_mask_address(self, memory: &mut impl Memory) -> Option<u64> {
        Some(self.context(memory)? + context::INTERRUPT_MASK + 4)
    }

    /// The addresses of the oldest and newest frames. There are none before a thread starts, nor as it ends, when the
    /// stack is cleared ahead of the frame pointer (Ruby bug 21441).
    fn frames(self, memory: &mut impl Memory) -> Option<Option<(u64, u64)>> {
        let context = self.context(memory)?;
        if context == 0 {
            return Some(None);
        }
        let stack = memory.word(context.wrapping_add(context::STACK))?;
        let words = memory.word(context.wrapping_add(context::STACK_WORDS))?;
        let newest = memory.word(context.wrapping_add(context::FRAME))?;
        // The frame at the very end is a dummy.
        let oldest = stack.wrapping_add(words.wrapping_mul(WORD)).wrapping_sub(2 * frame::SIZE);
        Some((stack != 0 && words != 0 && (stack..=oldest).contains(&newest)).then_some((oldest, newest)))
    }

    /// Fills `out` from the root, and returns that part of it. A stack that does not fit loses its middle. `None` means
    /// that the stack was caught in the middle of a change. `previous` is any earlier result, and only saves reads.
    pub fn walk<'a>(
        self,
        memory: &mut impl Memory,
        previous: &[RubyFrame],
        out: &'a mut [RubyFrame],
    ) -> Option<&'a [RubyFrame]> {
        let Some((oldest, newest)) = self.frames(memory)? else { return Some(&[]) };
        let depth = ((oldest - newest) / frame::SIZE) as usize + 1;
        let (cut_at, resume_at) = (out.len() / 4, (depth + out.len() / 4 + 1).saturating_sub(out.len()));
        let (mut index, mut length) = (0, 0);
        while index < depth {
            if index == cut_at && depth > out.len() {
                *out.get_mut(length)? = RubyFrame::CUT;
                (index, length) = (resume_at, length + 1);
            }
            let address = oldest - index as u64 * frame::SIZE;
            let hint = previous.get(length).copied().unwrap_or_default();
            if let Some((frame, is_clause)) = read_frame(memory, address, hint)? {
                // As in backtraces, a rescue or ensure clause stands for the frame that it belongs to.
                if let Some(owner) = out.get_mut(length.wrapping_sub(1)).filter(|owner| is_clause && owner.iseq() != 0)
                {
                    owner.code |= RubyFrame::HIDDEN;
                }
                *out.get_mut(length)? = frame;
                length += 1;
            }
            index += 1;
        }
        out.get(..length)
    }

    /// The block given to the newest frame. `proc_data` finds the VM's data of a Proc.
    pub fn block(self, memory: &mut impl Memory, proc_data: impl FnOnce(u64) -> Option<u64>) -> Option<RubyFrame> {
        let (_, newest) = self.frames(memory)??;
        let env = memory.word(newest + frame::ENV)?;
        let is_local = memory.word(env)? & env::LOCAL != 0;
        let handler = memory.word(env - WORD).filter(|&handler| is_local && handler != 0)?;
        // Both lead to the block's self, environment and code. In a Proc the block's type follows, 0 for Ruby code.
        let block = match handler & 3 {
            1 => handler - 1,
            _ => proc_data(handler).filter(|data| memory.word(data + 3 * WORD).is_some_and(|kind| kind as u32 == 0))?,
        };
        let (env, code) = (memory.word(block + WORD)?, memory.word(block + 2 * WORD)?);
        Some(RubyFrame { code, method: find_method(memory, env, 0)?, place: 0 })
    }
}

/// The frame and whether it is a rescue or ensure clause, unless it is of a kind that backtraces skip.
#[inline(always)]
fn read_frame(memory: &mut impl Memory, address: u64, hint: RubyFrame) -> Option<Option<(RubyFrame, bool)>> {
    let env = memory.word(address + frame::ENV)?;
    let flags = memory.word(env).filter(|flags| flags & env::INTACT != 0)?;
    let (kind, pc) = (flags & env::KIND, memory.word(address + frame::PC)?);
    let frame = match kind {
        env::C_METHOD => {
            let method = find_method(memory, env, hint.method)?;
            let is_known = method == hint.method && hint.iseq() == 0;
            let place = if is_known { hint.place } else { c_function(memory, method)? };
            return Some((method != 0).then_some((RubyFrame { code: 0, method, place }, false)));
        }
        // The frame under an extension's Init_ function.
        env::TOP if pc == 0 => return Some(None),
        env::METHOD | env::BLOCK | env::CLASS | env::TOP | env::EVAL | env::RESCUE => {
            let finish = if flags & env::FINISH == 0 { 0 } else { RubyFrame::FINISH };
            let code = memory.word(address + frame::ISEQ)? | finish;
            RubyFrame { code, method: find_method(memory, env, hint.method)?, place: pc }
        }
        _ => return Some(None),
    };
    Some(Some((frame, kind == env::RESCUE)))
}

/// The method that an environment belongs to, or 0. `known` is taken for a method without a look at it.
#[inline(always)]
fn find_method(memory: &mut impl Memory, mut env: u64, known: u64) -> Option<u64> {
    for _ in 0..env::MAX_NESTING {
        let flags = memory.word(env).filter(|flags| flags & env::INTACT != 0)?;
        let mut entry = memory.word(env.wrapping_sub(2 * WORD))?;
        if entry != 0 && entry != known && kind_of(memory, entry)? == header::SVAR {
            entry = memory.word(entry + WORD)?;
        }
        if entry != 0 && (entry == known || kind_of(memory, entry)? == header::METHOD) {
            return Some(entry);
        }
        if flags & env::LOCAL != 0 {
            return Some(0);
        }
        env = memory.word(env.wrapping_sub(WORD))? & !3;
    }
    None
}

fn c_function(memory: &mut impl Memory, method: u64) -> Option<u64> {
    if method == 0 {
        return Some(0);
    }
    let definition = memory.word(method + 2 * WORD)?;
    memory.word(definition.wrapping_add(WORD))
}

fn kind_of(memory: &mut impl Memory, object: u64) -> Option<u64> {
    Some(memory.word(object)? & header::MASK)
}

pub fn is_iseq(memory: &mut impl Memory, object: u64) -> bool {
    object != 0 && kind_of(memory, object) == Some(header::ISEQ)
}

pub fn is_method(memory: &mut impl Memory, object: u64) -> bool {
    object != 0 && kind_of(memory, object) == Some(header::METHOD)
}

/// Which instruction of `iseq` a program counter has just passed. A JIT leaves the newest frame's stale or unset.
pub fn instruction_index(memory: &mut impl Memory, iseq: u64, pc: u64) -> Option<usize> {
    let body = memory.word(iseq + 2 * WORD)?;
    let (size, first) = (memory.word(body)? >> 32, memory.word(body + WORD)?);
    let index = pc.checked_sub(first)? / WORD;
    (index <= size).then_some(index.saturating_sub(1) as usize)
}
