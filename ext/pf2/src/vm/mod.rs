//! Every raw access to the VM.

mod gvl;
pub mod interpreter;
mod text;

pub use gvl::without_gvl;
pub use text::to_utf8;
