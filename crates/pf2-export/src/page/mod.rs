//! The offline viewer.
