//! The events that pf2 offers to outside tracers, as USDT probes and LTTng events.

mod event;
mod lttng;
mod usdt;

pub use event::Event;
pub use lttng::{Lttng, LttngError, enable_lttng};

/// Whether anyone would see an event. Two loads: ask before preparing an event's text.
#[inline]
pub fn attached() -> bool {
    usdt::attached() || lttng::enabled()
}

/// Hands the event to every tracer that is attached.
///
/// This never enters Ruby or waits for another thread, so GC and thread hooks may call it. Signal handlers may not:
/// LTTng formats its message with `malloc`.
#[inline]
pub fn emit(event: &Event) {
    if usdt::attached() {
        usdt::fire(event);
    }
    if lttng::enabled() {
        lttng::send(event);
    }
}
