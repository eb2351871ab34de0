use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dwarf::{self, SourceFrame};
use super::elf::{Bytes, Elf};
use super::library::Library;
use super::modules::Modules;
use super::names::readable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Without a symbol, the library and the function's address in it: `libz.so.1+0x3a10`.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub library: String,
}

/// The names of the addresses that have been asked for. No file stays open or mapped between calls.
#[derive(Default)]
pub struct Symbols {
    known: FxHashMap<usize, Box<[Symbol]>>,
}

impl Symbols {
    /// Takes addresses as `Modules::lasting_address` gives them. Each library is read once per call, so pass them all.
    pub fn resolve(&mut self, modules: &Modules, addresses: &[usize]) {
        let mut unknown: Vec<_> =
            addresses.iter().copied().filter(|address| !self.known.contains_key(address)).collect();
        unknown.sort_unstable();
        unknown.dedup();
        let located: Vec<_> = unknown.into_iter().filter_map(|key| Some((key, modules.locate(key)?))).collect();
        for group in located.chunk_by(|(_, (one, _)), (_, (other, _))| Arc::ptr_eq(one, other)) {
            let (_, (library, _)) = group[0];
            let linked: Vec<_> =
                group.iter().map(|(_, (_, at))| at.wrapping_sub(library.identity.bias) as u64).collect();
            let mut found = look_up(library, &linked).unwrap_or_default().into_iter();
            for &(key, (_, address)) in group {
                self.known.insert(key, symbols_of(library, address, found.next().unwrap_or_default()));
            }
        }
    }

    /// The function at a resolved address, then those inlined into it. Empty for an address in no library.
    pub fn get(&self, address: usize) -> &[Symbol] {
        self.known.get(&address).map_or(&[], |symbols| symbols)
    }
}

/// What the library's files say of each of the sorted link addresses.
fn look_up(library: &Library, addresses: &[u64]) -> Option<Vec<Vec<SourceFrame>>> {
    let bytes = Bytes::of(&library.image)?;
    let elf = Elf::parse(&bytes).filter(|elf| elf.is(&library.identity))?;
    let debug_bytes = elf.debug_file(&library.image);
    let debug = debug_bytes.as_deref().and_then(Elf::parse);

    let mut names = vec![None; addresses.len()];
    debug.iter().chain([&elf]).for_each(|file| file.name_functions(addresses, &mut names));
    let mut found = dwarf::source_frames(debug.as_ref().unwrap_or(&elf), addresses, library.is_part_of_runtime);
    found.resize_with(addresses.len(), Vec::new);
    for (frames, name) in found.iter_mut().zip(names) {
        if frames.is_empty() {
            frames.push(SourceFrame::default());
        }
        // The symbol table wins, since debug data leaves a static C++ function without its namespace.
        if let Some(name) = name {
            frames[0].function = Some(String::from_utf8_lossy(name).into_owned());
        }
    }
    Some(found)
}

fn symbols_of(library: &Library, address: usize, mut frames: Vec<SourceFrame>) -> Box<[Symbol]> {
    if frames.is_empty() {
        frames.push(SourceFrame::default());
    }
    let unnamed = || {
        let start = library.module.function_at(address).map_or(address, |function| function.start);
        format!("{}+{:#x}", library.name, start.wrapping_sub(library.identity.bias))
    };
    let symbol = |SourceFrame { function, file, line }| Symbol {
        name: function.as_deref().map_or_else(unnamed, readable),
        file,
        line,
        library: library.name.clone(),
    };
    frames.into_iter().map(symbol).collect()
}
