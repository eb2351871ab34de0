//! pprof's protocol buffer, before compression.

mod proto;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use pf2_profile::{FieldsId, FrameId, Id, Profile, StackId, State, Table, TextId, Texts, Thread, TimeMode};
use prost::Message;
use rustc_hash::FxHashMap;

use super::{Sink, printable, value_text};

const MAPPING_ID: u64 = 1;

/// What a row measures.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Measure {
    Time(State),
    /// Objects of this class.
    Objects(TextId),
    Event(TextId),
}

type Row = (StackId, Option<FieldsId>, Measure);

pub(super) fn write(profile: &Profile, out: &mut Sink) -> io::Result<()> {
    let mut writer = Writer::new(profile);
    // Messages written one after another read as one, so only one sample has to be in memory at a time.
    let mut piece = proto::Profile { samples: vec![proto::Sample::default()], ..Default::default() };
    let mut bytes = Vec::new();
    for thread in &profile.threads {
        let thread_labels = writer.thread_labels(thread);
        for (row, amount) in totals(thread) {
            writer.fill(&mut piece.samples[0], row, signed(amount), &thread_labels);
            bytes.clear();
            piece.encode(&mut bytes)?;
            out.write_all(&bytes)?;
        }
    }
    out.write_all(&writer.finish().encode_to_vec())
}

fn totals(thread: &Thread) -> Vec<(Row, u64)> {
    let mut totals = FxHashMap::<Row, u64>::default();
    let mut add = |row, amount| {
        let total = totals.entry(row).or_default();
        *total = total.saturating_add(amount);
    };
    thread.samples.iter().for_each(|row| add((row.stack, row.labels, Measure::Time(row.state)), row.duration.0));
    thread.allocations.iter().for_each(|row| add((row.stack, row.labels, Measure::Objects(row.class_name)), row.count));
    thread.events.iter().for_each(|row| add((row.stack, row.labels, Measure::Event(row.event)), row.count));
    let mut totals: Vec<_> = totals.into_iter().collect();
    // Neighbours then share most of their frames, which compresses well.
    totals.sort_unstable();
    totals
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

struct Strings(Texts);

impl Strings {
    fn index(&mut self, text: &str) -> i64 {
        self.0.intern_str(&printable(text)).index() as i64
    }

    fn label(&mut self, key: &str, text: &str) -> proto::Label {
        // Pyroscope refuses a whole profile over one key that is not a plain word.
        let mut key = key.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "_");
        if !key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            key.insert(0, '_');
        }
        proto::Label { key: self.index(&key), text: self.index(text) }
    }
}

struct Writer<'a> {
    profile: &'a Profile,
    strings: Strings,
    /// CPU time is always the first.
    columns: Vec<proto::ValueType>,
    wall_column: Option<usize>,
    objects_column: Option<usize>,
    event_columns: BTreeMap<TextId, usize>,
    /// By `FieldsId`, once a sample has needed them.
    labels: FxHashMap<FieldsId, Vec<proto::Label>>,
    state_labels: [proto::Label; State::ALL.len()],
}

impl<'a> Writer<'a> {
    fn new(profile: &'a Profile) -> Self {
        let mut strings = Strings(Texts::default());
        // The format keeps index 0 for the empty string.
        strings.index("");
        let mut columns = Vec::new();
        let mut add_column = |name: &str, unit| {
            columns.push(proto::ValueType { name: strings.index(name), unit: strings.index(unit) });
            columns.len() - 1
        };
        add_column("cpu", "nanoseconds");
        let wall_column = (profile.meta.time_mode == TimeMode::Wall).then(|| add_column("wall", "nanoseconds"));
        let objects = if profile.meta.retained { "inuse_objects" } else { "alloc_objects" };
        let has_objects = profile.threads.iter().any(|thread| !thread.allocations.is_empty());
        let objects_column = has_objects.then(|| add_column(objects, "count"));
        let events: BTreeSet<_> =
            profile.threads.iter().flat_map(|thread| &thread.events).map(|row| row.event).collect();
        let event_columns =
            events.into_iter().map(|event| (event, add_column(&profile.texts[event], "count"))).collect();
        let state_labels = State::ALL.map(|state| strings.label("state", state.name()));
        Self {
            profile,
            strings,
            columns,
            wall_column,
            objects_column,
            event_columns,
            labels: <_>::default(),
            state_labels,
        }
    }

    /// A track that pools several threads or processes has no name or no pid.
    fn thread_labels(&mut self, thread: &Thread) -> Vec<proto::Label> {
        let name = (!thread.name.is_empty()).then(|| self.strings.label("thread", &thread.name));
        let pid = (thread.pid != 0).then(|| self.strings.label("pid", &thread.pid.to_string()));
        name.into_iter().chain(pid).collect()
    }

    fn fill(&mut self, sample: &mut proto::Sample, row: Row, amount: i64, thread_labels: &[proto::Label]) {
        let ((stack, fields, measure), profile) = (row, self.profile);
        sample.location_ids.clear();
        sample.location_ids.extend(profile.stacks.frames(stack).map(id_from_one));

        let (columns, label) = match measure {
            Measure::Time(state) => {
                ([state.uses_cpu().then_some(0), self.wall_column], Some(self.state_labels[state as usize]))
            }
            Measure::Objects(class) => {
                ([self.objects_column, None], Some(self.strings.label("class", &profile.texts[class])))
            }
            Measure::Event(event) => ([Some(self.event_columns[&event]), None], None),
        };
        sample.values.clear();
        sample.values.resize(self.columns.len(), 0);
        columns.into_iter().flatten().for_each(|column| sample.values[column] = amount);

        sample.labels.clear();
        if let Some(fields) = fields {
            sample.labels.extend_from_slice(self.labels.entry(fields).or_insert_with(|| {
                let pairs = profile.fields[fields].iter();
                pairs
                    .map(|&(key, value)| self.strings.label(&profile.texts[key], &value_text(profile, value)))
                    .collect()
            }));
        }
        // The program's own label wins over one of ours with the same key.
        for &label in thread_labels.iter().chain(&label) {
            if sample.labels.iter().all(|taken| taken.key != label.key) {
                sample.labels.push(label);
            }
        }
    }

    /// Everything but the samples.
    fn finish(self) -> proto::Profile {
        let Self { profile, mut strings, columns, wall_column, .. } = self;
        let mut functions = Table::<FrameId, (TextId, Option<TextId>)>::default();
        let locations = profile.frames.iter().map(|(id, frame)| {
            let function_id = id_from_one(functions.intern((frame.name, frame.file.or(frame.library))));
            let line = proto::Line { function_id, line: frame.line.unwrap_or(0).into() };
            proto::Location { id: id_from_one(id), mapping_id: MAPPING_ID, lines: vec![line] }
        });
        let locations = locations.collect();
        let functions = functions.iter().map(|(id, &(name, file))| proto::Function {
            id: id_from_one(id),
            name: strings.index(&profile.texts[name]),
            filename: file.map_or(0, |file| strings.index(&profile.texts[file])),
        });
        let functions = functions.collect();
        // Says that the names are final, or pprof looks for a binary to read them from.
        let mapping = proto::Mapping {
            id: MAPPING_ID,
            filename: strings.index(profile.meta.processes.values().next().map_or("ruby", String::as_str)),
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        };
        let time = columns[wall_column.unwrap_or(0)];
        proto::Profile {
            sample_types: columns,
            samples: Vec::new(),
            mappings: vec![mapping],
            locations,
            functions,
            time_nanos: signed(profile.meta.started_at.0),
            duration_nanos: signed(profile.meta.duration.0),
            period_type: Some(time),
            period: signed(profile.meta.interval.0),
            comments: profile.stats.notes.iter().map(|note| strings.index(note)).collect(),
            default_sample_type: time.name,
            strings: strings.0.iter().map(|(_, text)| text.to_string()).collect(),
        }
    }
}

/// pprof keeps id 0 for "none".
fn id_from_one(id: FrameId) -> u64 {
    id.index() as u64 + 1
}
