//! Reports. Each builds a [`Document`], which is then laid out for a terminal, as Markdown or as JSON.

mod allocations;
mod annotate;
mod breakdown;
mod check;
mod diff;
mod document;
mod gvl;
mod json;
mod markdown;
mod markers;
mod overview;
mod terminal;
mod top;

use std::io::{self, Write};

pub use annotate::annotate;
pub use check::{Budget, Outcome, calibrated, calibration, check};
pub use diff::{comparison, diff};
pub use document::Document;
pub use gvl::gvl;
use pf2_profile::Profile;
use pf2_profile::query::words::Paths;
use pf2_profile::query::{self, Filter, Selection};
use serde::Deserialize;
pub use top::top;

/// What to report and how. Each report reads the options that apply to it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub filter: Filter,
    /// Rows in a table.
    pub limit: Option<usize>,
    /// `thread`, `gem` or a label.
    pub by: Option<String>,
    pub callers: Option<String>,
    pub callees: Option<String>,
    pub spans: bool,
    pub markers: bool,
    pub allocations: bool,
    /// Where `annotate` looks for source files.
    pub source_directory: Option<String>,
    /// Whether `annotate` shows libraries too, and whole files.
    pub libraries: bool,
    pub full: bool,
    /// The label that `diff` counts units of work by, or `run`; or else the number of units in each profile.
    pub per: Option<String>,
    pub units: Option<(f64, f64)>,
    /// The slowdown that `check` must catch, in percent.
    pub threshold: Option<f64>,
    pub machine_factor: Option<f64>,
    pub budgets: Vec<Budget>,
    pub json: bool,
    pub color: bool,
    /// Without one, nothing is cut or wrapped.
    pub width: Option<usize>,
    /// The folder that paths are shown relative to.
    pub root: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Query(#[from] query::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the profile has no allocations; record it with --allocations N")]
    NoAllocations,
    #[error("the baseline has no samples; record it again")]
    EmptyBaseline,
}

impl Options {
    /// The defaults, with paths relative to the current folder.
    pub fn here() -> Self {
        let root = std::env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned());
        Self { root, ..Self::default() }
    }

    pub fn render(&self, document: &Document) -> String {
        if self.json { json::render(document) } else { terminal::render(document, self.color, self.width) }
    }

    fn paths(&self) -> Paths<'_> {
        Paths { root: self.root.as_deref() }
    }

    fn rows(&self, usual: usize) -> usize {
        self.limit.unwrap_or(usual)
    }
}

/// Writes the report that `pf2 top` prints, without colour.
pub fn write_text(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    let options = Options::here();
    out.write_all(options.render(&top(profile, &options).map_err(io::Error::other)?).as_bytes())
}

/// The main facts in a few lines.
pub fn summary(profile: &Profile) -> String {
    let options = Options::here();
    options.render(&overview::summary(&Selection::whole(profile), &options))
}
