//! Questions asked of a profile. The answers are plain data, which reports lay out.
//!
//! Most start from a [`Selection`]: the samples that pass a [`Filter`], summed by stack in a [`CallTree`].

mod blame;
mod compare;
mod contention;
mod findings;
mod groups;
mod hot;
mod idle;
mod regression;
mod repeats;
mod selection;
mod sites;
mod spans;
mod times;
mod tree;
pub mod words;

pub use blame::{Blame, Culprit, Verdict};
pub use compare::{Basis, Change, Comparison, FunctionChange, GroupChange, Per, Side};
pub use contention::{Contention, GroupWait, Waiter};
pub use findings::{Finding, FindingKind};
pub use groups::{Group, Grouping, Library, field, label_key, value_text};
pub use hot::{Hot, Line, Neighbours};
pub use regression::{Judgement, Regression};
pub use repeats::Repeat;
pub use selection::{Filter, Selection};
pub use sites::{Grain, Site, ranked};
pub use spans::{Durations, MarkerStats};
pub use times::ByState;
pub use tree::{CallTree, FunctionId};

/// A question that the profile cannot answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no frame in the profile matches {0:?}")]
    NoFrame(String),
    #[error("no thread matches {0:?}; the profile has {1}")]
    NoThread(String, String),
    #[error("the profile has no label {0:?}; it has {1}")]
    NoLabel(String, String),
    #[error("no sample has the label {0}={1}; its values are {2}")]
    NoLabelValue(String, String, String),
    #[error(
        "nothing to divide by: both profiles need spans with the same `{0}` in their data. --units takes the amounts"
    )]
    NoCommonUnits(String),
    #[error("one profile measures {0} time and the other {1} time, so they cannot be compared")]
    DifferentClocks(&'static str, &'static str),
}
