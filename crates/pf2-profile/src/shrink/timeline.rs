//! Makes the timeline coarser: within each slice of time, a thread's samples that are alike become one.

use rustc_hash::FxHashMap;

use crate::{Nanos, Profile, Sample};

pub(super) fn coarsen(profile: &mut Profile, slice: Nanos) {
    let rows = |profile: &Profile| profile.count_rows(|thread| thread.samples.len());
    let before = rows(profile);
    profile.threads.iter_mut().for_each(|thread| add_up_slices(&mut thread.samples, slice));
    if rows(profile) < before {
        profile.note_limit("the timeline is coarser: totals are exact, but the order of samples and GVL blame are not");
    }
}

fn add_up_slices(samples: &mut Vec<Sample>, width: Nanos) {
    let mut row_of_key = FxHashMap::default();
    let (mut next, mut kept) = (0, 0);
    while let Some(&Sample { start, .. }) = samples.get(next) {
        let slice_end = Nanos(start.0 - start.0 % width.0) + width;
        // A sample that reaches into the next slice may be a long wait, which must stay where it is.
        let length = samples[next..].iter().take_while(|sample| sample.end() <= slice_end).count().max(1);
        let first_kept = kept;
        for index in next..next + length {
            let sample = samples[index];
            let row = *row_of_key.entry(sample.key()).or_insert(kept);
            if row == kept {
                samples[kept] = sample;
                kept += 1;
            } else {
                samples[row].duration += sample.duration;
            }
        }
        let mut free_from = start;
        for sample in &mut samples[first_kept..kept] {
            row_of_key.remove(&sample.key());
            sample.start = sample.start.max(free_from);
            free_from = sample.end();
        }
        next += length;
    }
    samples.truncate(kept);
}
