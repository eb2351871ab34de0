//! Reading the names, labels and data that a program hands to pf2.
//!
//! Even a Symbol's text can take the VM's lock, so all of this is done before any lock of ours is taken.

use magnus::r_hash::ForEach;
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::ReprValue;
use magnus::{Error, Fixnum, Float, RArray, RHash, RString, Ruby, Value};
use pf2_profile::Value as Field;

use super::to_utf8;

pub type Pair = (String, Field<String>);

/// A String or Symbol as a string, without running any Ruby.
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

/// A value that is not text.
fn as_scalar<T>(value: Value) -> Option<Field<T>> {
    let float = || Float::from_value(value).map(|number| number.to_f64()).filter(|number| number.is_finite());
    match value.as_raw() {
        raw if raw == rb_sys::Qnil as u64 => Some(Field::Nil),
        raw if raw == rb_sys::Qtrue as u64 || raw == rb_sys::Qfalse as u64 => Some(Field::Bool(value.to_bool())),
        _ => (Fixnum::from_value(value).map(|number| Field::Integer(number.to_i64())))
            .or_else(|| float().map(|number| Field::Float(number.to_bits()))),
    }
}

/// A Hash's keys and values in turn, as frozen strings and scalars. Nothing changes it, so any thread may read it.
#[derive(Clone, Copy)]
pub struct Pairs(pub RArray);

impl Pairs {
    /// Other objects become what their `to_s` gives.
    pub fn of(ruby: &Ruby, hash: RHash) -> Result<Self, Error> {
        Self::collect(ruby, hash, |value| text_of(value).map(Some))
    }

    /// Leaves other objects out, and so runs no Ruby.
    pub fn of_plain(ruby: &Ruby, hash: RHash) -> Result<Self, Error> {
        Self::collect(ruby, hash, |value| Ok(as_text(value)))
    }

    fn collect(ruby: &Ruby, hash: RHash, text: fn(Value) -> Result<Option<RString>, Error>) -> Result<Self, Error> {
        let pairs = ruby.ary_new_capa(2 * hash.len());
        let frozen = |value| Ok::<_, Error>(text(value)?.map(|text| RString::new_frozen(text).as_value()));
        hash.foreach(|key: Value, value: Value| {
            let value = if as_scalar::<()>(value).is_some() { Some(value) } else { frozen(value)? };
            if let Some((key, value)) = frozen(key)?.zip(value) {
                pairs.cat(&[key, value])?;
            }
            Ok(ForEach::Continue)
        })?;
        Ok(Self(pairs))
    }

    pub fn read(self) -> Vec<Pair> {
        let entry = |index: usize| self.0.entry::<Value>(index as isize).ok();
        let text = |value| RString::from_value(value).map(to_utf8);
        let pair = |index| {
            let value = entry(index + 1)?;
            Some((text(entry(index)?)?, as_scalar(value).or_else(|| text(value).map(Field::Text))?))
        };
        (0..self.0.len()).step_by(2).filter_map(pair).collect()
    }
}

/// The pairs of `data`, if it is a Hash. This may call `to_s`.
#[inline]
pub fn read(data: Value) -> Result<Vec<Pair>, Error> {
    let Some(hash) = RHash::from_value(data) else { return Ok(Vec::new()) };
    let mut pairs = Vec::with_capacity(hash.len());
    let text = |value| text_of(value).map(to_utf8);
    hash.foreach(|key: Value, value: Value| {
        pairs.push((text(key)?, as_scalar(value).map_or_else(|| text(value).map(Field::Text), Ok)?));
        Ok(ForEach::Continue)
    })?;
    Ok(pairs)
}
