use serde::{Deserialize, Serialize};

use crate::{FieldsId, Nanos, StackId, TextId};

/// One thread's track.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub name: String,
    /// Unique within its process.
    pub id: u64,
    pub pid: u32,
    /// Threads share a GVL when both `pid` and `ractor` are equal. The main Ractor is 0.
    pub ractor: u32,
    pub is_main: bool,
    pub start: Nanos,
    pub end: Nanos,
    /// In time order, and never overlapping.
    pub samples: Vec<Sample>,
    pub markers: Vec<Marker>,
    pub allocations: Vec<Allocation>,
    pub events: Vec<EventSample>,
}

/// A measured stretch of one thread's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub start: Nanos,
    pub duration: Nanos,
    pub stack: StackId,
    pub labels: Option<FieldsId>,
    pub state: State,
    pub holds_gvl: bool,
    pub engine: Engine,
}

impl Sample {
    pub fn end(&self) -> Nanos {
        self.start + self.duration
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    Gc,
    /// Ready to run Ruby while another thread held the GVL.
    GvlWait,
    /// Runnable while the kernel ran something else.
    CpuWait,
    Blocked,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Running, Self::Gc, Self::GvlWait, Self::CpuWait, Self::Blocked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Gc => "gc",
            Self::GvlWait => "gvl_wait",
            Self::CpuWait => "cpu_wait",
            Self::Blocked => "blocked",
        }
    }

    pub fn uses_cpu(self) -> bool {
        matches!(self, Self::Running | Self::Gc)
    }
}

/// What was executing a sample's newest Ruby frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    #[default]
    Unknown,
    Interpreter,
    Jit,
}

/// An instant, or an interval when it has a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub name: TextId,
    pub kind: MarkerKind,
    pub start: Nanos,
    pub duration: Option<Nanos>,
    pub data: Option<FieldsId>,
    /// Spans nest among those of their own fiber. Numbered within the thread.
    pub fiber: u32,
    /// How many markers this one stands for. Above 1, it sums up some that were folded to save memory: `start` is
    /// the earliest of theirs and `duration` is their total.
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MarkerKind {
    Mark,
    Span,
    Gc,
    /// Another event of the VM, such as loading a file.
    Vm,
}

/// A sampled allocation, standing for `count` like it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub time: Nanos,
    pub stack: StackId,
    pub labels: Option<FieldsId>,
    pub class_name: TextId,
    pub count: u64,
}

/// The stack at which a perf counter overflowed, standing for `count` events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventSample {
    pub time: Nanos,
    pub stack: StackId,
    pub labels: Option<FieldsId>,
    pub event: TextId,
    pub count: u64,
}
