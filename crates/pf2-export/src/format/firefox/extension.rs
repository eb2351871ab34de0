//! The `pf2` key. Its shape is a promise: files written with it must load in every later release.
//!
//! Times are whole nanoseconds, and `usize`s are indexes into the shared tables or into `fields`.

use pf2_profile::{Engine, Id, MarkerKind, Meta, Nanos, Profile, Sample, State, Stats, Thread, Value};
use serde::{Deserialize, Serialize};

use super::VERSION;
use super::rows::Cutter;
use crate::format::json::array;

/// `T` is the list of threads, which is written one thread at a time.
#[derive(Serialize, Deserialize)]
pub struct Extension<T = Vec<ThreadExtension>> {
    pub version: u64,
    pub meta: Meta,
    pub stats: Stats,
    pub own_rows: OwnRows,
    pub fields: Vec<Vec<(usize, StoredValue)>>,
    pub threads: T,
    pub counters: Vec<StoredCounter>,
}

/// How many rows at the start of each shared table are the profile's own.
#[derive(Serialize, Deserialize)]
pub struct OwnRows {
    pub strings: usize,
    pub frames: usize,
    pub stacks: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredValue {
    Nil,
    Bool(bool),
    Integer(i64),
    FloatBits(u64),
    Text(usize),
}

#[derive(Serialize, Deserialize)]
pub struct StoredCounter {
    pub name: usize,
    pub pid: u32,
    pub points: Vec<(Nanos, f64)>,
}

#[derive(Serialize, Deserialize)]
pub struct ThreadExtension {
    pub id: u64,
    pub pid: u32,
    pub ractor: u32,
    pub start: Nanos,
    pub end: Nanos,
    pub samples: SampleColumns,
    pub markers: Vec<StoredMarker>,
    pub allocations: Vec<Occurrence>,
    pub events: Vec<Occurrence>,
}

/// One entry for each sample. Its stack and duration are in the viewer's own table.
#[derive(Serialize, Deserialize)]
pub struct SampleColumns {
    /// From the end of the sample before, or from time zero.
    pub gap: Vec<i64>,
    /// How many of the viewer's rows it was cut into.
    pub rows: Vec<u32>,
    /// 0 for none, or else one more than the index.
    pub labels: Vec<u32>,
    /// See [`pack_flags`].
    pub flags: Vec<u8>,
}

/// Name, kind, start, duration, data, fiber and count.
pub type StoredMarker = (usize, MarkerKind, Nanos, Option<Nanos>, Option<usize>, u32, u64);
/// Time, stack, labels, the name of the class or event, and count.
pub type Occurrence = (Nanos, usize, Option<usize>, usize, u64);

const ENGINES: [Engine; 3] = [Engine::Unknown, Engine::Interpreter, Engine::Jit];

/// The state in bits 0 to 2, whether the GVL was held in bit 3, and the engine above that.
fn pack_flags(sample: &Sample) -> u8 {
    sample.state as u8 | u8::from(sample.holds_gvl) << 3 | (sample.engine as u8) << 4
}

pub fn unpack_flags(flags: u8) -> Option<(State, bool, Engine)> {
    Some((*State::ALL.get(usize::from(flags & 7))?, flags & 8 != 0, *ENGINES.get(usize::from(flags >> 4))?))
}

pub fn to_json(profile: &Profile, cutter: Cutter) -> impl Serialize {
    let fields = profile.fields.iter().map(|(_, pairs)| pairs.iter().map(|&(key, value)| (key.index(), value.into())));
    let counters = profile.counters.iter().map(|counter| StoredCounter {
        name: counter.name.index(),
        pid: counter.pid,
        // JSON has no way to write the others.
        points: counter.points.iter().copied().filter(|(_, value)| value.is_finite()).collect(),
    });
    Extension {
        version: VERSION,
        meta: profile.meta.clone(),
        stats: profile.stats.clone(),
        own_rows: OwnRows { strings: profile.texts.len(), frames: profile.frames.len(), stacks: profile.stacks.len() },
        fields: fields.map(Iterator::collect).collect(),
        threads: array(profile.threads.iter().map(move |thread| ThreadExtension::new(thread, cutter))),
        counters: counters.collect(),
    }
}

impl ThreadExtension {
    fn new(thread: &Thread, cutter: Cutter) -> Self {
        let &Thread { id, pid, ractor, start, end, .. } = thread;
        let samples = || thread.samples.iter();
        let ends = [Nanos::ZERO].into_iter().chain(samples().map(Sample::end));
        let samples = SampleColumns {
            gap: samples().zip(ends).map(|(sample, end)| sample.start.0.wrapping_sub(end.0) as i64).collect(),
            rows: cutter.counts(thread).map(|rows| rows as u32).collect(),
            labels: samples().map(|sample| sample.labels.map_or(0, |labels| labels.index() as u32 + 1)).collect(),
            flags: samples().map(pack_flags).collect(),
        };
        let markers = thread.markers.iter().map(|row| {
            (row.name.index(), row.kind, row.start, row.duration, row.data.map(Id::index), row.fiber, row.count)
        });
        let allocations = thread
            .allocations
            .iter()
            .map(|row| (row.time, row.stack.index(), row.labels.map(Id::index), row.class_name.index(), row.count));
        let events = thread.events.iter();
        let events =
            events.map(|row| (row.time, row.stack.index(), row.labels.map(Id::index), row.event.index(), row.count));
        let (markers, allocations, events) = (markers.collect(), allocations.collect(), events.collect());
        Self { id, pid, ractor, start, end, samples, markers, allocations, events }
    }
}

impl From<Value> for StoredValue {
    fn from(value: Value) -> Self {
        match value {
            Value::Nil => Self::Nil,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Integer(number) => Self::Integer(number),
            Value::Float(bits) => Self::FloatBits(bits),
            Value::Text(text) => Self::Text(text.index()),
        }
    }
}
