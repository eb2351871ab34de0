//! Finds the stretches of time that are shown as markers: those with the same labels, and those in the same wait.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pf2_profile::{Profile, Sample};

/// The most stretches of one sort in a file. The longest are kept.
const BUDGET: usize = 20_000;

/// For each thread, the runs of samples with one `key`, each as its first sample lengthened to the end of its last.
pub fn stretches<K: PartialEq>(profile: &Profile, key: impl Fn(&Sample) -> Option<K>) -> Vec<Vec<Sample>> {
    let mut longest = BinaryHeap::new();
    for (index, thread) in profile.threads.iter().enumerate() {
        let mut first = 0;
        for run in thread.samples.chunk_by(|one, next| key(one) == key(next)) {
            let stretch = Reverse((run[run.len() - 1].end() - run[0].start, index, first));
            first += run.len();
            if key(&run[0]).is_none() {
                continue;
            }
            if longest.len() < BUDGET {
                longest.push(stretch);
            } else if let Some(mut shortest) = longest.peek_mut().filter(|shortest| stretch < **shortest) {
                *shortest = stretch;
            }
        }
    }
    let mut of_threads = vec![Vec::new(); profile.threads.len()];
    for Reverse((duration, index, first)) in longest {
        of_threads[index].push(Sample { duration, ..profile.threads[index].samples[first] });
    }
    of_threads.iter_mut().for_each(|stretches| stretches.sort_unstable_by_key(|stretch| stretch.start));
    of_threads
}
