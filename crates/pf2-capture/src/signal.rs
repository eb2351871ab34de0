//! The handler's context.

use core::ffi::c_void;

/// Proof of being inside the signal handler. Code that takes one may not lock, allocate, use TLS or panic.
pub struct InHandler<'a> {
    pub info: &'a libc::siginfo_t,
    pub context: &'a libc::ucontext_t,
    errno: libc::c_int,
}

impl InHandler<'_> {
    /// errno is put back when the token is dropped.
    ///
    /// # Safety
    /// The arguments are those that the kernel gave to a running `SA_SIGINFO` handler.
    pub unsafe fn enter(info: *mut libc::siginfo_t, context: *mut c_void) -> Self {
        // SAFETY: by the contract. errno lives in static TLS, which is read without a call into the loader.
        unsafe { Self { info: &*info, context: &*context.cast(), errno: *libc::__errno_location() } }
    }

    /// Whether the signal landed in another handler, such as Ruby's for a stack overflow, which leaves little room.
    pub fn interrupted_a_handler(&self, sp: usize) -> bool {
        let stack = &self.context.uc_stack;
        sp.wrapping_sub(stack.ss_sp as usize) < stack.ss_size
    }

    /// Whether the thread was returning from a system call.
    pub fn follows_system_call(&self) -> bool {
        let registers = &self.context.uc_mcontext;
        // The `syscall` instruction leaves its return address in rcx.
        #[cfg(target_arch = "x86_64")]
        return registers.gregs.get(libc::REG_RCX as usize) == registers.gregs.get(libc::REG_RIP as usize);
        #[cfg(target_arch = "aarch64")]
        {
            const SVC: u32 = 0xd400_0001;
            let mut instruction = [0; 4];
            crate::unwind::read_checked((registers.pc as usize).wrapping_sub(4), &mut instruction)
                && u32::from_le_bytes(instruction) == SVC
        }
    }
}

impl Drop for InHandler<'_> {
    fn drop(&mut self) {
        // SAFETY: the calling thread's errno is always writable.
        unsafe { *libc::__errno_location() = self.errno };
    }
}
