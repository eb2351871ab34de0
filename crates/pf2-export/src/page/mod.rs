//! The offline viewer: one HTML file that holds a profile's data and the scripts that draw it.

mod calls;
mod comparison;
mod document;
mod gvl;
mod html;
mod markers;
mod measures;
mod sources;

use std::io::{self, Write};

use pf2_profile::Profile;
use pf2_profile::query::words::Paths;
use pf2_profile::query::{Basis, Comparison};

use self::document::Document;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Embeds the source text around the lines that the profile names.
    pub sources: bool,
}

/// Writes one HTML page that needs no network.
pub fn write(profile: &Profile, options: &Options, out: impl Write) -> io::Result<()> {
    with_paths(|paths| html::write(&Document::of_profile(profile, options, paths), out))
}

/// Writes a page that shows what changed from one whole run to another.
pub fn write_diff(before: &Profile, after: &Profile, out: impl Write) -> io::Result<()> {
    write_comparison(&Comparison::new(before, after, &Basis::default()).map_err(io::Error::other)?, out)
}

pub fn write_comparison(comparison: &Comparison, out: impl Write) -> io::Result<()> {
    with_paths(|paths| html::write(&Document::of_comparison(comparison, paths), out))
}

/// Files under the current folder are named from there.
fn with_paths<T>(work: impl FnOnce(Paths) -> T) -> T {
    let folder = std::env::current_dir().unwrap_or_default();
    work(Paths { root: folder.to_str().filter(|folder| !folder.is_empty()) })
}
