//! Weaves a thread's Ruby frames and native frames into one stack.
//!
//! Each time C code calls Ruby, the VM enters `rb_vm_exec` and flags the Ruby frame as FINISH. Pairing the two cuts both
//! stacks into *runs*. Within a run, methods written in Ruby come first, and the last of them called the run's native
//! frames, among which lie any methods written in C.

mod plumbing;
mod run;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use plumbing::is_plumbing;

use crate::Engine;
use run::Run;

/// One of the VM's control frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VmFrame {
    /// Whether it has an `rb_vm_exec` of its own.
    pub finish: bool,
    pub visible: bool,
    /// For a method written in C, the address of its function.
    pub c_function: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Woven {
    /// An index into the Ruby frames.
    Ruby(usize),
    /// An address as `Code::lasting_address` gives it.
    Native(usize),
    /// Native frames were lost here.
    Cut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Signal,
    /// One of pf2's thread or GC hooks, so the native frames end in pf2's own.
    Hook,
}

/// Both of a thread's stacks at one moment, root first.
#[derive(Clone, Copy, Debug)]
pub struct Capture<'a> {
    pub ruby: &'a [VmFrame],
    /// Whether the middle of `ruby` is missing. At least half of what is left must be the leaf end.
    pub ruby_is_cut: bool,
    pub native: &'a [usize],
    pub native_is_complete: bool,
    pub origin: Origin,
}

/// Where a run begins, as indexes into both stacks. What lies before it weaves the same whatever comes after.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seam {
    pub ruby: usize,
    /// The caller of the run's `rb_vm_exec`, which stands for the root when the rest is woven alone.
    pub native: usize,
}

/// The libraries of the process.
pub trait Code {
    /// What to call the code at `address` from now on, or None if it is in no library.
    fn lasting_address(&self, address: usize) -> Option<usize>;
    fn function_at(&self, address: usize) -> Option<Range<usize>>;
}

/// Where the code is that weaving must recognise. What could not be found is an empty range.
#[derive(Clone, Debug, Default)]
pub struct Landmarks {
    pub libruby: Range<usize>,
    pub rb_vm_exec: Range<usize>,
    pub vm_exec_core: Range<usize>,
    pub profiler: Range<usize>,
}

impl Landmarks {
    /// Replaces `out` with the woven stack, root first. It has every visible Ruby frame, however ill the stacks fit.
    pub fn weave(&self, code: &impl Code, capture: Capture, out: &mut Vec<Woven>) -> Engine {
        out.clear();
        let Capture { ruby, native, .. } = capture;
        if ruby.is_empty() {
            out.extend((!capture.native_is_complete && !native.is_empty()).then_some(Woven::Cut));
            let addresses = self.before_profiler(native).iter();
            out.extend(addresses.filter_map(|&address| code.lasting_address(address)).map(Woven::Native));
            return Engine::Unknown;
        }

        let (mut frames, mut native) = self.align(capture, out);
        loop {
            let length = native.iter().position(|&address| self.is_exec(address));
            let (own, newer) = native.split_at(length.unwrap_or(native.len()));
            let is_leaf = newer.is_empty() && frames.end == ruby.len();
            Run { landmarks: self, code, ruby, frames: frames.clone(), native: own, is_leaf }.weave(out);
            if let Some((_exec, newer)) = newer.split_first() {
                (frames, native) = (run_from(ruby, frames.end), newer);
            } else {
                out.extend(visible(ruby, frames.end..ruby.len()));
                return if is_leaf { self.engine(code, own) } else { Engine::Unknown };
            }
        }
    }

    /// Replaces `out` with the seams of all runs. False, and `out` means nothing, unless the stacks fit exactly.
    pub fn find_seams(&self, capture: Capture, out: &mut Vec<Seam>) -> bool {
        let mut finishes = capture.ruby.iter().enumerate().filter(|(_, frame)| frame.finish);
        let mut callers = capture.native.iter().skip(1).enumerate().filter(|&(_, &address)| self.is_exec(address));
        out.clear();
        loop {
            match (finishes.next(), callers.next()) {
                (Some((ruby, _)), Some((native, _))) => out.push(Seam { ruby, native }),
                (None, None) => return capture.native_is_complete && !capture.ruby_is_cut,
                _ => return false,
            }
        }
    }

    /// Finds the first run that both stacks have, and writes the Ruby frames before it. Returns its Ruby frames, and
    /// the native frames from its own on.
    fn align<'a>(&self, capture: Capture<'a>, out: &mut Vec<Woven>) -> (Range<usize>, &'a [usize]) {
        let Capture { ruby, native, .. } = capture;
        let execs = native.iter().filter(|&&address| self.is_exec(address)).count();
        let trusted = if capture.ruby_is_cut { ruby.len() / 2 } else { 0 };
        let finishes = ruby[trusted..].iter().filter(|frame| frame.finish).count();

        // The counts differ by one for a few instructions around each entry and exit, which only a signal can hit.
        let slack = usize::from(capture.origin == Origin::Signal && !self.rb_vm_exec.is_empty());
        if capture.native_is_complete && !capture.ruby_is_cut && execs.abs_diff(finishes) <= slack {
            let first_finish = ruby.iter().position(|frame| frame.finish).unwrap_or(ruby.len());
            return (0..first_finish, self.after_start_up(native));
        }

        let pairs = execs.min(finishes);
        let finishes = || (trusted..ruby.len()).rev().filter(|&index| ruby[index].finish);
        let end = finishes().take(pairs).last().unwrap_or(ruby.len());
        let last_unpaired_exec = (0..native.len()).rev().filter(|&index| self.is_exec(native[index])).nth(pairs);
        let native = match last_unpaired_exec {
            Some(index) => &native[index + 1..],
            None if capture.native_is_complete => self.after_start_up(native),
            None => native,
        };
        // What is left of this run's native frames cannot be placed among its methods, so it goes after them.
        out.extend(visible(ruby, 0..end));
        out.extend((!capture.native_is_complete && !capture.native.is_empty()).then_some(Woven::Cut));
        (end..end, native)
    }

    fn is_exec(&self, address: usize) -> bool {
        address.wrapping_sub(self.rb_vm_exec.start) < self.rb_vm_exec.end - self.rb_vm_exec.start
    }

    /// Leaves out what leads up to libruby. The very first frame can be libruby's own `_start`.
    fn after_start_up<'a>(&self, native: &'a [usize]) -> &'a [usize] {
        let entry = (1..native.len()).find(|&index| self.libruby.contains(&native[index]));
        &native[entry.unwrap_or(native.len())..]
    }

    fn before_profiler<'a>(&self, native: &'a [usize]) -> &'a [usize] {
        &native[..native.iter().position(|address| self.profiler.contains(address)).unwrap_or(native.len())]
    }

    /// The interpreter and JIT code call each other within a run, so the newest one decides.
    fn engine(&self, code: &impl Code, native: &[usize]) -> Engine {
        let engine_at = |address: &usize| match self.libruby.contains(address) {
            true => self.vm_exec_core.contains(address).then_some(Engine::Interpreter),
            false => code.lasting_address(*address).is_none().then_some(Engine::Jit),
        };
        self.before_profiler(native).iter().rev().find_map(engine_at).unwrap_or_default()
    }
}

/// The Ruby frames from the FINISH frame at `start` up to the next.
fn run_from(ruby: &[VmFrame], start: usize) -> Range<usize> {
    start..(start + 1..ruby.len()).find(|&index| ruby[index].finish).unwrap_or(ruby.len())
}

fn visible(ruby: &[VmFrame], frames: Range<usize>) -> impl Iterator<Item = Woven> {
    frames.filter(|&index| ruby[index].visible).map(Woven::Ruby)
}
