//! Lays a report out as Markdown with tables, as CI systems show it.

use super::document::{Block, Column, Document};
use crate::format::printable;

pub fn render(document: &Document) -> String {
    let blocks = document.blocks.iter().filter_map(|block| match block {
        Block::Heading(text, _) => Some(format!("### {}\n", escape(text))),
        Block::Text(bullet, text, _) => Some(format!("{}{}\n", bullet.trim_start(), escape(text))),
        Block::Table(table) if table.rows() == 0 => None,
        Block::Table(table) => {
            let columns = table.shown();
            let row = |cell: &dyn Fn(&Column) -> String| {
                format!("| {} |\n", columns.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" | "))
            };
            let headings = row(&|column| escape(&column.heading));
            let rule = row(&|column| if column.is_numeric() { "--:" } else { ":--" }.to_owned());
            let rows: String =
                (0..table.rows()).map(|index| row(&|column| escape(&column.cells[index].shown()))).collect();
            Some(format!("#### {}\n\n{headings}{rule}{rows}", escape(&table.title)))
        }
    });
    blocks.collect::<Vec<_>>().join("\n")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in printable(text).chars() {
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}
