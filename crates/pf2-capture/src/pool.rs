//! Decides which of many short episodes, such as waits or GC steps, is worth capturing a stack for.

/// Episodes are laid end to end and sampled at points about an interval apart. Each point takes the time since the one
/// before, so an episode is chosen in proportion to its length and every stack gets its true share on average.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pool {
    pending: u64,
    until_next_point: u64,
}

impl Pool {
    /// Adds an episode, and returns the time to charge to its stack: mostly zero.
    pub fn add(&mut self, episode: u64, interval: u64, dice: &mut Dice) -> u64 {
        if episode >= interval {
            return episode;
        }
        let (mut due, mut left) = (0, episode);
        while left > self.until_next_point {
            // The first point stands at the very start, so that even a short life has a stack.
            let step = if self.until_next_point == 0 { left } else { self.until_next_point };
            due += self.take() + step;
            left -= step;
            // Evenly spaced points would fall in step with a regular program.
            self.until_next_point = dice.around(interval);
        }
        self.pending += left;
        self.until_next_point -= left;
        due
    }

    pub fn pending(&self) -> u64 {
        self.pending
    }

    pub fn take(&mut self) -> u64 {
        core::mem::take(&mut self.pending)
    }
}

/// A small random number generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dice(pub u64);

impl Dice {
    /// Between a half and one and a half times `mean`, which is their mean. Never zero unless `mean` is.
    pub fn around(&mut self, mean: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let half = mean / 2;
        mean - half + ((u128::from(self.0) * u128::from(2 * half + 1)) >> 64) as u64
    }
}
