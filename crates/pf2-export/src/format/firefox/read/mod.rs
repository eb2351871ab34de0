//! Rebuilds a profile from its file, checking every index on the way.

mod document;
mod tables;
mod threads;

use pf2_profile::{Counter, Id, Profile};

use super::extension::StoredCounter;
use crate::format::LoadError;
use document::Document;

type Checked<T> = Result<T, LoadError>;

pub fn read(json: &[u8]) -> Checked<Profile> {
    let Document { mut shared, threads, pf2, .. } = Document::parse(json)?;
    let mut profile = Profile { meta: pf2.meta, stats: pf2.stats, ..Profile::default() };
    tables::read_texts(&mut profile, std::mem::take(&mut shared.string_array), pf2.own_rows.strings)?;
    tables::read_frames(&mut profile, &shared, pf2.own_rows.frames)?;
    tables::read_stacks(&mut profile, &shared.stack_table, pf2.own_rows.stacks)?;
    tables::read_fields(&mut profile, &pf2.fields)?;

    // A profile without threads is written with a stand-in.
    require(threads.len() == pf2.threads.len().max(1), "its two lists of threads differ in length")?;
    for (thread, extension) in threads.into_iter().zip(pf2.threads) {
        profile.threads.push(threads::read(&profile, &shared.stack_table, thread, extension)?);
    }
    for StoredCounter { name, pid, points } in pf2.counters {
        profile.counters.push(Counter { name: handle(name, profile.texts.len(), "string")?, pid, points });
    }
    Ok(profile)
}

fn require(rule: bool, flaw: &str) -> Checked<()> {
    if rule { Ok(()) } else { Err(LoadError::Corrupt(flaw.to_owned())) }
}

#[cold]
fn no_such(what: &str, index: usize) -> LoadError {
    LoadError::Corrupt(format!("it refers to {what} {index}, which does not exist"))
}

/// The handle of a row in a table that has `rows` of them.
fn handle<I: Id>(index: usize, rows: usize, what: &str) -> Checked<I> {
    if index < rows { Ok(I::from_index(index)) } else { Err(no_such(what, index)) }
}

fn cell<T: Copy>(column: &[T], index: usize, what: &str) -> Checked<T> {
    column.get(index).copied().ok_or_else(|| no_such(what, index))
}
