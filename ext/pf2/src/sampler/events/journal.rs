//! Where markers and counter readings wait for the next batch, and open spans for their end.
//!
//! GC hooks write here, holding the VM's lock, so whoever holds the journal makes no call to Ruby meanwhile.

use std::mem::take;
use std::sync::{Mutex, MutexGuard};

use pf2_capture::clock;
use pf2_profile::{FieldsId, MarkerKind, TextId};

pub use super::page::Page;
use crate::sampler::Sampler;
use crate::sampler::chores::Chore;
use crate::sampler::process::{PerProcess, lock, overflow_now_if_at_all};
use crate::sampler::threads::Ended;

/// A batch is asked for beyond the first. The second is reached only while the main Ractor runs no Ruby.
const PAGE_BYTES: usize = 1 << 20;
const MOST_PAGE_BYTES: usize = 16 << 20;
/// Beyond this the oldest open spans are taken for abandoned.
const MOST_CARRIED_BYTES: usize = 2 << 20;

/// Outside tracers get spans with no sampler, so this is not part of one.
pub static JOURNAL: PerProcess<Mutex<Journal>> = PerProcess::new();

#[derive(Default)]
pub struct Journal {
    pub page: Page,
    /// Oldest first. Their names and data are on `page`.
    pub open_spans: Vec<OpenSpan>,
    /// What the page began with, which turning it would not free.
    carried_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct OpenSpan {
    pub thread: u32,
    pub fiber: u32,
    pub name: TextId,
    pub data: Option<FieldsId>,
    pub start: u64,
    /// Begun by `Pf2.span`, so that `Pf2.end_span` leaves it alone.
    pub has_block: bool,
}

#[inline]
pub fn open() -> MutexGuard<'static, Journal> {
    overflow_now_if_at_all();
    lock(JOURNAL.get_or_init(Mutex::default))
}

impl Journal {
    /// Call before writing to the page. False means that nothing more may be written.
    #[inline]
    pub fn has_room(&mut self) -> bool {
        self.page.bytes() < self.carried_bytes + PAGE_BYTES || self.make_room()
    }

    #[cold]
    fn make_room(&mut self) -> bool {
        match Sampler::running() {
            Some(sampler) => sampler.hurry(Chore::SendBatch),
            None => drop(self.turn_page(&Ended::default())),
        }
        let has_room = self.page.bytes() < MOST_PAGE_BYTES;
        if !has_room {
            self.page.lose("annotation_overflow");
        }
        has_room
    }

    /// Ends a span that nobody has ended.
    pub fn give_up_on(&mut self, span: OpenSpan, end: u64) {
        let data = self.page.with_flag(span.data, "unfinished");
        self.page.add(span.thread, MarkerKind::Span, span.name, (span.start, Some(end)), data, span.fiber);
        self.page.lose("unfinished_span");
    }

    pub fn give_up_on_oldest(&mut self, count: usize) {
        let (oldest, now): (Vec<_>, _) = (self.open_spans.drain(..count).collect(), clock::now());
        oldest.into_iter().for_each(|span| self.give_up_on(span, now));
    }

    fn turn_page(&mut self, ended: &Ended) -> Page {
        let orphans: Vec<_> = self.open_spans.extract_if(.., |span| ended.contains_key(&span.thread)).collect();
        orphans.into_iter().for_each(|span| self.give_up_on(span, ended[&span.thread]));
        let mut next = self.carried_over();
        while next.carried_bytes > MOST_CARRIED_BYTES {
            self.give_up_on_oldest(self.open_spans.len().div_ceil(4));
            next = self.carried_over();
        }
        std::mem::replace(self, next).page
    }

    /// The open spans, on a new page.
    fn carried_over(&self) -> Self {
        let (old, mut page) = (&self.page, Page::default());
        let carry = |&span: &OpenSpan| OpenSpan {
            name: page.name(old.text(span.name)),
            data: page.fields(&old.pairs(span.data)),
            ..span
        };
        let open_spans = self.open_spans.iter().map(carry).collect();
        Self { open_spans, carried_bytes: page.bytes(), page }
    }
}

/// Takes what has been written. The open spans of `ended` threads end with them.
pub fn turn_page(ended: &Ended) -> Page {
    open().turn_page(ended)
}

/// The last session has shown them as unfinished. An outside tracer still expects their ends.
pub fn forget_open_spans() {
    if !pf2_native::probes::attached() {
        *open() = Journal::default();
    }
}

/// The open spans as they would be if they ended at `end`. They stay open.
pub fn unfinished_spans(end: u64) -> Page {
    let mut copy = open().carried_over();
    take(&mut copy.open_spans).into_iter().for_each(|span| copy.give_up_on(span, end));
    copy.page
}

pub fn count(name: &str, value: f64) {
    let mut journal = open();
    if Sampler::running().is_some() && journal.has_room() {
        journal.page.count(name, clock::now(), value);
    }
}
