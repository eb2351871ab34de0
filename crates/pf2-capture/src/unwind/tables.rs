//! A module's `.eh_frame_hdr` and `.eh_frame`.
//!
//! They are read from a copy, since a library can be unloaded at any moment. The copy is made on first use, into memory
//! that was reserved but not touched, so a library that is never sampled costs nothing.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::{Deref, Range};
use core::slice;
use core::sync::atomic::{AtomicI32, Ordering};

use super::memory::{process_id, read_checked};
use super::signing;

/// Version 1, with 32-bit offsets and count: what every linker writes.
const INDEX_FORMAT: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
const INDEX_HEADER: usize = 12;

const EMPTY: i32 = 0;
const READY: i32 = -1;

/// A module's `.eh_frame_hdr`: its address, and how it began while the module was certain to be loaded.
#[derive(Clone, Copy)]
pub struct FrameIndex {
    pub address: usize,
    pub header: [u8; INDEX_HEADER],
}

pub struct Tables {
    /// The memory that holds both sections.
    source: Range<usize>,
    index_at: usize,
    frames_at: usize,
    /// How the index began when the module was found, to tell whether it is still there.
    fingerprint: [u8; INDEX_HEADER],
    /// `EMPTY`, `READY`, or the process that is copying. A forked child takes over from its parent.
    state: AtomicI32,
    copy: Box<[MaybeUninit<UnsafeCell<u8>>]>,
}

// SAFETY: `copy` is written only by whoever has claimed `state`, and read only once that is `READY` for good.
unsafe impl Sync for Tables {}

impl Tables {
    /// `segments` are the module's loaded parts.
    pub fn new(index: FrameIndex, segments: &[Range<usize>]) -> Option<Self> {
        let FrameIndex { address: index_at, header: fingerprint } = index;
        let offset = fingerprint.strip_prefix(&INDEX_FORMAT)?.first_chunk()?;
        let frames_at = (index_at + INDEX_FORMAT.len()).checked_add_signed(i32::from_ne_bytes(*offset) as isize)?;
        // Nothing in memory says where `.eh_frame` ends, but linkers put little after it.
        let end = segments.iter().find(|segment| segment.contains(&index_at.max(frames_at)))?.end;
        let source = index_at.min(frames_at)..end;
        let copy = Box::new_uninit_slice(source.len());
        Some(Self { source, index_at, frames_at, fingerprint, state: AtomicI32::new(EMPTY), copy })
    }

    /// Makes the copy if need be. False if the module is gone, or another thread is at it.
    pub fn load(&self) -> bool {
        let state = self.state.load(Ordering::Acquire);
        if state == READY {
            return true;
        }
        let process = process_id();
        if state == process
            || self.state.compare_exchange(state, process, Ordering::Acquire, Ordering::Relaxed).is_err()
        {
            return false;
        }
        // SAFETY: this thread has claimed the copy, whose bytes are cells, and which is zeroed before it is borrowed.
        let copy = unsafe {
            let start = UnsafeCell::raw_get(self.copy.as_ptr().cast::<UnsafeCell<u8>>());
            start.write_bytes(0, self.copy.len());
            slice::from_raw_parts_mut(start, self.copy.len())
        };
        let is_loaded = read_checked(self.source.start, copy)
            && copy.get(self.index_at - self.source.start..).is_some_and(|index| index.starts_with(&self.fingerprint));
        if cfg!(target_arch = "aarch64") {
            copy.get_mut(self.frames_at - self.source.start..).and_then(signing::blank_out);
        }
        self.state.store(if is_loaded { READY } else { EMPTY }, Ordering::Release);
        is_loaded
    }

    /// The copy from `address` on: nothing until it has been loaded.
    fn bytes_from(&self, address: usize) -> &[u8] {
        if self.state.load(Ordering::Acquire) != READY {
            return &[];
        }
        // SAFETY: a ready copy is initialised and never written again.
        let copy = unsafe { slice::from_raw_parts(self.copy.as_ptr().cast::<u8>(), self.copy.len()) };
        copy.get(address - self.source.start..).unwrap_or_default()
    }

    /// From the start of the function that holds `address` to the start of the next, or else to `end`.
    pub fn function_at(&self, address: usize, end: usize) -> Option<Range<usize>> {
        self.load().then_some(())?;
        let (header, entries) = self.bytes_from(self.index_at).split_at_checked(INDEX_HEADER)?;
        let entries = entries.as_chunks::<8>().0.get(..u32::from_ne_bytes(*header.last_chunk()?) as usize)?;
        let start = |&[a, b, c, d, ..]: &[u8; 8]| self.index_at.wrapping_add(i32::from_ne_bytes([a, b, c, d]) as usize);
        let next = entries.partition_point(|entry| start(entry) <= address);
        Some(start(entries.get(next.checked_sub(1)?)?)..entries.get(next).map_or(end, start))
    }

    /// The sections as framehop wants them, for a module that is loaded `bias` above its link addresses.
    pub fn sections(self: &Arc<Self>, bias: usize) -> framehop::ExplicitModuleSectionInfo<Section> {
        let link_range =
            |start: usize| Some(start.wrapping_sub(bias) as u64..self.source.end.wrapping_sub(bias) as u64);
        let section = |start| Some(Section { tables: Some(Arc::clone(self)), start });
        framehop::ExplicitModuleSectionInfo {
            eh_frame_hdr_svma: link_range(self.index_at),
            eh_frame_hdr: section(self.index_at),
            eh_frame_svma: link_range(self.frames_at),
            eh_frame: section(self.frames_at),
            ..Default::default()
        }
    }
}

#[derive(Default)]
pub struct Section {
    tables: Option<Arc<Tables>>,
    start: usize,
}

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.tables.as_ref().map_or(&[], |tables| tables.bytes_from(self.start))
    }
}
