//! Time by thread, by the value of a label, and by library.

use std::borrow::Cow;
use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::tree::inherit;
use super::words::choices;
use super::{ByState, Durations, Error, Grain, Selection, Site};
use crate::{FieldsId, FrameKind, Id, MarkerKind, Nanos, Profile, TextId, Value};

/// A way to sort samples into named groups.
pub struct Grouping {
    pub names: Vec<String>,
    /// The label, and the group of each set of fields. Group 0 is for samples without the label.
    label: Option<(TextId, Vec<usize>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub index: usize,
    pub times: ByState,
    pub idle: Nanos,
    /// The spans whose data has the label with this value: its requests or jobs.
    pub units: Durations,
    pub hottest: Option<Site>,
}

#[derive(Clone, Debug)]
pub struct Library<'p> {
    pub name: &'p str,
    pub own: ByState,
    pub total: ByState,
}

impl Grouping {
    /// By `thread`, or else by the label of that name.
    pub fn new(profile: &Profile, by: &str) -> Result<Self, Error> {
        if by.trim().eq_ignore_ascii_case("thread") {
            return Ok(Self { names: thread_names(profile), label: None });
        }
        let key = label_key(profile, by)?;
        let mut names = IndexSet::from([Cow::Owned(format!("(no {})", profile.texts[key]))]);
        let mut group = |fields| field(profile, Some(fields), key).map_or(0, |value| names.insert_full(value).0);
        let groups = profile.fields.iter().map(|(fields, _)| group(fields)).collect();
        Ok(Self { names: names.into_iter().map(Cow::into_owned).collect(), label: Some((key, groups)) })
    }

    pub fn label(&self) -> Option<TextId> {
        self.label.as_ref().map(|(key, _)| *key)
    }

    /// Whether the group is that of the samples without the label.
    pub fn is_rest(&self, group: usize) -> bool {
        self.label.is_some() && group == 0
    }

    pub fn of(&self, thread: usize, fields: Option<FieldsId>) -> usize {
        self.label.as_ref().map_or(thread, |(_, groups)| fields.map_or(0, |fields| groups[fields.index()]))
    }
}

impl<'p> Selection<'p> {
    /// The groups that have any time or spans, the busiest first.
    pub fn groups(&self, grouping: &Grouping) -> Vec<Group> {
        let mut groups: Vec<_> = (0..grouping.names.len()).map(|index| Group { index, ..Group::default() }).collect();
        let mut weights = vec![Vec::new(); groups.len()];
        for &(thread, sample) in &self.samples {
            let group = grouping.of(thread, sample.labels);
            groups[group].times[sample.state] += sample.duration;
            weights[group].push((sample.stack, sample.duration.0));
        }
        for (index, thread) in self.threads() {
            groups[grouping.of(index, None)].idle += self.idle_times[index];
            for span in thread.markers.iter().filter(|it| it.kind == MarkerKind::Span && grouping.label.is_some()) {
                let group = grouping.of(index, span.data);
                if !grouping.is_rest(group) && self.agrees_with_labels(span.data) {
                    groups[group].units.add(span);
                }
            }
        }
        for (group, weights) in groups.iter_mut().zip(weights) {
            group.hottest = self.tree.sites(weights, Grain::Method, 1).pop();
            group.units.sort();
        }
        groups.retain(|group| group.times.all() + group.idle > Nanos::ZERO || group.units.count > 0);
        groups.sort_by_key(|group| Reverse(group.times.all()));
        groups
    }

    /// Time by gem, the most of its own first. A core method or a native function belongs to its caller.
    pub fn libraries(&self) -> Vec<Library<'p>> {
        let profile = self.profile;
        let mut names = IndexSet::from(["(no Ruby code)"]);
        let of_frame = profile.frames.iter().map(|(_, frame)| {
            let name = match (frame.kind, frame.library.map(|library| &*profile.texts[library])) {
                (FrameKind::App, _) => "(app)",
                (FrameKind::Gem | FrameKind::Stdlib | FrameKind::CMethod, Some(gem)) => gem,
                (FrameKind::Gem, None) => "(other gems)",
                (FrameKind::Stdlib, None) if frame.file.is_some_and(|file| !profile.texts[file].starts_with('<')) => {
                    "(stdlib)"
                }
                _ => return None,
            };
            Some(names.insert_full(name).0)
        });
        let of_frame: Vec<_> = of_frame.collect();
        let of_leaf = |stack| of_frame[profile.stacks.leaf(stack).index()];
        let newest = inherit(profile, 0, |above, stack, _| of_leaf(stack).unwrap_or(above));
        let own = self.tree.sums(&self.times, names.len(), |stack| Some(newest[stack.index()]));
        let mut totals = self.tree.totals(&self.times, names.len(), of_leaf);
        totals[0] = own[0];
        let libraries = names.into_iter().zip(own).zip(totals).map(|((name, own), total)| Library { name, own, total });
        let mut libraries: Vec<_> = libraries.filter(|it| it.total.all() > Nanos::ZERO).collect();
        libraries.sort_by_key(|it| Reverse((it.own.all(), it.total.all())));
        libraries
    }

    /// Whether a span's data has no value other than the one that the filter asks of a label.
    fn agrees_with_labels(&self, data: Option<FieldsId>) -> bool {
        self.filter.labels.iter().all(|(key, wanted)| {
            let value = self.profile.texts.find(key.as_str()).and_then(|key| field(self.profile, data, key));
            value.is_none_or(|value| value == *wanted)
        })
    }
}

/// The value under `key`, as text.
pub fn field(profile: &Profile, fields: Option<FieldsId>, key: TextId) -> Option<Cow<'_, str>> {
    profile.fields[fields?].iter().find(|(name, _)| *name == key).map(|(_, value)| value_text(profile, *value))
}

pub fn value_text(profile: &Profile, value: Value) -> Cow<'_, str> {
    match value {
        Value::Nil => "nil".into(),
        Value::Bool(flag) => flag.to_string().into(),
        Value::Integer(number) => number.to_string().into(),
        Value::Float(bits) => format!("{:?}", f64::from_bits(bits)).into(),
        Value::Text(text) => (*profile.texts[text]).into(),
    }
}

/// The key of labels or span data that is so named, in either case if need be.
pub fn label_key(profile: &Profile, name: &str) -> Result<TextId, Error> {
    let keys = || profile.fields.iter().flat_map(|(_, fields)| fields).map(|(key, _)| *key);
    let exact = keys().find(|&key| &*profile.texts[key] == name);
    let key = exact.or_else(|| keys().find(|&key| profile.texts[key].eq_ignore_ascii_case(name.trim())));
    key.ok_or_else(|| Error::NoLabel(name.to_owned(), choices(keys().map(|key| &profile.texts[key]))))
}

/// Names that tell all threads apart.
fn thread_names(profile: &Profile) -> Vec<String> {
    let mut namesakes = FxHashMap::<_, usize>::default();
    profile.threads.iter().for_each(|thread| *namesakes.entry((&thread.name, thread.pid)).or_default() += 1);
    let one_process = profile.threads.windows(2).all(|pair| pair[0].pid == pair[1].pid);
    let names = profile.threads.iter().map(|thread| {
        let id = if namesakes[&(&thread.name, thread.pid)] > 1 { format!(" #{}", thread.id) } else { String::new() };
        let pid = if one_process { String::new() } else { format!(" (pid {})", thread.pid) };
        format!("{}{id}{pid}", thread.name)
    });
    names.collect()
}
