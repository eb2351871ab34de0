//! The only crate that knows Ruby.

mod api;
mod vm;

#[magnus::init]
fn init(ruby: &magnus::Ruby) -> Result<(), magnus::Error> {
    api::define(ruby)
}
