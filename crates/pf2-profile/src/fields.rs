use crate::{TextId, id};

id!(pub FieldsId);

/// A sample's labels or a marker's data: keys with values, each key once.
pub type Fields = Box<[(TextId, Value)]>;

/// `T` is how text is held: by handle inside a profile, and as a string on its way into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value<T = TextId> {
    Nil,
    Bool(bool),
    Integer(i64),
    /// The bits of a finite `f64`, which can be hashed.
    Float(u64),
    Text(T),
}

impl<T> Value<T> {
    pub fn map_text<U>(&self, convert: impl FnOnce(&T) -> U) -> Value<U> {
        match self {
            Self::Nil => Value::Nil,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Integer(number) => Value::Integer(*number),
            Self::Float(bits) => Value::Float(*bits),
            Self::Text(text) => Value::Text(convert(text)),
        }
    }
}
