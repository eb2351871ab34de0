use std::fmt::{self, Display, Formatter};

/// Something that happened on the calling thread, just now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event<'a> {
    Mark { name: &'a str },
    SpanBegin { name: &'a str },
    SpanEnd { name: &'a str },
    Count { name: &'a str, value: f64 },
    GcBegin,
    GcEnd,
    ThreadStart,
    ThreadEnd,
    FileLoad { path: &'a str },
    Compile { path: &'a str },
    ClassDefinition { name: &'a str },
}

/// Declares each event's name and text once, for the probes' notes and for LTTng's messages.
macro_rules! each_event {
    ($consumer:ident) => {
        $consumer! {
            Mark => mark(name),
            SpanBegin => span_begin(name),
            SpanEnd => span_end(name),
            Count => count(name, value),
            GcBegin => gc_begin(),
            GcEnd => gc_end(),
            ThreadStart => thread_start(),
            ThreadEnd => thread_end(),
            FileLoad => file_load(path),
            Compile => compile(path),
            ClassDefinition => class_definition(name),
        }
    };
}
pub(super) use each_event;

macro_rules! display {
    ($($variant:ident => $probe:ident($($field:ident),*),)*) => {
        /// Reads like `pf2:count name="queue depth" value=3.0`.
        impl Display for Event<'_> {
            fn fmt(&self, out: &mut Formatter) -> fmt::Result {
                match self {
                    $(Self::$variant { $($field),* } => {
                        out.write_str(concat!("pf2:", stringify!($probe)))?;
                        $(write!(out, " {}={:?}", stringify!($field), $field)?;)*
                    })*
                }
                Ok(())
            }
        }
    };
}
each_event!(display);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_quoted_so_that_it_cannot_pass_for_another_field() {
        let event = Event::Count { name: "a\" value=1\n", value: 2.5 };
        assert_eq!(event.to_string(), r#"pf2:count name="a\" value=1\n" value=2.5"#);
        assert_eq!(Event::GcBegin.to_string(), "pf2:gc_begin");
    }
}
