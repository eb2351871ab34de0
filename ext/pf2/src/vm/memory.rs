//! Two ways for the view to read the VM's memory.

use pf2_capture::unwind::read_checked;
use rustc_hash::FxHashMap;

pub trait Memory {
    fn word(&mut self, address: u64) -> Option<u64>;
}

/// Plain loads.
pub struct Direct(());

impl Direct {
    /// # Safety
    /// The view has passed its check, the thread that will be read is the caller or cannot run Ruby meanwhile, and no
    /// object moves.
    pub unsafe fn new() -> Self {
        Self(())
    }
}

impl Memory for Direct {
    #[inline(always)]
    fn word(&mut self, address: u64) -> Option<u64> {
        // SAFETY: the contract of `new`, under which the view follows only valid pointers.
        Some(unsafe { (address as *const u64).read_volatile() })
    }
}

/// Reads that cannot fault, for a thread that might wake. What they give means something only if it did not.
#[derive(Default)]
pub struct Checked(FxHashMap<u64, Option<[u8; BLOCK]>>);

const BLOCK: usize = 1024;

impl Memory for Checked {
    fn word(&mut self, address: u64) -> Option<u64> {
        let offset = address as usize % BLOCK;
        let block = self.0.entry(address - offset as u64).or_insert_with_key(|&start| {
            let mut block = [0; BLOCK];
            read_checked(start as usize, &mut block).then_some(block)
        });
        Some(u64::from_ne_bytes(*block.as_ref()?[offset..].first_chunk()?))
    }
}
