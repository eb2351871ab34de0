use pf2_profile::synthetic::{Builder, random};
use pf2_profile::{Profile, Sample, State, Thread};

use crate::ms;

#[test]
fn each_broken_rule_is_named() {
    let flaw = |damage: fn(&mut Profile)| {
        let mut profile = random(1, 400);
        assert_eq!(profile.check(), Ok(()));
        damage(&mut profile);
        profile.check().unwrap_err()
    };
    assert!(flaw(|profile| profile.threads[0].samples[3].duration += ms(0.001)).contains("overlap"));
    assert!(flaw(|profile| profile.threads[1].id = 1).contains("id is taken"));
    assert!(flaw(|profile| profile.threads[1].start = ms(1.0)).contains("starts before"));
    assert!(flaw(|profile| profile.threads[1].end = ms(1.0)).contains("ends after it"));
    assert!(flaw(|profile| profile.meta.duration = ms(1.0)).contains("ends after the profile"));
    assert!(flaw(|profile| profile.counters[0].points.reverse()).contains("out of order"));
}

#[test]
fn only_waits_that_carry_on_unchanged_are_joined() {
    let mut builder = Builder::new();
    builder.running("a", 1.0).running("a", 1.0);
    builder.sample("a", State::Blocked, 2.0).sample("a", State::Blocked, 3.0).sample("b", State::Blocked, 4.0);
    builder.skip(1.0).sample("b", State::Blocked, 5.0).labels(&[("k", "v")]).sample("b", State::Blocked, 6.0);

    let mut thread = Thread::default();
    builder.current().samples.iter().for_each(|&sample| thread.push_sample(sample));
    let durations: Vec<_> = thread.samples.iter().map(|Sample { duration, .. }| duration.as_ms()).collect();
    assert_eq!(durations, [1.0, 1.0, 5.0, 4.0, 5.0, 6.0]);
}
