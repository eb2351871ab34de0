//! Native stack unwinding.
//!
//! framehop is asked once about each code address, and its answer is kept as a [`rule::Rule`] of a few offsets. A walk
//! then costs a few instructions per frame. JIT code has no unwind tables and is crossed by `jit`.

#[cfg_attr(target_arch = "x86_64", path = "arch/x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arch/aarch64.rs")]
mod arch;
mod jit;
mod memory;
mod module;
mod rule;
mod signing;
mod stack;
mod system;
mod tables;
mod trail;
mod walk;

use alloc::boxed::Box;
use alloc::vec;

pub use memory::read_checked;
pub use module::{Module, ModuleMap};
pub use stack::StackBounds;
pub use tables::FrameIndex;

use stack::{ForeignStack, OwnStack};
use walk::Walker;

/// A deeper stack loses its root end.
pub const MAX_NATIVE_FRAMES: usize = 1024;

/// Where a thread is.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub pc: usize,
    pub sp: usize,
    /// Zero when unknown.
    fp: usize,
    /// The link register, on machines that have one. Zero when unknown.
    lr: usize,
}

impl Registers {
    /// What the kernel tells of another thread. A walk from here ends at a function that needs the frame pointer,
    /// unless a newer one has saved it.
    pub fn at(pc: usize, sp: usize) -> Self {
        Self { pc, sp, fp: 0, lr: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Framehop,
    /// The system's unwinder, through the backtrace crate. It stops at JIT code.
    Backtrace,
}

impl Method {
    /// Whether a signal handler may use this method in this process. Not itself for a handler.
    pub fn is_signal_safe(self) -> bool {
        self == Self::Framehop || system::is_lock_free()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NativeStack<'a> {
    /// Root first. A caller's address lies inside its call instruction.
    pub addresses: &'a [usize],
    /// Whether the first address is the root of its thread or fiber.
    pub complete: bool,
}

/// Serves one thread at a time, and is quickest when that is the same thread as before.
pub struct Unwinder {
    walker: Walker,
    /// Room for the system unwinder's result, if that is the method.
    system: Option<Box<[usize]>>,
}

impl Unwinder {
    pub fn new(method: Method) -> Self {
        let system = (method == Method::Backtrace).then(|| vec![0; MAX_NATIVE_FRAMES].into());
        Self { walker: Walker::new(), system }
    }

    /// Unwinds the calling thread from `registers`, which belong to a frame that is still live.
    pub fn unwind(&mut self, modules: &ModuleMap, registers: Registers, bounds: &StackBounds) -> NativeStack<'_> {
        match &mut self.system {
            None => self.walker.walk(modules, registers, &mut OwnStack::new(registers.sp, bounds)),
            Some(addresses) => system::walk(registers, addresses),
        }
    }

    /// Whether, since the last call, code has been met that is in no module and beyond any such code before. A JIT's
    /// soon stops spreading, so it may well be a library that has just been loaded.
    pub fn take_strange_code(&mut self) -> bool {
        self.walker.take_strange_code()
    }

    /// Unwinds another thread. The result means something only if that thread did not run meanwhile.
    pub fn unwind_foreign(&mut self, modules: &ModuleMap, registers: Registers) -> NativeStack<'_> {
        self.walker.walk(modules, registers, &mut ForeignStack::new())
    }
}
