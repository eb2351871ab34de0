//! The program's own annotations, and the VM events that Ruby code reports. Each goes to the journal and to tracers.

use magnus::rb_sys::AsRawValue;
use magnus::{Error, RString, Ruby, Value};
use pf2_capture::clock;
use pf2_native::probes::{self, Event};
use pf2_profile::{FieldsId, MarkerKind, TextId, Value as Field};

use super::journal::{self, Journal, OpenSpan, Page};
use super::labels::fiber_context;
use crate::sampler::threads::Slot;
use crate::sampler::{LIVE, Sampler};
use crate::vm::{borrow_utf8, fields};

/// Beyond this the oldest is taken for abandoned, as those of a fiber that is never resumed are.
const MOST_OPEN_SPANS: usize = 16_384;

/// Whether anyone would see an annotation.
#[inline]
pub fn are_wanted() -> bool {
    LIVE.is_on() || probes::attached()
}

/// The calling thread's serial, which is 0 when it is not being sampled, and a number for its fiber.
pub(super) fn whereabouts(ruby: &Ruby) -> (u32, u32) {
    let (sampler, slot) = (Sampler::running(), Slot::current());
    let context =
        sampler.zip(slot).map(|(sampler, slot)| fiber_context(sampler, slot.thread())).filter(|&context| context != 0);
    // SAFETY: the fiber is live.
    let fiber = context.unwrap_or_else(|| unsafe { rb_sys::rb_obj_id(ruby.fiber_current().as_raw()) } << 4);
    (slot.map_or(0, Slot::serial), (fiber >> 4) as u32)
}

/// `text` is borrowed from Ruby, so `work` makes no call to it.
fn with_text<T>(text: RString, work: impl FnOnce(&str) -> T) -> T {
    // SAFETY: see above.
    let result = work(&unsafe { borrow_utf8(&text) });
    std::hint::black_box(text);
    result
}

fn write<K: AsRef<str>, T: AsRef<str>>(
    place: (u32, u32),
    kind: MarkerKind,
    name: &str,
    times: (u64, Option<u64>),
    data: &[(K, Field<T>)],
) {
    write_with(place, kind, times, |page| (page.name(name), page.fields(data)));
}

/// `intern` puts the marker's name and data on the page, if there is room for them.
pub(super) fn write_with(
    (thread, fiber): (u32, u32),
    kind: MarkerKind,
    times: (u64, Option<u64>),
    intern: impl FnOnce(&mut Page) -> (TextId, Option<FieldsId>),
) {
    let mut journal = journal::open();
    if thread != 0 && journal.has_room() {
        let (name, data) = intern(&mut journal.page);
        journal.page.add(thread, kind, name, times, data, fiber);
    }
}

pub fn mark(ruby: &Ruby, name: Value, data: Value) -> Result<(), Error> {
    let (name, data, place) = (fields::text_of(name)?, fields::read(data)?, whereabouts(ruby));
    with_text(name, |name| {
        probes::emit(&Event::Mark { name });
        write(place, MarkerKind::Mark, name, (clock::now(), None), &data);
    });
    Ok(())
}

pub fn count(name: Value, value: f64) -> Result<(), Error> {
    if value.is_finite() {
        with_text(fields::text_of(name)?, |name| {
            probes::emit(&Event::Count { name, value });
            journal::count(name, value);
        });
    }
    Ok(())
}

/// A span that is over already, and nests in nothing. Tracers see only its end.
pub fn since(ruby: &Ruby, start: u64, name: Value, data: Value) -> Result<(), Error> {
    let (end, name, data, place) = (clock::now(), fields::text_of(name)?, fields::read(data)?, whereabouts(ruby));
    with_text(name, |name| {
        probes::emit(&Event::SpanEnd { name });
        write(place, MarkerKind::Span, name, (start.min(end), Some(end)), &data);
    });
    Ok(())
}

/// Returns the span's start, by which `end_block` knows it.
pub fn begin(ruby: &Ruby, name: Value, data: Value, has_block: bool) -> Result<Option<u64>, Error> {
    let (name, data, (thread, fiber)) = (fields::text_of(name)?, fields::read(data)?, whereabouts(ruby));
    Ok(with_text(name, |name| {
        let journal = &mut *journal::open();
        if !journal.has_room() {
            return None;
        }
        probes::emit(&Event::SpanBegin { name });
        if journal.open_spans.len() == MOST_OPEN_SPANS {
            journal.give_up_on_oldest(MOST_OPEN_SPANS / 16);
        }
        let (name, data, start) = (journal.page.name(name), journal.page.fields(&data), clock::now());
        journal.open_spans.push(OpenSpan { thread, fiber, name, data, start, has_block });
        Some(start)
    }))
}

/// The span ends even if its data cannot be read.
pub fn end_block(start: u64, data: Value) -> Result<(), Error> {
    let (end, data) = (clock::now(), fields::read(data));
    let journal = &mut *journal::open();
    if let Some(index) = journal.open_spans.iter().rposition(|span| span.start == start && span.has_block) {
        let mut span = journal.open_spans.remove(index);
        // Begun inside the block and never ended, as after an exception.
        while let Some(inner) = journal.open_spans[index..].iter().rposition(|inner| inner.fiber == span.fiber) {
            let inner = journal.open_spans.remove(index + inner);
            journal.give_up_on(inner, end);
        }
        span.data = journal.page.fields(data.as_deref().unwrap_or_default());
        close(journal, span, end);
    }
    data.map(drop)
}

pub fn end_latest(ruby: &Ruby) {
    let (end, (thread, fiber)) = (clock::now(), whereabouts(ruby));
    let journal = &mut *journal::open();
    let latest = journal.open_spans.iter().rposition(|span| span.fiber == fiber);
    if let Some(index) = latest.filter(|&index| !journal.open_spans[index].has_block) {
        let span = journal.open_spans.remove(index);
        close(journal, span, end);
    } else if thread != 0 && journal.has_room() {
        let name = journal.page.name("(unmatched end_span)");
        journal.page.add(thread, MarkerKind::Mark, name, (end, None), None, fiber);
        journal.page.lose("unmatched_end_span");
    }
}

fn close(journal: &mut Journal, span: OpenSpan, end: u64) {
    if probes::attached() {
        probes::emit(&Event::SpanEnd { name: journal.page.text(span.name) });
    }
    // Sampling may have begun anew since the span did, and given the thread another serial.
    if let Some(slot) = Slot::current() {
        journal.page.add(slot.serial(), MarkerKind::Span, span.name, (span.start, Some(end)), span.data, span.fiber);
    }
}

#[derive(Clone, Copy)]
pub enum VmHappening {
    Load,
    Compile,
    Class,
}

pub fn vm_happening(ruby: &Ruby, happening: VmHappening, subject: RString) {
    let place = whereabouts(ruby);
    with_text(subject, |subject| {
        let (event, name, key) = match happening {
            VmHappening::Load => (Event::FileLoad { path: subject }, "load", "path"),
            VmHappening::Compile => (Event::Compile { path: subject }, "compile", "path"),
            VmHappening::Class => (Event::ClassDefinition { name: subject }, "class", "name"),
        };
        probes::emit(&event);
        write(place, MarkerKind::Vm, name, (clock::now(), None), &[(key, Field::Text(subject))]);
    });
}
