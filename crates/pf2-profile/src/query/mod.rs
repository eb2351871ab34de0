//! Questions asked of a profile. The answers are plain data, which reports put into words.

mod blame;

pub use blame::{Blame, Culprit, Verdict};
