//! How to get from a frame to its caller's.

use alloc::boxed::Box;

use framehop::{CacheNative, FrameAddress, MustNotAllocateDuringUnwind, Unwinder as _};

use super::module::{Framehop, ModuleMap};
use super::{Registers, arch};

/// Marks a site as an interrupted instruction. Any other is the last byte of a call.
pub const LEAF: usize = 1 << 63;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Unknown = 0,
    /// The offsets count from the stack pointer.
    FromSp,
    /// The offsets count from the frame pointer.
    FromFp,
    /// The offsets count from the stack pointer, and span several JIT frames. They hold only for this walk.
    Chain,
    /// The code is in no module, and the stack must be searched for a rule.
    Jit,
    Root,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rule {
    pub kind: Kind,
    pub caller_sp: i32,
    /// Where the return address is saved, or `IN_REGISTER`.
    pub return_address: i32,
    /// Where the caller's frame pointer is saved, or `IN_REGISTER`.
    pub fp: i32,
}

pub const IN_REGISTER: i32 = i32::MIN;

type FramehopCache = CacheNative<MustNotAllocateDuringUnwind>;

impl Rule {
    fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Has framehop unwind an imaginary frame, whose registers and memory tell where each value came from.
    fn learn(framehop: &Framehop, cache: &mut FramehopCache, site: usize) -> Option<Self> {
        const SP: usize = 1 << 40;
        const FP: usize = 2 << 40;
        const LR: usize = 3 << 40;
        const LOADED_FROM: usize = 1 << 44;

        let pc = site & !LEAF;
        let address = match site & LEAF {
            0 => FrameAddress::from_return_address(pc as u64 + 1)?,
            _ => FrameAddress::from_instruction_pointer(pc as u64),
        };
        let mut registers = arch::to_framehop(Registers { pc, sp: SP, fp: FP, lr: LR });
        let mut read = |address: u64| Ok(address.wrapping_add(LOADED_FROM as u64));
        let Some(return_address) = framehop.unwind_frame(address, &mut registers, cache, &mut read).ok()? else {
            return Some(Self::of(Kind::Root));
        };

        let (sp, fp) = arch::sp_and_fp(&registers);
        let offset = |value: usize, base: usize| i32::try_from(value.wrapping_sub(base) as isize).ok();
        let (kind, base) = if offset(sp, SP).is_some() { (Kind::FromSp, SP) } else { (Kind::FromFp, FP) };
        let slot =
            |value, register| if value == register { Some(IN_REGISTER) } else { offset(value, base + LOADED_FROM) };
        let (return_address, fp) = (slot(return_address as usize, LR)?, slot(fp, FP)?);
        Some(Self { kind, caller_sp: offset(sp, base)?, return_address, fp })
    }
}

/// The rules of the sites met so far. Each site has one place, and evicts whatever was there.
pub struct Rules {
    known: Box<[(usize, Rule)]>,
    framehop: FramehopCache,
}

impl Rules {
    const BITS: u32 = 13;

    pub fn new() -> Self {
        // SAFETY: zero is the default rule, at no site. Zeroed by the allocator, a page costs nothing until it is used.
        let known = unsafe { Box::new_zeroed_slice(1 << Self::BITS).assume_init() };
        Self { known, framehop: FramehopCache::new_in() }
    }

    pub fn clear(&mut self) {
        self.known.fill(Default::default());
    }

    #[inline(always)]
    pub fn get(&mut self, modules: &ModuleMap, site: usize) -> Rule {
        let place = place_of(site, Self::BITS);
        match self.known.get(place) {
            Some(&(known, rule)) if known == site => rule,
            _ => self.learn(modules, site, place),
        }
    }

    #[cold]
    fn learn(&mut self, modules: &ModuleMap, site: usize, place: usize) -> Rule {
        let rule = match modules.find(site & !LEAF).map(|module| module.framehop()) {
            None => Rule::of(Kind::Jit),
            Some(None) => return Rule::of(Kind::Unknown),
            Some(Some(framehop)) => Rule::learn(framehop, &mut self.framehop, site).unwrap_or_default(),
        };
        if let Some(known) = self.known.get_mut(place) {
            *known = (site, rule);
        }
        rule
    }
}

/// An address's place in a table of 2<sup>`bits`</sup>, by Fibonacci hashing.
#[inline(always)]
pub fn place_of(address: usize, bits: u32) -> usize {
    address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - bits)
}
