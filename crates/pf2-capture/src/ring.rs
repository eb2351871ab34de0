//! A lock-free queue of words between one producer and one consumer.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicU64, AtomicUsize, zeroed_words};

struct Shared {
    words: Box<[AtomicU64]>,
    published: AtomicUsize,
    consumed: AtomicUsize,
}

impl Shared {
    #[inline]
    fn word(&self, position: usize) -> Option<&AtomicU64> {
        self.words.get(position & (self.words.len() - 1))
    }
}

/// The two ends of a ring with room for at least `words`.
pub fn ring(words: usize) -> (Producer, Consumer) {
    let words = zeroed_words(words.next_power_of_two());
    let shared = Arc::new(Shared { words, published: AtomicUsize::new(0), consumed: AtomicUsize::new(0) });
    (Producer { shared: Arc::clone(&shared), position: 0 }, Consumer { shared, position: 0, end: 0 })
}

pub struct Producer {
    shared: Arc<Shared>,
    position: usize,
}

impl Producer {
    pub fn capacity(&self) -> usize {
        self.shared.words.len()
    }

    pub fn room(&self) -> usize {
        self.capacity() - self.position.wrapping_sub(self.shared.consumed.load(Acquire))
    }

    /// The caller has checked [`Self::room`]. The consumer sees nothing before [`Self::publish`].
    #[inline]
    pub fn push(&mut self, word: u64) {
        if let Some(place) = self.shared.word(self.position) {
            place.store(word, Relaxed);
        }
        self.position = self.position.wrapping_add(1);
    }

    pub fn publish(&mut self) {
        self.shared.published.store(self.position, Release);
    }
}

pub struct Consumer {
    shared: Arc<Shared>,
    position: usize,
    end: usize,
}

impl Consumer {
    /// Gives back the room of the words read so far, and makes newly published ones readable.
    pub fn refresh(&mut self) {
        self.shared.consumed.store(self.position, Release);
        self.end = self.shared.published.load(Acquire);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u64> {
        if self.position == self.end {
            return None;
        }
        let word = self.shared.word(self.position)?.load(Relaxed);
        self.position = self.position.wrapping_add(1);
        Some(word)
    }
}
