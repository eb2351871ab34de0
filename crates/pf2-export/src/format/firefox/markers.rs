//! Markers as the viewer shows them. Besides the profile's own, there are some for what its samples cannot show:
//! labels, waits (a track's height is its CPU usage, which is zero for them) and perf events.

use pf2_profile::{
    EventSample, FieldsId, FrameKind, Id, Marker, MarkerKind, Nanos, Profile, Sample, State, Table, TextId, Thread,
    Value, id,
};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::categories;
use super::shared::Shared;
use super::stretches::stretches;
use crate::format::json::{array, object};

/// Keys of a payload that mean something to the viewer, or that are ours.
const RESERVED_KEYS: [&str; 5] = ["type", "cause", "innerWindowID", FOLDED_COUNT, FOLDED_TOTAL];
const FOLDED_COUNT: &str = "foldedCount";
const FOLDED_TOTAL: &str = "foldedTotal";
/// Where several fall on one pixel, the last is drawn.
const WAIT_COLORS: [(State, &str); 3] =
    [(State::Blocked, "blue"), (State::CpuWait, "magenta"), (State::GvlWait, "red")];

id!(SchemaId);

/// The keys of a payload, with the viewer's name for the type of each.
type Shape = Vec<(TextId, &'static str)>;

pub struct Markers<'a> {
    profile: &'a Profile,
    shapes: Table<SchemaId, Shape>,
    /// The type of payload for each of the profile's fields, and for none.
    schema_of_fields: Vec<SchemaId>,
    schema_names: Vec<String>,
    /// For each thread, stretches of samples joined into one.
    waits: Vec<Vec<Sample>>,
    labelled: Vec<Vec<Sample>>,
    wait_name: TextId,
    labels_name: TextId,
}

#[derive(Clone, Copy)]
enum Row<'a> {
    Own(&'a Marker),
    Labels(&'a Sample),
    Wait(&'a Sample),
    Event(&'a EventSample),
}

impl<'a> Markers<'a> {
    pub fn new(profile: &'a Profile, shared: &mut Shared) -> Self {
        let mut shapes = Table::default();
        shapes.intern(Shape::new());
        let shape = |pairs: &[(TextId, Value)]| pairs.iter().map(|&(key, value)| (key, format_of(value))).collect();
        let schema_of_fields = profile.fields.iter().map(|(_, pairs)| shapes.intern(shape(pairs))).collect();
        Self {
            profile,
            schema_names: (0..shapes.len()).map(|index| format!("Ruby{index}")).collect(),
            shapes,
            schema_of_fields,
            waits: stretches(profile, |sample| (!sample.state.uses_cpu()).then_some(sample.state)),
            labelled: stretches(profile, |sample| sample.labels),
            wait_name: shared.text("Waiting"),
            labels_name: shared.text("Labels"),
        }
    }

    pub fn schemas(&self) -> impl Serialize {
        let mut schemas = vec![wait_schema(), event_schema()];
        schemas.extend(self.shapes.iter().map(|(id, shape)| self.schema(&self.schema_names[id.index()], shape)));
        schemas
    }

    fn schema(&self, name: &str, shape: &Shape) -> serde_json::Value {
        let texts = &self.profile.texts;
        let field = |key: &str, label: &str, format: &str| json!({ "key": key, "label": label, "format": format });
        let mut fields: Vec<_> =
            shape.iter().map(|&(key, format)| field(&payload_key(&texts[key]), &texts[key], format)).collect();
        fields.extend([field(FOLDED_COUNT, "Stands for", "integer"), field(FOLDED_TOTAL, "Their total", "duration")]);
        // Only a plain word can be named in a label's template.
        let is_word =
            |key: &&str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let keys = shape.iter().map(|&(key, _)| &*texts[key]).filter(is_word);
        let values: String = keys.map(|key| format!(" {{marker.data.{}}}", payload_key(key))).collect();
        let label = format!("{{marker.name}}{values}");
        json!({
            "name": name, "display": ["marker-chart", "marker-table"], "chartLabel": label, "tableLabel": label,
            "fields": fields,
        })
    }

    /// The markers of the thread at `index`.
    pub fn table(&'a self, index: usize, thread: &'a Thread) -> impl Serialize {
        let of_thread = |stretches: &'a [Vec<Sample>]| stretches.get(index).map_or(&[][..], Vec::as_slice);
        let (labelled, waits) = (of_thread(&self.labelled), of_thread(&self.waits));
        let rows = move || {
            let own = thread.markers.iter().map(Row::Own);
            own.chain(labelled.iter().map(Row::Labels))
                .chain(waits.iter().map(Row::Wait))
                .chain(thread.events.iter().map(Row::Event))
        };
        object! {
            name: array(rows().map(|row| self.name(row).index())),
            startTime: array(rows().map(|row| row.times().0.as_ms())),
            endTime: array(rows().map(|row| row.times().1.map(Nanos::as_ms))),
            phase: array(rows().map(|row| u8::from(row.times().1.is_some()))),
            category: array(rows().map(Row::category)),
            data: array(rows().map(|row| Payload { markers: self, row })),
            length: thread.markers.len() + labelled.len() + waits.len() + thread.events.len(),
        }
    }

    fn name(&self, row: Row) -> TextId {
        match row {
            Row::Own(marker) => marker.name,
            Row::Labels(_) => self.labels_name,
            Row::Wait(_) => self.wait_name,
            Row::Event(event) => event.event,
        }
    }

    fn write_fields<M: SerializeMap>(&self, fields: Option<FieldsId>, map: &mut M) -> Result<(), M::Error> {
        let schema = fields.map_or(0, |fields| self.schema_of_fields[fields.index()].index());
        map.serialize_entry("type", &self.schema_names[schema])?;
        for &(key, value) in fields.iter().flat_map(|&fields| &self.profile.fields[fields]) {
            map.serialize_key(&payload_key(&self.profile.texts[key]))?;
            match value {
                Value::Text(text) => map.serialize_value(&text.index()),
                Value::Integer(number) => map.serialize_value(&number),
                Value::Float(bits) => map.serialize_value(&f64::from_bits(bits)),
                Value::Nil | Value::Bool(_) => map.serialize_value(&crate::format::value_text(self.profile, value)),
            }?;
        }
        Ok(())
    }
}

impl Row<'_> {
    /// The start, and the end unless it is an instant.
    fn times(self) -> (Nanos, Option<Nanos>) {
        match self {
            Self::Own(marker) => {
                (marker.start, marker.duration.filter(|_| marker.count == 1).map(|duration| marker.start + duration))
            }
            Self::Labels(stretch) | Self::Wait(stretch) => (stretch.start, Some(stretch.end())),
            Self::Event(event) => (event.time, None),
        }
    }

    fn category(self) -> usize {
        match self {
            Self::Own(marker) => categories::of_marker(marker.kind),
            Self::Labels(_) => categories::of_marker(MarkerKind::Span),
            Self::Wait(stretch) => categories::of_state(stretch.state),
            Self::Event(_) => categories::of_kind(FrameKind::Native),
        }
    }
}

struct Payload<'a> {
    markers: &'a Markers<'a>,
    row: Row<'a>,
}

impl Serialize for Payload<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self.row {
            Row::Own(marker) => {
                self.markers.write_fields(marker.data, &mut map)?;
                if marker.count > 1 {
                    map.serialize_entry(FOLDED_COUNT, &marker.count)?;
                    marker.duration.map_or(Ok(()), |total| map.serialize_entry(FOLDED_TOTAL, &total.as_ms()))?;
                }
            }
            Row::Labels(stretch) => self.markers.write_fields(stretch.labels, &mut map)?,
            Row::Wait(stretch) => {
                map.serialize_entry("type", "RubyWait")?;
                map.serialize_entry("state", stretch.state.name())?;
                for (state, _) in WAIT_COLORS {
                    map.serialize_entry(state.name(), &u8::from(state == stretch.state))?;
                }
            }
            Row::Event(event) => {
                map.serialize_entry("type", "RubyEvent")?;
                map.serialize_entry("count", &event.count)?;
                map.serialize_entry("cause", &object! { stack: event.stack.index() })?;
            }
        }
        map.end()
    }
}

fn format_of(value: Value) -> &'static str {
    match value {
        Value::Text(_) => "unique-string",
        Value::Integer(_) => "integer",
        Value::Float(_) => "decimal",
        Value::Nil | Value::Bool(_) => "string",
    }
}

fn payload_key(key: &str) -> std::borrow::Cow<'_, str> {
    if RESERVED_KEYS.contains(&key.trim_end_matches('_')) { format!("{key}_").into() } else { key.into() }
}

/// Its graphs make a track under the thread's own, with a bar in the colour of each wait.
fn wait_schema() -> serde_json::Value {
    json!({
        "name": "RubyWait",
        "display": ["marker-chart"],
        "chartLabel": "{marker.data.state}",
        "fields": [{ "key": "state", "label": "State", "format": "string" }],
        "graphs": WAIT_COLORS.map(|(state, color)| json!({ "key": state.name(), "type": "bar", "color": color })),
    })
}

fn event_schema() -> serde_json::Value {
    json!({
        "name": "RubyEvent",
        "display": ["marker-chart", "marker-table"],
        "fields": [{ "key": "count", "label": "Events", "format": "integer" }],
    })
}
