use pf2_profile::synthetic::{Builder, random};
use pf2_profile::{Nanos, State};
use proptest::prelude::*;

use crate::{ms, seeded, spell_stack, time_by};

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn exactly_the_time_after_the_cutoff_is_kept(seed: u64, cutoff in 0..200_000_000_u64) {
        let (whole, cutoff) = (random(seed, 400), Nanos(cutoff));
        let mut recent = whole.clone();
        recent.forget_before(cutoff);
        prop_assert_eq!(recent.check(), Ok(()));

        let mut expected = whole.clone();
        for thread in &mut expected.threads {
            thread.samples.retain(|sample| sample.end() > cutoff);
            thread.samples.iter_mut().for_each(|sample| sample.duration = sample.duration.min(sample.end() - cutoff));
        }
        let by_stack = |profile| time_by(profile, |thread, sample| (thread.id, spell_stack(profile, sample.stack)));
        prop_assert_eq!(by_stack(&recent), by_stack(&expected));
    }
}

#[test]
fn ended_threads_and_old_annotations_go_and_a_straddling_span_is_cut() {
    let mut builder = Builder::new();
    builder.span("old", 1.0, &[]).span("long", 90.0, &[]).allocation("a", "String", 1).event("a", "page_faults", 1);
    builder.sample("main", State::Blocked, 100.0).thread("brief").running("work", 10.0);
    let mut profile = builder.counter("depth", &[(1.0, 5.0), (70.0, 6.0)]).counter("gone", &[(2.0, 1.0)]).finish();
    let started_at = profile.meta.started_at;
    profile.start_from(ms(60.0));

    let [main] = &profile.threads[..] else { panic!("{:?}", profile.threads) };
    assert_eq!((main.start, main.end, main.sampled_time()), (ms(0.0), ms(40.0), ms(40.0)));
    assert_eq!(
        main.markers.iter().map(|row| (row.start, row.duration)).collect::<Vec<_>>(),
        [(ms(0.0), Some(ms(30.0)))]
    );
    assert!(main.allocations.is_empty() && main.events.is_empty());
    assert_eq!(profile.counters[0].points, [(ms(10.0), 6.0)]);
    assert_eq!((profile.meta.started_at, profile.meta.duration), (started_at + ms(60.0), ms(40.0)));
    assert_eq!(profile.texts.iter().map(|(_, text)| &**text).collect::<Vec<_>>(), ["long", "main", "depth"]);
}

#[test]
fn a_flight_recorder_stops_growing_though_every_frame_and_label_is_new() {
    let mut builder = Builder::new();
    let (mut sizes, mut rebuilds) = (Vec::new(), 0);
    for second in 0..600 {
        for step in 0..10 {
            let name = format!("eval_{second}_{step}");
            builder.labels(&[("id", &name)]).running(&format!("main;{name}"), 100.0);
        }
        rebuilds += usize::from(builder.profile.forget_before(ms(f64::from(second) * 1000.0) - ms(30_000.0)));
        sizes.push(builder.profile.heap_size());
    }
    assert!(sizes.iter().all(|&size| size < sizes[30] * 3), "{sizes:?}");
    assert!((5..40).contains(&rebuilds), "{rebuilds}");
}
