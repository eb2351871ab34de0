//! Which stack memory a walk may read.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::memory::{PAGE, first_unreadable, page_of, process_id, read_checked};
use crate::clock::own_tid;

pub const WORD: usize = size_of::<usize>();

/// The most memory that is probed in one go, which bounds the time lost to a wild address.
const LONGEST_PROBE: usize = 8 << 20;

pub trait Stack {
    fn read(&mut self, address: usize) -> Option<usize>;
}

/// What has been learnt of one native thread's own stack. Only that thread may unwind with it.
#[derive(Debug, Default)]
pub struct StackBounds {
    /// `low..high` is known to be readable. `high` is zero until the first walk.
    low: AtomicUsize,
    high: AtomicUsize,
    /// An unreadable page lies just below this, so any lower address is on another stack.
    floor: AtomicUsize,
}

impl StackBounds {
    /// Forgets everything, so that another thread can use these bounds.
    pub fn reset(&self) {
        self.high.store(0, Relaxed);
    }

    /// The end of the thread's own stack, if `sp` is on it and not on that of a fiber.
    fn end_above(&self, sp: usize) -> Option<usize> {
        if self.high.load(Relaxed) == 0 {
            let top = page_of(address_near_top());
            self.floor.store(0, Relaxed);
            self.low.store(top, Relaxed);
            self.high.store(top + PAGE, Relaxed);
        }
        let (low, high) = (self.low.load(Relaxed), self.high.load(Relaxed));
        if sp < low {
            if sp < self.floor.load(Relaxed) || low - sp > LONGEST_PROBE {
                return None;
            }
            // Upwards, because probing below the main thread's stack would make it grow.
            if let Some(gap) = first_unreadable(page_of(sp)..low) {
                self.floor.store(gap + PAGE, Relaxed);
                return None;
            }
            self.low.store(page_of(sp), Relaxed);
        }
        (sp < high).then_some(high)
    }
}

/// The kernel puts its random bytes above the main thread's first frame, and libc its descriptor above any other's.
fn address_near_top() -> usize {
    // SAFETY: both calls only read what was set up before the thread started.
    unsafe {
        (if own_tid() == process_id() { libc::getauxval(libc::AT_RANDOM) } else { libc::pthread_self() as _ }) as _
    }
}

/// The stack that the calling thread is on. Where its end is unknown, pages are probed as the walk reaches them.
pub struct OwnStack {
    sp: usize,
    /// So many bytes from `sp` on can start a readable word.
    readable: usize,
}

impl OwnStack {
    pub fn new(sp: usize, bounds: &StackBounds) -> Self {
        Self { sp, readable: bounds.end_above(sp).map_or(0, |end| (end - sp).saturating_sub(WORD - 1)) }
    }

    #[cold]
    fn probed_up_to(sp: usize, readable: usize, address: usize) -> Option<usize> {
        let known = sp + readable;
        let end = page_of(address.checked_add(WORD - 1)?).checked_add(PAGE)?;
        let is_near = address >= sp && end - known <= LONGEST_PROBE;
        let from = if readable == 0 { sp } else { known + WORD };
        (is_near && first_unreadable(page_of(from)..end).is_none()).then(|| end - sp - (WORD - 1))
    }
}

impl Stack for OwnStack {
    #[inline(always)]
    fn read(&mut self, address: usize) -> Option<usize> {
        if address.wrapping_sub(self.sp) >= self.readable {
            self.readable = Self::probed_up_to(self.sp, self.readable, address)?;
        }
        // SAFETY: memory is readable without a gap from sp to here, and a thread's stack stays while it runs on it.
        Some(unsafe { (address as *const usize).read_unaligned() })
    }
}

/// Another thread's stack, copied a page at a time.
pub struct ForeignStack {
    page: Option<usize>,
    bytes: [u8; PAGE],
}

impl ForeignStack {
    pub fn new() -> Self {
        Self { page: None, bytes: [0; PAGE] }
    }
}

impl Stack for ForeignStack {
    fn read(&mut self, address: usize) -> Option<usize> {
        let page = page_of(address);
        if self.page != Some(page) {
            self.page = read_checked(page, &mut self.bytes).then_some(page);
        }
        self.bytes.get(address - self.page?..)?.first_chunk().copied().map(usize::from_ne_bytes)
    }
}
