//! Files, lines and inlined functions from debug data.

use addr2line::Context;
use addr2line::gimli::{self, DebugAranges, DwarfSections, EndianSlice, NativeEndian, SectionId};

use super::elf::Elf;

/// Every profile has frames in libruby and libc, whose debug data takes tens of milliseconds and megabytes to read,
/// and says little about a Ruby program.
const MOST_BYTES_FOR_RUNTIME: u64 = 2 << 20;
const MOST_BYTES: u64 = 256 << 20;

/// What it takes to name code. Variables' locations and macros, which are larger, are left alone.
const NEEDED: [SectionId; 10] = {
    use SectionId::*;
    [
        DebugAbbrev,
        DebugAddr,
        DebugAranges,
        DebugInfo,
        DebugLine,
        DebugLineStr,
        DebugRanges,
        DebugRngLists,
        DebugStr,
        DebugStrOffsets,
    ]
};

#[derive(Default)]
pub struct SourceFrame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// For each of the sorted link addresses, its function and then those inlined there. Empty if nothing can be read.
pub fn source_frames(elf: &Elf, addresses: &[u64], is_part_of_runtime: bool) -> Vec<Vec<SourceFrame>> {
    let size = NEEDED.iter().map(|id| elf.section_size(id.name())).fold(0, u64::saturating_add);
    let is_worth_reading = match is_part_of_runtime {
        true => size <= MOST_BYTES_FOR_RUNTIME && lists_any(elf, addresses).unwrap_or(true),
        false => size <= MOST_BYTES,
    };
    if size == 0 || !is_worth_reading {
        return Vec::new();
    }
    read(elf, addresses).unwrap_or_default()
}

/// Whether the index of address ranges has any of them. Often only a small part of libruby has debug data.
fn lists_any(elf: &Elf, addresses: &[u64]) -> gimli::Result<bool> {
    let section = elf.section(SectionId::DebugAranges.name());
    let mut units = DebugAranges::new(&section, NativeEndian).headers();
    while let Some(unit) = units.next()? {
        let mut entries = unit.entries();
        while let Some(range) = entries.next()?.map(|entry| entry.range()) {
            let first = addresses.get(addresses.partition_point(|&address| address < range.begin));
            if first.is_some_and(|&address| address < range.end) {
                return Ok(true);
            }
        }
    }
    Ok(section.is_empty())
}

fn read(elf: &Elf, addresses: &[u64]) -> gimli::Result<Vec<Vec<SourceFrame>>> {
    let load =
        |id: SectionId| gimli::Result::Ok(if NEEDED.contains(&id) { elf.section(id.name()) } else { [][..].into() });
    let sections = DwarfSections::load(load)?;
    let context = Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, NativeEndian)))?;
    Ok(addresses.iter().map(|&address| frames_at(&context, address).unwrap_or_default()).collect())
}

fn frames_at(context: &Context<EndianSlice<NativeEndian>>, address: u64) -> gimli::Result<Vec<SourceFrame>> {
    let mut found = context.find_frames(address).skip_all_loads()?;
    let mut frames = Vec::new();
    while let Some(frame) = found.next()? {
        frames.push(SourceFrame {
            function: frame.function.map(|function| function.name.to_string_lossy().into_owned()),
            file: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
            line: frame.location.and_then(|location| location.line),
        });
    }
    frames.reverse();
    Ok(frames)
}
