//! `pf2 gvl`.

use pf2_profile::query::words::{clock, duration, percent};
use pf2_profile::query::{Contention, Grouping, Selection, Site, Waiter};
use pf2_profile::{Nanos, Profile};
use serde_json::{Value, json};

use super::document::{Cell, Document, Table, Tone};
use super::{Error, Options, overview};

pub fn gvl(profile: &Profile, options: &Options) -> Result<Document, Error> {
    let selection = &Selection::new(profile, &options.filter)?;
    let mut document = overview::begin(selection);
    let by = options.by.as_deref().or(selection.unit_of_work().map(|(_, label)| label)).unwrap_or("thread");
    let grouping = Grouping::new(profile, by)?;
    let contention = selection.contention(&grouping, options.rows(8));
    let Contention { waited, unexplained, .. } = contention;
    document.fact("waited_ms", waited.as_ms());
    document.fact("unexplained_ms", unexplained.as_ms());
    if waited > Nanos::ZERO {
        let share = percent(waited.0, selection.total.all().0);
        document
            .heading(format!("Threads waited {} for the GVL, {share} of their time", duration(waited)), Tone::Strong);
    } else if clock(profile.meta.time_mode) == "CPU" {
        document.heading("A profile of CPU time has no waits. Record it with --time-mode wall.", Tone::Plain);
    } else if !overview::explain_emptiness(&mut document, selection) {
        document.heading("No thread waited for the GVL.", Tone::Plain);
    }
    waiters(&mut document, selection, &contention.waiters, options);
    if unexplained.0 > waited.0 / 20 {
        let text = format!("For {} of the waiting, no profiled thread held the GVL.", duration(unexplained));
        document.item("  ", text, Tone::Faint);
    }

    let name = |frame: Option<_>| frame.map_or(Cell::Blank, |frame| Cell::name(profile, &frame));
    document.table(
        Table::of("holders", "Code that held the GVL, by the waiting it caused", &contention.holders)
            .time("caused", "Caused", waited, |site| Nanos(site.weight))
            .frame("Method", profile, options.paths(), |site| Some(site.frame))
            .spare("mostly_in", "Mostly in", |site| name(site.callee))
            .spare("called_from", "Called from", |site| name(site.caller)),
    );
    let group = |index: usize| Cell::text(&grouping.names[index]);
    document.table(
        Table::of("holding_groups", format!("Held by {by}"), &contention.holding_groups)
            .time("caused", "Caused", waited, |(_, time)| *time)
            .column("name", by, |(index, _)| group(*index)),
    );
    document.table(
        Table::of("waiting_groups", format!("Waited by {by}"), &contention.waiting_groups)
            .time("waited", "Waited", waited, |it| it.waited)
            .column("name", by, |it| group(it.group))
            .column("behind", "Mostly behind", |it| it.behind.map_or(Cell::Blank, |(index, _)| group(index)))
            .column("behind_percent", "%", |it| {
                it.behind.map_or(Cell::Blank, |(_, time)| Cell::percent(time.0, it.waited.0))
            }),
    );
    Ok(document)
}

fn waiters(document: &mut Document, selection: &Selection, waiters: &[Waiter], options: &Options) {
    let name = |site: &Site| selection.tree.name(&site.frame);
    for Waiter { site, behind } in waiters {
        let behind = behind.as_ref().map(|holder| {
            format!(
                "; {} of that behind {}",
                percent(holder.weight, site.weight),
                selection.describe(holder, options.paths())
            )
        });
        let text = format!("{} waited {}{}", name(site), duration(Nanos(site.weight)), behind.unwrap_or_default());
        document.item("  - ", text, Tone::Plain);
    }
    let facts = waiters.iter().map(|Waiter { site, behind }| {
        let (holder, caused) = behind.as_ref().map(|holder| (name(holder), Nanos(holder.weight).as_ms())).unzip();
        json!({ "name": name(site), "waited_ms": Nanos(site.weight).as_ms(), "behind": holder, "behind_ms": caused })
    });
    document.fact("waiters", facts.collect::<Value>());
}
