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
        self.vm_frames.clear();
        self.vm_frames.extend(raw.ruby.iter().map(|frame| VmFrame {
            finish: frame.has(RubyFrame::FINISH),
            visible: !frame.has(RubyFrame::HIDDEN),
            c_function: (frame.code == 0 && frame.method != 0).then_some(frame.place as usize),
        }));
        let native = NativeStack { addresses: raw.native, complete: raw.rooted };
        let is_cut = raw.ruby.len() > 256 && raw.ruby.contains(&RubyFrame::CUT);
        let engine = interpreter.weave(modules, &self.vm_frames, is_cut, native, origin, &mut self.woven);

        let frame_of = |woven: &Woven| match *woven {
            Woven::Ruby(index) => {
                let frame = raw.ruby[index];
                RawFrame::Ruby(RubyFrame { code: frame.code & !RubyFrame::FINISH, ..frame })
            }
            Woven::Native(address) => RawFrame::Native(address),
            Woven::Cut => RawFrame::NativeCut,
        };
        let kept =
            self.woven.iter().zip(&self.path).take_while(|(woven, (frame, _))| frame_of(woven) == *frame).count();
        self.path.truncate(kept);
        for frame in self.woven[kept..].iter().map(frame_of) {
            let stack = self.stacks.push(self.path.last().map(|&(_, parent)| parent), self.frames.intern(frame));
            self.path.push((frame, stack));
        }
        (self.path.last().map(|&(_, stack)| stack), engine)
    }

    pub fn heap_size(&self) -> usize {
        self.frames.heap_size() + self.stacks.heap_size()
    }
}
