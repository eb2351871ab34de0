//! `Pf2::Report`, and the reports of `Pf2::Profile`.

use magnus::r_hash::ForEach;
use magnus::scan_args::scan_args;
use magnus::value::ReprValue;
use magnus::{
    Error, Float, Integer, Module, Object, RArray, RClass, RHash, RModule, RString, Ruby, Value, function, method,
};
use pf2_export::report::{self, Document, Options};
use pf2_profile::Profile;
use serde_json::{Map, Value as Json};

use super::error::{guard, pf2_error};
use super::profile::RubyProfile;
use crate::vm::{to_utf8, without_gvl};

type Report = fn(&Profile, &Options) -> Result<Document, report::Error>;

pub fn define(_: &Ruby, pf2: RModule) -> Result<(), Error> {
    let profile: RClass = pf2.const_get("Profile")?;
    profile.define_method("top", method!(top, -1))?;
    profile.define_method("summary", method!(summary, 0))?;
    let module = pf2.define_module("Report")?;
    module.define_singleton_method("gvl", function!(gvl, 2))?;
    module.define_singleton_method("annotate", function!(annotate, 2))?;
    module.define_singleton_method("diff", function!(diff, 3))?;
    module.define_singleton_method("diff_page", function!(diff_page, 3))?;
    module.define_singleton_method("check", function!(check, 3))?;
    module.define_singleton_method("calibrated", function!(calibrated, 2))
}

fn top(ruby: &Ruby, profile: &RubyProfile, arguments: &[Value]) -> Result<String, Error> {
    render(ruby, report::top, profile, scan_args::<(), (), (), (), RHash, ()>(arguments)?.keywords)
}

fn gvl(ruby: &Ruby, profile: &RubyProfile, options: RHash) -> Result<String, Error> {
    render(ruby, report::gvl, profile, options)
}

fn annotate(ruby: &Ruby, profile: &RubyProfile, options: RHash) -> Result<String, Error> {
    render(ruby, report::annotate, profile, options)
}

fn summary(ruby: &Ruby, profile: &RubyProfile) -> Result<String, Error> {
    let profile = profile.get().clone();
    compute(ruby, || Ok(report::summary(&profile)))
}

fn diff(ruby: &Ruby, before: &RubyProfile, after: &RubyProfile, options: RHash) -> Result<String, Error> {
    let (before, after, options) = (before.get().clone(), after.get().clone(), read_options(ruby, options)?);
    compute(ruby, || Ok(options.render(&report::diff(&before, &after, &options)?)))
}

fn diff_page(ruby: &Ruby, before: &RubyProfile, after: &RubyProfile, options: RHash) -> Result<String, Error> {
    let (before, after, options) = (before.get().clone(), after.get().clone(), read_options(ruby, options)?);
    compute(ruby, || {
        let mut page = Vec::new();
        pf2_export::page::write_comparison(&report::comparison(&before, &after, &options)?, &mut page)?;
        Ok(String::from_utf8_lossy(&page).into_owned())
    })
}

/// Whether it passed, the report, the same in Markdown, and the machine factor that it applied.
fn check(
    ruby: &Ruby,
    profile: &RubyProfile,
    baseline: Option<&RubyProfile>,
    options: RHash,
) -> Result<(bool, String, String, Option<f64>), Error> {
    let (profile, baseline) = (profile.get().clone(), baseline.map(|baseline| baseline.get().clone()));
    let options = read_options(ruby, options)?;
    compute(ruby, || {
        let outcome = report::check(&profile, baseline.as_deref(), &options)?;
        Ok((outcome.passed, options.render(&outcome.document), outcome.document.markdown(), outcome.machine_factor))
    })
}

fn calibrated(profile: &RubyProfile, ms: f64) -> RubyProfile {
    RubyProfile::new(report::calibrated(profile.get(), ms))
}

fn render(ruby: &Ruby, report: Report, profile: &RubyProfile, options: RHash) -> Result<String, Error> {
    let (profile, options) = (profile.get().clone(), read_options(ruby, options)?);
    compute(ruby, || Ok(options.render(&report(&profile, &options)?)))
}

fn compute<T: Send>(ruby: &Ruby, work: impl FnOnce() -> Result<T, report::Error> + Send) -> Result<T, Error> {
    guard(ruby, || without_gvl(ruby, work).map_err(|error| pf2_error(ruby, error)))
}

fn read_options(ruby: &Ruby, options: RHash) -> Result<Options, Error> {
    let options = serde_json::from_value::<Options>(to_json(ruby, options.as_value(), 0)?);
    let options =
        options.map_err(|error| Error::new(ruby.exception_arg_error(), format!("bad report option: {error}")))?;
    Ok(Options { root: options.root.or(Options::here().root), ..options })
}

fn to_json(ruby: &Ruby, value: Value, depth: usize) -> Result<Json, Error> {
    const DEEPEST: usize = 4;
    let text = |value: Value| value.funcall::<_, _, RString>("to_s", ()).map(to_utf8);
    Ok(if value.is_nil() || depth > DEEPEST {
        Json::Null
    } else if let Some(hash) = RHash::from_value(value) {
        let mut object = Map::new();
        hash.foreach(|key: Value, value: Value| {
            if !value.is_nil() {
                object.insert(text(key)?, to_json(ruby, value, depth + 1)?);
            }
            Ok(ForEach::Continue)
        })?;
        object.into()
    } else if let Some(array) = RArray::from_value(value) {
        array.into_iter().map(|item| to_json(ruby, item, depth + 1)).collect::<Result<_, _>>()?
    } else if let Some(integer) = Integer::from_value(value) {
        integer.to_i64()?.into()
    } else if let Some(float) = Float::from_value(value) {
        float.to_f64().into()
    } else if !value.to_bool() || value.is_kind_of(ruby.class_true_class()) {
        value.to_bool().into()
    } else {
        text(value)?.into()
    })
}
