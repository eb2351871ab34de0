//! Reports for the terminal.

use std::io::{self, Write};

use pf2_profile::{Nanos, Profile, State};

/// Writes the report that `pf2 top` prints, without colour.
pub fn write_text(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    out.write_all(summary(profile).as_bytes())
}

/// The main facts in a few lines.
pub fn summary(profile: &Profile) -> String {
    let line = |state: &State| {
        let samples = profile.threads.iter().flat_map(|thread| &thread.samples);
        let time: Nanos = samples.filter(|sample| sample.state == *state).map(|sample| sample.duration).sum();
        format!("{}: {:.1} ms\n", state.name(), time.as_ms())
    };
    State::ALL.iter().map(line).collect()
}
