//! File formats and reports, one module each.

#![forbid(unsafe_code)]

pub mod format;
pub mod page;
pub mod report;
