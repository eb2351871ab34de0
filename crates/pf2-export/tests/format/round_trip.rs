use pf2_export::format::{Format, parse, write_gzipped};
use pf2_profile::synthetic::{Builder, random};
use pf2_profile::{Nanos, Profile, State};
use proptest::prelude::*;

use crate::{bytes, json, seeded};

fn reloaded(profile: &Profile) -> Profile {
    parse(&bytes(profile, Format::Firefox)).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_profile_loads_as_it_was_written(seed: u64, samples in 0..300_usize, limit in 5_000..50_000_usize, text: String) {
        let mut profile = random(seed, samples);
        profile.shrink_to(limit);
        profile.threads[0].name.clone_from(&text);
        profile.note_frame(&text);
        prop_assert_eq!(&reloaded(&profile), &profile);
    }

    #[test]
    fn times_of_any_size_are_exact(times in prop::collection::vec((any::<u64>(), 4..64_u32), 1..4)) {
        let mut builder = Builder::new();
        builder.profile.meta.interval = Nanos(1 << 60);
        for (bits, shift) in times {
            let thread = builder.span("span", 0.0, &[]).sample("wait", State::Blocked, 0.0).current();
            thread.end += Nanos(bits >> shift);
            let sample = thread.samples.last_mut().unwrap();
            (sample.start, sample.duration) = (thread.end, Nanos(bits >> shift));
            thread.end = sample.end();
        }
        let profile = builder.finish();
        prop_assert_eq!(reloaded(&profile), profile);
    }
}

#[test]
fn every_wrapping_loads() {
    for profile in [Profile::default(), random(1, 5000)] {
        for format in [Format::Firefox, Format::Pf2prof] {
            let mut gzipped = Vec::new();
            write_gzipped(&profile, format, &mut gzipped).unwrap();
            assert!(parse(&gzipped).unwrap() == profile && parse(&bytes(&profile, format)).unwrap() == profile);
        }
    }
}

#[test]
fn a_file_saved_again_by_an_editor_loads() {
    let profile = random(1, 100);
    let pretty = serde_json::to_string_pretty(&json(&profile)).unwrap();
    assert_eq!(parse(format!("\u{feff}\r\n{}\r\n", pretty.replace('\n', "\r\n")).as_bytes()).unwrap(), profile);
}

#[test]
fn long_waits_are_cut_within_the_budget() {
    let mut builder = Builder::new();
    for _ in 0..200 {
        builder.thread("idle").sample("Queue#pop", State::Blocked, 600_000.0);
    }
    let profile = builder.finish();
    let rows = |thread: &serde_json::Value| thread["samples"]["length"].as_u64().unwrap();
    let total: u64 = json(&profile)["threads"].as_array().unwrap().iter().map(rows).sum();
    assert!((100_000..=200_400).contains(&total), "{total}");
    assert_eq!(reloaded(&profile), profile);
}

#[test]
fn markers_for_waits_stay_within_the_budget_and_keep_the_longest() {
    let mut builder = Builder::new();
    for turn in 0..21_000 {
        builder.running("work", 0.1).sample("read", State::Blocked, if turn == 5 { 0.5 } else { 0.1 });
    }
    let markers = &json(&builder.finish())["threads"][0]["markers"];
    assert_eq!((markers["length"].as_u64(), markers["endTime"][0].as_f64()), (Some(20_000), Some(1.6)));
}

#[test]
fn a_large_speedscope_export_has_totals_in_place_of_a_timeline() {
    let mut builder = Builder::new();
    let deep = builder.running(&["recurse"; 5000].join(";"), 1.0).current().samples[0];
    builder.current().samples.extend((1..3000).map(|at| pf2_profile::Sample { start: Nanos(at * 1_000_000), ..deep }));
    let file: serde_json::Value = serde_json::from_slice(&bytes(&builder.finish(), Format::Speedscope)).unwrap();
    assert_eq!(file["profiles"][0]["weights"], serde_json::json!([3000.0]));
    assert_eq!(file["profiles"][0]["name"], "main (totals, not in time order)");
}
