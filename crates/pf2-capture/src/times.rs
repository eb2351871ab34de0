use core::ops::AddAssign;

/// Nanoseconds by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    pub blocked: u64,
    pub cpu_wait: u64,
    pub gvl_wait: u64,
    pub gc: u64,
    pub running: u64,
}

impl Times {
    /// In the order in which a thread passes through the states.
    pub fn to_array(self) -> [u64; 5] {
        [self.blocked, self.cpu_wait, self.gvl_wait, self.gc, self.running]
    }

    pub fn from_array([blocked, cpu_wait, gvl_wait, gc, running]: [u64; 5]) -> Self {
        Self { blocked, cpu_wait, gvl_wait, gc, running }
    }

    pub fn total(self) -> u64 {
        self.to_array().iter().sum()
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.blocked += other.blocked;
        self.cpu_wait += other.cpu_wait;
        self.gvl_wait += other.gvl_wait;
        self.gc += other.gc;
        self.running += other.running;
    }
}
