//! The stored format: the Firefox Profiler's processed JSON, with a `pf2` key for what that cannot hold.
//!
//! Each shared table starts with the profile's own rows, under their own indexes. Rows that exist only for the
//! viewer come after them, and loading ignores those. docs/file-format.md describes the layout.

mod categories;
mod counters;
mod extension;
mod markers;
mod read;
mod rows;
mod shared;
mod stretches;
mod write;

pub(super) use read::read;
pub(super) use write::write;

/// The version of the `pf2` key. Raise it for any change that an older pf2 would misread.
pub(super) const VERSION: u64 = 1;
const FIREFOX_VERSION: u64 = 70;
