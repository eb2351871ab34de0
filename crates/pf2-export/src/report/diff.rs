//! `pf2 diff`.

use pf2_profile::query::words::number;
use pf2_profile::query::{Basis, Change, Comparison, FunctionChange, Per};
use pf2_profile::{FrameKind, Profile, State};
use serde_json::{Value, json};

use super::document::{Cell, Columns, Document, Table, Tone};
use super::{Error, Options};

/// Picks self, charged or total time.
type Part = fn(&FunctionChange) -> Change;

/// Compares per request or job where both profiles have them, unless the options say otherwise.
pub fn comparison<'p>(before: &'p Profile, after: &'p Profile, options: &Options) -> Result<Comparison<'p>, Error> {
    let per = match (options.units, options.per.as_deref().map(str::trim)) {
        (Some((before, after)), _) => Per::Units(before, after),
        (None, Some("run")) => Per::Run,
        (None, Some("request")) => Per::Label("endpoint".to_owned()),
        (None, Some(label)) => Per::Label(label.to_owned()),
        (None, None) => Per::AnyUnit,
    };
    let basis = Basis { per, filter: options.filter.clone(), machine_factor: options.machine_factor };
    Ok(Comparison::new(before, after, &basis)?)
}

pub fn diff(before: &Profile, after: &Profile, options: &Options) -> Result<Document, Error> {
    let (comparison, mut document) = (&comparison(before, after, options)?, Document::default());
    let total = comparison.total();
    let verdict = if total.is_real() { "" } else { ", which is within noise" };
    document.heading(format!("{}{verdict}", describe(comparison, total)), tone(total));
    document.fact("per", comparison.unit.clone());
    document.fact("total", facts(total));
    let states: Vec<_> = State::ALL.into_iter().map(|state| (state, comparison.state(state))).collect();
    let states: Vec<_> = states.into_iter().filter(|(_, it)| it.before + it.after > 0.0).collect();
    let table = changes(Table::of("states", "Time by state", &states), |it| Some(it.1));
    document.table(table.column("state", "", |it| Cell::text(it.0.name())));
    if states.iter().any(|(state, _)| *state == State::CpuWait) {
        document.item("  ", "cpu_wait tells of the machine, so no other figure includes it.", Tone::Faint);
    }
    groups(&mut document, comparison, options);

    let functions = comparison.functions();
    let mut any = false;
    let parts: [(_, _, Part); 3] = [
        ("app_methods", "Your code, with the libraries that it called", |it| it.charged),
        ("frames", "Self time", |it| it.own),
        ("totals", "Total time of your methods", |it| {
            if it.frame.kind == FrameKind::App { it.total } else { Change::default() }
        }),
    ];
    for (key, title, part) in parts {
        let mut rows: Vec<_> =
            functions.iter().filter(|it| part(it).is_real() && it.frame.kind != FrameKind::Native).collect();
        rows.sort_by(|a, b| part(b).difference().abs().total_cmp(&part(a).difference().abs()));
        rows.truncate(options.rows(10));
        any |= !rows.is_empty();
        let profile = |it: &FunctionChange| comparison.sides[it.side].selection.profile;
        document.table(
            changes(Table::of(key, title, &rows), |it| Some(part(it)))
                .column("name", "Frame", |it| Cell::name(profile(it), &it.frame))
                .column("place", "Where", |it| Cell::place(profile(it), &it.frame, options.paths())),
        );
    }
    let ending = if any {
        "Frames that changed by less than their noise are left out."
    } else {
        "No frame changed by more than its noise."
    };
    document.heading(ending, Tone::Faint);
    Ok(document)
}

pub fn groups(document: &mut Document, comparison: &Comparison, options: &Options) {
    let groups = &comparison.groups[..comparison.groups.len().min(options.rows(10))];
    let title = format!("Per {}", comparison.unit.as_deref().unwrap_or_default());
    document.table(
        changes(Table::of("groups", title, groups), |it| it.time)
            .spare("before_count", "Count before", |it| Cell::count(it.units[0]))
            .spare("after_count", "Count after", |it| Cell::count(it.units[1]))
            .column("name", "", |it| Cell::text(&it.name)),
    );
}

/// `From 12.0 ms to 15.0 ms per request: +3.0 ms (+25.0%)`.
pub fn describe(comparison: &Comparison, change: Change) -> String {
    let per = comparison.unit.as_ref().map_or(String::new(), |unit| format!(" per {unit}"));
    let [before, after] = [change.before, change.after].map(figure);
    let percent = if change.before > 0.0 {
        format!(" ({:+.1}%)", 100.0 * change.difference() / change.before)
    } else {
        String::new()
    };
    format!("From {before} ms to {after} ms{per}: {} ms{percent}", signed(change.difference()))
}

pub fn facts(change: Change) -> Value {
    json!({ "before_ms": change.before, "after_ms": change.after, "change_ms": change.difference(), "noise_ms": change.noise })
}

pub fn changes<R>(table: Columns<R>, change: impl Fn(&R) -> Option<Change>) -> Columns<R> {
    let cell = |row: &R, show: fn(Change) -> Cell| change(row).map_or(Cell::Blank, show);
    table
        .column("before_ms", "Before ms", |row| cell(row, |it| Cell::Number(it.before, figure(it.before), Tone::Plain)))
        .column("after_ms", "After ms", |row| cell(row, |it| Cell::Number(it.after, figure(it.after), Tone::Plain)))
        .column("change_ms", "Change", |row| {
            cell(row, |it| Cell::Number(it.difference(), signed(it.difference()), tone(it)))
        })
        .column("noise_ms", "Noise", |row| {
            cell(row, |it| Cell::Number(it.noise, format!("±{}", figure(it.noise)), Tone::Faint))
        })
}

fn signed(ms: f64) -> String {
    format!("{}{}", if ms >= 0.0 { "+" } else { "" }, figure(ms))
}

/// Keeps two significant digits of a time per unit, which can be microseconds.
fn figure(ms: f64) -> String {
    match ms.abs() {
        size @ 1e-6..0.1 => number(ms, (1.0 - size.log10().floor()) as usize),
        _ => Cell::ms(ms).shown(),
    }
}

fn tone(change: Change) -> Tone {
    match change.difference() {
        _ if !change.is_real() => Tone::Plain,
        0.0.. => Tone::Bad,
        _ => Tone::Good,
    }
}
