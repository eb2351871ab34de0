//! Joins a Ruby stack and a native stack into one.
