use std::ops::Range;
use std::sync::Arc;

use pf2_capture::unwind::ModuleMap;

use super::library::{Identity, Library};
use super::loader::{all_loaded, generation};

/// So many unloaded libraries are remembered, for the samples that were taken in them.
const MOST_UNLOADED: usize = 256;

/// Code lies below this bit, which leaves room above it for a library's tenancy.
const ADDRESS_BITS: u32 = 48;

/// The libraries that were loaded at one moment, and the last ones to be unloaded before it.
pub struct Modules {
    generation: u64,
    /// The loaded ones in order of address, then the unloaded ones, latest first.
    libraries: Vec<Arc<Library>>,
    loaded: usize,
    map: ModuleMap,
}

impl Modules {
    /// Passing the previous scan saves work, and keeps the names of code that has been unloaded since.
    pub fn scan(previous: Option<&Self>) -> Self {
        let earlier = previous.map_or(&[][..], |modules| &modules.libraries);
        let (mut libraries, (listed, generation)) = (Vec::new(), all_loaded());
        // SAFETY: only reads the auxiliary vector.
        let loader = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
        // The loader lists itself after the program's own dependencies, and before anything opened later.
        let mut is_part_of_runtime = true;
        for loaded in &listed {
            let identity = Identity::of(loaded);
            let known = earlier.iter().find(|library| library.identity == identity).cloned();
            libraries
                .extend(known.or_else(|| Library::new(loaded, identity, is_part_of_runtime, earlier).map(Arc::new)));
            is_part_of_runtime &= loaded.bias != loader;
        }
        libraries.sort_unstable_by_key(|library| library.module.code().start);

        let map = ModuleMap::new(libraries.iter().map(|library| Arc::clone(&library.module)));
        let loaded = libraries.len();
        let is_unloaded = |old: &&Arc<Library>| !libraries.iter().any(|library| Arc::ptr_eq(library, old));
        let unloaded: Vec<_> = earlier.iter().filter(is_unloaded).take(MOST_UNLOADED).cloned().collect();
        libraries.extend(unloaded);
        Self { generation, libraries, loaded, map }
    }

    /// Whether anything has been loaded or unloaded since the scan.
    pub fn is_stale(&self) -> bool {
        generation() != self.generation
    }

    pub fn map(&self) -> &ModuleMap {
        &self.map
    }

    /// A form of `address` that means the same code even after another library has taken its place, for `Symbols`.
    /// It differs from `address` only where that has happened before. None for code in no library, such as a JIT's.
    #[inline]
    pub fn lasting_address(&self, address: usize) -> Option<usize> {
        self.latest_at(address).map(|library| address | usize::from(library.tenancy) << ADDRESS_BITS)
    }

    /// The extent of the function that holds `address`, known even without symbols.
    pub fn function_at(&self, address: usize) -> Option<Range<usize>> {
        self.latest_at(address)?.module.function_at(address)
    }

    /// The library that a lasting address belongs to, and the plain address.
    pub(super) fn locate(&self, lasting_address: usize) -> Option<(&Arc<Library>, usize)> {
        let (tenancy, address) = (lasting_address >> ADDRESS_BITS, lasting_address & ((1 << ADDRESS_BITS) - 1));
        let holds = |library: &&Arc<Library>| {
            usize::from(library.tenancy) == tenancy && library.module.code().contains(&address)
        };
        Some((self.libraries.iter().find(holds)?, address))
    }

    #[inline]
    fn latest_at(&self, address: usize) -> Option<&Arc<Library>> {
        let (loaded, unloaded) = self.libraries.split_at(self.loaded);
        let next = loaded.get(loaded.partition_point(|library| library.module.code().end <= address));
        next.into_iter().chain(unloaded).find(|library| library.module.code().contains(&address))
    }
}
