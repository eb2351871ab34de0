//! Two profiles as one document: each is a thread, over a shared table of methods.

use pf2_profile::query::words::{Paths, clock, duration};
use pf2_profile::query::{Change, Comparison};
use pf2_profile::{FrameKind, Id, Nanos};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::calls::{Calls, Method};
use super::document::{Document, Track, subtitle, title};
use super::measures::{Measure, Row, Series, Timing, Unit, time_name};

const METHODS_NAMED: usize = 3;

/// By method.
#[derive(Serialize)]
pub struct Changes {
    /// Whether its own or its total time changed by more than chance explains.
    changed: Vec<bool>,
    /// The largest change in its total time that chance explains.
    noise: Vec<Nanos>,
}

impl<'p> Document<'p> {
    pub fn of_comparison(comparison: &Comparison<'p>, paths: Paths) -> Self {
        let (mut calls, mut numbers, mut series) = (Calls::default(), FxHashMap::default(), Vec::new());
        // The later profile goes first, so that it describes the methods that both have.
        for side in comparison.sides.iter().rev() {
            let (profile, tree) = (side.selection.profile, &side.selection.tree);
            let method_of = tree.functions.iter().map(|(_, function)| {
                *numbers.entry((tree.name(function), function.kind == FrameKind::Native)).or_insert_with(|| {
                    calls.methods.push(Method::new(profile, function, paths));
                    calls.methods.len() - 1
                })
            });
            let method_of: Vec<_> = method_of.collect();
            let first_stack = calls.append(&side.selection, |function| method_of[function]);
            series.push(Series::of_instants(side.times().filter(|(_, ms)| *ms > 0.0).map(|(stack, ms)| Row {
                amount: Nanos::from_ms(ms).0,
                stack: first_stack + stack.index(),
                ..Row::default()
            })));
        }
        let functions = comparison.functions();
        let mut changes = Changes { changed: vec![false; numbers.len()], noise: vec![Nanos::ZERO; numbers.len()] };
        for function in &functions {
            let method = numbers[&(function.name, function.frame.kind == FrameKind::Native)];
            changes.changed[method] |= function.own.is_real() || function.total.is_real();
            changes.noise[method] = changes.noise[method].max(Nanos::from_ms(function.total.noise));
        }
        let real = functions.iter().filter(|it| it.own.is_real() && it.frame.kind != FrameKind::Native);
        let named = real.take(METHODS_NAMED).map(|it| sentence(&format!("{} itself", it.name), it.own));
        let [before, after] = comparison.sides.each_ref().map(|side| side.selection.profile);
        let unit = comparison.unit.as_deref().unwrap_or("run");
        Self {
            title: format!("{}: before and after", title(after)),
            subtitle: format!("{} time per {unit}", clock(after.meta.time_mode)),
            findings: [sentence("The whole", comparison.total())].into_iter().chain(named).collect(),
            facts: vec![("Before".into(), subtitle(before)), ("After".into(), subtitle(after))],
            folds_libraries: calls.is_an_app(),
            calls,
            threads: [false, true].map(|earlier| Track { earlier, ..Track::default() }).into(),
            measures: vec![Measure { name: time_name(after), unit: Unit::Time, timing: Timing::None, series }],
            labels: vec![Vec::new()],
            comparison: Some(changes),
            ..Self::default()
        }
    }
}

fn sentence(subject: &str, change: Change) -> String {
    let figures = [change.before, change.after, change.difference().abs(), change.noise];
    let [before, after, difference, noise] = figures.map(|ms| duration(Nanos::from_ms(ms)));
    let verdict = match change.difference() {
        _ if !change.is_real() => "within noise".to_owned(),
        growth if growth > 0.0 => format!("{difference} slower"),
        _ => format!("{difference} faster"),
    };
    format!("{subject} is {verdict}: from {before} to {after}, ± {noise}.")
}
