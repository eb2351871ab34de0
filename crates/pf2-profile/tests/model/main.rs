//! Merging, forgetting and shrinking.

mod check;
mod history;
mod merge;
mod shrink;

use std::collections::BTreeMap;

use pf2_profile::{FieldsId, Nanos, Profile, Sample, StackId, Thread};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn ms(ms: f64) -> Nanos {
    Nanos::from_ms(ms)
}

/// The stack in words, which stay the same when handles change.
fn spell_stack(profile: &Profile, stack: StackId) -> String {
    let mut names: Vec<_> = profile.stacks.frames(stack).map(|id| &*profile.texts[profile.frames[id].name]).collect();
    names.reverse();
    names.join(";")
}

fn spell_fields(profile: &Profile, fields: Option<FieldsId>) -> String {
    let pairs = fields.iter().flat_map(|&fields| &profile.fields[fields]);
    pairs
        .map(|(key, value)| format!("{}={:?} ", profile.texts[*key], value.map_text(|&id| &profile.texts[id])))
        .collect()
}

fn time_by<K: Ord>(profile: &Profile, key: impl Fn(&Thread, &Sample) -> K) -> BTreeMap<K, Nanos> {
    let mut totals = BTreeMap::<K, Nanos>::new();
    for thread in &profile.threads {
        thread.samples.iter().for_each(|sample| *totals.entry(key(thread, sample)).or_default() += sample.duration);
    }
    totals
}

/// The count and time of everything that has a name: states, markers, classes and events.
fn tallies(profile: &Profile) -> BTreeMap<String, (u64, Nanos)> {
    let mut tallies = BTreeMap::<String, (u64, Nanos)>::new();
    let mut add = |name: &str, count, time| {
        let tally = tallies.entry(name.to_owned()).or_default();
        *tally = (tally.0 + count, tally.1 + time);
    };
    for thread in &profile.threads {
        thread.samples.iter().for_each(|row| add(row.state.name(), 0, row.duration));
        thread
            .markers
            .iter()
            .for_each(|row| add(&profile.texts[row.name], row.count, row.duration.unwrap_or_default()));
        thread.allocations.iter().for_each(|row| add(&profile.texts[row.class_name], row.count, Nanos::ZERO));
        thread.events.iter().for_each(|row| add(&profile.texts[row.event], row.count, Nanos::ZERO));
    }
    tallies
}
