use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{env, slice};

use pf2_capture::unwind::Module;

use super::loader::Loaded;

/// The program or a shared object, and all that is needed to name its code even after it has been unloaded.
pub struct Library {
    pub identity: Identity,
    /// The file's name, such as `libz.so.1`.
    pub name: String,
    pub image: Image,
    /// Whether it was loaded with the program, as libruby and libc are.
    pub is_part_of_runtime: bool,
    /// Tells its addresses from those of the libraries that were at the same place before.
    pub tenancy: u16,
    pub module: Arc<Module>,
}

pub enum Image {
    File(PathBuf),
    /// The kernel's vDSO, which has no file.
    Memory(&'static [u8]),
}

#[derive(PartialEq, Eq)]
pub struct Identity {
    loaded_as: Vec<u8>,
    pub bias: usize,
    /// Each loaded segment's link address and size.
    pub layout: Vec<(u64, u64)>,
    pub notes: Vec<u8>,
}

impl Identity {
    pub fn of(loaded: &Loaded) -> Self {
        let parts = loaded.segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
        Self {
            loaded_as: loaded.name.clone(),
            bias: loaded.bias,
            layout: parts.map(|part| (part.p_vaddr, part.p_memsz)).collect(),
            notes: loaded.notes.clone(),
        }
    }
}

impl Library {
    /// None if it has no code. `earlier` are the libraries that have been seen before.
    pub fn new(loaded: &Loaded, identity: Identity, is_part_of_runtime: bool, earlier: &[Arc<Self>]) -> Option<Self> {
        let code = loaded.ranges(libc::PT_LOAD, libc::PF_X).reduce(|first, last| first.start..last.end)?;
        let parts: Vec<_> = loaded.ranges(libc::PT_LOAD, 0).collect();
        let overlaps = |other: Range<usize>| other.start < code.end && code.start < other.end;
        let tenancies = earlier.iter().filter(|library| overlaps(library.module.code())).map(|library| library.tenancy);
        let (name, image) = name_and_image(loaded, parts.first()?.clone());
        Some(Self {
            identity,
            name,
            image,
            is_part_of_runtime,
            tenancy: tenancies.max().map_or(0, |last| last.wrapping_add(1)),
            module: Arc::new(Module::new(loaded.bias, code, &parts, loaded.frame_index)),
        })
    }
}

fn name_and_image(loaded: &Loaded, first_part: Range<usize>) -> (String, Image) {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let path = Path::new(OsStr::from_bytes(&loaded.name));
    // SAFETY: only reads the auxiliary vector.
    if first_part.start == unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize {
        // SAFETY: the vDSO is mapped for good, in whole pages, which hold its section headers too.
        let image = unsafe { slice::from_raw_parts(first_part.start as _, first_part.len().next_multiple_of(4096)) };
        ("linux-vdso.so.1".to_owned(), Image::Memory(image))
    } else if loaded.name.is_empty() {
        // This link opens the running program even once its file has been replaced.
        (name_of(&env::current_exe().unwrap_or_default()), Image::File("/proc/self/exe".into()))
    } else {
        (name_of(path), Image::File(path::absolute(path).unwrap_or_default()))
    }
}
