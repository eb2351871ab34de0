use alloc::boxed::Box;
use alloc::vec;
use core::mem;

use super::jit::Jit;
use super::module::ModuleMap;
use super::rule::{IN_REGISTER, Kind, LEAF, Rule, Rules};
use super::stack::Stack;
use super::{MAX_NATIVE_FRAMES, NativeStack, Registers, arch};

#[derive(Clone, Copy, Default)]
struct Step {
    site: usize,
    sp: usize,
    rule: Rule,
}

/// Applies rules from the leaf to the root.
///
/// Most of a stack is as it was in the previous walk, so each rule is first sought there, at the same depth. That
/// reads memory in order and lets the processor run ahead, where a lookup must wait for each return address. Every
/// return address is still read from the stack, so the previous walk can save time but never change the result.
pub struct Walker {
    modules: u64,
    rules: Rules,
    jit: Jit,
    steps: Box<[Step]>,
    previous: Box<[Step]>,
    previous_depth: usize,
}

impl Walker {
    pub fn new() -> Self {
        let steps = || vec![Step::default(); MAX_NATIVE_FRAMES].into();
        Self { modules: 0, rules: Rules::new(), jit: Jit::new(), steps: steps(), previous: steps(), previous_depth: 0 }
    }

    /// Fills `addresses` from its end.
    pub fn walk<'a>(
        &mut self,
        modules: &ModuleMap,
        mut frame: Registers,
        stack: &mut impl Stack,
        addresses: &'a mut [usize],
    ) -> NativeStack<'a> {
        if mem::replace(&mut self.modules, modules.id()) != modules.id() {
            self.rules.clear();
            self.jit = Jit::new();
            self.previous_depth = 0;
        }
        let mut previous = self.previous.get(..self.previous_depth).unwrap_or_default();
        let (mut site, mut depth, mut complete) = (frame.pc | LEAF, 0, false);

        for (step, address) in self.steps.iter_mut().zip(addresses.iter_mut().rev()) {
            let rule = loop {
                match previous {
                    [known, older @ ..] if known.site == site && known.sp == frame.sp => {
                        previous = older;
                        break known.rule;
                    }
                    [known, older @ ..] if known.sp <= frame.sp => previous = older,
                    _ => break self.rules.get(modules, site),
                }
            };
            *step = Step { site, sp: frame.sp, rule };
            *address = site & !LEAF;
            depth += 1;

            let caller = match rule.kind {
                Kind::FromSp => apply(rule, frame.sp, frame, stack),
                Kind::FromFp => apply(rule, frame.fp, frame, stack),
                Kind::Jit => self.jit.caller(modules, frame, depth == 1, stack),
                Kind::Root => Some(Registers::at(0, frame.sp)),
                Kind::Unknown => {
                    // The tables may be there next time.
                    step.site = 0;
                    None
                }
            };
            let Some(caller) = caller else { break };
            if caller.pc == 0 || (arch::is_fiber_root(caller.fp) && starts_function(modules, caller.pc)) {
                complete = true;
                break;
            }
            (site, frame) = ((caller.pc - 1) & !LEAF, caller);
        }

        mem::swap(&mut self.steps, &mut self.previous);
        self.previous_depth = depth;
        NativeStack { addresses: addresses.get(addresses.len() - depth..).unwrap_or_default(), complete }
    }
}

#[inline(always)]
fn apply(rule: Rule, base: usize, frame: Registers, stack: &mut impl Stack) -> Option<Registers> {
    let at = |offset: i32| base.wrapping_add(offset as usize);
    let sp = at(rule.caller_sp);
    let pc = match rule.return_address {
        IN_REGISTER if frame.lr == 0 => return None,
        IN_REGISTER => frame.lr,
        offset => stack.read(at(offset))?,
    };
    // In an epilogue, the tables still point at slots that have been popped.
    let fp = if rule.fp == IN_REGISTER || at(rule.fp) < frame.sp { frame.fp } else { stack.read(at(rule.fp))? };
    (sp >= frame.sp).then_some(Registers { pc: arch::without_signature(pc), sp, fp, lr: 0 })
}

fn starts_function(modules: &ModuleMap, address: usize) -> bool {
    modules.find(address).and_then(|module| module.function_at(address)).is_some_and(|code| code.start == address)
}
