#![cfg(not(loom))]

use pf2_capture::Times;
use pf2_capture::account::{Absence, Account, Clocks};
use pf2_capture::pool::{Dice, Pool};
use pf2_capture::schedstat::Schedstat;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INTERVAL: u64 = 4_000;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Whatever the hooks and the scheduler claim.
    #[test]
    fn what_is_charged_adds_up_to_both_clocks(steps in vec(prop::array::uniform7(0..10_000u64), 0..100)) {
        let (mut now, mut stat) = (Clocks::default(), Schedstat::default());
        let (mut account, mut charged) = (Account::open(now), Times::default());
        for [on_cpu, off_cpu, released, queued, gc, runnable, quota] in steps {
            now = Clocks { wall: now.wall + on_cpu + off_cpu, cpu: now.cpu + on_cpu };
            stat = Schedstat { queued: stat.queued + runnable, turns: stat.turns + runnable % 2 };
            let mut due = account.advance(now, Absence { released, queued }, INTERVAL);
            due.gc = account.collected(gc, INTERVAL);
            due.running = account.take_running(quota);
            let stalled = account.take_stalled(INTERVAL);
            charged += account.find_cpu_wait(&mut due, stalled, Some(stat));
            charged += due;
        }
        charged += account.take_rest();
        assert_eq!((charged.total(), charged.running + charged.gc), (now.wall, now.cpu));
    }
}

#[test]
fn a_release_spent_computing_is_not_a_wait() {
    let mut account = Account::open(Clocks::default());
    let due =
        account.advance(Clocks { wall: 50_000, cpu: 30_000 }, Absence { released: 30_000, queued: 20_000 }, INTERVAL);
    assert_eq!(due, Times { gvl_wait: 20_000, ..Times::default() });
    assert_eq!(account.take_rest(), Times { running: 30_000, ..Times::default() });
}

#[test]
fn the_scheduler_tells_preemption_from_blocking() {
    let mut account = Account::open(Clocks::default());
    account.start_from(Some(Schedstat { queued: 0, turns: 1 }));
    let mut due = account.advance(Clocks { wall: 50_000, cpu: 10_000 }, Absence::default(), INTERVAL);
    let stalled = account.take_stalled(INTERVAL);
    let stall = account.find_cpu_wait(&mut due, stalled, Some(Schedstat { queued: 10_000, turns: 3 }));
    assert_eq!(stall, Times { blocked: 30_000, cpu_wait: 10_000, ..Times::default() });
}

#[test]
fn episodes_that_repeat_with_the_interval_each_get_their_share() {
    for pattern in [&[3_000, 1_000][..], &[2_000, 2_000], &[3_000, 100_000], &[50, 3_900, 50]] {
        let (mut pool, mut dice) = (Pool::default(), Dice(1));
        let mut charged = vec![0; pattern.len()];
        for (sum, &episode) in (0..100_000).flat_map(|_| pattern.iter().enumerate()) {
            charged[sum] += pool.add(episode, INTERVAL, &mut dice);
        }
        for (charged, episode) in charged.into_iter().zip(pattern) {
            let ratio = charged as f64 / (100_000 * episode) as f64;
            assert!((0.93..1.07).contains(&ratio), "{episode} of {pattern:?} got {ratio} of its time");
        }
    }
}
