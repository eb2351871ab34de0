//! Weaves raw stacks and interns them. Most of a stack equals the one before, and that part is not woven again.

use pf2_capture::record::{RawStack, RubyFrame, update};
use pf2_native::code::Modules;
use pf2_profile::weave::{Capture, Origin, Seam, VmFrame, Woven};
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
    /// The stacks that it was woven from, and their seams, each with its depth in `path`.
    ruby: Vec<RubyFrame>,
    native: Vec<usize>,
    seams: Vec<(Seam, usize)>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    vm_frames: Vec<VmFrame>,
    seams: Vec<Seam>,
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
        let mut resumed = self.last_seam_within(raw);
        if raw.native.is_empty() {
            return (
                self.follow(0, raw.ruby.iter().filter(|frame| is_visible(frame)).map(RawFrame::of)),
                Engine::Unknown,
            );
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let (from, depth, engine) = loop {
            let (from, depth) = resumed.unwrap_or_default();
            let capture = capture_from(from, raw, origin, &mut scratch.vm_frames);
            if !interpreter.find_seams(capture, &mut scratch.seams) {
                scratch.seams.clear();
                self.seams.clear();
                // Stacks that do not fit are paired from the leaf, all the way down.
                if resumed.take().is_some() {
                    continue;
                }
            }
            break (from, depth, interpreter.weave(modules, capture, &mut scratch.woven));
        };
        self.remember_seams(from, depth, &scratch);
        let frames = scratch.woven.iter().map(|frame| match *frame {
            Woven::Ruby(index) => RawFrame::of(&raw.ruby[from.ruby + index]),
            Woven::Native(address) => RawFrame::Native(address),
            Woven::Cut => RawFrame::NativeCut,
        });
        let stack = self.follow(depth, frames);
        self.scratch = scratch;
        (stack, engine)
    }

    /// For when addresses may have come to mean other code.
    pub fn forget_seams(&mut self) {
        self.seams.clear();
    }

    /// Takes out the last seam up to which `raw` equals the previous stacks, and forgets those after it.
    fn last_seam_within(&mut self, raw: RawStack) -> Option<(Seam, usize)> {
        let same_ruby = update(&mut self.ruby, raw.ruby, usize::MAX);
        let same_native = update(&mut self.native, raw.native, usize::MAX);
        let is_within = |(seam, _): &(Seam, usize)| seam.ruby < same_ruby && seam.native + 1 < same_native;
        self.seams.truncate(self.seams.partition_point(is_within));
        self.seams.pop()
    }

    /// Those of what has just been woven, from `from` and `depth` on. A hidden frame has no depth, so its seam is no use.
    fn remember_seams(&mut self, from: Seam, depth: usize, scratch: &Scratch) {
        let mut woven = scratch.woven.iter().zip(depth..);
        for seam in scratch.seams.iter().filter(|seam| scratch.vm_frames[seam.ruby].visible) {
            let found = woven.find(|&(&frame, _)| frame == Woven::Ruby(seam.ruby));
            let seam = Seam { ruby: from.ruby + seam.ruby, native: from.native + seam.native };
            self.seams.extend(found.map(|(_, depth)| (seam, depth)));
        }
    }

    /// Makes `frames` the path from `depth` on, and returns its stack.
    fn follow(&mut self, mut depth: usize, frames: impl Iterator<Item = RawFrame>) -> Option<StackId> {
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

fn is_visible(frame: &RubyFrame) -> bool {
    !frame.has(RubyFrame::HIDDEN)
}

fn capture_from<'a>(from: Seam, raw: RawStack<'a>, origin: Origin, vm_frames: &'a mut Vec<VmFrame>) -> Capture<'a> {
    let ruby = &raw.ruby[from.ruby..];
    vm_frames.clear();
    vm_frames.extend(ruby.iter().map(|frame| VmFrame {
        finish: frame.has(RubyFrame::FINISH),
        visible: is_visible(frame),
        c_function: (frame.code == 0 && frame.method != 0).then_some(frame.place as usize),
    }));
    let ruby_is_cut = raw.ruby.len() > 256 && ruby.contains(&RubyFrame::CUT);
    Capture { ruby: vm_frames, ruby_is_cut, native: &raw.native[from.native..], native_is_complete: raw.rooted, origin }
}
