//! The only crate that knows Ruby.

mod api;
mod sampler;
mod vm;

#[magnus::init]
fn init(ruby: &magnus::Ruby) -> Result<(), magnus::Error> {
    sampler::process::prepare(ruby);
    api::define(ruby)
}
