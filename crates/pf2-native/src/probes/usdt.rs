//! USDT probes of the provider `pf2`. Text is passed as a C string, and a number as the nearest integer.

use std::sync::atomic::{AtomicU16, Ordering};

use super::event::{Event, each_event};

/// Tracers add one while they are attached to a probe. All probes share it, so that one load answers for them all;
/// `probe_lazy!` would hide a semaphore inside each.
#[unsafe(link_section = ".probes")]
static SEMAPHORE: AtomicU16 = AtomicU16::new(0);

#[inline]
pub fn attached() -> bool {
    SEMAPHORE.load(Ordering::Relaxed) != 0
}

enum Argument {
    Text(Vec<u8>),
    Number(isize),
}

impl Argument {
    fn register(&self) -> isize {
        match self {
            Self::Text(bytes) => bytes.as_ptr().expose_provenance() as isize,
            Self::Number(number) => *number,
        }
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text([text.as_bytes(), b"\0"].concat())
    }
}

impl From<f64> for Argument {
    fn from(number: f64) -> Self {
        Self::Number(number.round() as isize)
    }
}

macro_rules! probes {
    ($($variant:ident => $probe:ident($($field:ident),*),)*) => {
        /// Never inlined, so that each probe has one address.
        #[inline(never)]
        pub fn fire(event: &Event) {
            match *event {
                $(Event::$variant { $($field),* } => {
                    $(let $field = Argument::from($field);)*
                    probe::sdt!([sym "{}" SEMAPHORE], pf2, $probe, $($field.register(),)*);
                })*
            }
        }
    };
}
each_event!(probes);
