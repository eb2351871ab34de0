//! Deep native stacks of varied frames.

use std::hint::black_box;

type Level = fn(usize, u64, &mut dyn FnMut());

const LEVELS: [Level; 8] =
    [level::<1>, level::<2>, level::<5>, level::<9>, level::<14>, level::<20>, level::<31>, level::<44>];

/// Calls `leaf` under `depth` frames, whose functions and sizes follow from `seed`.
#[inline(always)]
pub fn nest(depth: usize, seed: u64, leaf: &mut dyn FnMut()) {
    let seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
    black_box(LEVELS[(seed >> 61) as usize])(depth - 1, seed, leaf);
}

fn level<const WORDS: usize>(depth: usize, seed: u64, leaf: &mut dyn FnMut()) {
    let locals = black_box([seed; WORDS]);
    if depth == 0 {
        leaf()
    } else {
        nest(depth, seed, leaf)
    }
    black_box(&locals);
}
