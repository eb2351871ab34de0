//! Lays a report out as JSON: its facts, and each table as a list of objects.

use serde_json::{Map, Value, json};

use super::document::{Block, Cell, Document, Table};

pub fn render(document: &Document) -> String {
    let mut all = document.facts.clone();
    for block in &document.blocks {
        if let Block::Table(table) = block {
            all.insert(table.key.to_owned(), (0..table.rows()).map(|index| row(table, index)).collect());
        }
    }
    // JSON allows the controls above ASCII's to stand bare, but a terminal would obey them.
    let spell = |letter: char| match letter {
        '\x7f'..='\u{9f}' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("{:#}\n", Value::Object(all)).chars().map(spell).collect()
}

fn row(table: &Table, index: usize) -> Value {
    let mut row = Map::new();
    for column in &table.columns {
        let key = column.key.clone();
        match &column.cells[index] {
            Cell::Blank | Cell::Bar(_) => {}
            Cell::Text(text, _) | Cell::Code(text, _) => row.extend([(key, json!(text))]),
            Cell::Place { file, line, .. } => row.extend([("file".into(), json!(file)), ("line".into(), json!(line))]),
            Cell::Number(number, ..)
                if !key.ends_with("ms") && !key.ends_with("percent") && *number == f64::from(*number as u32) =>
            {
                row.extend([(key, json!(*number as u32))]);
            }
            Cell::Number(number, ..) => row.extend([(key, json!(number))]),
        }
    }
    Value::Object(row)
}
