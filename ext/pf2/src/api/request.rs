//! `Pf2::Requests`: what the middleware, `pf2 serve` and `Pf2.push` do to profiles and queries.

use magnus::{Error, Module, RArray, RHash, RModule, RString, Ruby, function};
use pf2_profile::request::sql::{self, Dialect};
use pf2_profile::request::{self, Request};
use pf2_profile::{Nanos, Value};

use super::error::guard;
use super::profile::RubyProfile;
use crate::vm::without_gvl;

fn cut(ruby: &Ruby, profile: &RubyProfile, pid: u32, id: i64) -> Result<Option<RubyProfile>, Error> {
    let profile = profile.get();
    let find = || Request::all(profile).find(|request| (request.pid, request.id) == (pid, id));
    guard(ruby, || Ok(without_gvl(ruby, || find().as_ref().map(request::cut)).map(RubyProfile::new)))
}

fn tidy(ruby: &Ruby, profile: &RubyProfile, since_unix_ms: Option<f64>) -> Result<RubyProfile, Error> {
    let profile = profile.get();
    let work = || {
        let mut tidied = (**profile).clone();
        request::tidy(&mut tidied);
        if let Some(since) = since_unix_ms {
            tidied.start_from((Nanos::from_ms(since) - profile.meta.started_at).min(profile.meta.duration));
        }
        tidied
    };
    guard(ruby, || Ok(RubyProfile::new(without_gvl(ruby, work))))
}

fn pool(ruby: &Ruby, profile: &RubyProfile) -> Result<RubyProfile, Error> {
    let profile = profile.get();
    guard(ruby, || Ok(RubyProfile::new(without_gvl(ruby, || request::pool((**profile).clone())))))
}

fn slowest(ruby: &Ruby, profile: &RubyProfile, limit: usize) -> Result<RArray, Error> {
    let profile = profile.get();
    let describe = |request: &Request| -> Result<RHash, Error> {
        let row = ruby.hash_new();
        row.aset(ruby.to_symbol("pid"), request.pid)?;
        row.aset(ruby.to_symbol("id"), request.id)?;
        row.aset(ruby.to_symbol("unix_ms"), (profile.meta.started_at + request.span.start).as_ms())?;
        row.aset(ruby.to_symbol("duration_ms"), request.duration().as_ms())?;
        for key in ["endpoint", "method", "status"] {
            match request.get(key) {
                Some(Value::Text(text)) => row.aset(ruby.to_symbol(key), text)?,
                Some(Value::Integer(number)) => row.aset(ruby.to_symbol(key), number)?,
                _ => {}
            }
        }
        Ok(row)
    };
    guard(ruby, || ruby.ary_try_from_iter(without_gvl(ruby, || Request::slowest(profile, limit)).iter().map(describe)))
}

fn scrub_sql(ruby: &Ruby, text: RString, mysql: bool) -> Result<RString, Error> {
    let dialect = if mysql { Dialect::MySql } else { Dialect::Standard };
    // SAFETY: Ruby does not run while the bytes are read.
    let scrubbed = guard(ruby, || Ok(sql::scrub(unsafe { text.as_slice() }, dialect)))?;
    let scrubbed = ruby.str_new(&scrubbed);
    // A Hash copies a key that is not frozen.
    magnus::value::ReprValue::freeze(scrubbed);
    Ok(scrubbed)
}

pub fn define(_: &Ruby, pf2: RModule) -> Result<(), Error> {
    let requests = pf2.define_module("Requests")?;
    requests.define_module_function("cut", function!(cut, 3))?;
    requests.define_module_function("tidy", function!(tidy, 2))?;
    requests.define_module_function("pool", function!(pool, 1))?;
    requests.define_module_function("slowest", function!(slowest, 2))?;
    requests.define_module_function("scrub_sql", function!(scrub_sql, 2))
}
