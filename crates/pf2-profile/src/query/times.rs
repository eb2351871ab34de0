use std::ops::{AddAssign, Index, IndexMut};

use crate::{Nanos, State};

/// Time, told apart by the state it was spent in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByState([Nanos; State::ALL.len()]);

impl ByState {
    pub fn all(&self) -> Nanos {
        self.0.iter().copied().sum()
    }

    pub fn on_cpu(&self) -> Nanos {
        self[State::Running] + self[State::Gc]
    }

    pub fn waiting(&self) -> Nanos {
        self.all() - self.on_cpu()
    }
}

impl Index<State> for ByState {
    type Output = Nanos;

    fn index(&self, state: State) -> &Nanos {
        &self.0[state as usize]
    }
}

impl IndexMut<State> for ByState {
    fn index_mut(&mut self, state: State) -> &mut Nanos {
        &mut self.0[state as usize]
    }
}

impl AddAssign for ByState {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, time)| *sum += time);
    }
}
