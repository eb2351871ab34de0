//! Describes JSON without building it in memory, as `serde_json::json!` would.

use std::cell::Cell;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// An object whose values are anything that can be serialised. A key is a word or a string literal.
macro_rules! object {
    ($($key:tt: $value:expr),* $(,)?) => {
        $crate::format::json::Object(())$(.with(const { $crate::format::json::unquoted(stringify!($key)) }, $value))*
    };
}
pub(super) use object;

pub(super) const fn unquoted(key: &str) -> &str {
    if key.as_bytes()[0] == b'"' { key.split_at(key.len() - 1).0.split_at(1).1 } else { key }
}

/// `E` is a list of entries, made of nested tuples so that each value can have a type of its own.
pub(super) struct Object<E>(pub E);

impl<E: Entries> Object<E> {
    pub fn with<V: Serialize>(self, key: &'static str, value: V) -> Object<(E, &'static str, Option<V>)> {
        self.with_optional(key, Some(value))
    }

    /// Leaves the key out when there is no value.
    pub fn with_optional<V: Serialize>(
        self,
        key: &'static str,
        value: Option<V>,
    ) -> Object<(E, &'static str, Option<V>)> {
        Object((self.0, key, value))
    }
}

impl<E: Entries> Serialize for Object<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0.write(&mut map)?;
        map.end()
    }
}

pub(super) trait Entries {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

impl Entries for () {
    fn write<M: SerializeMap>(&self, _: &mut M) -> Result<(), M::Error> {
        Ok(())
    }
}

impl<E: Entries, V: Serialize> Entries for (E, &'static str, Option<V>) {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let (earlier, key, value) = self;
        earlier.write(map)?;
        value.as_ref().map_or(Ok(()), |value| map.serialize_entry(key, value))
    }
}

/// An array whose items are produced while it is written.
pub(super) fn array(items: impl IntoIterator<Item: Serialize>) -> impl Serialize {
    struct Array<I>(Cell<Option<I>>);

    impl<I: IntoIterator<Item: Serialize>> Serialize for Array<I> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(self.0.take().expect("an array is written once"))
        }
    }

    Array(Cell::new(Some(items)))
}

/// An array with one cell for each row, made at once.
pub(super) fn column<R, T>(rows: impl IntoIterator<Item = R>, cell: impl FnMut(R) -> T) -> Vec<T> {
    rows.into_iter().map(cell).collect()
}

pub(super) fn repeated(value: impl Serialize + Clone, count: usize) -> impl Serialize {
    array(std::iter::repeat_n(value, count))
}

pub(super) const NULL: () = ();
pub(super) const EMPTY: [(); 0] = [];
