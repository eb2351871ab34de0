//! The bytes of `Marshal.dump(profile)`: a fixed header, a length, and the gzipped JSON that `Profile#_dump` returns.
//! They are taken apart here because `Marshal.load` would build any object that a file names.

use std::io::{self, Write};

use pf2_profile::Profile;

use super::{Format, LoadError, Sink, write_gzipped};

pub(super) const MAGIC: &[u8] = b"\x04\x08";
/// `u` is an object with its own `_dump`. Its class follows as a symbol of 12 bytes.
const HEADER: &[u8] = b"\x04\x08u:\x11Pf2::Profile";

pub(super) fn write(profile: &Profile, out: &mut Sink) -> io::Result<()> {
    let mut payload = Vec::new();
    write_gzipped(profile, Format::Firefox, &mut payload)?;
    let length = i32::try_from(payload.len()).map_err(|_| io::Error::other("the profile is too large for Marshal"))?;
    // A length is its number of bytes, then those bytes, lowest first.
    let width = 4 - length.leading_zeros() as usize / 8;
    [HEADER, &[width as u8], &length.to_le_bytes()[..width], &payload].iter().try_for_each(|part| out.write_all(part))
}

pub(super) fn payload(bytes: &[u8]) -> Result<&[u8], LoadError> {
    let Some([width, rest @ ..]) = bytes.strip_prefix(HEADER) else {
        return Err(if HEADER.starts_with(bytes) {
            LoadError::Truncated
        } else {
            LoadError::Foreign("it is a Marshal dump of something else; one made by pf2 0.x needs that version")
        });
    };
    if !(1..=4).contains(width) {
        return Err(LoadError::Corrupt("its length is not valid".to_owned()));
    }
    let (length, rest) = rest.split_at_checked(usize::from(*width)).ok_or(LoadError::Truncated)?;
    let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    rest.get(..length).ok_or(LoadError::Truncated)
}
