//! `pf2 annotate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pf2_profile::query::words::duration;
use pf2_profile::query::{Line, Selection, ranked};
use pf2_profile::{FrameKind, Nanos, Profile};

use super::document::{Cell, Document, Table, Tone};
use super::{Error, Options, overview};

const CONTEXT: u32 = 2;
/// A profile can name any path, so nothing is read that is too large to be source.
const LARGEST_SOURCE: u64 = 16 << 20;

pub fn annotate(profile: &Profile, options: &Options) -> Result<Document, Error> {
    let selection = &Selection::new(profile, &options.filter)?;
    let mut document = overview::begin(selection);
    if overview::explain_emptiness(&mut document, selection) {
        return Ok(document);
    }
    let mut lines = selection.lines();
    let is_app = |line: &Line| line.frame.kind == FrameKind::App;
    let hides_libraries = !options.libraries && lines.iter().any(is_app) && !lines.iter().all(is_app);
    if hides_libraries {
        lines.retain(is_app);
    }
    let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
    for line in lines {
        if let Some((file, number)) = line.frame.file.zip(line.frame.line) {
            files.entry(file).or_default().insert(number, line);
        }
    }
    // One nanosecond keeps a file in the ranking whose lines only call other files.
    let weight = |lines: &BTreeMap<u32, Line>| lines.values().map(|line| line.own).sum::<Nanos>() + Nanos(1);
    let order = ranked(files.iter().map(|(file, lines)| (*file, weight(lines).0)));
    for (file, own) in order.iter().take(options.rows(20)) {
        add_file(&mut document, &profile.texts[*file], Nanos(*own), &files[file], selection.total.all(), options);
    }
    if order.is_empty() {
        document.heading("No sample has a line of Ruby source.", Tone::Plain);
    } else if order.len() > options.rows(20) {
        document.heading(
            format!("{} more files have time; --limit shows them.", order.len() - options.rows(20)),
            Tone::Faint,
        );
    }
    if hides_libraries {
        document.heading("Gems and Ruby's own files have time too; --libraries shows them.", Tone::Faint);
    }
    Ok(document)
}

fn add_file(
    document: &mut Document,
    file: &str,
    own: Nanos,
    lines: &BTreeMap<u32, Line>,
    whole: Nanos,
    options: &Options,
) {
    let text = read_source(file, options.source_directory.as_deref());
    let source: Vec<_> = text.iter().flat_map(|text| text.trim_start_matches('\u{feff}').lines()).collect();
    let reach = if options.full { u32::MAX } else { CONTEXT };
    let is_near =
        |number: &u32| lines.range(number.saturating_sub(reach)..=number.saturating_add(reach)).next().is_some();
    let shown: BTreeSet<_> = (1..=source.len() as u32).filter(is_near).chain(lines.keys().copied()).collect();
    let mut rows = Vec::new();
    for &number in &shown {
        if text.is_some() && !rows.is_empty() && !shown.contains(&(number - 1)) {
            rows.push(None);
        }
        rows.push(Some(number));
    }
    let line = |row: &Option<u32>| lines.get(&(*row)?);
    let code = |row: &Option<u32>| {
        let Some(number) = row else { return Cell::Code("…".to_owned(), Tone::Faint) };
        let tone =
            line(row).map_or(Tone::Faint, |line| if line.own.0 >= whole.0 / 20 { Tone::Strong } else { Tone::Plain });
        let text = (*number as usize).checked_sub(1).and_then(|index| source.get(index));
        text.map_or(Cell::Blank, |text| Cell::Code(text.replace('\t', "  "), tone))
    };
    let kind = lines.values().next().map_or(FrameKind::App, |line| line.frame.kind);
    let missing = if text.is_some() { "" } else { " (no source found; -d DIR says where to look)" };
    let title = format!("{}: {} self{missing}", options.paths().shorten(file, kind), duration(own));
    document.table(
        Table::of("lines", title, &rows)
            .column("total_ms", "Total ms", |row| line(row).map_or(Cell::Blank, |line| Cell::ms(line.total.as_ms())))
            .column("total_percent", "%", |row| {
                line(row).map_or(Cell::Blank, |line| Cell::percent(line.total.0, whole.0))
            })
            .column("self_ms", "Self ms", |row| line(row).map_or(Cell::Blank, |line| Cell::some_ms(line.own.as_ms())))
            .column("line", "Line", |row| {
                row.map_or(Cell::Blank, |it| Cell::Number(it.into(), it.to_string(), Tone::Faint))
            })
            .column("source", "", code),
    );
}

/// In a given folder, the longest end of the path that is there wins, since the project may have been elsewhere.
fn read_source(file: &str, directory: Option<&str>) -> Option<String> {
    let ends = std::iter::once(file).chain(file.match_indices('/').map(|(slash, _)| &file[slash + 1..]));
    let moved = ends.filter(|end| !end.starts_with('/')).filter_map(|end| Some(Path::new(directory?).join(end)));
    let is_source =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && (1..=LARGEST_SOURCE).contains(&it.len()));
    let bytes = std::fs::read(moved.chain([PathBuf::from(file)]).find(is_source)?).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
