use std::ops::Range;

use crate::{Fields, FieldsId, Frame, FrameId, FrameKind, Meta, Nanos, Stacks, Stats, Table, TextId, Texts, Thread};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub meta: Meta,
    pub stats: Stats,
    pub texts: Texts,
    pub frames: Table<FrameId, Frame>,
    pub stacks: Stacks,
    pub fields: Table<FieldsId, Fields>,
    pub threads: Vec<Thread>,
    pub counters: Vec<Counter>,
}

impl Profile {
    /// The frame that stands in for missing ones, such as `(unsampled)`.
    pub fn note_frame(&mut self, name: &str) -> FrameId {
        let name = self.texts.intern_str(name);
        self.frames.intern(Frame { name, file: None, line: None, kind: FrameKind::Note, library: None })
    }

    /// From the start of the earliest thread to the last moment recorded.
    pub fn extent(&self) -> Range<Nanos> {
        let start = self.threads.iter().map(|thread| thread.start).min().unwrap_or_default();
        let ends = self.threads.iter().map(|thread| thread.end.max(thread.sampled_until()));
        start..ends.fold(self.meta.duration, Nanos::max)
    }
}

/// The readings of one quantity in one process, in time order.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub name: TextId,
    pub pid: u32,
    pub points: Vec<(Nanos, f64)>,
}
