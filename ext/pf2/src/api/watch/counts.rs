//! The figures kept for one method.

use std::time::Duration;

use rb_sys::VALUE;

/// Each class in a tally is kept alive, and some programs make one per call.
const MAX_CLASSES: usize = 100;

#[derive(Clone, Default)]
pub struct Tally {
    pub classes: Vec<(VALUE, u64)>,
    pub others: u64,
}

impl Tally {
    pub fn add(&mut self, class: VALUE) {
        if let Some((_, count)) = self.classes.iter_mut().find(|(known, _)| *known == class) {
            *count += 1;
        } else if self.classes.len() < MAX_CLASSES {
            self.classes.push((class, 1));
        } else {
            self.others += 1;
        }
    }
}

/// How often an instruction ran, and with what on top of the stack.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub runs: u64,
    pub truthy: u64,
    pub nil: u64,
}

#[derive(Clone, Default)]
pub struct Counts {
    pub calls: u64,
    /// Calls that a `throw`, or a `break` or `return` in a caller's block, passed through.
    pub jumps: u64,
    pub total_time: Duration,
    pub self_time: Duration,
    pub receivers: Tally,
    /// Receivers that are classes or modules themselves.
    pub module_receivers: Tally,
    pub arguments: Vec<Tally>,
    pub results: Tally,
    /// Exceptions that ended a call.
    pub exceptions: Tally,
    /// Exceptions raised while this was the innermost watched call, rescued or not.
    pub raised: Tally,
    pub sites: Vec<Site>,
}

impl Counts {
    pub fn new(parameters: usize, sites: usize) -> Self {
        Self { arguments: vec![Tally::default(); parameters], sites: vec![Site::default(); sites], ..Self::default() }
    }

    pub fn classes(&self) -> impl Iterator<Item = VALUE> {
        [&self.receivers, &self.module_receivers, &self.results, &self.exceptions, &self.raised]
            .into_iter()
            .chain(&self.arguments)
            .flat_map(|tally| tally.classes.iter().map(|&(class, _)| class))
    }
}
