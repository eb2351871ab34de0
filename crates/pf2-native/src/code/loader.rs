//! Asks the dynamic loader what it has loaded.
//!
//! Nothing is allocated under the loader's lock. An allocator that takes backtraces, as heaptrack's does, wants that lock
//! while it holds its own.

use std::ffi::{CStr, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{slice, thread};

use pf2_capture::unwind::FrameIndex;

/// A copy of one entry of the loader's list.
pub struct Loaded {
    /// Empty for the program itself.
    pub name: Vec<u8>,
    pub bias: usize,
    pub segments: Vec<libc::Elf64_Phdr>,
    /// The ELF notes, which hold the build id if there is one.
    pub notes: Vec<u8>,
    pub frame_index: Option<FrameIndex>,
}

impl Loaded {
    /// Where the segments of a type are in memory, if they have all of `flags`.
    pub fn ranges(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        ranges(self.bias, &self.segments, kind, flags)
    }
}

/// Changes whenever anything is loaded or unloaded.
pub fn generation() -> u64 {
    let mut generation = 0;
    each_entry(|entry| {
        generation = entry.generation;
        ControlFlow::Break(())
    });
    generation
}

/// The list, and its generation. One pass measures it and another copies it, until nothing has changed in between.
pub fn all_loaded() -> (Vec<Loaded>, u64) {
    loop {
        let (mut count, mut most, mut generation) = (0, [0; 3], 0);
        each_entry(|entry| {
            let sizes = [entry.name.len(), entry.segments.len(), entry.contents(libc::PT_NOTE).map(<[u8]>::len).sum()];
            (count, most, generation) =
                (count + 1, [0, 1, 2].map(|part| most[part].max(sizes[part])), entry.generation);
            ControlFlow::Continue(())
        });
        let [name, segments, notes] = most;
        let blank = |_| Loaded {
            name: Vec::with_capacity(name),
            bias: 0,
            segments: Vec::with_capacity(segments),
            notes: Vec::with_capacity(notes),
            frame_index: None,
        };
        let mut copies: Vec<_> = (0..count).map(blank).collect();
        let mut blanks = copies.iter_mut();
        each_entry(|entry| match (entry.generation == generation).then(|| blanks.next()).flatten() {
            Some(blank) => {
                entry.copy_to(blank);
                ControlFlow::Continue(())
            }
            None => ControlFlow::Break(()),
        });
        if blanks.len() == 0 {
            return (copies, generation);
        }
    }
}

/// Its library cannot be unloaded while this is borrowed.
struct Entry<'a> {
    name: &'a [u8],
    bias: usize,
    segments: &'a [libc::Elf64_Phdr],
    generation: u64,
}

impl Entry<'_> {
    /// Those of the segments of a type that are in memory.
    fn contents(&self, kind: u32) -> impl Iterator<Item = &[u8]> {
        let is_mapped = |range: &Range<usize>| {
            ranges(self.bias, self.segments, libc::PT_LOAD, libc::PF_R)
                .any(|part| part.start <= range.start && range.end <= part.end)
        };
        // SAFETY: the range lies in a readable segment of a library that stays loaded meanwhile.
        let bytes = |range: Range<usize>| unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) };
        ranges(self.bias, self.segments, kind, 0).filter(is_mapped).map(bytes)
    }

    fn copy_to(&self, blank: &mut Loaded) {
        blank.name.extend_from_slice(self.name);
        blank.bias = self.bias;
        blank.segments.extend_from_slice(self.segments);
        self.contents(libc::PT_NOTE).for_each(|note| blank.notes.extend_from_slice(note));
        blank.frame_index = (self.contents(libc::PT_GNU_EH_FRAME))
            .find_map(|index| Some(FrameIndex { address: index.as_ptr() as usize, header: *index.first_chunk()? }));
    }
}

fn ranges(bias: usize, segments: &[libc::Elf64_Phdr], kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
    segments.iter().filter(move |segment| segment.p_type == kind && segment.p_flags & flags == flags).map(
        move |segment| {
            let start = bias.wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        },
    )
}

fn each_entry(mut visit: impl FnMut(&Entry) -> ControlFlow<()>) {
    type Visit<'a> = &'a mut dyn FnMut(&Entry) -> ControlFlow<()>;

    unsafe extern "C" fn call(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, and `visit` is the closure below.
        unsafe {
            let info = &*info;
            let entry = Entry {
                name: if info.dlpi_name.is_null() { b"" } else { CStr::from_ptr(info.dlpi_name).to_bytes() },
                bias: info.dlpi_addr as usize,
                segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                generation: info.dlpi_adds + info.dlpi_subs,
            };
            (*visit.cast::<Visit>())(&entry).is_break().into()
        }
    }

    let mut visit: Visit = &mut visit;
    hold_back_forks();
    close_gate();
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
    open_gate();
}

/// glibc does not release the lock of its list in a forked child, whose next `dlopen` would then hang. So `fork` and
/// `each_entry` take turns. A flag, unlike a mutex, has no queue of waiters for the child to inherit.
static GATE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

fn hold_back_forks() {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);

    if !IS_REGISTERED.swap(true, Ordering::AcqRel) {
        // SAFETY: the handlers only use an atomic and sleep.
        unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(open_gate)) };
    }
}

extern "C" fn close_gate() {
    while GATE_IS_CLOSED.swap(true, Ordering::Acquire) {
        thread::sleep(Duration::from_micros(20));
    }
}

extern "C" fn open_gate() {
    GATE_IS_CLOSED.store(false, Ordering::Release);
}
