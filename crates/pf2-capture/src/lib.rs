//! Everything that runs inside the signal handler. Nothing here locks, allocates, touches thread-local storage or
//! panics once it has been constructed.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(
    not(test),
    deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::unreachable)
)]

extern crate alloc;

pub mod account;
pub mod clock;
mod latch;
pub mod pool;
pub mod record;
pub mod ring;
pub mod schedstat;
mod scratch_stack;
mod signal;
mod sync;
mod times;
pub mod unwind;

pub use latch::{Held, Latch};
pub use scratch_stack::ScratchStack;
pub use signal::InHandler;
pub use times::Times;
