use alloc::boxed::Box;
use core::mem::MaybeUninit;

/// A stack to capture on. Ruby's alternate signal stack has 16 KiB, of which the kernel may take 11, and a hook may
/// run when the thread's own stack is nearly used up.
pub struct ScratchStack(Box<[MaybeUninit<u128>]>);

impl Default for ScratchStack {
    fn default() -> Self {
        Self(Box::new_uninit_slice(128 * 1024 / size_of::<u128>()))
    }
}

impl ScratchStack {
    /// # Safety
    /// `work` neither unwinds nor jumps out.
    pub unsafe fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the memory is aligned to 16 bytes and borrowed for the call; the rest is the contract.
        unsafe { psm::on_stack(self.0.as_mut_ptr().cast(), size_of_val(&*self.0), work) }
    }
}
