//! Cuts one request out of a profile.
