use alloc::boxed::Box;
use core::mem;

use super::jit::Jit;
use super::module::ModuleMap;
use super::rule::{IN_REGISTER, Kind, LEAF, Rule, Rules};
use super::stack::Stack;
use super::trail::{Step, Trail, Word};
use super::{MAX_NATIVE_FRAMES, NativeStack, Registers, arch};

/// Applies rules from the leaf until it reaches the root, or a frame from which the previous walk did.
pub struct Walker {
    modules: u64,
    rules: Rules,
    jit: Jit,
    trail: Trail,
    steps: Box<[Step]>,
}

impl Walker {
    pub fn new() -> Self {
        // SAFETY: zero is the default step.
        let steps = unsafe { Box::new_zeroed_slice(MAX_NATIVE_FRAMES).assume_init() };
        Self { modules: 0, rules: Rules::new(), jit: Jit::new(), trail: Trail::new(), steps }
    }

    pub fn take_strange_code(&mut self) -> bool {
        mem::take(&mut self.jit.has_spread)
    }

    pub fn walk(&mut self, modules: &ModuleMap, registers: Registers, stack: &mut impl Stack) -> NativeStack<'_> {
        let previous_modules = mem::replace(&mut self.modules, modules.id());
        if previous_modules != 0 && previous_modules != self.modules {
            self.rules.clear();
            self.jit = Jit::new();
            self.trail.forget();
        }
        let Registers { pc, mut sp, mut fp, mut lr } = registers;
        let (mut site, mut cursor) = (pc | LEAF, self.trail.cursor());
        let (mut depth, mut root) = (0, None);

        for step in &mut self.steps {
            depth += 1;
            let mut rule = self.rules.get(modules, site);
            if rule.kind == Kind::Jit {
                rule = self.jit.rule(modules, Registers { pc: site, sp, fp, lr }, stack).unwrap_or_default();
            }
            (step.address, step.sp, step.fp, step.uses_fp) = (site & !LEAF, sp, fp, rule.kind == Kind::FromFp);
            if matches!(rule.kind, Kind::Root | Kind::Unknown) {
                root = (rule.kind == Kind::Root).then_some(0);
                break;
            }
            let Some(caller) = apply(rule, step, lr, stack) else { break };
            Registers { pc: site, sp, fp, lr } = caller;
            if site == 0 || (arch::is_fiber_root(fp) && starts_function(modules, site)) {
                root = Some(0);
                break;
            }
            site = (site - 1) & !LEAF;
            root = self.trail.join(&mut cursor, site, sp, fp, stack);
            if root.is_some() {
                break;
            }
        }
        self.trail.extend(root.unwrap_or(0), self.steps.get(..depth).unwrap_or_default(), root.is_some())
    }
}

/// The registers of the step's caller. Notes in the step where they came from.
#[inline(always)]
fn apply(rule: Rule, step: &mut Step, lr: usize, stack: &mut impl Stack) -> Option<Registers> {
    let (sp, fp) = (step.sp, step.fp);
    let base = if rule.kind == Kind::FromFp { fp } else { sp };
    let at = |offset: i32| base.wrapping_add(offset as usize);
    let mut read = |offset| stack.read(at(offset)).map(|value| Word { address: at(offset), value });

    let return_address = match rule.return_address {
        IN_REGISTER => (lr != 0).then_some(Word { address: 0, value: lr })?,
        offset => read(offset)?,
    };
    // In an epilogue, the tables still point at slots that have been popped.
    let caller_fp =
        if rule.fp == IN_REGISTER || at(rule.fp) < sp { Word { address: 0, value: fp } } else { read(rule.fp)? };
    step.return_address = if rule.kind == Kind::Chain { Word::default() } else { return_address };
    step.caller_fp = caller_fp;

    let pc = arch::without_signature(return_address.value);
    (at(rule.caller_sp) >= sp).then_some(Registers { pc, sp: at(rule.caller_sp), fp: caller_fp.value, lr: 0 })
}

fn starts_function(modules: &ModuleMap, address: usize) -> bool {
    modules.find(address).and_then(|module| module.function_at(address)).is_some_and(|code| code.start == address)
}
