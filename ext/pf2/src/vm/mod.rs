//! Every raw access to the VM.

pub mod fields;
pub mod gc;
mod gvl;
pub mod hooks;
pub mod interpreter;
pub mod job;
pub mod memory;
pub mod naming;
pub mod public_frames;
mod text;
pub mod view;
pub mod view_check;

pub use gvl::without_gvl;
pub use text::{borrow_utf8, to_utf8};
