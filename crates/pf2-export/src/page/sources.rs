//! Source text around the lines that a profile names.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use pf2_profile::query::words::Paths;
use pf2_profile::{FrameKind, Profile};
use serde::Serialize;

use super::calls::shown_file;

const LINES_AROUND: u32 = 6;
const LARGEST_FILE: u64 = 8 << 20;

#[derive(Serialize)]
pub struct Source<'p> {
    file: Cow<'p, str>,
    lines: Vec<(u32, String)>,
}

/// A file that cannot be read is left out.
pub fn sources<'p>(profile: &'p Profile, paths: Paths) -> Vec<Source<'p>> {
    let mut wanted = BTreeMap::<_, BTreeSet<u32>>::new();
    for (_, frame) in profile.frames.iter().filter(|(_, frame)| frame.kind != FrameKind::Native) {
        if let Some((file, line)) = frame.file.zip(frame.line) {
            let around = line.saturating_sub(LINES_AROUND)..=line.saturating_add(LINES_AROUND);
            wanted.entry((file, shown_file(profile, frame, paths))).or_default().extend(around);
        }
    }
    let sources = wanted.into_iter().filter_map(|((path, shown), numbers)| {
        let text = read(&profile.texts[path])?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let lines = lines.filter(|(number, _)| numbers.contains(number));
        Some(Source { file: shown?, lines: lines.map(|(number, line)| (number, line.to_owned())).collect() })
    });
    sources.collect()
}

fn read(path: &str) -> Option<String> {
    // A pipe or a device could be read for ever.
    fs::metadata(path).ok().filter(|file| file.is_file() && (1..=LARGEST_FILE).contains(&file.len()))?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}
