//! `pf2 top --by`.

use pf2_profile::query::{Group, Grouping, Selection, ranked};
use pf2_profile::{Nanos, State};

use super::Error;
use super::document::{Cell, Document, Table};
use super::overview::state_name;

pub fn add(document: &mut Document, selection: &Selection, by: &str, limit: usize) -> Result<(), Error> {
    let (profile, whole) = (selection.profile, selection.total.all());
    if by.trim().eq_ignore_ascii_case("gem") {
        let libraries: Vec<_> = selection.libraries().into_iter().take(limit).collect();
        let table = Table::of("groups", "By gem", &libraries).time("self", "Self", whole, |it| it.own.all());
        document.table(
            table.time("total", "Total", whole, |it| it.total.all()).column("name", "Gem", |it| Cell::text(it.name)),
        );
        return Ok(());
    }
    let grouping = Grouping::new(profile, by)?;
    let groups: Vec<_> = selection.groups(&grouping).into_iter().take(limit).collect();
    let unit =
        selection.unit_of_work().filter(|(_, label)| by.eq_ignore_ascii_case(label)).map_or("span", |(unit, _)| unit);
    let has_units = groups.iter().any(|group| group.units.count > 0);
    // Where there are units the states are per unit, and a group that has none shows only its total.
    let each = |group: &Group, time: Nanos| match group.units.count {
        _ if !has_units => Cell::some_ms(time.as_ms()),
        0 => Cell::Blank,
        count => Cell::some_ms(time.as_ms() / count as f64),
    };
    let title =
        format!("By {by}, with the states in ms{}", if has_units { format!(" per {unit}") } else { String::new() });
    let mut table = Table::of("groups", title, &groups)
        .column("name", by, |it| Cell::text(&grouping.names[it.index]))
        .time("total", "Total", whole, |it| it.times.all());
    if has_units {
        table = table
            .column("count", &format!("{unit}s"), |it| {
                if it.units.count > 0 { Cell::count(it.units.count) } else { Cell::Blank }
            })
            .column("each_ms", "ms each", |it| each(it, it.times.all()));
    }
    // A narrow terminal keeps the two states that took longest, and so has room for the names.
    let shown = groups.iter().filter(|group| !has_units || group.units.count > 0);
    let longest = ranked(shown.flat_map(|group| State::ALL.map(|state| (state as usize, group.times[state].0))));
    for state in State::ALL {
        let (key, cell) = (format!("{}_ms", state.name()), |it: &Group| each(it, it.times[state]));
        table = if longest.iter().take(2).any(|it| it.0 == state as usize) {
            table.column(&key, state_name(state), cell)
        } else {
            table.spare(&key, state_name(state), cell)
        };
    }
    document.table(
        table
            .spare("p99_ms", "p99", |it| it.units.percentile(99).map_or(Cell::Blank, |time| Cell::ms(time.as_ms())))
            .spare("idle_ms", "idle", |it| if has_units { Cell::Blank } else { Cell::some_ms(it.idle.as_ms()) })
            .spare("hottest", "Hottest", |it| {
                it.hottest.as_ref().map_or(Cell::Blank, |site| Cell::name(profile, &site.frame))
            }),
    );
    Ok(())
}
