//! speedscope's own format, with one sampled profile for each thread.

use std::cmp::Reverse;
use std::io;

use pf2_profile::{Id, Nanos, Profile, StackId, Thread};
use serde::Serialize;

use super::Sink;
use super::call_tree::CallTree;
use super::json::{array, object};

/// The format spells out every frame of every sample. Beyond this many, each stack is written once, with its total.
const MOST_FRAMES_IN_TIME_ORDER: usize = 10_000_000;

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Function<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

pub(super) fn write(profile: &Profile, out: &mut Sink) -> io::Result<()> {
    let mut tree = CallTree::new(profile, |name, frame| Function {
        name,
        file: frame.and_then(|frame| frame.file).map(|file| &*profile.texts[file]),
    });
    let in_time_order = count_frames(profile) <= MOST_FRAMES_IN_TIME_ORDER;
    let mut rows_of = |thread: &Thread| match in_time_order {
        true => thread.samples.iter().map(|sample| (tree.stack_of(sample), sample.duration)).collect(),
        false => tree.totals(&thread.samples),
    };
    let sampled = || profile.threads.iter().filter(|thread| !thread.samples.is_empty());
    let tracks: Vec<_> =
        sampled().map(|thread| (track_name(profile, thread, in_time_order), rows_of(thread))).collect();
    let cpu_time = |thread: &Thread| -> Nanos {
        thread.samples.iter().filter(|sample| sample.state.uses_cpu()).map(|sample| sample.duration).sum()
    };
    let busiest = sampled().enumerate().min_by_key(|(_, thread)| Reverse(cpu_time(thread)));

    // speedscope refuses a file that has no profile.
    let nothing = tracks.is_empty().then(|| ("(no samples)".to_owned(), Vec::new()));
    let file = object! {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        exporter: concat!("pf2@", env!("CARGO_PKG_VERSION")),
        name: profile.meta.processes.values().next().map_or("Ruby", String::as_str),
        activeProfileIndex: busiest.map_or(0, |(index, _)| index),
        shared: object! { frames: array(tree.functions.iter().map(|(_, function)| function)) },
        profiles: array(tracks.iter().chain(&nothing).map(|(name, rows)| track(&tree, name, rows))),
    };
    Ok(serde_json::to_writer(out, &file)?)
}

fn track(tree: &CallTree<Function>, name: &str, rows: &[(StackId, Nanos)]) -> impl Serialize {
    object! {
        type: "sampled",
        name: name,
        unit: "milliseconds",
        startValue: 0,
        endValue: rows.iter().map(|&(_, time)| time).sum::<Nanos>().as_ms(),
        samples: array(rows.iter().map(|&(stack, _)| array(tree.path(stack).into_iter().map(Id::index)))),
        weights: array(rows.iter().map(|(_, time)| time.as_ms())),
    }
}

fn track_name(profile: &Profile, thread: &Thread, in_time_order: bool) -> String {
    let pid = if profile.meta.processes.len() > 1 { format!(" (pid {})", thread.pid) } else { String::new() };
    format!("{}{pid}{}", thread.name, if in_time_order { "" } else { " (totals, not in time order)" })
}

fn count_frames(profile: &Profile) -> usize {
    let mut depths = Vec::with_capacity(profile.stacks.len());
    for (_, parent, _) in profile.stacks.iter() {
        depths.push(1 + parent.map_or(0, |parent| depths[parent.index()]));
    }
    profile.threads.iter().flat_map(|thread| &thread.samples).map(|sample| depths[sample.stack.index()]).sum()
}
