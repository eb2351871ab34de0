//! Where the interpreter's own machine code is.
