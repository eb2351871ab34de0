//! The machine code in this process: which libraries are loaded, and what their functions are called.

mod dwarf;
mod elf;
mod library;
mod loader;
mod modules;
mod names;
mod symbols;

pub use modules::Modules;
pub use symbols::{Symbol, Symbols};
