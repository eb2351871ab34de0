//! Finds and reads a library's ELF files.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use flate2::Crc;
use flate2::bufread::ZlibDecoder;
use memmap2::Mmap;
use object::read::elf::{ElfFile64, ProgramHeader as _, Sym as _};
use object::{CompressionFormat, NativeEndian, Object as _, ObjectSection as _, elf};

use super::library::{Identity, Image};

const DEBUG_ROOT: &str = "/usr/lib/debug";

pub enum Bytes {
    Mapped(Mmap),
    Static(&'static [u8]),
}

impl Bytes {
    pub fn of(image: &Image) -> Option<Self> {
        match image {
            Image::File(path) => Self::map(path),
            Image::Memory(bytes) => Some(Self::Static(bytes)),
        }
    }

    fn map(path: &Path) -> Option<Self> {
        // SAFETY: a library's file is replaced, never rewritten in place, or the code running from it would crash too.
        unsafe { Mmap::map(&File::open(path).ok()?) }.ok().map(Self::Mapped)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Static(bytes) => bytes,
        }
    }
}

pub struct Elf<'a>(ElfFile64<'a, NativeEndian>);

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        ElfFile64::parse(bytes).ok().map(Self)
    }

    /// False once a deploy or an upgrade has put another build in the file's place, whose names would be wrong.
    pub fn is(&self, identity: &Identity) -> bool {
        let of_type = |kind| self.0.elf_program_headers().iter().filter(move |part| part.p_type(NativeEndian) == kind);
        let layout = of_type(elf::PT_LOAD).map(|part| (part.p_vaddr(NativeEndian), part.p_memsz(NativeEndian)));
        let notes = of_type(elf::PT_NOTE).flat_map(|note| note.data(NativeEndian, self.0.data())).flatten();
        layout.eq(identity.layout.iter().copied()) && (identity.notes.is_empty() || notes.eq(&identity.notes))
    }

    /// The file that holds what was stripped from this one, sought where gdb seeks it.
    pub fn debug_file(&self, image: &Image) -> Option<Bytes> {
        if self.0.section_by_name(".debug_info").is_some() {
            return None;
        }
        self.debug_file_by_build_id().or_else(|| match image {
            Image::File(path) => self.debug_file_by_link(path.canonicalize().ok()?.parent()?),
            Image::Memory(_) => None,
        })
    }

    fn debug_file_by_build_id(&self) -> Option<Bytes> {
        let (first, rest) = self.0.build_id().ok()??.split_first()?;
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        Bytes::map(Path::new(&format!("{DEBUG_ROOT}/.build-id/{first:02x}/{rest}.debug")))
    }

    fn debug_file_by_link(&self, folder: &Path) -> Option<Bytes> {
        let (name, checksum) = self.0.gnu_debuglink().ok()??;
        let mirror = Path::new(DEBUG_ROOT).join(folder.strip_prefix("/").ok()?);
        let open = |folder: &PathBuf| Bytes::map(&folder.join(OsStr::from_bytes(name)));
        [folder.to_owned(), folder.join(".debug"), mirror].iter().filter_map(open).find(|bytes| {
            let mut crc = Crc::new();
            crc.update(bytes);
            crc.sum() == checksum
        })
    }

    /// For each of the sorted link addresses that has no name yet, finds the function symbol that covers it. One pass
    /// over the table is much cheaper than sorting it, and touches only the names that are needed.
    pub fn name_functions(&self, addresses: &[u64], names: &mut [Option<&'a [u8]>]) {
        for table in [self.0.elf_symbol_table(), self.0.elf_dynamic_symbol_table()] {
            for symbol in table.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC) {
                let (start, size) = (symbol.st_value(NativeEndian), symbol.st_size(NativeEndian));
                let first = addresses.partition_point(|&address| address < start);
                let covered = addresses[first..].iter().take_while(|&&address| address - start < size);
                for (_, best) in covered.zip(&mut names[first..]) {
                    let name = symbol.name(NativeEndian, table.strings()).ok().filter(|name| !name.is_empty());
                    *best = name.into_iter().chain(*best).min_by_key(|name| obscurity(name));
                }
            }
        }
    }

    /// The size of a section once inflated, or zero if there is none.
    pub fn section_size(&self, name: &str) -> u64 {
        let range = self.0.section_by_name(name).and_then(|section| section.compressed_file_range().ok());
        range.map_or(0, |range| range.uncompressed_size)
    }

    /// Empty if the section is missing, damaged, or compressed with anything but zlib.
    pub fn section(&self, name: &str) -> Cow<'a, [u8]> {
        let Some(stored) = self.0.section_by_name(name).and_then(|section| section.compressed_data().ok()) else {
            return Cow::default();
        };
        match stored.format {
            CompressionFormat::None => stored.data.into(),
            CompressionFormat::Zlib => {
                let mut bytes = vec![0; stored.uncompressed_size as usize];
                ZlibDecoder::new(stored.data).read_exact(&mut bytes).map(|()| bytes.into()).unwrap_or_default()
            }
            _ => Cow::default(),
        }
    }
}

/// Of a function's aliases, such as `read`, `__read` and `__GI___libc_read`, people know the plainest.
fn obscurity(name: &[u8]) -> (usize, usize, &[u8]) {
    (name.iter().take_while(|&&byte| byte == b'_').count(), name.len(), name)
}
