//! Folds the stacks with the least time into their callers.

use std::cmp::Reverse;

use crate::{Id, Nanos, Profile, StackId};

const FOLDED: &str = "(folded to save memory)";
const ALWAYS_KEPT: usize = 16;

/// The number of stacks that rows refer to, as opposed to those that are only callers.
pub(super) fn variety(profile: &Profile) -> usize {
    own_weights(profile).iter().filter(|&&weight| weight > Nanos::ZERO).count()
}

/// Keeps the hottest third of the stacks. Each of the others becomes a note under its nearest caller that is kept.
pub(super) fn fold_cold(profile: &mut Profile) {
    let keep = (profile.stacks.len() / 3).max(ALWAYS_KEPT);
    if profile.stacks.len() <= keep {
        return;
    }
    let mut weights = own_weights(profile);
    for (stack, parent, _) in profile.stacks.iter().rev() {
        if let Some(parent) = parent {
            weights[parent.index()] = weights[parent.index()] + weights[stack.index()];
        }
    }
    // A caller always ranks before what it calls: it weighs at least as much, and its id is lower.
    let rank = |stack: StackId| (Reverse(weights[stack.index()]), stack);
    let mut ranked: Vec<_> = profile.stacks.iter().map(|(stack, ..)| stack).collect();
    let first_folded = rank(*ranked.select_nth_unstable_by_key(keep, |&stack| rank(stack)).1);

    let mut nearest_kept: Vec<Option<StackId>> = Vec::with_capacity(weights.len());
    for (stack, parent, _) in profile.stacks.iter() {
        let inherited = parent.and_then(|parent| nearest_kept[parent.index()]);
        nearest_kept.push(if rank(stack) < first_folded { Some(stack) } else { inherited });
    }
    let note = profile.note_frame(FOLDED);
    for thread in &mut profile.threads {
        thread.replace_stacks(|stack| match nearest_kept[stack.index()] {
            Some(kept) if kept == stack => stack,
            caller => profile.stacks.push(caller, note),
        });
    }
    profile.record_loss("stacks", ranked.len() - keep, &format!("the coldest stacks end in {FOLDED}"));
}

fn own_weights(profile: &Profile) -> Vec<Nanos> {
    let mut weights = vec![Nanos::ZERO; profile.stacks.len()];
    let unit = profile.weight_of_annotation();
    for thread in &profile.threads {
        let samples = thread.samples.iter().map(|sample| (sample.stack, sample.duration));
        samples
            .chain(thread.allocations.iter().map(|allocation| (allocation.stack, unit)))
            .chain(thread.events.iter().map(|event| (event.stack, unit)))
            .for_each(|(stack, weight)| weights[stack.index()] += weight);
    }
    weights
}
