use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use framehop::{MustNotAllocateDuringUnwind, Unwinder as _, UnwinderNative};

use super::tables::{FrameIndex, Section, Tables};

pub(super) type Framehop = UnwinderNative<Section, MustNotAllocateDuringUnwind>;

/// The program or one of its libraries. It may outlive the code that it describes.
pub struct Module {
    code: Range<usize>,
    tables: Option<Arc<Tables>>,
    framehop: Framehop,
}

impl Module {
    /// A module that is loaded `bias` above its link addresses. The other addresses are those in memory.
    pub fn new(bias: usize, code: Range<usize>, segments: &[Range<usize>], index: Option<FrameIndex>) -> Self {
        let tables = index.and_then(|index| Tables::new(index, segments)).map(Arc::new);
        let mut framehop = Framehop::new();
        if let Some(tables) = &tables {
            let range = code.start as u64..code.end as u64;
            framehop.add_module(framehop::Module::new(String::new(), range, bias as u64, tables.sections(bias)));
        }
        Self { code, tables, framehop }
    }

    #[inline]
    pub fn code(&self) -> Range<usize> {
        self.code.clone()
    }

    /// The extent of the function that holds `address`, by the unwind tables, which stripping leaves in place.
    pub fn function_at(&self, address: usize) -> Option<Range<usize>> {
        self.tables.as_ref()?.function_at(address, self.code.end)
    }

    /// None while the tables cannot be had. Where there are none at all, framehop follows the frame pointer.
    pub(super) fn framehop(&self) -> Option<&Framehop> {
        self.tables.as_ref().is_none_or(|tables| tables.load()).then_some(&self.framehop)
    }
}

/// The modules that were loaded at one moment.
pub struct ModuleMap {
    id: u64,
    modules: Vec<(Range<usize>, Arc<Module>)>,
}

impl ModuleMap {
    pub fn new(modules: impl IntoIterator<Item = Arc<Module>>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let mut modules: Vec<_> = modules.into_iter().map(|module| (module.code(), module)).collect();
        modules.sort_unstable_by_key(|(code, _)| code.start);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), modules }
    }

    #[inline]
    pub fn find(&self, address: usize) -> Option<&Module> {
        let (code, module) = self.modules.get(self.modules.partition_point(|(code, _)| code.end <= address))?;
        code.contains(&address).then_some(module)
    }

    pub(super) fn id(&self) -> u64 {
        self.id
    }
}
