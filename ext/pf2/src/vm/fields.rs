//! Reading the names, labels and data that a program hands to pf2.

use std::borrow::Cow;

use magnus::r_hash::ForEach;
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::ReprValue;
use magnus::{Error, Fixnum, Float, RHash, RString, Ruby, Value};
use pf2_profile::Value as Field;

use super::borrow_utf8;

/// A String or Symbol as a string, without allocating in Ruby.
fn as_text(value: Value) -> Option<RString> {
    // SAFETY: `value` is live, and rb_sym2str gets only a Symbol, whose string exists already.
    let symbol =
        || unsafe { rb_sys::RB_SYMBOL_P(value.as_raw()).then(|| Value::from_raw(rb_sys::rb_sym2str(value.as_raw()))) };
    RString::from_value(value).or_else(|| RString::from_value(symbol()?))
}

/// Anything as a string. This may call `to_s`.
pub fn text_of(value: Value) -> Result<RString, Error> {
    // SAFETY: `value` is live, and the call is protected.
    let convert = || magnus::rb_sys::protect(|| unsafe { rb_sys::rb_obj_as_string(value.as_raw()) });
    // SAFETY: rb_obj_as_string returns a String.
    as_text(value).map_or_else(|| magnus::TryConvert::try_convert(unsafe { Value::from_raw(convert()?) }), Ok)
}

fn as_field(value: Value) -> Option<Field<RString>> {
    let float = || Float::from_value(value).map(|number| number.to_f64()).filter(|number| number.is_finite());
    match value.as_raw() {
        raw if raw == rb_sys::Qnil as u64 => Some(Field::Nil),
        raw if raw == rb_sys::Qtrue as u64 || raw == rb_sys::Qfalse as u64 => Some(Field::Bool(value.to_bool())),
        _ => (Fixnum::from_value(value).map(|number| Field::Integer(number.to_i64())))
            .or_else(|| as_text(value).map(Field::Text))
            .or_else(|| float().map(|number| Field::Float(number.to_bits()))),
    }
}

/// `hash`, or a copy in which whatever a profile cannot hold has become a string. This may call `to_s`.
pub fn made_plain(ruby: &Ruby, hash: RHash) -> Result<RHash, Error> {
    let mut is_plain = true;
    hash.foreach(|key: Value, value: Value| {
        is_plain = as_text(key).is_some() && as_field(value).is_some();
        Ok(if is_plain { ForEach::Continue } else { ForEach::Stop })
    })?;
    if is_plain {
        return Ok(hash);
    }
    let copy = ruby.hash_new();
    hash.foreach(|key: Value, value: Value| {
        copy.aset(text_of(key)?, if as_field(value).is_some() { value } else { text_of(value)?.as_value() })?;
        Ok(ForEach::Continue)
    })?;
    Ok(copy)
}

/// Visits the plain pairs of `hash`. Neither this nor `visit` runs any Ruby.
pub fn each(hash: RHash, mut visit: impl FnMut(&str, Field<Cow<str>>)) {
    // The callback returns no error, so there is none.
    let _ = hash.foreach(|key: Value, value: Value| {
        if let Some((key, field)) = as_text(key).zip(as_field(value)) {
            // SAFETY: no Ruby runs until `visit` has returned.
            unsafe {
                let text = if let Field::Text(text) = &field { borrow_utf8(text) } else { Cow::Borrowed("") };
                visit(&borrow_utf8(&key), field.map_text(|_| text));
            }
        }
        Ok(ForEach::Continue)
    });
}
