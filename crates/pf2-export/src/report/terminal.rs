//! Lays a report out in columns of text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::document::{Block, Cell, Column, Document, Table, Tone};
use crate::format::printable;

const GAP: &str = "  ";
/// What text columns shrink to before spare columns go, and then at the very least.
const READABLE: usize = 28;
const NARROWEST: usize = 8;

struct Terminal {
    out: String,
    color: bool,
    width: usize,
}

pub fn render(document: &Document, color: bool, width: Option<usize>) -> String {
    let mut terminal = Terminal { out: String::new(), color, width: width.unwrap_or(usize::MAX) };
    for block in &document.blocks {
        match block {
            Block::Heading(text, tone) => terminal.heading(text, *tone),
            Block::Text(bullet, text, tone) => terminal.text(bullet, text, *tone),
            Block::Table(table) if table.rows() > 0 => terminal.table(table),
            Block::Table(_) => {}
        }
    }
    terminal.out
}

impl Terminal {
    fn heading(&mut self, text: &str, tone: Tone) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        self.text("", text, tone);
    }

    fn text(&mut self, bullet: &str, text: &str, tone: Tone) {
        let mut lines = vec![String::new()];
        for word in printable(text).split(' ') {
            match lines.last_mut() {
                Some(line) if line.is_empty() => *line += word,
                Some(line) if bullet.len() + line.width() + word.width() < self.width => *line += &format!(" {word}"),
                _ => lines.push(word.to_owned()),
            }
        }
        for (index, line) in lines.iter().enumerate() {
            let lead = if index == 0 { bullet.to_owned() } else { " ".repeat(bullet.len()) };
            self.out += &format!("{lead}{}\n", self.paint(line, tone));
        }
    }

    fn table(&mut self, table: &Table) {
        self.heading(&table.title, Tone::Strong);
        let columns = self.fit(table.shown());
        if columns.iter().any(|(column, _)| !column.heading.is_empty()) {
            self.row(&columns, |column| Cell::Text(column.heading.clone(), Tone::Faint));
        }
        for row in 0..table.rows() {
            self.row(&columns, |column| column.cells[row].clone());
        }
    }

    fn row(&mut self, columns: &[(&Column, usize)], cell: impl Fn(&Column) -> Cell) {
        let mut line = String::new();
        for &(column, width) in columns {
            let cell = cell(column);
            let text = cut(&printable(&cell.shown()), width, matches!(cell, Cell::Text(..) | Cell::Place { .. }));
            let (padding, text) = (" ".repeat(width.saturating_sub(text.width())), self.paint(&text, cell.tone()));
            line +=
                &if column.is_numeric() { format!("{GAP}{padding}{text}") } else { format!("{GAP}{text}{padding}") };
        }
        self.out += line.trim_end();
        self.out.push('\n');
    }

    /// The columns that fit, each with its width.
    fn fit<'c>(&self, columns: Vec<&'c Column>) -> Vec<(&'c Column, usize)> {
        let natural = |column: &Column| {
            let cells = column.cells.iter().map(|cell| printable(&cell.shown()).width());
            cells.fold(printable(&column.heading).width(), usize::max)
        };
        let mut columns: Vec<_> = columns.into_iter().map(|column| (column, natural(column))).collect();
        let capped = |&(column, width): &(&'c Column, usize), cap: usize| {
            if column.is_numeric() { width } else { width.min(cap) }
        };
        let fits =
            |columns: &[_], cap| columns.iter().map(|it| GAP.len() + capped(it, cap)).sum::<usize>() <= self.width;
        while let Some(spare) =
            columns.iter().rposition(|(column, _)| column.spare).filter(|_| !fits(&columns, READABLE))
        {
            columns.remove(spare);
        }
        let widest = columns.iter().map(|(_, width)| *width).max().unwrap_or_default().min(self.width);
        let cap = (NARROWEST..=widest).rev().find(|&cap| fits(&columns, cap)).unwrap_or(NARROWEST);
        columns.iter().map(|it| (it.0, capped(it, cap))).collect()
    }

    fn paint(&self, text: &str, tone: Tone) -> String {
        let code = match tone {
            _ if !self.color || text.is_empty() => return text.to_owned(),
            Tone::Plain => return text.to_owned(),
            Tone::Strong => "1",
            Tone::Faint => "2",
            Tone::Bad => "1;31",
            Tone::Good => "1;32",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

/// Names and paths say most at their end, and lines of source at their start.
fn cut(text: &str, width: usize, keep_end: bool) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= width
    };
    if keep_end {
        let kept: Vec<_> = text.chars().rev().take_while(fits).collect();
        std::iter::once('…').chain(kept.into_iter().rev()).collect()
    } else {
        text.chars().take_while(fits).chain(['…']).collect()
    }
}
