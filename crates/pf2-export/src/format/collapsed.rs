//! Collapsed stacks, as flamegraph.pl reads them: one line for each stack, with its time in microseconds.

use std::io::{self, Write};

use pf2_profile::{Nanos, Profile};

use super::call_tree::CallTree;
use super::{Sink, printable};

pub(super) fn write(profile: &Profile, out: &mut Sink) -> io::Result<()> {
    // The format has no way to escape its separator.
    let mut tree = CallTree::new(profile, |name, _| printable(name).replace(';', ":"));
    let mut unwritten = Nanos::ZERO;
    for (stack, time) in tree.totals(profile.threads.iter().flat_map(|thread| &thread.samples)) {
        // What rounding takes from one line goes to the next, so that the lines add up.
        unwritten += time;
        let microseconds = unwritten.0 / 1000;
        unwritten.0 %= 1000;
        if microseconds == 0 {
            continue;
        }
        let mut separator = "";
        for function in tree.path(stack) {
            out.write_all(separator.as_bytes())?;
            out.write_all(tree.functions[function].as_bytes())?;
            separator = ";";
        }
        writeln!(out, " {microseconds}")?;
    }
    Ok(())
}
