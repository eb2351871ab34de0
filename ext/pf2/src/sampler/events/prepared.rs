//! Spans that recur with the same name and data, as a Rails app's queries and views do.

use std::sync::atomic::{AtomicU64, Ordering};

use magnus::{Error, Ruby, Value};
use pf2_capture::clock;
use pf2_native::probes::{self, Event};
use pf2_profile::MarkerKind;

use super::spans::{whereabouts, write_with};
use crate::vm::fields::{self, Pair};
use crate::vm::to_utf8;

/// Its name and data are read from Ruby once, and looked up once for each page of the journal.
#[magnus::wrap(class = "Pf2::PreparedSpan", free_immediately)]
pub struct PreparedSpan {
    serial: u64,
    name: String,
    data: Vec<Pair>,
}

impl PreparedSpan {
    pub fn new(name: Value, data: Value) -> Result<Self, Error> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);

        let (name, data) = (to_utf8(fields::text_of(name)?), fields::read(data)?);
        Ok(Self { serial: SERIALS.fetch_add(1, Ordering::Relaxed), name, data })
    }

    /// Like `spans::since`.
    pub fn since(ruby: &Ruby, this: &Self, start: u64) {
        let (end, place) = (clock::now(), whereabouts(ruby));
        probes::emit(&Event::SpanEnd { name: &this.name });
        let times = (start.min(end), Some(end));
        write_with(place, MarkerKind::Span, times, |page| page.prepared(this.serial, &this.name, &this.data));
    }
}
