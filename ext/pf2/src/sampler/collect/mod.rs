//! From rings to batches: raw records are interned, then named with the GVL held, then sent to the sessions.

mod batch;
mod collector;
mod labels;
mod origins;
mod tree;

pub use batch::{Batch, Occasion, Place, ThreadInfo};
pub use collector::{Collector, Entry, Whence};
pub use labels::OpenLabels;
pub use origins::Origins;
