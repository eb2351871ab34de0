//! Decides whether the second of two profiles is slower, and names the methods that made it so.
//!
//! The time that a method gained shows in two independent ways. The total grows by it, which sampling does not blur
//! but a moody machine does. And the method's share grows, which the machine does not blur but sampling does. The two
//! are averaged by their precision: shares decide for a small method, and the total for one that is most of the run.

use std::cmp::Reverse;

use super::compare::{DRIFT, Estimate, SIGMAS, sampling_interval, sum};
use super::tree::inherit;
use super::{Change, Comparison};
use crate::{Frame, FrameKind, Id, Nanos};

/// A method fails from this part of the threshold, so that a slowdown of the whole threshold is nearly always caught.
const LEAST_GAIN: f64 = 0.6;
/// And only from this many standard deviations. Few methods are large enough to get there by chance.
const LEAST_SIGMAS: f64 = 2.5;
/// Once some method has failed, one with this part of the evidence can be named for it, if it is more specific.
const NEARLY: f64 = 0.75;
const MOST_REGRESSIONS: usize = 5;

#[derive(Clone, Debug)]
pub struct Judgement<'p> {
    /// Its noise is the growth that the threshold allows.
    pub total: Change,
    /// The clearest first. No time is counted in two of them.
    pub regressions: Vec<Regression<'p>>,
}

#[derive(Clone, Debug)]
pub struct Regression<'p> {
    pub name: &'p str,
    /// A frame of the second profile.
    pub frame: Frame,
    pub total: Change,
    /// Its callers and callees that show the same slowdown about as clearly.
    pub also: Vec<&'p str>,
}

impl Judgement<'_> {
    pub fn is_slower_overall(&self) -> bool {
        self.total.difference() > self.total.noise
    }

    pub fn passes(&self) -> bool {
        !self.is_slower_overall() && self.regressions.is_empty()
    }
}

#[derive(Clone, Copy)]
struct Suspect {
    row: usize,
    total: Change,
    sigmas: f64,
    fails: bool,
}

impl<'p> Comparison<'p> {
    /// `threshold` is the slowdown to catch, as a share of the first profile's total.
    pub fn judge(&self, threshold: f64) -> Judgement<'p> {
        let total = self.total();
        // Either end of a run can be an interval off, which matters in a short one.
        let edges = if self.unit.is_some() { 0.0 } else { 2.0 * sampling_interval(&self.sides[0].selection) };
        let total = Change { noise: (threshold * total.before).hypot(SIGMAS * edges), ..total };
        let mut estimates = self.sides.each_ref().map(|side| side.estimates.clone());
        let mut suspects = self.suspects(&estimates, total, threshold);
        let mut regressions = Vec::new();
        while let Some(worst) = self.most_telling(&suspects).filter(|_| regressions.len() < MOST_REGRESSIONS) {
            for (side, estimates) in self.sides.iter().zip(&mut estimates) {
                let under =
                    inherit(side.selection.profile, false, |above, stack, _| above || side.row(stack) == worst.row);
                estimates
                    .iter_mut()
                    .zip(under)
                    .filter(|(_, under)| *under)
                    .for_each(|(it, _)| *it = Estimate::default());
            }
            let rest = self.suspects(&estimates, total, threshold);
            let explained = |it: &&Suspect| it.row != worst.row && rest.iter().all(|other| other.row != it.row);
            let also = suspects.iter().filter(|it| it.sigmas >= 0.6 * worst.sigmas).filter(explained);
            let mut also: Vec<_> =
                also.map(|it| (self.rows[it.row].1.kind != FrameKind::App, self.name(it.row))).collect();
            also.sort_by_key(|(in_library, _)| *in_library);
            let also = also.into_iter().map(|(_, name)| name).take(3).collect();
            regressions.push(Regression {
                name: self.name(worst.row),
                frame: self.rows[worst.row].1,
                total: worst.total,
                also,
            });
            suspects = rest;
        }
        Judgement { total, regressions }
    }

    fn name(&self, row: usize) -> &'p str {
        let (side, frame) = &self.rows[row];
        self.sides[*side].selection.tree.name(frame)
    }

    /// The methods that gained too much time to be chance, or nearly so, the clearest first.
    fn suspects(&self, estimates: &[Vec<Estimate>; 2], total: Change, threshold: f64) -> Vec<Suspect> {
        let wholes = estimates.each_ref().map(|estimates| sum(estimates));
        let [before, after] = [0, 1].map(|side| self.sides[side].totals(&estimates[side], self.rows.len()));
        let mut suspects = Vec::new();
        for (row, (before, after)) in before.into_iter().zip(after).enumerate() {
            let (gain, deviation) = gain([before, after], wholes, total.noise / SIGMAS);
            let allowed = (LEAST_GAIN * threshold * total.before).max(LEAST_SIGMAS * deviation);
            let is_method = !matches!(self.rows[row].1.kind, FrameKind::Native | FrameKind::Note);
            // Without the second condition a method would be blamed for another's having got faster.
            if is_method && gain > NEARLY * allowed && after.ms - before.ms > allowed / 2.0 {
                let total = Change { before: before.ms, after: after.ms, noise: allowed };
                suspects.push(Suspect { row, total, sigmas: gain / deviation, fails: gain > allowed });
            }
        }
        suspects.sort_by(|a, b| b.sigmas.total_cmp(&a.sigmas));
        suspects
    }

    /// Of the suspects that are about as clear as the clearest, the most specific named method of the app.
    fn most_telling(&self, suspects: &[Suspect]) -> Option<Suspect> {
        let clearest = suspects.iter().find(|it| it.fails)?.sigmas;
        let side = &self.sides[1];
        let depths = inherit(side.selection.profile, 0, |depth, _, _| depth + 1);
        let mut shallowest = vec![u32::MAX; self.rows.len()];
        for (stack, ..) in side.selection.profile.stacks.iter() {
            shallowest[side.row(stack)] = shallowest[side.row(stack)].min(depths[stack.index()]);
        }
        let rank = |it: &&Suspect| {
            let is_named = !self.name(it.row).starts_with('<') && !self.name(it.row).starts_with("block ");
            (
                self.rows[it.row].1.kind == FrameKind::App && is_named,
                Reverse(Nanos::from_ms(it.total.before)),
                shallowest[it.row],
            )
        };
        suspects.iter().filter(|it| it.sigmas >= NEARLY * clearest).max_by_key(rank).copied()
    }
}

/// The milliseconds that a part of the whole gained, and their standard deviation. `drift` is that of the whole.
fn gain(parts: [Estimate; 2], wholes: [Estimate; 2], drift: f64) -> (f64, f64) {
    let by_total = (wholes[1].ms - wholes[0].ms, drift * drift);
    let rests = [0, 1].map(|side| Estimate {
        ms: wholes[side].ms - parts[side].ms,
        variance: wholes[side].variance - parts[side].variance,
    });
    // Where nothing else ran there is no share to speak of.
    if rests.iter().any(|rest| rest.ms <= 1e-6 * wholes[0].ms) {
        return (by_total.0, drift);
    }
    // The part against the rest of the program, which serves as a yardstick for this run's speed.
    let speed = rests[1].ms / rests[0].ms;
    let odds = (parts[0].ms + parts[1].ms) / (rests[0].ms + rests[1].ms);
    let sampling: f64 = (0..2).map(|side| parts[side].variance + odds * odds * rests[side].variance).sum();
    let by_share = (parts[1].ms / speed - parts[0].ms, sampling + (DRIFT * parts[0].ms).powi(2));
    let trust = by_total.1 / (by_total.1 + by_share.1);
    (trust * by_share.0 + (1.0 - trust) * by_total.0, (trust * by_share.1).sqrt())
}
