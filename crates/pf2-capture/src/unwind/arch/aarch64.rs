use core::arch::asm;

use framehop::UnwindRegsNative;

use super::Registers;

/// YJIT builds an ordinary frame record here.
pub const YJIT_RETURN_SLOT: Option<usize> = None;

impl Registers {
    pub fn from_context(context: &libc::ucontext_t) -> Self {
        let machine = &context.uc_mcontext;
        let [.., fp, lr] = machine.regs;
        Self { pc: machine.pc as usize, sp: machine.sp as usize, fp: fp as usize, lr: lr as usize }
    }

    /// Valid until the calling function returns.
    #[inline(always)]
    pub fn here() -> Self {
        let (pc, sp, fp, lr);
        // SAFETY: only copies registers. The outputs are named so that none of them can be x29 or x30.
        unsafe {
            asm!(
                "adr x9, .", "mov x10, sp", "mov x11, x29", "mov x12, x30",
                out("x9") pc, out("x10") sp, out("x11") fp, out("x12") lr,
            );
        }
        Self { pc, sp, fp, lr }
    }
}

pub fn to_framehop(registers: Registers) -> UnwindRegsNative {
    UnwindRegsNative::new(registers.lr as u64, registers.sp as u64, registers.fp as u64)
}

pub fn sp_and_fp(registers: &UnwindRegsNative) -> (usize, usize) {
    (registers.sp() as usize, registers.fp() as usize)
}

/// Pointer authentication signs a saved return address in its top bits.
pub fn without_signature(return_address: usize) -> usize {
    return_address & ((1 << 48) - 1)
}

/// A fiber's first function has its own address for a return address, and a null frame pointer above it.
pub fn is_fiber_root(fp: usize) -> bool {
    fp == 0
}

/// Whether `code` ends in `blr`.
pub fn ends_in_indirect_call(code: [u8; 8]) -> bool {
    (u64::from_le_bytes(code) >> 32) & 0xffff_fc1f == 0xd63f_0000
}
