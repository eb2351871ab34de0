//! The classes and methods that Ruby code sees, one file each.

mod error;
mod page;
mod profile;
mod recorder;
mod report;
mod request;
mod settings;
mod tracker;
mod watch;

use magnus::{Error, Ruby};

pub use error::pf2_error;

pub fn define(ruby: &Ruby) -> Result<(), Error> {
    let pf2 = ruby.define_module("Pf2")?;
    profile::define(ruby, pf2)?;
    recorder::define(ruby, pf2)?;
    tracker::define(ruby, pf2)?;
    page::define(ruby, pf2)?;
    report::define(ruby, pf2)?;
    request::define(ruby, pf2)?;
    watch::define(ruby, pf2)
}
