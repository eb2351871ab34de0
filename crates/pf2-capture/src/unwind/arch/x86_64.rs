use core::arch::asm;

use framehop::UnwindRegsNative;

use super::Registers;

/// YJIT's entry pushes r13, r12 and rbx and leaves rbp alone, so its return address is this many words above sp.
pub const YJIT_RETURN_SLOT: Option<usize> = Some(3);

impl Registers {
    pub fn from_context(context: &libc::ucontext_t) -> Self {
        let get = |index: libc::c_int| context.uc_mcontext.gregs.get(index as usize).map_or(0, |&value| value as usize);
        Self { pc: get(libc::REG_RIP), sp: get(libc::REG_RSP), fp: get(libc::REG_RBP), lr: 0 }
    }

    /// Valid until the calling function returns.
    #[inline(always)]
    pub fn here() -> Self {
        let (pc, sp, fp);
        // SAFETY: only copies registers. The outputs are named so that none of them can be rbp.
        unsafe {
            asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", "nop", out("rax") pc, out("rcx") sp, out("rdx") fp);
        }
        Self { pc, sp, fp, lr: 0 }
    }
}

pub fn to_framehop(registers: Registers) -> UnwindRegsNative {
    UnwindRegsNative::new(registers.pc as u64, registers.sp as u64, registers.fp as u64)
}

pub fn sp_and_fp(registers: &UnwindRegsNative) -> (usize, usize) {
    (registers.sp() as usize, registers.bp() as usize)
}

pub fn without_signature(return_address: usize) -> usize {
    return_address
}

/// A fiber's first function returns to address zero, which a walk notices by itself.
pub fn is_fiber_root(_fp: usize) -> bool {
    false
}

/// Whether `code` ends in `call *%reg` or `call *offset(%reg)`. A call through the GOT does not count.
pub fn ends_in_indirect_call(code: [u8; 8]) -> bool {
    match code {
        [_, _, _, 0xe8, ..] | [_, _, 0xff, 0x15, ..] if !matches!(code, [.., 0xff, 0xd0..=0xd7]) => false,
        [.., 0xff, 0xd0..=0xd7 | 0x10..=0x13 | 0x16 | 0x17]
        | [.., 0xff, 0x14 | 0x50..=0x53 | 0x55..=0x57, _]
        | [.., 0xff, 0x54, _, _]
        | [.., 0xff, 0x90..=0x93 | 0x95..=0x97, _, _, _, _]
        | [.., 0xff, 0x94, _, _, _, _, _] => true,
        _ => false,
    }
}
