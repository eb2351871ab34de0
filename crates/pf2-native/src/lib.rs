//! Operating system work that runs on ordinary threads: timers, signals, modules, symbols, perf events and probes.

pub mod code;
pub mod probes;
