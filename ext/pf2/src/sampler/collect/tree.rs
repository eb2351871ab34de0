//! Weaves raw stacks and interns them.

use pf2_capture::record::{RawStack, RubyFrame};
use pf2_capture::unwind::NativeStack;
use pf2_native::code::Modules;
use pf2_profile::weave::{Origin, VmFrame, Woven};
use pf2_profile::{Engine, FrameId, StackId, Stacks, Table};

use crate::vm::interpreter::Interpreter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RawFrame {
    Ruby(RubyFrame),
    Native(usize),
    NativeCut,
}

impl RawFrame {
    fn of(frame: &RubyFrame) -> Self {
        Self::Ruby(RubyFrame { code: frame.code & !RubyFrame::FINISH, ..*frame })
    }
}

#[derive(Default)]
pub struct Tree {
    pub frames: Table<FrameId, RawFrame>,
    pub stacks: Stacks,
    /// The last stack interned. Only where the next one differs is there anything to look up.
    path: Vec<(RawFrame, StackId)>,
    vm_frames: Vec<VmFrame>,
    woven: Vec<Woven>,
}

impl Tree {
    pub fn intern(
        &mut self,
        interpreter: &Interpreter,
        modules: &Modules,
        raw: RawStack,
        origin: Origin,
    ) -> (Option<StackId>, Engine) {
        let is_visible = |frame: &&RubyFrame| !frame.has(RubyFrame::HIDDEN);
        if raw.native.is_empty() {
            return (self.follow(raw.ruby.iter().filter(is_visible).map(RawFrame::of)), Engine::Unknown);
        }
        self.vm_frames.clear();
        self.vm_frames.extend(raw.ruby.iter().map(|frame| VmFrame {
            finish: frame.has(RubyFrame::FINISH),
            visible: is_visible(&frame),
            c_function: (frame.code == 0 && frame.method != 0).then_some(frame.place as usize),
        }));
        let native = NativeStack { addresses: raw.native, complete: raw.rooted };
        let is_cut = raw.ruby.len() > 256 && raw.ruby.contains(&RubyFrame::CUT);
        let mut woven = std::mem::take(&mut self.woven);
        let engine = interpreter.weave(modules, &self.vm_frames, is_cut, native, origin, &mut woven);
        let stack = self.follow(woven.iter().map(|frame| match *frame {
            Woven::Ruby(index) => RawFrame::of(&raw.ruby[index]),
            Woven::Native(address) => RawFrame::Native(address),
            Woven::Cut => RawFrame::NativeCut,
        }));
        self.woven = woven;
        (stack, engine)
    }

    /// Makes `frames` the path, and returns its stack.
    fn follow(&mut self, frames: impl Iterator<Item = RawFrame>) -> Option<StackId> {
        let mut depth = 0;
        for frame in frames {
            if self.path.get(depth).is_none_or(|(known, _)| *known != frame) {
                self.path.truncate(depth);
                let stack = self.stacks.push(self.path.last().map(|&(_, parent)| parent), self.frames.intern(frame));
                self.path.push((frame, stack));
            }
            depth += 1;
        }
        self.path.truncate(depth);
        self.path.last().map(|&(_, stack)| stack)
    }

    pub fn heap_size(&self) -> usize {
        self.frames.heap_size() + self.stacks.heap_size()
    }
}
