#![cfg(not(loom))]

use std::collections::VecDeque;

use pf2_capture::Times;
use pf2_capture::record::{Charge, Header, MAX_RUBY_FRAMES, RawStack, RubyFrame, Source, channel};
use pf2_capture::unwind::MAX_NATIVE_FRAMES;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Record = (Header, Vec<RubyFrame>, Vec<usize>, bool);

fn header() -> impl Strategy<Value = Header> {
    let charge = prop_oneof![
        any::<[u64; 5]>().prop_map(|times| Charge::Time(Times::from_array(times))),
        any::<(u64, u64)>().prop_map(|(class, count)| Charge::Allocations { class, count }),
        any::<(u64, u64)>().prop_map(|(event, count)| Charge::Events { event, count }),
    ];
    let source = prop::sample::select(vec![Source::Signal, Source::Hook, Source::Outside, Source::Latest]);
    (any::<(u32, u64, bool, u64)>(), charge, source).prop_map(|((thread, time, holds_gvl, labels), charge, source)| {
        Header { thread, time, charge, source, holds_gvl, labels }
    })
}

/// Stacks of any depth that agree with one another up to a fork.
fn stack(limit: usize) -> impl Strategy<Value = Vec<u64>> {
    (0..=limit, 0..=limit, any::<u64>()).prop_map(|(depth, fork, branch)| {
        (0..depth).map(|level| level as u64 ^ if level < fork { 0 } else { branch }).collect()
    })
}

fn record() -> impl Strategy<Value = Record> {
    (header(), stack(MAX_RUBY_FRAMES), stack(MAX_NATIVE_FRAMES), any::<bool>()).prop_map(
        |(header, ruby, native, rooted)| {
            if !header.source.has_stack() {
                return (header, Vec::new(), Vec::new(), false);
            }
            let ruby = ruby.into_iter().map(|word| RubyFrame { code: word, method: !word, place: word / 2 });
            (header, ruby.collect(), native.into_iter().map(|word| word as usize).collect(), rooted)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_fits_comes_out_as_it_went_in(steps in vec((record(), any::<bool>()), 1..40)) {
        let (mut writer, mut reader) = channel(2);
        let mut expected = VecDeque::new();
        let last = steps.len() - 1;
        for (step, (record, drains)) in steps.into_iter().enumerate() {
            assert!(writer.has_room() || !expected.is_empty(), "an empty ring has room");
            if writer.has_room() {
                writer.write(record.0, RawStack { ruby: &record.1, native: &record.2, rooted: record.3 });
                expected.push_back(record);
            }
            if drains || step == last {
                reader.drain(|header, stack| {
                    assert_eq!(Some((header, stack.ruby.to_vec(), stack.native.to_vec(), stack.rooted)), expected.pop_front());
                });
                assert!(expected.is_empty());
            }
        }
    }
}
