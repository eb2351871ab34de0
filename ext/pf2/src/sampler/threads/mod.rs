//! The threads being sampled: their state, their clocks and what triggers their samples.

mod adopt;
mod books;
mod hook;
mod perf_table;
mod registry;
mod settle;
mod slot;
mod stalls;
mod triggers;

pub use adopt::{adopt_current, adopt_threads, rename_thread};
pub use books::{Books, GcStep};
pub use hook::hook;
pub use perf_table::{charge_overflows, close_inherited as close_inherited_perf_events, find as find_perf_event};
pub use registry::{Identity, Registry};
pub use settle::Ended;
pub use slot::{Phase, Seat, Slot, disown_inherited_slots, reserve_key};
pub use stalls::StallWatch;
pub use triggers::Triggers;
