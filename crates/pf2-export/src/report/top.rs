//! `pf2 top`.

use std::num::Saturating;

use pf2_profile::query::{ByState, Grain, Hot, Selection, Site, ranked};
use pf2_profile::{FrameKind, Id, MarkerKind, Nanos, Profile, State};

use super::document::{Cell, Columns, Document, Table, Tone};
use super::{Error, Options, allocations, breakdown, markers, overview};

pub fn top(profile: &Profile, options: &Options) -> Result<Document, Error> {
    let selection = &Selection::new(profile, &options.filter)?;
    let mut document = overview::begin(selection);
    if options.allocations {
        allocations::add(&mut document, selection, options)?;
    } else if options.spans {
        markers::spans(&mut document, selection, options, options.rows(30))?;
    } else if options.markers {
        markers::others(&mut document, selection, options);
    } else if overview::explain_emptiness(&mut document, selection) {
        document.fact("frames", Vec::<bool>::new());
    } else if options.callers.is_some() || options.callees.is_some() {
        neighbours(&mut document, selection, options)?;
    } else if let Some(by) = &options.by {
        breakdown::add(&mut document, selection, by, options.rows(30))?;
    } else {
        first_screen(&mut document, selection, options)?;
    }
    Ok(document)
}

fn first_screen(document: &mut Document, selection: &Selection, options: &Options) -> Result<(), Error> {
    overview::caution(document, selection);
    overview::findings(document, selection, options);
    overview::states(document, selection);
    if let Some((_, label)) = selection.unit_of_work() {
        breakdown::add(document, selection, label, options.rows(5))?;
    }
    app_lines(document, selection, options);
    if selection.runs_a_gems_command() {
        breakdown::add(document, selection, "gem", options.rows(5))?;
    }
    frames(document, selection, options);
    let has = |kind| selection.threads().any(|(_, thread)| thread.markers.iter().any(|marker| marker.kind == kind));
    let views = [
        (selection.total[State::GvlWait] > Nanos::ZERO, "pf2 gvl"),
        (has(MarkerKind::Span), "--spans"),
        (has(MarkerKind::Mark) || has(MarkerKind::Vm) || !selection.profile.counters.is_empty(), "--markers"),
        (selection.allocations().next().is_some(), "--allocations"),
        (true, "--callers FRAME, --by thread, --by gem, pf2 annotate"),
    ];
    let views: Vec<_> = views.iter().filter(|(applies, _)| *applies).map(|(_, view)| *view).collect();
    document.heading(format!("More: {}", views.join(", ")), Tone::Faint);
    Ok(())
}

fn app_lines(document: &mut Document, selection: &Selection, options: &Options) {
    let (profile, whole) = (selection.profile, selection.total.all());
    let with_times = |site: Site| {
        let mut times = ByState::default();
        site.stacks.iter().for_each(|(stack, _)| times += selection.times[stack.index()]);
        (site, times)
    };
    let sites = selection.tree.sites(selection.weights(ByState::all), Grain::AppLine, options.rows(8));
    let lines: Vec<_> = sites.into_iter().map(with_times).collect();
    let table = Table::of("app_lines", "Your code, with the library time that each line called", &lines);
    document.table(
        off_cpu(table.time("charged", "Time", whole, |(_, times)| times.all()), |(_, times)| *times)
            .frame("Method", profile, options.paths(), |(site, _)| Some(site.frame))
            .spare("mostly_in", "Mostly in", |(site, _)| {
                site.callee.map_or(Cell::Blank, |it| Cell::name(profile, &it))
            }),
    );
}

/// How much of a row's time is GC, and how much is waiting.
fn off_cpu<R>(table: Columns<R>, times: impl Fn(&R) -> ByState) -> Columns<R> {
    table
        .spare("gc_ms", "GC", |row| Cell::some_ms(times(row)[State::Gc].as_ms()))
        .spare("wait_ms", "Wait", |row| Cell::some_ms(times(row).waiting().as_ms()))
}

fn frames(document: &mut Document, selection: &Selection, options: &Options) {
    let (profile, tree, whole) = (selection.profile, &selection.tree, selection.total.all());
    let engines = selection.engines();
    let has_jit = engines.iter().any(|(jit, _)| *jit > Nanos::ZERO);
    let jit_share = |hot: &Hot<ByState>| match engines[hot.function.index()] {
        (jit, interpreter) if has_jit && jit + interpreter > Nanos::ZERO => Cell::percent(jit.0, (jit + interpreter).0),
        _ => Cell::Blank,
    };
    let counts_of = |(event, _)| {
        let events = selection.events().filter(|it| it.event == event).map(|it| (it.stack, Saturating(it.count)));
        (&*profile.texts[event], tree.own_weights(&tree.by_stack(events)))
    };
    let events: Vec<_> = ranked(selection.events().map(|it| (it.event, it.count))).into_iter().map(counts_of).collect();
    let (native, ruby) = selection.hottest().into_iter().partition(|hot| hot.frame.kind == FrameKind::Native);
    let tables: [(_, _, Vec<_>, _); 2] = [
        ("frames", "Hottest frames", ruby, options.rows(15)),
        ("native_frames", "Hottest native functions, whose time is also in the methods above", native, options.rows(5)),
    ];
    for (key, title, mut hot, limit) in tables {
        // A method can cause most of an event, such as page faults, in very little time.
        let busiest = |counts: &[Saturating<u64>]| {
            ranked(hot.iter().map(|it| (it.function, counts[it.function.index()].0))).into_iter().take(3)
        };
        let eventful: Vec<_> =
            events.iter().flat_map(|(_, counts)| busiest(counts)).map(|(function, _)| function).collect();
        let mut rank = 0..;
        hot.retain(|it| rank.next() < Some(limit) || eventful.contains(&it.function));
        let table = Table::of(key, title, &hot).time("self", "Self", whole, |it| it.own.all());
        let mut table = off_cpu(table, |it| it.own).time("total", "Total", whole, |it| it.total.all()).spare(
            "jit_percent",
            "JIT %",
            jit_share,
        );
        for (event, counts) in &events {
            table = table.column(event, event, |it| Cell::count(counts[it.function.index()].0));
        }
        document.table(table.frame("Frame", profile, options.paths(), |it| Some(it.frame)));
    }
}

fn neighbours(document: &mut Document, selection: &Selection, options: &Options) -> Result<(), Error> {
    for (key, title, pattern) in [("callers", "Callers", &options.callers), ("callees", "Callees", &options.callees)] {
        let Some(pattern) = pattern else { continue };
        let found = selection.neighbours(pattern)?;
        let (frame, total) = (found.subject.frame, found.subject.total.all());
        let own = total - found.callees.iter().map(|(_, time)| *time).sum::<Nanos>();
        let name = options.paths().name_and_place(selection.profile, &frame);
        document.heading(
            format!("{name}: {:.1} ms in total, {:.1} ms of it self", total.as_ms(), own.as_ms()),
            Tone::Plain,
        );
        let mut calls = if key == "callers" { found.callers } else { found.callees };
        calls.truncate(options.rows(30));
        let table = Table::of(key, title, &calls).time("total", "Total", total, |(_, time)| *time);
        document.table(table.frame("Frame", selection.profile, options.paths(), |(frame, _)| Some(*frame)));
    }
    Ok(())
}
