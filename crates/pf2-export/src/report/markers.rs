//! `pf2 top --spans` and `--markers`.

use pf2_profile::query::words::number;
use pf2_profile::query::{MarkerStats, Selection, label_key};
use pf2_profile::{Counter, FrameKind, MarkerKind};

use super::document::{Cell, Columns, Document, Table, Tone};
use super::{Error, Options};

pub fn spans(document: &mut Document, selection: &Selection, options: &Options, limit: usize) -> Result<(), Error> {
    let key = options.by.as_ref().map(|by| label_key(selection.profile, by)).transpose()?;
    let spans: Vec<_> = selection.markers(MarkerKind::Span, key).into_iter().take(limit).collect();
    if spans.is_empty() {
        document.heading("No spans: Pf2.span, the middleware and the Rails hooks record them.", Tone::Plain);
    }
    document.table(timed("spans", "Spans", &spans, options));
    if let Ok(unfinished) = label_key(selection.profile, "unfinished") {
        let spans = selection.markers(MarkerKind::Span, Some(unfinished));
        let table =
            Table::of("unfinished_spans", "Among them, still open when their thread or the profile ended", &spans);
        document.table(table.column("count", "Count", |it| Cell::count(it.durations.count)).column(
            "name",
            "Name",
            |it| Cell::text(it.name),
        ));
    }
    Ok(())
}

pub fn others(document: &mut Document, selection: &Selection, options: &Options) {
    let limit = options.rows(15);
    let first = |mut markers: Vec<_>| {
        markers.truncate(limit);
        markers
    };
    let before = document.blocks.len();
    let marks = first(selection.markers(MarkerKind::Mark, None));
    document.table(
        Table::of("marks", "Marks", &marks)
            .column("count", "Count", |it: &MarkerStats| Cell::count(it.durations.count))
            .column("first_ms", "First at ms", |it| Cell::ms(it.first.as_ms()))
            .column("name", "Name", |it| Cell::text(it.name)),
    );
    document.table(timed("gc_pauses", "GC pauses", &first(selection.markers_in_detail(MarkerKind::Gc)), options));
    document.table(timed("vm_events", "VM events", &first(selection.markers(MarkerKind::Vm, None)), options));
    let mut slowest = selection.markers_in_detail(MarkerKind::Vm);
    slowest.retain(|it| it.durations.total.0 > 0);
    document.table(timed(
        "slowest_vm_events",
        "Slowest loads, with what they loaded",
        &first(slowest.clone()),
        options,
    ));
    slowest.sort_by_key(|it| std::cmp::Reverse(it.own));
    document.table(timed("slowest_vm_events_by_self", "Slowest loads, by themselves", &first(slowest), options));
    counters(document, selection);
    if document.blocks[before..]
        .iter()
        .all(|block| matches!(block, super::document::Block::Table(it) if it.rows() == 0))
    {
        document.heading("No marks, VM events or counters.", Tone::Plain);
    }
}

fn timed<'r, 'p>(
    key: &'static str,
    title: &str,
    markers: &'r [MarkerStats<'p>],
    options: &Options,
) -> Columns<'r, MarkerStats<'p>> {
    let percentile =
        |it: &MarkerStats, percent| it.durations.percentile(percent).map_or(Cell::Blank, |time| Cell::ms(time.as_ms()));
    let detail = |text: &String| {
        let kind = if text.contains("/gems/") { FrameKind::Gem } else { FrameKind::Stdlib };
        Cell::text(options.paths().shorten(text, kind))
    };
    Table::of(key, title, markers)
        .column("count", "Count", |it| Cell::count(it.durations.count))
        .column("total_ms", "Total ms", |it| Cell::some_ms(it.durations.total.as_ms()))
        .column("self_ms", "Self ms", |it| Cell::some_ms(it.own.as_ms()))
        .column("p50_ms", "p50", |it| percentile(it, 50))
        .column("p99_ms", "p99", |it| percentile(it, 99))
        .column("name", "Name", |it| Cell::text(it.name))
        .column("detail", "", |it| it.detail.as_ref().map_or(Cell::Blank, detail))
}

fn counters(document: &mut Document, selection: &Selection) {
    let profile = selection.profile;
    let reading = |pick: fn(f64, f64) -> f64| {
        move |counter: &Counter| {
            let value = counter.points.iter().map(|(_, value)| *value).reduce(pick);
            value.map_or(Cell::Blank, |it| {
                Cell::Number(it, number(it, if it.fract() == 0.0 { 0 } else { 2 }), Tone::Plain)
            })
        }
    };
    let pid = |it: &Counter| {
        Cell::Number(
            it.pid.into(),
            if profile.meta.processes.len() > 1 { it.pid.to_string() } else { String::new() },
            Tone::Plain,
        )
    };
    document.table(
        Table::of("counters", "Counters", &profile.counters)
            .column("first", "First", reading(|first, _| first))
            .column("last", "Last", reading(|_, last| last))
            .column("min", "Min", reading(f64::min))
            .column("max", "Max", reading(f64::max))
            .column("pid", "pid", pid)
            .column("name", "Name", |it| Cell::text(&*profile.texts[it.name])),
    );
}
