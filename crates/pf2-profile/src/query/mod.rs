//! Questions asked of a profile.
