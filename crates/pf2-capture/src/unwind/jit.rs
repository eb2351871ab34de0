//! Crosses code that has no unwind tables.
//!
//! Such code is always entered by an indirect call from a module, which is how a guess at its return address is checked.
//! Its frames have one of two shapes: YJIT's on x86_64, of a fixed size, or a chain of frame records, as ZJIT makes.

use super::memory::read_checked;
use super::module::ModuleMap;
use super::rule::place_of;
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
}

impl Jit {
    pub fn new() -> Self {
        Self { sites: [(0, false); _], lean_to_records: 0 }
    }

    /// The registers of the module's function that called into the JIT code at `frame`.
    #[inline(never)]
    pub fn caller(
        &mut self,
        modules: &ModuleMap,
        frame: Registers,
        is_leaf: bool,
        stack: &mut impl Stack,
    ) -> Option<Registers> {
        let Some(slot) = arch::YJIT_RETURN_SLOT else {
            let is_entering = is_leaf && self.is_entry(modules, frame.lr);
            return self
                .by_records(modules, frame, stack)
                .or(is_entering.then_some(Registers { pc: frame.lr, ..frame }));
        };
        let usual = self.lean_to_records > 0;
        for records in [usual, !usual] {
            let caller = match records {
                true => self.by_records(modules, frame, stack),
                // An interrupted entry or exit has pushed less.
                false => {
                    (if is_leaf { 0 } else { slot }..=slot).find_map(|slot| self.by_slot(modules, frame, slot, stack))
                }
            };
            if caller.is_some() {
                self.lean_to_records = (self.lean_to_records + if records { 1 } else { -1 }).clamp(-16, 16);
                return caller;
            }
        }
        (0..SCANNED_SLOTS).find_map(|slot| self.by_slot(modules, frame, slot, stack))
    }

    fn by_slot(
        &mut self,
        modules: &ModuleMap,
        frame: Registers,
        slot: usize,
        stack: &mut impl Stack,
    ) -> Option<Registers> {
        let address = frame.sp.wrapping_add(slot * WORD);
        let pc = stack.read(address)?;
        self.is_entry(modules, pc).then(|| Registers { pc, sp: address + WORD, ..frame })
    }

    fn by_records(&mut self, modules: &ModuleMap, mut frame: Registers, stack: &mut impl Stack) -> Option<Registers> {
        for _ in 0..MOST_RECORDS {
            if frame.fp.wrapping_sub(frame.sp) > LARGEST_FRAME {
                return None;
            }
            let fp = stack.read(frame.fp)?;
            let pc = arch::without_signature(stack.read(frame.fp + WORD)?);
            frame = Registers { pc, sp: frame.fp + 2 * WORD, fp, lr: 0 };
            if modules.find(pc).is_some() {
                return self.is_entry(modules, pc).then_some(frame);
            }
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
