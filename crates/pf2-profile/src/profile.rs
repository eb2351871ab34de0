use crate::{Fields, FieldsId, Frame, FrameId, FrameKind, Meta, Nanos, Stacks, Stats, Table, TextId, Texts, Thread};

#[derive(Clone, Debug, Default)]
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
}

/// The readings of one quantity in one process, in time order.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub name: TextId,
    pub pid: u32,
    pub points: Vec<(Nanos, f64)>,
}
