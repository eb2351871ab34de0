//! The stored format and the exports.

mod call_tree;
mod collapsed;
mod firefox;
mod json;
mod load;
mod marshal;
mod pprof;
mod save;
mod speedscope;

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
pub(crate) use pf2_profile::query::value_text;
use pf2_profile::{Profile, State};

pub use load::{LoadError, load, parse};
pub use save::save;

use crate::{page, report};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Firefox,
    Pprof,
    Collapsed,
    Speedscope,
    Html,
    Text,
    /// What `Marshal.dump` makes of a profile.
    Pf2prof,
}

impl Format {
    pub const ALL: [Self; 7] =
        [Self::Firefox, Self::Pprof, Self::Collapsed, Self::Speedscope, Self::Html, Self::Text, Self::Pf2prof];

    pub fn name(self) -> &'static str {
        match self {
            Self::Firefox => "firefox",
            Self::Pprof => "pprof",
            Self::Collapsed => "collapsed",
            Self::Speedscope => "speedscope",
            Self::Html => "html",
            Self::Text => "text",
            Self::Pf2prof => "pf2prof",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name.trim()))
    }

    /// The format that a file's extension stands for, before any `.gz`.
    pub fn from_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let (stem, extension) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?;
        match extension {
            "json" if stem.ends_with(".speedscope") => Some(Self::Speedscope),
            "json" => Some(Self::Firefox),
            "pb" | "pprof" => Some(Self::Pprof),
            "folded" | "collapsed" => Some(Self::Collapsed),
            "html" | "htm" => Some(Self::Html),
            "txt" => Some(Self::Text),
            "pf2prof" => Some(Self::Pf2prof),
            _ => None,
        }
    }
}

/// Every format writes small pieces, so they all get a buffer.
type Sink<'a> = BufWriter<&'a mut dyn Write>;

pub fn write(profile: &Profile, format: Format, mut out: impl Write) -> io::Result<()> {
    buffered(&mut out, |out| match format {
        Format::Firefox => firefox::write(profile, out),
        Format::Pprof => gzipped(out, |out| pprof::write(profile, out)),
        Format::Collapsed => collapsed::write(profile, out),
        Format::Speedscope => speedscope::write(profile, out),
        Format::Html => page::write(profile, &page::Options::default(), out),
        Format::Text => report::write_text(profile, out),
        Format::Pf2prof => marshal::write(profile, out),
    })
}

/// Like [`write`], but compressed. pprof, which always is, is not compressed twice.
pub fn write_gzipped(profile: &Profile, format: Format, mut out: impl Write) -> io::Result<()> {
    match format {
        Format::Pprof => write(profile, format, out),
        _ => gzipped(&mut out, |out| write(profile, format, out)),
    }
}

/// Writes what belongs in a file at `path`: gzip if its name ends in `.gz`.
pub fn write_for_path(profile: &Profile, format: Format, path: &Path, out: impl Write) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        write_gzipped(profile, format, out)
    } else {
        write(profile, format, out)
    }
}

fn buffered(out: &mut dyn Write, body: impl FnOnce(&mut Sink) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 * 1024, out);
    body(&mut out)?;
    out.flush()
}

fn gzipped(out: &mut dyn Write, body: impl FnOnce(&mut Sink) -> io::Result<()>) -> io::Result<()> {
    // Higher levels take several times as long and save little on columns of numbers.
    let mut encoder = GzEncoder::new(out, Compression::new(2));
    buffered(&mut encoder, body)?;
    encoder.finish()?.flush()
}

/// The frame that shows a state in formats that have only stacks.
fn state_frame_name(state: State) -> Option<&'static str> {
    match state {
        State::Running => None,
        State::Gc => Some("(GC)"),
        State::GvlWait => Some("(waiting for the GVL)"),
        State::CpuWait => Some("(waiting for a CPU)"),
        State::Blocked => Some("(blocked)"),
    }
}

/// Spells out control characters, for formats whose readers print names straight to a terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() };
    text.chars().map(spell).collect()
}
