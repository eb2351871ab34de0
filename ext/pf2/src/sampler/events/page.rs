//! The markers and counter readings of one batch. Times are monotonic, and threads are known by their serials.

use pf2_profile::{
    Counter, Fields, FieldsId, Id, Loss, Marker, MarkerKind, Nanos, Profile, Table, TextId, Texts, Value,
};
use rustc_hash::FxHashMap;

/// The budget of each name, key and value. Longer text is cut, and further keys are left out.
const MOST_BYTES: usize = 2048;
const MOST_KEYS: usize = 32;

#[derive(Default)]
pub struct Page {
    texts: Texts,
    fields: Table<FieldsId, Fields>,
    markers: Vec<(u32, Marker)>,
    readings: Vec<(TextId, u64, f64)>,
    text_bytes: usize,
    losses: Vec<(&'static str, u64)>,
    pairs: Vec<(TextId, Value)>,
    prepared: FxHashMap<u64, (TextId, Option<FieldsId>)>,
}

impl Page {
    pub fn len(&self) -> usize {
        self.markers.len() + self.readings.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.markers) + size_of_val(&*self.readings) + self.text_bytes + 128 * self.fields.len()
    }

    pub fn threads(&self) -> impl Iterator<Item = u32> {
        self.markers.chunk_by(|a, b| a.0 == b.0).map(|run| run[0].0)
    }

    pub fn lose(&mut self, cause: &'static str) {
        match self.losses.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, count)) => *count += 1,
            None => self.losses.push((cause, 1)),
        }
    }

    pub fn name(&mut self, text: &str) -> TextId {
        if text.len() > MOST_BYTES {
            self.lose("annotation_cut");
            return self.name(&format!("{}…", &text[..text.floor_char_boundary(MOST_BYTES - '…'.len_utf8())]));
        }
        self.texts.find(text).unwrap_or_else(|| {
            self.text_bytes += text.len() + 48;
            self.texts.intern(text.into())
        })
    }

    pub fn text(&self, id: TextId) -> &str {
        &self.texts[id]
    }

    pub fn fields<K: AsRef<str>, T: AsRef<str>>(&mut self, pairs: &[(K, Value<T>)]) -> Option<FieldsId> {
        if pairs.is_empty() {
            return None;
        }
        self.pairs.clear();
        for (key, value) in pairs.iter().take(MOST_KEYS) {
            let pair = (self.name(key.as_ref()), value.map_text(|text| self.name(text.as_ref())));
            self.pairs.retain(|(known, _)| *known != pair.0);
            self.pairs.push(pair);
        }
        (MOST_KEYS..pairs.len()).for_each(|_| self.lose("annotation_cut"));
        let pairs = self.pairs.as_slice();
        Some(self.fields.find(pairs).unwrap_or_else(|| self.fields.intern(pairs.into())))
    }

    /// `name` and `fields` at once, for what always comes with the same `serial`.
    pub fn prepared(
        &mut self,
        serial: u64,
        name: &str,
        data: &[(String, Value<String>)],
    ) -> (TextId, Option<FieldsId>) {
        self.prepared.get(&serial).copied().unwrap_or_else(|| {
            let ids = (self.name(name), self.fields(data));
            self.prepared.insert(serial, ids);
            ids
        })
    }

    pub fn with_flag(&mut self, data: Option<FieldsId>, flag: &str) -> Option<FieldsId> {
        let flag = self.name(flag);
        let pairs = data.iter().flat_map(|&data| &self.fields[data]).copied().filter(|(key, _)| *key != flag);
        Some(self.fields.intern(pairs.chain([(flag, Value::Bool(true))]).collect()))
    }

    pub fn pairs(&self, data: Option<FieldsId>) -> Vec<(&str, Value<&str>)> {
        let pairs = data.into_iter().flat_map(|data| &self.fields[data]);
        pairs.map(|(key, value)| (self.text(*key), value.map_text(|&text| self.text(text)))).collect()
    }

    pub fn add(
        &mut self,
        thread: u32,
        kind: MarkerKind,
        name: TextId,
        (start, end): (u64, Option<u64>),
        data: Option<FieldsId>,
        fiber: u32,
    ) {
        let duration = end.map(|end| Nanos(end.saturating_sub(start)));
        self.markers.push((thread, Marker { name, kind, start: Nanos(start), duration, data, fiber, count: 1 }));
    }

    pub fn count(&mut self, name: &str, time: u64, value: f64) {
        let name = self.name(name);
        self.readings.push((name, time, value));
    }

    /// Adds the page to a profile that counts from `origin`, clipped to what came after `since`. `track` finds a thread.
    pub fn copy_into(&self, profile: &mut Profile, origin: u64, since: u64, track: impl Fn(u32) -> Option<usize>) {
        let Profile { texts, fields, threads, counters, stats, .. } = profile;
        let (origin, since) = (Nanos(origin), Nanos(since));
        let (mut text_ids, mut field_ids) = (vec![None; self.texts.len()], vec![None; self.fields.len()]);
        let mut text = |id: TextId| *text_ids[id.index()].get_or_insert_with(|| texts.intern_str(self.text(id)));
        for (thread, marker) in self.markers.iter().filter_map(|(serial, marker)| Some((track(*serial)?, marker))) {
            let data = marker.data.map(|id| {
                *field_ids[id.index()].get_or_insert_with(|| {
                    fields.intern(
                        self.fields[id]
                            .iter()
                            .map(|(key, value)| (text(*key), value.map_text(|&id| text(id))))
                            .collect(),
                    )
                })
            });
            let start = marker.start.max(since);
            let duration = marker.duration.map(|duration| marker.start + duration - start);
            threads[thread].markers.push(Marker {
                name: text(marker.name),
                start: start - origin,
                duration,
                data,
                ..*marker
            });
        }

        let mut places: FxHashMap<_, _> = counters.iter().map(|counter| counter.name).zip(0..).collect();
        for &(name, time, value) in &self.readings {
            let name = text(name);
            let place = *places.entry(name).or_insert_with(|| {
                counters.push(Counter { name, pid: std::process::id(), points: Vec::new() });
                counters.len() - 1
            });
            counters[place].points.push((Nanos(time).max(since) - origin, value));
        }
        self.losses.iter().for_each(|&(cause, count)| stats.add_loss(cause, Loss { count, time: Nanos::ZERO }));
    }
}
