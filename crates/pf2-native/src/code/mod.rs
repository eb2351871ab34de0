//! The machine code in this process: modules and symbols.
