//! Operating system work that runs on ordinary threads: timers, signals, modules, symbols, perf events and probes.

pub mod charset;
pub mod code;
pub mod memory;
pub mod perf;
pub mod probes;
pub mod signal;
pub mod tasks;
pub mod ticker;
pub mod timer;
