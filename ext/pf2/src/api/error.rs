//! Turns Rust's failures into `Pf2::Error`.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use magnus::{Error, ExceptionClass, Module, RModule, Ruby};

pub fn pf2_error(ruby: &Ruby, message: impl Display) -> Error {
    let class = ruby.class_object().const_get::<_, RModule>("Pf2").and_then(|pf2| pf2.const_get("Error"));
    class.map_or_else(|missing| missing, |class: ExceptionClass| Error::new(class, message.to_string()))
}

/// Runs the body of a Ruby method. Left to magnus, a panic would be a `fatal` that no program can rescue.
pub fn guard<T>(ruby: &Ruby, body: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(pf2_error(ruby, format_args!("internal error in pf2: {}", text.unwrap_or("a panic"))))
    })
}
