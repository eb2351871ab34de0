//! The profile as plain data, and everything that can be done to it without Ruby or the operating system.

#![forbid(unsafe_code)]

mod fields;
mod frame;
mod meta;
mod profile;
pub mod query;
pub mod request;
mod stacks;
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
