//! The primitives that loom replaces when it explores every interleaving.

#[cfg(not(loom))]
pub use core::sync::atomic::{AtomicU64, AtomicUsize, fence};
#[cfg(loom)]
pub use loom::sync::atomic::{AtomicU64, AtomicUsize, fence};

#[cfg(not(loom))]
pub fn yield_now() {
    // SAFETY: takes no arguments.
    unsafe { libc::sched_yield() };
}
#[cfg(loom)]
pub use loom::thread::yield_now;

/// Untouched pages cost no memory, so the words are zeroed by the allocator.
#[cfg(not(loom))]
pub fn zeroed_words(count: usize) -> alloc::boxed::Box<[AtomicU64]> {
    // SAFETY: zero is a valid `AtomicU64`.
    unsafe { alloc::boxed::Box::new_zeroed_slice(count).assume_init() }
}
#[cfg(loom)]
pub fn zeroed_words(count: usize) -> alloc::boxed::Box<[AtomicU64]> {
    (0..count).map(|_| AtomicU64::new(0)).collect()
}
