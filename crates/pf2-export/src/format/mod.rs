//! The stored format and the exports.
