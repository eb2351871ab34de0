//! Counters as the viewer draws them: a line that adds up the changes.

use pf2_profile::{Counter, Profile};
use serde::Serialize;

use crate::format::json::{NULL, array, object};

/// The viewer hangs each counter on a thread, so one whose process has none is only in the `pf2` key.
pub fn list(profile: &Profile) -> impl Serialize {
    let mut thread_of_process = rustc_hash::FxHashMap::default();
    for (index, thread) in profile.threads.iter().enumerate() {
        let chosen = thread_of_process.entry(thread.pid).or_insert(index);
        if thread.is_main {
            *chosen = index;
        }
    }
    let drawable = profile.counters.iter().filter(|counter| !counter.points.is_empty());
    array(drawable.filter_map(move |counter| Some(track(profile, counter, *thread_of_process.get(&counter.pid)?))))
}

fn track<'a>(profile: &'a Profile, counter: &'a Counter, thread: usize) -> impl Serialize + use<'a> {
    let name = &profile.texts[counter.name];
    // The viewer ignores the first change, so the line starts with a point at zero.
    let points =
        || counter.points.first().map(|&(time, _)| (time, 0.0)).into_iter().chain(counter.points.iter().copied());
    let changes = points().scan(0.0, |previous, (_, value)| Some(value - std::mem::replace(previous, value)));
    let row =
        |source, label| object! { type: "value", source: source, format: object! { unit: "number" }, label: label };
    object! {
        name: name,
        category: "Ruby",
        description: name,
        pid: counter.pid.to_string(),
        mainThreadIndex: thread,
        samples: object! {
            time: array(points().map(|(time, _)| time.as_ms())),
            count: array(changes),
            length: counter.points.len() + 1,
        },
        display: object! {
            graphType: "line-accumulated",
            unit: "",
            color: "teal",
            markerSchemaLocation: NULL,
            sortWeight: 50,
            label: name,
            tooltipRows: [row("accumulated", "Value, above the lowest in view"), row("count", "Change")],
        },
    }
}
