//! Hands counts to Ruby, and writes JSON for it: loading the json gem would fix its version before Bundler can.

use magnus::prelude::*;
use magnus::r_hash::ForEach;
use magnus::rb_sys::FromRawValue;
use magnus::{Error, Float, Integer, RArray, RHash, Ruby, Value};
use serde_json::Value as Json;

use super::counts::{Counts, Tally};
use crate::vm::to_utf8;

pub fn counts(ruby: &Ruby, counts: &Counts) -> Result<RHash, Error> {
    let hash = ruby.hash_new();
    let set = |name: &str, value: Value| hash.aset(ruby.to_symbol(name), value);
    let sites = counts.sites.iter().map(|site| (site.runs, site.truthy, site.nil));
    set("calls", ruby.into_value(counts.calls))?;
    set("jumps", ruby.into_value(counts.jumps))?;
    set("total_ms", ruby.into_value(counts.total_time.as_nanos() as f64 / 1e6))?;
    set("self_ms", ruby.into_value(counts.self_time.as_nanos() as f64 / 1e6))?;
    set("receivers", tally(ruby, &counts.receivers))?;
    set("module_receivers", tally(ruby, &counts.module_receivers))?;
    set("arguments", ruby.ary_from_iter(counts.arguments.iter().map(|argument| tally(ruby, argument))).as_value())?;
    set("results", tally(ruby, &counts.results))?;
    set("exceptions", tally(ruby, &counts.exceptions))?;
    set("raised", tally(ruby, &counts.raised))?;
    set("sites", ruby.ary_from_iter(sites).as_value())?;
    Ok(hash)
}

/// Pairs of class and count, with nil for the classes that did not fit.
fn tally(ruby: &Ruby, tally: &Tally) -> Value {
    // SAFETY: the tracer that these were copied from pins them.
    let classes = tally.classes.iter().map(|&(class, count)| (Some(unsafe { Value::from_raw(class) }), count));
    ruby.ary_from_iter(classes.chain((tally.others > 0).then_some((None, tally.others)))).as_value()
}

pub fn json(data: Value) -> Result<String, Error> {
    Ok(format!("{:#}\n", to_json(data)?))
}

fn to_json(data: Value) -> Result<Json, Error> {
    if let Some(hash) = RHash::from_value(data) {
        let mut object = serde_json::Map::new();
        hash.foreach(|key: Value, value: Value| {
            object.insert(to_utf8(key.to_r_string()?), to_json(value)?);
            Ok(ForEach::Continue)
        })?;
        Ok(object.into())
    } else if let Some(array) = RArray::from_value(data) {
        array.into_iter().map(to_json).collect()
    } else if let Some(integer) = Integer::from_value(data) {
        Ok(integer.to_i64()?.into())
    } else if let Some(float) = Float::from_value(data) {
        Ok(float.to_f64().into())
    } else {
        Ok(to_utf8(data.to_r_string()?).into())
    }
}
