//! How much memory a profile holds. A vector's spare capacity is left out: pages never written to cost nothing.

use crate::{Profile, Thread};

/// What the allocator adds to each block, on average.
const BLOCK_OVERHEAD: usize = 16;

fn block<T>(rows: &[T]) -> usize {
    if rows.is_empty() { 0 } else { size_of_val(rows) + BLOCK_OVERHEAD }
}

/// Bytes by what holds them.
pub(crate) struct Sizes {
    pub samples: usize,
    pub markers: usize,
    /// Allocations and perf events.
    pub occurrences: usize,
    pub counters: usize,
    pub threads: usize,
    /// Stacks and frames.
    pub stacks: usize,
    pub fields: usize,
    pub texts: usize,
}

impl Sizes {
    pub fn of(profile: &Profile) -> Self {
        let per_thread = |size: fn(&Thread) -> usize| profile.threads.iter().map(size).sum::<usize>();
        let points: usize = profile.counters.iter().map(|counter| block(&counter.points)).sum();
        Self {
            samples: per_thread(|thread| block(&thread.samples)),
            markers: per_thread(|thread| block(&thread.markers)),
            occurrences: per_thread(|thread| block(&thread.allocations) + block(&thread.events)),
            counters: block(&profile.counters) + points,
            threads: block(&profile.threads) + per_thread(|thread| block(thread.name.as_bytes())),
            stacks: profile.stacks.heap_size() + profile.frames.heap_size(),
            fields: profile.fields.heap_size() + profile.fields.iter().map(|(_, pairs)| block(pairs)).sum::<usize>(),
            texts: profile.texts.heap_size()
                + profile.texts.iter().map(|(_, text)| block(text.as_bytes())).sum::<usize>(),
        }
    }
}

impl Profile {
    /// The bytes held. It takes time in proportion to the threads, texts and fields, but not to the samples.
    pub fn heap_size(&self) -> usize {
        let Sizes { samples, markers, occurrences, counters, threads, stacks, fields, texts } = Sizes::of(self);
        samples + markers + occurrences + counters + threads + stacks + fields + texts
    }
}
