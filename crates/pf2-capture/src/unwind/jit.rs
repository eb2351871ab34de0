//! Crosses code that has no unwind tables.
//!
//! Such code is always entered by an indirect call from a module, which is how a guess at its return address is checked.
//! Its frames have one of two shapes: YJIT's on x86_64, of a fixed size, or a chain of frame records, as ZJIT makes.

use core::ops::Range;

use super::memory::read_checked;
use super::module::ModuleMap;
use super::rule::{IN_REGISTER, Kind, LEAF, Rule, place_of};
use super::stack::{Stack, WORD};
use super::{Registers, arch};

/// YJIT's stubs push up to a dozen registers on top of its frame.
const SCANNED_SLOTS: usize = 24;
const MOST_RECORDS: usize = 1 << 14;
const LARGEST_FRAME: usize = 1 << 16;
const SITE_BITS: u32 = 6;

pub struct Jit {
    /// Return addresses that have been checked, and whether each follows an indirect call.
    sites: [(usize, bool); 1 << SITE_BITS],
    /// Positive while frames have lately been records. A process uses one JIT, and stale words on the stack can make
    /// the other's shape fit too, so the usual shape is tried first.
    lean_to_records: i8,
    /// The lowest and highest addresses met, and whether those have moved lately.
    extent: (usize, usize),
    pub has_spread: bool,
}

impl Jit {
    pub fn new() -> Self {
        Self { sites: [(0, false); _], lean_to_records: 0, extent: (usize::MAX, 0), has_spread: false }
    }

    /// The way to the module's function that called into the JIT code at `frame`, whose pc is a site.
    #[inline(never)]
    pub fn rule(&mut self, modules: &ModuleMap, frame: Registers, stack: &mut impl Stack) -> Option<Rule> {
        let (is_leaf, address, (low, high)) = (frame.pc & LEAF != 0, frame.pc & !LEAF, self.extent);
        if !(low..=high).contains(&address) {
            (self.extent, self.has_spread) = ((low.min(address), high.max(address)), true);
        }
        let Some(usual_slot) = arch::YJIT_RETURN_SLOT else {
            let before_record = Rule { kind: Kind::FromSp, caller_sp: 0, return_address: IN_REGISTER, fp: IN_REGISTER };
            let rule = self.by_records(modules, frame, stack);
            return rule.or_else(|| (is_leaf && self.is_entry(modules, frame.lr)).then_some(before_record));
        };
        // An interrupted entry or exit has pushed less.
        let first_slot = if is_leaf { 0 } else { usual_slot };
        let usually_records = self.lean_to_records > 0;
        for records in [usually_records, !usually_records] {
            let rule = match records {
                true => self.by_records(modules, frame, stack),
                false => self.by_slots(modules, frame.sp, first_slot..usual_slot + 1, stack),
            };
            if rule.is_some() {
                self.lean_to_records = (self.lean_to_records + if records { 1 } else { -1 }).clamp(-16, 16);
                return rule;
            }
        }
        self.by_slots(modules, frame.sp, 0..SCANNED_SLOTS, stack)
    }

    fn by_slots(
        &mut self,
        modules: &ModuleMap,
        sp: usize,
        slots: Range<usize>,
        stack: &mut impl Stack,
    ) -> Option<Rule> {
        let holds_entry =
            |offset: &usize| stack.read(sp.wrapping_add(*offset)).is_some_and(|pc| self.is_entry(modules, pc));
        let offset = slots.map(|slot| slot * WORD).find(holds_entry)? as i32;
        Some(Rule { kind: Kind::FromSp, caller_sp: offset + WORD as i32, return_address: offset, fp: IN_REGISTER })
    }

    fn by_records(&mut self, modules: &ModuleMap, frame: Registers, stack: &mut impl Stack) -> Option<Rule> {
        let (mut sp, mut fp) = (frame.sp, frame.fp);
        for _ in 0..MOST_RECORDS {
            if fp.wrapping_sub(sp) > LARGEST_FRAME {
                return None;
            }
            let caller_fp = stack.read(fp)?;
            let pc = arch::without_signature(stack.read(fp + WORD)?);
            if modules.find(pc).is_some() {
                let (kind, record) = if fp == frame.fp { (Kind::FromFp, 0) } else { (Kind::Chain, fp - frame.sp) };
                let word = |index: usize| (record + index * WORD) as i32;
                let rule = Rule { kind, fp: word(0), return_address: word(1), caller_sp: word(2) };
                return self.is_entry(modules, pc).then_some(rule);
            }
            (sp, fp) = (fp + 2 * WORD, caller_fp);
        }
        None
    }

    fn is_entry(&mut self, modules: &ModuleMap, return_address: usize) -> bool {
        let Some(site) = self.sites.get_mut(place_of(return_address, SITE_BITS)) else { return false };
        if site.0 != return_address {
            let mut code = [0; 8];
            if modules.find(return_address).is_none() || !read_checked(return_address - code.len(), &mut code) {
                return false;
            }
            *site = (return_address, arch::ends_in_indirect_call(code));
        }
        site.1
    }
}
