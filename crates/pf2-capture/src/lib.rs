//! Everything that runs inside the signal handler. Nothing here locks, allocates, touches thread-local storage or
//! panics once it has been constructed.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(
    not(test),
    deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::unreachable)
)]

extern crate alloc;

pub mod unwind;
