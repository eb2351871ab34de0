//! The top of the file, and its threads.

use std::io;
use std::mem::replace;

use pf2_profile::{Nanos, Profile, Thread};
use serde::Serialize;

use super::markers::Markers;
use super::rows::Cutter;
use super::shared::Shared;
use super::{FIREFOX_VERSION, categories, counters, extension};
use crate::format::Sink;
use crate::format::json::{EMPTY, NULL, array, column, object, repeated};

/// The version of Gecko's own format that goes with `FIREFOX_VERSION`.
const GECKO_VERSION: u32 = 36;

pub fn write(profile: &Profile, out: &mut Sink) -> io::Result<()> {
    let mut shared = Shared::new(profile);
    let markers = Markers::new(profile, &mut shared);
    let writer = Writer { profile, shared, markers, cutter: Cutter::new(profile) };
    // The viewer refuses a profile that has no thread.
    let stand_in = profile.threads.is_empty().then(|| Thread { name: "(no samples)".to_owned(), ..Thread::default() });
    let threads = profile.threads.iter().chain(&stand_in).enumerate();
    let file = object! {
        meta: writer.meta(),
        libs: EMPTY,
        shared: writer.shared.to_json(),
        threads: array(threads.map(|(index, thread)| writer.thread(index, thread))),
        counters: counters::list(profile),
        pf2: extension::to_json(profile, writer.cutter),
    };
    Ok(serde_json::to_writer(out, &file)?)
}

struct Writer<'a> {
    profile: &'a Profile,
    shared: Shared<'a>,
    markers: Markers<'a>,
    cutter: Cutter,
}

impl<'a> Writer<'a> {
    fn meta(&self) -> impl Serialize {
        let Profile { meta, stats, .. } = self.profile;
        let extent = self.profile.extent();
        let facts = [("Ruby", meta.ruby.as_str()), ("Time", meta.time_mode.name())].into_iter();
        let facts = facts.chain(stats.notes.iter().map(|note| ("Note", note.as_str())));
        let facts = facts.map(|(label, value)| object! { label: label, format: "string", value: value });
        object! {
            product: "pf2",
            version: GECKO_VERSION,
            preprocessedProfileVersion: FIREFOX_VERSION,
            interval: meta.interval.max(Nanos(1000)).as_ms(),
            startTime: meta.started_at.as_ms(),
            profilingStartTime: extent.start.as_ms(),
            // A range leaves out its own end, which is where the last marker may lie.
            profilingEndTime: (extent.end + Nanos(1000)).as_ms(),
            processType: 0,
            stackwalk: 1,
            // Or the viewer would ask Mozilla's symbol server.
            symbolicated: true,
            symbolicationNotSupported: true,
            sourceCodeIsNotOnSearchfox: true,
            sampleUnits: object! { time: "ms", eventDelay: "ms", threadCPUDelta: "ns" },
            categories: categories::list(),
            markerSchema: self.markers.schemas(),
            extra: [object! { label: "pf2", entries: array(facts) }],
        }
    }

    fn thread(&'a self, index: usize, thread: &'a Thread) -> impl Serialize {
        let required = object! {
            name: &thread.name,
            isMainThread: thread.is_main,
            pid: thread.pid.to_string(),
            tid: thread.id,
            processName: self.profile.meta.processes.get(&thread.pid).map_or("ruby", String::as_str),
            processType: "default",
            processStartupTime: 0,
            processShutdownTime: NULL,
            registerTime: thread.start.as_ms(),
            unregisterTime: thread.end.as_ms(),
            pausedRanges: EMPTY,
            samples: self.samples(thread),
            markers: self.markers.table(index, thread),
        };
        required.with_optional("jsAllocations", (!thread.allocations.is_empty()).then(|| self.allocations(thread)))
    }

    fn samples(&self, thread: &Thread) -> impl Serialize {
        let rows = || self.cutter.rows(thread);
        let gaps = rows().scan(Nanos::ZERO, |previous, row| Some(row.time - replace(previous, row.time)));
        object! {
            stack: array(rows().map(|row| self.shared.stack_of_sample(row.sample))),
            timeDeltas: array(gaps.map(Nanos::as_ms)),
            weight: array(rows().map(|row| row.duration.as_ms())),
            weightType: "tracing-ms",
            threadCPUDelta: array(rows().map(|row| if row.sample.state.uses_cpu() { row.duration.0 } else { 0 })),
            length: self.cutter.counts(thread).sum::<u64>(),
        }
    }

    /// The weights are objects rather than bytes, and the class is the leaf of the stack.
    fn allocations(&self, thread: &Thread) -> impl Serialize {
        // The viewer finds a range by bisection.
        let mut rows: Vec<_> = thread.allocations.iter().collect();
        rows.sort_by_key(|row| row.time);
        let length = rows.len();
        object! {
            time: column(&rows, |row| row.time.as_ms()),
            stack: column(&rows, |row| self.shared.stack_of_class(row.stack, row.class_name)),
            weight: column(&rows, |row| row.count),
            weightType: "samples",
            className: column(&rows, |row| &self.profile.texts[row.class_name]),
            typeName: repeated("", length),
            coarseType: repeated("", length),
            inNursery: repeated(false, length),
            length: length,
        }
    }
}
