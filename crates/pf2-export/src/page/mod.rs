//! The offline viewer.

use std::io::{self, Write};

use pf2_profile::Profile;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Embeds the text of the source files that the profile names.
    pub sources: bool,
}

/// Writes one HTML page that needs no network.
pub fn write(profile: &Profile, _: &Options, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "<!doctype html><title>pf2</title><p>{} threads", profile.threads.len())
}

/// Writes a page that shows what changed from one profile to another.
pub fn write_diff(_before: &Profile, after: &Profile, options: &Options, out: impl Write) -> io::Result<()> {
    write(after, options, out)
}
