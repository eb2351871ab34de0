//! `pf2 top --allocations`.

use std::num::Saturating;

use pf2_profile::FrameKind;
use pf2_profile::query::words::counted;
use pf2_profile::query::{Grain, Grouping, Selection, Site, ranked};
use rustc_hash::FxHashSet;

use super::document::{Cell, Columns, Document, Table, Tone};
use super::{Error, Options};

pub fn add(document: &mut Document, selection: &Selection, options: &Options) -> Result<(), Error> {
    let (profile, tree, paths) = (selection.profile, &selection.tree, options.paths());
    if profile.threads.iter().all(|thread| thread.allocations.is_empty()) {
        return Err(Error::NoAllocations);
    }
    let allocations = || selection.allocations().map(|(_, allocation)| allocation);
    let whole = allocations().map(|it| Saturating(it.count)).sum::<Saturating<u64>>().0;
    let fate = if profile.meta.retained { "retained: still alive at the end" } else { "allocated" };
    document.heading(format!("About {} {fate}", counted(whole, "object")), Tone::Plain);
    document.fact("objects", whole);
    document.fact("retained", profile.meta.retained);
    if let Some(by) = &options.by {
        let grouping = Grouping::new(profile, by)?;
        let mut groups = ranked(selection.allocations().map(|(thread, it)| (grouping.of(thread, it.labels), it.count)));
        groups.truncate(options.rows(30));
        let table = objects(Table::of("groups", format!("By {by}"), &groups), whole, |it| it.1);
        document.table(table.column("name", by, |it| Cell::text(&grouping.names[it.0])));
    }

    let class_at = |site: &Site| {
        let stacks: FxHashSet<_> = site.stacks.iter().map(|(stack, _)| *stack).collect();
        let classes = ranked(allocations().filter(|it| stacks.contains(&it.stack)).map(|it| (it.class_name, it.count)));
        classes.first().map_or(Cell::Blank, |(class, _)| Cell::text(&*profile.texts[*class]))
    };
    let lines = tree.sites(allocations().map(|it| (it.stack, it.count)), Grain::AppLine, options.rows(10));
    document.table(
        objects(
            Table::of("app_lines", "Your code, with what libraries allocated for each line", &lines),
            whole,
            |it| it.weight,
        )
        .frame("Method", profile, paths, |it| Some(it.frame))
        .column("class", "Commonest class", class_at),
    );

    let mut hot =
        tree.hottest(&tree.by_stack(allocations().map(|it| (it.stack, Saturating(it.count)))), |count| count.0);
    hot.retain(|it| it.frame.kind != FrameKind::Native && it.own.0 > 0);
    hot.truncate(options.rows(15));
    let table = objects(Table::of("frames", "Frames", &hot), whole, |it| it.own.0);
    document.table(table.column("total_objects", "With callees", |it| Cell::count(it.total.0)).frame(
        "Frame",
        profile,
        paths,
        |it| Some(it.frame),
    ));

    let mut classes = ranked(allocations().map(|it| (it.class_name, it.count)));
    classes.truncate(options.rows(10));
    let table = objects(Table::of("classes", "Classes", &classes), whole, |it| it.1);
    document.table(table.column("name", "Class", |it| Cell::text(&*profile.texts[it.0])));
    Ok(())
}

fn objects<R>(table: Columns<R>, whole: u64, count: impl Fn(&R) -> u64) -> Columns<R> {
    table
        .column("objects", "Objects", |row| Cell::count(count(row)))
        .column("percent", "%", |row| Cell::percent(count(row), whole))
}
