use pf2_profile::synthetic::{Builder, Random, random};
use pf2_profile::{Nanos, Profile, State};
use proptest::prelude::*;

use crate::{ms, seeded, spell_fields, spell_stack, tallies, time_by};

const LIMIT: usize = 200_000;

/// Records step after step under the limit, as a recorder does. Returns that profile, and one with no limit.
fn record(steps: u64, step: impl Fn(&mut Builder, u64)) -> (Profile, Profile) {
    let (mut bounded, mut whole) = (Builder::new(), Builder::new());
    let mut shrinks = 0;
    for number in 0..steps {
        step(&mut bounded, number);
        step(&mut whole, number);
        if number % 100 == 99 {
            shrinks += u64::from(bounded.profile.shrink_to(LIMIT));
            assert!(bounded.profile.heap_size() <= LIMIT, "{} bytes at step {number}", bounded.profile.heap_size());
        }
    }
    let (bounded, whole) = (bounded.finish(), whole.finish());
    assert!((2..=(3 * whole.heap_size() / LIMIT) as u64).contains(&shrinks), "shrunk {shrinks} times");
    assert_eq!(bounded.check(), Ok(()));
    assert!(bounded.stats.notes.iter().any(|note| note.contains("max_memory_mb")));
    (bounded, whole)
}

fn causes(profile: &Profile) -> Vec<&str> {
    profile.stats.dropped.keys().filter_map(|cause| cause.strip_prefix("memory_limit_")).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_limit_holds_and_totals_stay(seed: u64, samples in 0..8000_usize, limit in 40_000..400_000_usize) {
        let whole = random(seed, samples);
        let mut shrunk = whole.clone();
        prop_assert_eq!(shrunk.shrink_to(limit), whole.heap_size() > limit);
        prop_assert!(shrunk.heap_size() <= limit);
        prop_assert_eq!(shrunk.check(), Ok(()));
        prop_assert_eq!(tallies(&shrunk), tallies(&whole));
        let by_thread = |profile| time_by(profile, |thread, sample| (thread.id, sample.state, sample.holds_gvl));
        prop_assert_eq!(by_thread(&shrunk), by_thread(&whole));
    }
}

#[test]
fn a_limit_that_cannot_be_met_still_keeps_the_totals() {
    let whole = random(3, 5000);
    let mut shrunk = whole.clone();
    shrunk.shrink_to(0);
    assert_eq!((shrunk.check(), tallies(&shrunk)), (Ok(()), tallies(&whole)));
}

#[test]
fn a_steady_program_loses_only_the_order_of_nearby_samples() {
    let (bounded, whole) = record(60_000, |builder, step| {
        let phase = if step < 30_000 { "first" } else { "second" };
        builder.running(&format!("{phase};method{}", Random(step).below(10)), 1.0);
    });
    let by_stack = |profile| time_by(profile, |_, sample| spell_stack(profile, sample.stack));
    assert_eq!(by_stack(&bounded), by_stack(&whole));
    assert_eq!(causes(&bounded), [""; 0]);
    let is_misplaced = |_: &_, sample: &pf2_profile::Sample| {
        spell_stack(&bounded, sample.stack).starts_with("first") != (sample.start < ms(30_000.0))
    };
    assert!(time_by(&bounded, is_misplaced).get(&true).is_none_or(|&time| time < ms(600.0)));
}

#[test]
fn endless_new_frames_are_folded_under_their_caller() {
    let (bounded, _) = record(20_000, |builder, step| {
        builder.running("main;hot", 2.0).running(&format!("main;Kernel#eval;generated{step}"), 1.0);
    });
    let by_stack = time_by(&bounded, |_, sample| spell_stack(&bounded, sample.stack));
    assert_eq!(by_stack["main;hot"], ms(40_000.0));
    let under_eval = by_stack.iter().filter(|(stack, _)| stack.starts_with("main;Kernel#eval;")).map(|(_, &time)| time);
    assert_eq!(under_eval.sum::<Nanos>(), ms(20_000.0));
    assert!(by_stack["main;Kernel#eval;(folded to save memory)"] > ms(15_000.0));
    assert_eq!(causes(&bounded), ["stacks"]);
}

#[test]
fn a_label_for_each_request_is_folded_and_endpoints_stay_exact() {
    let (bounded, whole) = record(20_000, |builder, step| {
        let labels = [("endpoint", &*format!("posts#{}", step % 5)), ("request_id", &*step.to_string())];
        builder.labels(&labels).span("request", 2.0, &labels).running("main;serve", 2.0);
    });
    let endpoint = |profile, fields| spell_fields(profile, fields).split(' ').next().map(str::to_owned);
    let by_endpoint = |profile| time_by(profile, |_, sample| endpoint(profile, sample.labels));
    assert_eq!(by_endpoint(&bounded), by_endpoint(&whole));
    let requests = bounded.threads[0].markers.iter().filter(|row| spell_fields(&bounded, row.data).contains("posts#3"));
    assert_eq!(requests.map(|row| row.count).sum::<u64>(), 4000);
    assert_eq!(tallies(&bounded), tallies(&whole));
    assert_eq!(causes(&bounded), ["markers", "values"]);
}

#[test]
fn spans_that_all_have_their_own_name_and_key_are_still_counted() {
    let (bounded, _) = record(10_000, |builder, step| {
        builder.span(&format!("span {step}"), 1.0, &[(&format!("key {step}"), "value")]).skip(1.0);
    });
    assert_eq!(tallies(&bounded).values().map(|&(count, _)| count).sum::<u64>(), 10_000);
    assert!(tallies(&bounded)["(other)"].0 > 8000);
}

#[test]
fn allocations_and_events_keep_their_counts() {
    for retained in [false, true] {
        let (bounded, whole) = record(20_000, |builder, step| {
            builder.profile.meta.retained = retained;
            builder.allocation("main;make", ["String", "Array"][step as usize % 2], 7).event("main", "page_faults", 3);
            builder.skip(1.0);
        });
        assert_eq!((tallies(&bounded), causes(&bounded)), (tallies(&whole), vec!["timestamps"]));
    }
}

#[test]
fn a_counter_keeps_its_ends_and_its_peak() {
    let value = |step| if step == 777 { 1000.0 } else { f64::from(step % 7) };
    let points: Vec<_> = (0..50_000).map(|step| (f64::from(step), value(step))).collect();
    let mut profile = Builder::new().counter("depth", &points).finish();
    profile.shrink_to(LIMIT);
    let kept = &profile.counters[0].points;
    assert!([0, 777, 49_999].iter().all(|&step| kept.contains(&(ms(step.into()), value(step)))));
    assert_eq!(profile.stats.dropped["memory_limit_counter_points"].count as usize, points.len() - kept.len());
}

#[test]
fn endless_new_counters_give_way_to_the_latest() {
    let (bounded, _) = record(10_000, |builder, step| _ = builder.counter(&format!("c{step}"), &[(step as f64, 1.0)]));
    assert!(bounded.counters.iter().any(|counter| &*bounded.texts[counter.name] == "c9999"));
}

#[test]
fn ended_threads_share_a_few_tracks_and_live_ones_keep_theirs() {
    // Each thread lives for 5 ms, so five overlap.
    let (bounded, whole) = record(20_000, |builder, step| {
        if step == 0 {
            builder.thread("main").thread("parked");
        }
        let now = step as f64;
        builder.thread(&format!("job {step}")).skip(now).span("job", 5.0, &[]);
        builder.running("run", 2.0).sample("run;IO#read", State::Blocked, 3.0);
        (builder.current().id, builder.current().start) = (step + 10, ms(now));
        builder.profile.threads[..2].iter_mut().for_each(|live| live.end = ms(now + 5.0));
    });
    assert_eq!(tallies(&bounded), tallies(&whole));
    assert_eq!([&*bounded.threads[0].name, &*bounded.threads[1].name], ["main", "parked"]);
    let shared = bounded.threads.iter().filter(|thread| thread.name == "(ended threads)").count();
    assert!((5..=12).contains(&shared), "{shared}");
    assert_eq!(bounded.meta.duration, whole.meta.duration);
}
