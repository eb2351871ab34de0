//! A report before it is laid out. Its text is raw: each layout escapes it in its own way.

use pf2_profile::query::words::{Paths, number, share};
use pf2_profile::{Frame, FrameKind, Nanos, Profile};
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Document {
    pub(super) blocks: Vec<Block>,
    /// What the JSON has beside the tables, in place of the prose.
    pub(super) facts: Map<String, Value>,
}

pub enum Block {
    Heading(String, Tone),
    /// A sentence, after a bullet or number if it has one.
    Text(String, String, Tone),
    Table(Table),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Bad,
    Good,
}

pub struct Table {
    pub key: &'static str,
    pub title: String,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub key: String,
    pub heading: String,
    pub cells: Vec<Cell>,
    /// Whether a narrow terminal can do without it.
    pub spare: bool,
}

#[derive(Clone)]
pub enum Cell {
    Blank,
    Text(String, Tone),
    /// A line of source, which is cut at its end.
    Code(String, Tone),
    /// Cut at its start. In JSON it is `file` and `line`.
    Place {
        shown: String,
        file: Option<String>,
        line: Option<u32>,
    },
    Number(f64, String, Tone),
    /// A share from 0 to 1, drawn.
    Bar(f64),
}

/// Adds columns to a table, each made from the same rows.
pub struct Columns<'r, R> {
    table: Table,
    rows: &'r [R],
}

impl Document {
    pub(super) fn heading(&mut self, text: impl Into<String>, tone: Tone) {
        self.blocks.push(Block::Heading(text.into(), tone));
    }

    pub(super) fn text(&mut self, text: impl Into<String>, tone: Tone) {
        self.blocks.push(Block::Text(String::new(), text.into(), tone));
    }

    pub(super) fn item(&mut self, bullet: impl Into<String>, text: impl Into<String>, tone: Tone) {
        self.blocks.push(Block::Text(bullet.into(), text.into(), tone));
    }

    pub(super) fn table<R>(&mut self, columns: Columns<R>) {
        self.blocks.push(Block::Table(columns.table));
    }

    pub(super) fn fact(&mut self, key: &str, value: impl Into<Value>) {
        self.facts.insert(key.to_owned(), value.into());
    }

    pub fn markdown(&self) -> String {
        super::markdown::render(self)
    }
}

impl Table {
    pub fn of<'r, R>(key: &'static str, title: impl Into<String>, rows: &'r [R]) -> Columns<'r, R> {
        Columns { table: Self { key, title: title.into(), columns: Vec::new() }, rows }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The columns that have something to show.
    pub fn shown(&self) -> Vec<&Column> {
        self.columns.iter().filter(|column| column.cells.iter().any(|cell| !cell.shown().is_empty())).collect()
    }
}

impl Column {
    pub fn is_numeric(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell, Cell::Number(..)))
    }
}

impl<R> Columns<'_, R> {
    pub fn column(mut self, key: &str, heading: &str, cell: impl Fn(&R) -> Cell) -> Self {
        let cells = self.rows.iter().map(cell).collect();
        self.table.columns.push(Column { key: key.to_owned(), heading: heading.to_owned(), cells, spare: false });
        self
    }

    pub fn spare(self, key: &str, heading: &str, cell: impl Fn(&R) -> Cell) -> Self {
        let mut columns = self.column(key, heading, cell);
        columns.table.columns.iter_mut().next_back().into_iter().for_each(|column| column.spare = true);
        columns
    }

    /// Milliseconds, and their share of `whole`.
    pub fn time(self, key: &str, heading: &str, whole: Nanos, time: impl Fn(&R) -> Nanos) -> Self {
        self.column(&format!("{key}_ms"), &format!("{heading} ms"), |row| Cell::ms(time(row).as_ms())).column(
            &format!("{key}_percent"),
            "%",
            |row| Cell::percent(time(row).0, whole.0),
        )
    }

    /// A frame's name and place.
    pub fn frame(self, heading: &str, profile: &Profile, paths: Paths, frame: impl Fn(&R) -> Option<Frame>) -> Self {
        self.column("name", heading, |row| frame(row).map_or(Cell::Blank, |frame| Cell::name(profile, &frame))).column(
            "place",
            "Where",
            |row| frame(row).map_or(Cell::Blank, |it| Cell::place(profile, &it, paths)),
        )
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into(), Tone::Plain)
    }

    pub fn name(profile: &Profile, frame: &Frame) -> Self {
        let tone = if frame.kind == FrameKind::App { Tone::Strong } else { Tone::Plain };
        Self::Text(profile.texts[frame.name].to_string(), tone)
    }

    pub fn place(profile: &Profile, frame: &Frame, paths: Paths) -> Self {
        let file = frame.file.map(|file| profile.texts[file].to_string());
        Self::Place { shown: paths.place(profile, frame).unwrap_or_default(), file, line: frame.line }
    }

    pub fn ms(ms: f64) -> Self {
        Self::Number(ms, number(ms, if ms != 0.0 && ms.abs() < 0.995 { 2 } else { 1 }), Tone::Plain)
    }

    /// Shows nothing for zero, so that a column of zeros goes away.
    pub fn some_ms(ms: f64) -> Self {
        if ms == 0.0 { Self::Number(0.0, String::new(), Tone::Plain) } else { Self::ms(ms) }
    }

    pub fn count(count: u64) -> Self {
        Self::Number(count as f64, number(count as f64, 0), Tone::Plain)
    }

    pub fn percent(part: u64, whole: u64) -> Self {
        let percent = 100.0 * share(part, whole);
        Self::Number(percent, format!("{percent:.1}"), Tone::Faint)
    }

    pub fn shown(&self) -> String {
        const LONGEST_BAR: f64 = 24.0;
        match self {
            Self::Blank => String::new(),
            Self::Text(text, _) | Self::Code(text, _) | Self::Place { shown: text, .. } | Self::Number(_, text, _) => {
                text.clone()
            }
            Self::Bar(share) => "█".repeat((share.clamp(0.0, 1.0) * LONGEST_BAR).round() as usize),
        }
    }

    pub fn tone(&self) -> Tone {
        match self {
            Self::Text(_, tone) | Self::Code(_, tone) | Self::Number(.., tone) => *tone,
            Self::Blank | Self::Place { .. } | Self::Bar(_) => Tone::Faint,
        }
    }
}
