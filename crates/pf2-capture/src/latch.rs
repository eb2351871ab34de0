//! A lock that a signal handler may try. It has no queue, and a handler never waits for it.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crate::sync::{AtomicUsize, fence, yield_now};

#[derive(Default)]
pub struct Latch<T> {
    /// Odd while held. It only grows, which tells one holder from the next.
    turn: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: `turn` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Latch<T> {}

impl<T> Latch<T> {
    pub fn new(value: T) -> Self {
        Self { turn: AtomicUsize::new(0), value: UnsafeCell::new(value) }
    }

    pub fn try_hold(&self) -> Option<Held<'_, T>> {
        // No compare-and-swap, which would fail whenever a handler took its turn between these two.
        let was_free = self.turn.load(Relaxed) & 1 == 0 && self.turn.fetch_or(1, Acquire) & 1 == 0;
        // Made only on success, since dropping one releases the latch.
        if was_free { Some(Held { latch: self }) } else { None }
    }

    /// Not for the handler, which may have interrupted the holder.
    pub fn hold(&self) -> Held<'_, T> {
        loop {
            match self.try_hold() {
                Some(held) => return held,
                None => yield_now(),
            }
        }
    }

    /// Waits for the present holder, if any. A later holder that calls [`Held::announce`] sees whatever this thread
    /// wrote before the call.
    pub fn wait_for_holder(&self) {
        fence(SeqCst);
        let turn = self.turn.load(Acquire);
        while turn & 1 == 1 && self.turn.load(Acquire) == turn {
            yield_now();
        }
    }
}

pub struct Held<'a, T> {
    latch: &'a Latch<T>,
}

impl<T> Held<'_, T> {
    /// The holder's half of [`Latch::wait_for_holder`].
    pub fn announce(&self) {
        fence(SeqCst);
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the latch is held.
        unsafe { &*self.latch.value.get() }
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the latch is held.
        unsafe { &mut *self.latch.value.get() }
    }
}

impl<T> Drop for Held<'_, T> {
    fn drop(&mut self) {
        self.latch.turn.fetch_add(1, Release);
    }
}
