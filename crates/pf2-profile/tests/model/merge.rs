use std::collections::BTreeMap;

use pf2_profile::synthetic::{Builder, random};
use pf2_profile::{Loss, Nanos, Profile, Sample, Thread, TimeMode};
use proptest::prelude::*;

use crate::{ms, seeded, spell_fields, spell_stack, tallies, time_by};

fn time_by_everything(profile: &Profile) -> BTreeMap<String, Nanos> {
    time_by(profile, |thread: &Thread, &Sample { stack, labels, state, holds_gvl, engine, .. }| {
        let (stack, labels) = (spell_stack(profile, stack), spell_fields(profile, labels));
        format!("{} {} {stack} {labels} {state:?} {holds_gvl} {engine:?}", thread.pid, thread.name)
    })
}

fn piece(started_ms: f64, length_ms: f64) -> Profile {
    let mut profile = Builder::new().running("work", length_ms).counter("depth", &[(1.0, started_ms)]).finish();
    profile.meta.started_at += ms(started_ms);
    profile
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn everything_adds_up(parts in prop::collection::vec((any::<u64>(), 0..300_usize, 0..400_u32, 0..2_u32), 1..5)) {
        let make = |&(seed, samples, delay, pid): &(u64, usize, u32, u32)| {
            let mut profile = random(seed, samples);
            profile.meta.started_at += ms(delay.into());
            profile.threads.iter_mut().for_each(|thread| thread.pid += pid);
            profile
        };
        let parts: Vec<_> = parts.iter().map(make).collect();
        let merged = Profile::merge(&parts.iter().collect::<Vec<_>>());
        prop_assert_eq!(merged.check(), Ok(()));

        let (mut times, mut counts) = (BTreeMap::<_, Nanos>::new(), BTreeMap::<_, (u64, Nanos)>::new());
        for part in &parts {
            time_by_everything(part).into_iter().for_each(|(key, time)| *times.entry(key).or_default() += time);
            for (name, (count, time)) in tallies(part) {
                let tally = counts.entry(name).or_default();
                *tally = (tally.0 + count, tally.1 + time);
            }
        }
        prop_assert_eq!(time_by_everything(&merged), times);
        prop_assert_eq!(tallies(&merged), counts);
        prop_assert_eq!(merged.stats.samples, parts.iter().map(|part| part.stats.samples).sum::<u64>());
    }
}

#[test]
fn pieces_of_one_thread_join_in_time_order_despite_clock_skew() {
    let merged = Profile::merge(&[&piece(500.0, 50.0), &piece(0.0, 100.0), &Profile::default(), &piece(99.9, 100.0)]);
    let [thread] = &merged.threads[..] else { panic!("{:?}", merged.threads) };
    assert_eq!(thread.samples.iter().map(|sample| sample.start.as_ms()).collect::<Vec<_>>(), [0.0, 100.0, 500.0]);
    assert_eq!((merged.meta.started_at, merged.meta.duration), (piece(0.0, 1.0).meta.started_at, ms(550.0)));
    assert_eq!(merged.counters[0].points, [(ms(1.0), 0.0), (ms(100.9), 99.9), (ms(501.0), 500.0)]);
}

#[test]
fn namesakes_that_ran_at_once_keep_their_own_tracks() {
    let merged = Profile::merge(&[&piece(0.0, 100.0), &piece(20.0, 100.0)]);
    let tracks: Vec<_> = merged.threads.iter().map(|thread| (thread.id, thread.samples[0].start.as_ms())).collect();
    assert_eq!(tracks, [(1, 0.0), (2, 20.0)]);
}

#[test]
fn losses_add_up_and_mixing_clocks_is_noted() {
    let (mut cpu, mut wall) = (piece(0.0, 1.0), piece(5.0, 1.0));
    cpu.meta.time_mode = TimeMode::Cpu;
    cpu.stats.add_loss("ring_full", Loss { count: 2, time: ms(1.0) });
    wall.stats.add_loss("ring_full", Loss { count: 3, time: ms(2.0) });
    let merged = Profile::merge(&[&cpu, &wall]);
    assert_eq!(merged.stats.dropped["ring_full"], Loss { count: 5, time: ms(3.0) });
    assert_eq!((merged.meta.time_mode, merged.stats.notes.len()), (TimeMode::Wall, 1));
}
