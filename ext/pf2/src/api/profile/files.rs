//! Reading and writing, without the GVL.

use std::path::PathBuf;

use magnus::{Error, Module, Object, RClass, RString, Ruby, Symbol, function, method};
use pf2_export::format::{self, Format, LoadError};
use pf2_profile::Profile;

use super::RubyProfile;
use crate::api::error::{guard, pf2_error};
use crate::vm::{to_utf8, without_gvl};

pub fn define(class: RClass) -> Result<(), Error> {
    let singleton = class.singleton_class()?;
    singleton.define_method("format_for", function!(format_for, 2))?;
    singleton.define_private_method("load_file", function!(load_file, 1))?;
    singleton.define_private_method("parse", function!(parse, 2))?;
    class.define_private_method("save", method!(save, 2))?;
    class.define_private_method("encode", method!(encode, 2))
}

/// The format that is named, or else the one that the path's extension stands for, or else Firefox's.
fn format_for(ruby: &Ruby, name: Option<RString>, path: Option<PathBuf>) -> Result<Symbol, Error> {
    let format = match name {
        Some(name) => named(ruby, &to_utf8(name))?,
        None => path.and_then(|path| Format::from_path(&path)).unwrap_or_default(),
    };
    Ok(ruby.to_symbol(format.name()))
}

fn named(ruby: &Ruby, name: &str) -> Result<Format, Error> {
    Format::from_name(name).ok_or_else(|| {
        let valid = Format::ALL.map(|format| format!(":{}", format.name())).join(", ");
        Error::new(ruby.exception_arg_error(), format!("format must be one of {valid}, not {name:?}"))
    })
}

fn load_file(ruby: &Ruby, path: PathBuf) -> Result<RubyProfile, Error> {
    load_with(ruby, &path.to_string_lossy(), || format::load(&path))
}

fn parse(ruby: &Ruby, bytes: RString, source: RString) -> Result<RubyProfile, Error> {
    // SAFETY: the bytes are copied before Ruby runs again.
    let bytes = unsafe { bytes.as_slice() }.to_vec();
    load_with(ruby, &to_utf8(source), || format::parse(&bytes))
}

fn load_with(
    ruby: &Ruby,
    source: &str,
    load: impl FnOnce() -> Result<Profile, LoadError> + Send,
) -> Result<RubyProfile, Error> {
    guard(ruby, || {
        without_gvl(ruby, load).map(RubyProfile::new).map_err(|error| pf2_error(ruby, format_args!("{source} {error}")))
    })
}

fn save(ruby: &Ruby, this: &RubyProfile, format: Symbol, path: PathBuf) -> Result<(), Error> {
    let (profile, format) = (this.get().clone(), named(ruby, &format.name()?)?);
    guard(ruby, || {
        let outcome = without_gvl(ruby, || format::save(&profile, format, &path));
        outcome.map_err(|error| pf2_error(ruby, format_args!("cannot write {}: {error}", path.display())))
    })
}

/// The bytes of a file with this name, which decides whether they are gzipped.
fn encode(ruby: &Ruby, this: &RubyProfile, format: Symbol, name: PathBuf) -> Result<RString, Error> {
    let (profile, format) = (this.get().clone(), named(ruby, &format.name()?)?);
    guard(ruby, || {
        let mut bytes = Vec::new();
        let outcome = without_gvl(ruby, || format::write_for_path(&profile, format, &name, &mut bytes));
        outcome.map(|()| ruby.str_from_slice(&bytes)).map_err(|error| pf2_error(ruby, error))
    })
}
