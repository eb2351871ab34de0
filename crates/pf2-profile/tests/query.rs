//! The statistical claims of `pf2 check`, and GVL blame against its definition.

use pf2_profile::query::{Basis, Blame, Comparison};
use pf2_profile::synthetic::{Builder, random};
use pf2_profile::{Nanos, Profile, Sample, State};

const TRIALS: usize = 400;
/// Each method's share of a run: many small ones, a few large ones, and one that is half of it.
const PROGRAMS: [&[f64]; 3] =
    [&[0.05; 20], &[0.3, 0.25, 0.2, 0.1, 0.08, 0.04, 0.02, 0.01], &[0.5, 0.2, 0.15, 0.1, 0.05]];

struct Dice(u64);

impl Dice {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn around_one(&mut self, deviation: f64) -> f64 {
        1.0 + deviation * ((0..12).map(|_| self.uniform()).sum::<f64>() - 6.0)
    }
}

/// Five seconds sampled every 4 ms. The whole run varies by 1.5%, and each method by 2% more. All share one helper.
fn run(shares: &[f64], slower: Option<usize>, speed: f64, dice: &mut Dice) -> Profile {
    let speed = speed * dice.around_one(0.015);
    let extra = |method| if slower == Some(method) { 0.1 } else { 0.0 };
    let times = shares.iter().enumerate().map(|(method, share)| 5000.0 * speed * (share + extra(method)));
    let times: Vec<_> = times.map(|ms| ms * dice.around_one(0.02)).collect();
    let ends: Vec<f64> = (1..=times.len()).map(|count| times[..count].iter().sum()).collect();
    let (total, mut builder) = (ends[ends.len() - 1], Builder::new());
    let stacks: Vec<_> =
        (0..shares.len()).map(|it| builder.stack(&format!("<main>;App#run;App#m{it};App#helper"))).collect();
    let like = builder.running("<main>", 4.0).current().samples[0];
    for index in 1..(total / 4.0) as u64 {
        let point = dice.uniform() * total;
        let method = ends.partition_point(|end| *end < point);
        builder.current().samples.push(Sample { start: Nanos(index * like.duration.0), stack: stacks[method], ..like });
    }
    builder.finish()
}

/// How many of the trials fail, and how many name the slower method first.
fn trials(slower: bool, speed: f64, machine_factor: Option<f64>) -> (usize, usize) {
    let (mut dice, mut failed, mut named) = (Dice(7), 0, 0);
    for shares in PROGRAMS {
        for trial in 0..TRIALS {
            let method = trial % shares.len();
            let (before, after) =
                (run(shares, None, 1.0, &mut dice), run(shares, slower.then_some(method), speed, &mut dice));
            let comparison = Comparison::new(&before, &after, &Basis { machine_factor, ..Basis::default() }).unwrap();
            let judgement = comparison.judge(0.1);
            failed += usize::from(!judgement.passes());
            named += usize::from(judgement.regressions.first().is_some_and(|it| it.name == format!("App#m{method}")));
        }
    }
    println!("of {ALL}: {failed} failed, {named} named the method");
    (failed, named)
}

const ALL: usize = TRIALS * PROGRAMS.len();

#[test]
fn unchanged_code_fails_under_two_percent_of_checks() {
    assert!(trials(false, 1.0, None).0 < ALL * 2 / 100);
}

#[test]
fn a_method_that_adds_a_tenth_is_named_over_95_percent_of_the_time() {
    assert!(trials(true, 1.0, None).1 > ALL * 95 / 100);
}

#[test]
fn a_slower_machine_is_allowed_for_but_slower_code_on_it_is_not() {
    assert!(trials(false, 1.5, Some(1.5)).0 < ALL * 2 / 100);
    assert!(trials(false, 1.8, Some(1.5)).0 > ALL * 99 / 100);
}

#[test]
fn blame_follows_who_held_the_lock_and_spares_work_done_without_it() {
    let mut builder = Builder::new();
    builder.sample("wait", State::GvlWait, 100.0).thread("most").running("a", 75.0);
    builder.thread("some").skip(75.0).running("b", 25.0).thread("zlib").running("deflate", 100.0);
    builder.current().samples[0].holds_gvl = false;
    builder.thread("other ractor").running("c", 100.0).current().ractor = 1;
    let profile = builder.finish();
    let blame = Blame::new(&profile);
    let culprits: Vec<_> = blame.of(blame.waits()).culprits.iter().map(|it| (it.thread, it.time.as_ms())).collect();
    assert_eq!(culprits, [(1, 75.0), (2, 25.0)]);
}

#[test]
fn blame_never_exceeds_the_waiting() {
    for seed in 0..20 {
        let profile = random(seed, 2000);
        let blame = Blame::new(&profile);
        let verdict = blame.of(blame.waits());
        let blamed: Nanos = verdict.culprits.iter().map(|it| it.time).sum();
        assert!(blamed > Nanos::ZERO && blamed <= verdict.waited + Nanos(2000), "seed {seed}");
    }
}
