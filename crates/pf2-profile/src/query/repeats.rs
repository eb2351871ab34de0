//! Finds queries that run again and again within one unit of work.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Selection;
use super::sites::heaviest;
use super::spans::{UNITS, nest};
use crate::{Marker, MarkerKind, Nanos, TextId, Value};

const WITHIN_A_UNIT: u64 = 5;
const WITHIN_A_PROGRAM: u64 = 20;
const TRANSACTION_WORDS: [&str; 5] = ["begin", "commit", "rollback", "savepoint", "release"];

#[derive(Clone, Debug)]
pub struct Repeat<'p> {
    pub sql: &'p str,
    /// Such as `request` and `PostsController#index`.
    pub unit: Option<(&'p str, &'p str)>,
    /// How many of those units ran the query. Outside any, the program is the one unit.
    pub units: u64,
    pub count: u64,
    pub time: Nanos,
    /// The line that most often ran it.
    pub source: Option<&'p str>,
}

#[derive(Default)]
struct Runs {
    /// Each unit as its thread and its position there.
    units: FxHashSet<Option<(usize, usize)>>,
    count: u64,
    time: Nanos,
    sources: Vec<(TextId, u64)>,
}

impl<'p> Selection<'p> {
    /// The most often run first.
    pub fn repeats(&self) -> Vec<Repeat<'p>> {
        let texts = &self.profile.texts;
        let Some(sql) = texts.find("sql") else { return Vec::new() };
        let source = texts.find("source");
        let units: Vec<_> = UNITS.iter().filter_map(|&(unit, label)| texts.find(unit).zip(texts.find(label))).collect();
        let as_unit = |marker: &Marker| {
            let (name, label) = units.iter().find(|(name, _)| *name == marker.name)?;
            Some((*name, self.text_under(marker, *label)?))
        };
        let mut queries = FxHashMap::<_, Runs>::default();
        for (index, thread) in self.threads() {
            let nested = nest(thread, MarkerKind::Span);
            let mut unit_of: Vec<Option<(usize, (TextId, TextId))>> = Vec::with_capacity(nested.len());
            for (position, (span, chosen)) in nested.iter().zip(self.chosen(&nested)).enumerate() {
                let unit = as_unit(span.marker).map(|unit| (position, unit)).or_else(|| unit_of[span.parent?]);
                unit_of.push(unit);
                if let Some(query) = self.text_under(span.marker, sql).filter(|_| chosen && span.marker.count == 1) {
                    let runs = queries.entry((query, unit.map(|(_, unit)| unit))).or_default();
                    runs.units.insert(unit.map(|(position, _)| (index, position)));
                    runs.count += 1;
                    runs.time += span.marker.duration.unwrap_or_default();
                    runs.sources.extend(source.and_then(|key| self.text_under(span.marker, key)).map(|line| (line, 1)));
                }
            }
        }
        let repeats = queries.into_iter().map(|((query, unit), runs)| Repeat {
            sql: &texts[query],
            unit: unit.map(|(name, value)| (&*texts[name], &*texts[value])),
            units: runs.units.len() as u64,
            count: runs.count,
            time: runs.time,
            source: heaviest(runs.sources).map(|(line, _)| &*texts[line]),
        });
        let mut repeats: Vec<_> = repeats.filter(Repeat::is_worth_a_look).collect();
        repeats.sort_by_key(|it| (Reverse(it.count), it.sql, it.unit));
        repeats
    }

    fn text_under(&self, marker: &Marker, key: TextId) -> Option<TextId> {
        self.profile.fields[marker.data?].iter().find_map(|field| match *field {
            (name, Value::Text(text)) if name == key => Some(text),
            _ => None,
        })
    }
}

impl Repeat<'_> {
    fn is_worth_a_look(&self) -> bool {
        let verb = self.sql.split_whitespace().next().unwrap_or_default();
        let least = if self.unit.is_some() { WITHIN_A_UNIT } else { WITHIN_A_PROGRAM };
        self.count >= least * self.units && !TRANSACTION_WORDS.iter().any(|word| verb.eq_ignore_ascii_case(word))
    }
}
