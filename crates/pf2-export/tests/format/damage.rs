use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use pf2_export::format::{Format, LoadError, parse, write_gzipped};
use pf2_profile::Profile;
use pf2_profile::synthetic::{Random, random};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{bytes, json, seeded};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    parse(bytes).unwrap_err().to_string()
}

fn refusal_with(pointer: &str, value: Value) -> String {
    let mut file = json(&random(1, 200));
    *file.pointer_mut(pointer).expect(pointer) = value;
    refusal(file.to_string().as_bytes())
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    let profile = random(1, 4);
    let mut gzipped = Vec::new();
    write_gzipped(&profile, Format::Firefox, &mut gzipped).unwrap();
    for whole in [bytes(&profile, Format::Firefox), bytes(&profile, Format::Pf2prof), gzipped] {
        for length in (1..whole.len()).filter(|length| length % 7 == 0 || *length < 30 || length + 30 > whole.len()) {
            let outcome = parse(&whole[..length]);
            assert!(matches!(outcome, Err(LoadError::Truncated)), "{length} of {}: {outcome:?}", whole.len());
        }
    }
}

#[test]
fn every_index_is_checked() {
    let pointers = "/shared/stackTable/frame/0 /shared/stackTable/prefixOffset/1 /shared/frameTable/func/0
        /shared/frameTable/category/0 /shared/funcTable/name/0 /shared/funcTable/source/0 /shared/funcTable/resource/0
        /shared/sources/filename/0 /shared/resourceTable/name/0 /threads/0/samples/stack/0 /threads/0/samples/stack/9
        /threads/0/samples/length /pf2/own_rows/strings /pf2/own_rows/frames /pf2/own_rows/stacks /pf2/fields/0/0/0
        /pf2/fields/0/0/1/text /pf2/counters/0/name /pf2/threads/0/samples/labels/0 /pf2/threads/0/samples/rows/0
        /pf2/threads/0/samples/flags/0 /pf2/threads/0/markers/0/0 /pf2/threads/0/markers/0/4
        /pf2/threads/0/allocations/0/1 /pf2/threads/0/allocations/0/2 /pf2/threads/0/allocations/0/3
        /pf2/threads/0/events/0/1 /pf2/threads/0/events/0/2 /pf2/threads/0/events/0/3";
    for pointer in pointers.split_whitespace() {
        let message = refusal_with(pointer, json!(1_000_000));
        assert!(message.starts_with("is corrupt"), "{pointer}: {message}");
    }
}

#[test]
fn other_damage_is_named() {
    assert!(refusal_with("/threads/0/samples/weight/1", json!(-1)).contains("duration is impossible"));
    assert!(refusal_with("/threads", json!([])).contains("lists of threads"));
    assert!(refusal_with("/shared/stringArray/1", json!("Model0#step0")).contains("repeated"));
    assert!(refusal_with("/pf2/own_rows", json!("\u{1b}[2J".repeat(1000))).len() < 300);
    assert!(refusal(br#"{"meta": ]}"#).starts_with("is corrupt"));

    let mut gzipped = gzip(&bytes(&random(1, 200), Format::Firefox));
    let checksum = gzipped.len() - 6;
    gzipped[checksum] ^= 1;
    assert!(refusal(&gzipped).starts_with("is corrupt: gzip"));
}

#[test]
fn foreign_files_are_named() {
    let profile = random(1, 50);
    let exports = [Format::Pprof, Format::Collapsed, Format::Speedscope, Format::Html, Format::Text];
    for file in exports.map(|format| bytes(&profile, format)) {
        assert!(refusal(&file).starts_with("is not a pf2 profile"), "{}", refusal(&file));
    }
    assert_eq!(refusal(b" \n"), "is empty");
    assert!(refusal(br#"{"meta": {"preprocessedProfileVersion": 48}}"#).contains("another program"));
    assert!(refusal(br#"{"meta": 1}"#).starts_with("is not a pf2 profile"));
    assert!(refusal(b"\x04\x08{\x00").contains("pf2 0.x"));
    assert!(refusal(b"\xff\xfe{\0").contains("UTF-16"));
    assert!(refusal_with("/meta/preprocessedProfileVersion", json!(75)).contains("use the original"));
    assert!(refusal(&gzip(&gzip(&gzip(&gzip(b"{}"))))).contains("too many times"));
}

#[test]
fn a_newer_file_is_named_whatever_its_shape() {
    assert!(refusal_with("/pf2/version", json!(2)).contains("newer pf2 (file version 2"));
    assert!(refusal(br#"{"threads": 5, "meta": [], "pf2": {"version": 3}}"#).contains("newer pf2 (file version 3"));
}

#[test]
fn inflating_stops_at_the_limit() {
    let bomb = [gzip(b"{"), gzip(&[b' '; 1 << 20]).repeat(1000)].concat();
    assert_eq!(refusal(&bomb), "is too large: it inflates past the limit of 256 MiB");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    assert!(refusal(format!(r#"{{"other": {}"#, "[".repeat(1_000_000)).as_bytes()).starts_with("is truncated"));
}

/// Replaces one value somewhere below `value`.
fn mutate(value: &mut Value, random: &mut Random) {
    let mut children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(entries) => entries.values_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && random.below(12) > 0 {
        let index = random.below(children.len() as u64) as usize;
        return mutate(children[index], random);
    }
    *value = match random.below(10) {
        0 => json!(u64::MAX),
        1 => json!(u32::MAX),
        2 => json!(-(random.below(2_000_000) as i64)),
        3 => json!(1_u64 << random.below(64)),
        4 => [json!([]), json!(null), json!(1e308), json!("")][random.below(4) as usize].clone(),
        _ => json!(random.below(4)),
    };
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_is_refused_or_else_usable(seed: u64, changes in 1..4) {
        let (mut file, mut choice) = (json(&random(seed, 16)), Random(seed));
        for _ in 0..changes {
            let part = choice.pick(&["/pf2/threads", "/pf2", "/shared", "/threads/0/samples", "/pf2/meta"]);
            file.pointer_mut(part).into_iter().for_each(|part| mutate(part, &mut choice));
        }
        if let Ok(mut profile) = parse(file.to_string().as_bytes()) {
            Format::ALL.into_iter().for_each(|format| drop(bytes(&profile, format)));
            prop_assert_eq!(&parse(&bytes(&profile, Format::Firefox)).unwrap(), &profile);
            Profile::merge(&[&profile, &profile]).shrink_to(0);
            profile.start_from(profile.threads.first().map(|thread| thread.end).unwrap_or_default());
        }
    }
}
