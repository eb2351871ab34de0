//! `pf2 check`.

use pf2_profile::query::words::{number, share};
use pf2_profile::query::{ByState, Selection};
use pf2_profile::{Counter, Id, Nanos, Profile, State};
use serde::Deserialize;

use super::document::{Cell, Document, Table, Tone};
use super::{Error, Options, diff, overview};

/// The counter in which a profile keeps how long its machine took for a fixed piece of work.
const CALIBRATION: &str = "pf2 calibration ms";
const USUAL_THRESHOLD: f64 = 10.0;

/// The most that a method may take with its blocks and callees. The method `total` is the whole profile.
#[derive(Clone, Debug, Deserialize)]
pub struct Budget {
    pub method: String,
    pub limit: f64,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Ms,
    Percent,
    Objects,
}

pub struct Outcome {
    pub passed: bool,
    pub machine_factor: Option<f64>,
    pub document: Document,
}

pub fn calibrated(profile: &Profile, ms: f64) -> Profile {
    let mut profile = profile.clone();
    let (name, pid) = (profile.texts.intern_str(CALIBRATION), profile.threads.first().map_or(0, |thread| thread.pid));
    profile.counters.retain(|counter| counter.name != name);
    profile.counters.push(Counter { name, pid, points: vec![(Nanos::ZERO, ms)] });
    profile
}

pub fn calibration(profile: &Profile) -> Option<f64> {
    let counter = profile.counters.iter().find(|counter| &*profile.texts[counter.name] == CALIBRATION)?;
    counter.points.first().map(|(_, ms)| *ms).filter(|ms| *ms > 0.0)
}

pub fn check(profile: &Profile, baseline: Option<&Profile>, options: &Options) -> Result<Outcome, Error> {
    let selection = &Selection::new(profile, &options.filter)?;
    let (mut document, mut failures) = (Document::default(), Vec::new());
    let measured = baseline.and_then(calibration).zip(calibration(profile)).map(|(before, after)| after / before);
    let options = &Options { machine_factor: options.machine_factor.or(measured), ..options.clone() };
    if overview::explain_emptiness(&mut document, selection) {
        failures.push("the profile has no samples".to_owned());
    } else {
        if let Some(baseline) = baseline {
            failures.extend(against_baseline(&mut document, baseline, profile, options)?);
        }
        failures.extend(against_budgets(&mut document, selection, options)?);
    }
    let passed = failures.is_empty();
    let mut opening = Document::default();
    if passed {
        opening.heading("pf2 check passed", Tone::Good);
    } else {
        opening.heading(format!("pf2 check failed: {}", failures.join("; ")), Tone::Bad);
    }
    profile.stats.notes.iter().for_each(|note| opening.item("Note: ", note, Tone::Plain));
    document.blocks.splice(..0, opening.blocks);
    document.fact("passed", passed);
    document.fact("failures", failures);
    document.fact("machine_factor", options.machine_factor);
    Ok(Outcome { passed, machine_factor: options.machine_factor, document })
}

fn against_baseline(
    document: &mut Document,
    baseline: &Profile,
    profile: &Profile,
    options: &Options,
) -> Result<Vec<String>, Error> {
    let comparison = &diff::comparison(baseline, profile, options)?;
    if comparison.total().before == 0.0 {
        return Err(Error::EmptyBaseline);
    }
    let judgement = comparison.judge(options.threshold.unwrap_or(USUAL_THRESHOLD) / 100.0);
    let total = judgement.total;
    document
        .text(format!("{}. Allowed: +{} ms.", diff::describe(comparison, total), number(total.noise, 1)), Tone::Plain);
    document.fact("total", diff::facts(total));
    let machine = options.machine_factor.map_or_else(
        || "Machine factor: none, since not both profiles are calibrated. Times are compared as they are.".to_owned(),
        |factor| format!("Machine factor: {factor:.2}. This run's computing time is divided by it."),
    );
    document.text(machine, Tone::Plain);
    document.table(
        diff::changes(Table::of("regressions", "Slower", &judgement.regressions), |it| Some(it.total))
            .frame("Method", profile, options.paths(), |it| Some(it.frame))
            .spare("also", "Also seen in", |it| Cell::text(it.also.join(", "))),
    );
    diff::groups(document, comparison, options);
    let mut failures: Vec<_> = judgement.regressions.iter().map(|it| format!("{} got slower", it.name)).collect();
    if judgement.is_slower_overall() {
        failures.push(format!("the total grew by {:.0}%", 100.0 * total.difference() / total.before));
    }
    Ok(failures)
}

fn against_budgets(document: &mut Document, selection: &Selection, options: &Options) -> Result<Vec<String>, Error> {
    let rows = options.budgets.iter().map(|budget| Ok((budget, spent(budget, selection, options)?)));
    let rows: Vec<_> = rows.collect::<Result<_, Error>>()?;
    let is_over = |(budget, spent): &(&Budget, Option<f64>)| spent.is_some_and(|spent| spent > budget.limit);
    let amount = |budget: &Budget, amount: f64| {
        let text = match budget.unit {
            Unit::Ms => format!("{} ms", number(amount, 1)),
            Unit::Percent => format!("{amount:.1}%"),
            Unit::Objects => format!("{} objects", number(amount, 0)),
        };
        Cell::Number(amount, text, Tone::Plain)
    };
    let result = |row: &(&Budget, Option<f64>)| match row.1 {
        None => Cell::Text("not in the profile".to_owned(), Tone::Strong),
        Some(_) if is_over(row) => Cell::Text("over".to_owned(), Tone::Bad),
        Some(_) => Cell::Text("within".to_owned(), Tone::Good),
    };
    document.table(
        Table::of("budgets", "Budgets", &rows)
            .column("spent", "Spent", |(budget, spent)| amount(budget, spent.unwrap_or_default()))
            .column("limit", "Budget", |(budget, _)| amount(budget, budget.limit))
            .column("name", "Method", |(budget, _)| Cell::text(&budget.method))
            .column("result", "Result", result),
    );
    Ok(rows
        .iter()
        .filter(|row| is_over(row))
        .map(|(budget, _)| format!("{} is over its budget", budget.method))
        .collect())
}

/// `None` if the profile has no such method.
fn spent(budget: &Budget, selection: &Selection, options: &Options) -> Result<Option<f64>, Error> {
    if budget.unit == Unit::Objects && selection.profile.threads.iter().all(|thread| thread.allocations.is_empty()) {
        return Err(Error::NoAllocations);
    }
    let mut named = selection.tree.named(&budget.method);
    if budget.method.eq_ignore_ascii_case("total") {
        named.fill(true);
    }
    let under = selection.tree.under(&named);
    let time = |times: &ByState| {
        let computing = times.on_cpu() + times[State::GvlWait];
        Nanos::from_ms(computing.as_ms() / options.machine_factor.unwrap_or(1.0)) + times[State::Blocked]
    };
    let within =
        selection.weights(time).filter(|(stack, _)| under[stack.index()]).map(|(_, time)| Nanos(time)).sum::<Nanos>();
    let spent = match budget.unit {
        Unit::Ms => within.as_ms(),
        Unit::Percent => 100.0 * share(within.0, time(&selection.total).0),
        Unit::Objects => {
            selection.allocations().filter(|(_, it)| under[it.stack.index()]).map(|(_, it)| it.count as f64).sum()
        }
    };
    Ok(named.contains(&true).then_some(spent))
}
