//! `Pf2::Page`.

use std::io;

use magnus::scan_args::{get_kwargs, scan_args};
use magnus::{Error, Module, Object, RHash, RModule, RString, Ruby, Value, function};
use pf2_export::page::{self, Options};

use super::error::{guard, pf2_error};
use super::profile::RubyProfile;
use crate::vm::without_gvl;

pub fn define(_: &Ruby, pf2: RModule) -> Result<(), Error> {
    let page = pf2.define_module("Page")?;
    page.define_singleton_method("render", function!(render, -1))?;
    page.define_singleton_method("diff", function!(diff, 2))
}

fn render(ruby: &Ruby, arguments: &[Value]) -> Result<RString, Error> {
    let arguments = scan_args::<(&RubyProfile,), (), (), (), RHash, ()>(arguments)?;
    let (sources,) = get_kwargs::<_, (), (Option<bool>,), ()>(arguments.keywords, &[], &["sources"])?.optional;
    let profile = arguments.required.0.get().clone();
    html(ruby, |out| page::write(&profile, &Options { sources: sources.unwrap_or_default() }, out))
}

fn diff(ruby: &Ruby, before: &RubyProfile, after: &RubyProfile) -> Result<RString, Error> {
    let (before, after) = (before.get().clone(), after.get().clone());
    html(ruby, |out| page::write_diff(&before, &after, out))
}

fn html(ruby: &Ruby, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()> + Send) -> Result<RString, Error> {
    guard(ruby, || {
        let mut page = Vec::new();
        without_gvl(ruby, || write(&mut page)).map_err(|error| pf2_error(ruby, error))?;
        Ok(ruby.enc_str_new(page, ruby.utf8_encoding()))
    })
}
