use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Nanos;

/// How and where a profile was recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meta {
    /// The Unix time from which every moment in the profile is counted.
    pub started_at: Nanos,
    pub duration: Nanos,
    pub time_mode: TimeMode,
    /// The interval that was asked for.
    pub interval: Nanos,
    /// `RUBY_DESCRIPTION`.
    pub ruby: String,
    /// The program's name by process id, without its arguments.
    pub processes: BTreeMap<u32, String>,
    /// Whether the allocations are only those still alive at the end.
    pub retained: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeMode {
    #[default]
    Wall,
    Cpu,
    ProcessCpu,
}

impl TimeMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Cpu => "cpu",
            Self::ProcessCpu => "process_cpu",
        }
    }
}

/// How the recording went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// Stacks captured. Neighbours that are alike share a row, so a profile can have fewer.
    pub samples: u64,
    /// How many of those were triggered by CPU time, and the CPU time they covered.
    pub cpu_samples: u64,
    pub cpu_time: Nanos,
    /// By cause, such as `ring_full`.
    pub dropped: BTreeMap<String, Loss>,
    /// Time spent inside pf2.
    pub own_time: Nanos,
    /// The part of `own_time` spent capturing, in the signal handler and the VM's hooks.
    pub capture_time: Nanos,
    /// Samples taken by signal whose native stack did not reach its root.
    pub partial_unwinds: u64,
    /// The most bytes that pf2 held at once.
    pub own_memory: u64,
    /// Whole sentences on whatever made the recording differ from what was asked for.
    pub notes: BTreeSet<String>,
}

impl Stats {
    /// The mean CPU time between two samples.
    pub fn interval_delivered(&self) -> Option<Nanos> {
        self.cpu_time.0.checked_div(self.cpu_samples).map(Nanos)
    }

    /// Counts a loss under its cause.
    pub fn add_loss(&mut self, cause: &str, loss: Loss) {
        let total = self.dropped.entry(cause.to_owned()).or_default();
        total.count = total.count.saturating_add(loss.count);
        total.time += loss.time;
    }

    /// Adds the figures of another recording.
    pub fn add(&mut self, other: &Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.cpu_samples = self.cpu_samples.saturating_add(other.cpu_samples);
        self.cpu_time += other.cpu_time;
        self.own_time += other.own_time;
        self.capture_time += other.capture_time;
        self.partial_unwinds = self.partial_unwinds.saturating_add(other.partial_unwinds);
        self.own_memory = self.own_memory.max(other.own_memory);
        self.notes.extend(other.notes.iter().cloned());
        for (cause, &loss) in &other.dropped {
            self.add_loss(cause, loss);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    pub count: u64,
    /// Time left without a stack. It is zero where the next sample took the time over.
    pub time: Nanos,
}
