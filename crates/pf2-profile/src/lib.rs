//! The profile as plain data, and everything that can be done to it without Ruby or the operating system.

#![forbid(unsafe_code)]

mod check;
mod fields;
mod frame;
mod history;
mod merge;
mod meta;
mod profile;
pub mod query;
mod renumber;
pub mod request;
mod shrink;
mod size;
mod stacks;
pub mod synthetic;
mod table;
mod thread;
mod time;
pub mod weave;

pub use fields::{Fields, FieldsId, Value};
pub use frame::{Frame, FrameId, FrameKind};
pub use meta::{Loss, Meta, Stats, TimeMode};
pub use profile::{Counter, Profile};
pub use stacks::{StackId, Stacks};
pub use table::{Id, Table, TextId, Texts};
pub use thread::{Allocation, Engine, EventSample, Marker, MarkerKind, Sample, State, Thread};
pub use time::Nanos;
