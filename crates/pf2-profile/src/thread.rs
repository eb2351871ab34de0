use serde::{Deserialize, Serialize};

use crate::{FieldsId, Nanos, StackId, TextId};

/// One thread's track.
#[derive(Clone, Debug, Default, PartialEq)]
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

impl Thread {
    /// Appends a sample. A wait that carries on from the previous one, unchanged, lengthens it instead.
    pub fn push_sample(&mut self, sample: Sample) {
        match self.samples.last_mut() {
            Some(last) if !sample.state.uses_cpu() && last.end() == sample.start && last.key() == sample.key() => {
                last.duration += sample.duration;
            }
            _ => self.samples.push(sample),
        }
    }

    /// The end of the last sample.
    pub fn sampled_until(&self) -> Nanos {
        self.samples.last().map_or(Nanos::ZERO, Sample::end)
    }

    /// The sum of the samples.
    pub fn sampled_time(&self) -> Nanos {
        self.samples.iter().map(|sample| sample.duration).sum()
    }

    /// Passes every moment on the track through `convert`.
    pub(crate) fn move_times(&mut self, convert: impl Fn(Nanos) -> Nanos) {
        let moments = [&mut self.start, &mut self.end].into_iter();
        moments
            .chain(self.samples.iter_mut().map(|sample| &mut sample.start))
            .chain(self.markers.iter_mut().map(|marker| &mut marker.start))
            .chain(self.allocations.iter_mut().map(|allocation| &mut allocation.time))
            .chain(self.events.iter_mut().map(|event| &mut event.time))
            .for_each(|moment| *moment = convert(*moment));
    }

    /// Takes over the rows and the lifetime of `other`. Samples may overlap afterwards.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
        self.samples.extend(other.samples);
        self.markers.extend(other.markers);
        self.allocations.extend(other.allocations);
        self.events.extend(other.events);
    }

    /// Delays each sample that starts before the previous one has ended.
    pub(crate) fn remove_overlaps(&mut self) {
        let mut free_from = Nanos::ZERO;
        for sample in &mut self.samples {
            sample.start = sample.start.max(free_from);
            free_from = sample.end();
        }
    }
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

    /// Everything but the times: samples with equal keys can be added up.
    pub(crate) fn key(&self) -> (StackId, Option<FieldsId>, State, bool, Engine) {
        (self.stack, self.labels, self.state, self.holds_gvl, self.engine)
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

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Interpreter => "interpreter",
            Self::Jit => "jit",
        }
    }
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

impl MarkerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mark => "mark",
            Self::Span => "span",
            Self::Gc => "gc",
            Self::Vm => "vm",
        }
    }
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
