//! Opens a stored profile, whatever it is wrapped in, or says what is wrong with it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use pf2_profile::Profile;

use super::{firefox, marshal};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Gzip may inflate to this size, or to `INFLATION_RATIO` times its own if that is more.
const INFLATION_ALLOWANCE: u64 = 256 << 20;
const INFLATION_RATIO: u64 = 100;
/// Enough of a file's start to tell what it is.
const HEAD: u64 = 4096;

/// Each message reads on from the name of the file.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is empty")]
    Empty,
    #[error("is truncated: it ends in the middle of the profile")]
    Truncated,
    #[error("is corrupt: {0}")]
    Corrupt(String),
    #[error("is not a pf2 profile: {0}")]
    Foreign(&'static str),
    #[error("is from a newer pf2 (file version {0}, and this pf2 reads up to {max}): upgrade pf2", max = firefox::VERSION)]
    Newer(u64),
    #[error("is too large: it inflates past the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
}

pub fn load(path: &Path) -> Result<Profile, LoadError> {
    parse(&read_all(File::open(path)?)?)
}

/// Reads Firefox Profiler JSON that pf2 wrote: plain, gzipped, or inside the bytes of `Marshal.dump`.
pub fn parse(bytes: &[u8]) -> Result<Profile, LoadError> {
    // A gzipped `.pf2prof` has all three layers.
    const MOST_LAYERS: u32 = 3;
    let limit = INFLATION_ALLOWANCE.max(INFLATION_RATIO.saturating_mul(bytes.len() as u64));
    unwrap(bytes, MOST_LAYERS, limit)
}

fn unwrap(bytes: &[u8], layers: u32, limit: u64) -> Result<Profile, LoadError> {
    match (Layer::of(bytes)?, layers.checked_sub(1)) {
        (Layer::Json(json), _) => firefox::read(json),
        (Layer::Gzip, Some(layers)) => unwrap(&inflate(bytes, limit)?, layers, limit),
        (Layer::Marshal, Some(layers)) => unwrap(marshal::payload(bytes)?, layers, limit),
        (_, None) => Err(LoadError::Foreign("it is compressed too many times")),
    }
}

enum Layer<'a> {
    Gzip,
    Marshal,
    Json(&'a [u8]),
}

impl<'a> Layer<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        match text.trim_ascii_start().first() {
            _ if bytes.starts_with(GZIP_MAGIC) => Ok(Self::Gzip),
            _ if bytes.starts_with(marshal::MAGIC) => Ok(Self::Marshal),
            Some(b'{') => Ok(Self::Json(text)),
            None => Err(LoadError::Empty),
            _ if GZIP_MAGIC.starts_with(bytes) || marshal::MAGIC.starts_with(bytes) => Err(LoadError::Truncated),
            _ if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") => {
                Err(LoadError::Foreign("it is UTF-16 text, and a profile is UTF-8"))
            }
            _ => Err(LoadError::Foreign("only pf2's .json, .json.gz and .pf2prof files can be loaded, not exports")),
        }
    }
}

/// Stops early if the start is no profile's, so that a huge or endless file is refused at once.
fn read_all(mut source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.by_ref().take(HEAD).read_to_end(&mut bytes)?;
    if !matches!(Layer::of(&bytes), Err(LoadError::Foreign(_))) {
        source.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn inflate(gzip: &[u8], limit: u64) -> Result<Vec<u8>, LoadError> {
    match read_all(MultiGzDecoder::new(gzip).take(limit.saturating_add(1))) {
        Ok(bytes) if bytes.len() as u64 > limit => Err(LoadError::TooLarge(limit)),
        Ok(bytes) => Ok(bytes),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(LoadError::Truncated),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error.into()),
        Err(error) => Err(LoadError::Corrupt(format!("gzip: {error}"))),
    }
}
