//! The stored file. Its exports are read by their real clients in the Ruby tests.

mod damage;
mod round_trip;

use pf2_export::format::{Format, write};
use pf2_profile::Profile;
use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES` asks for more.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn bytes(profile: &Profile, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(profile, format, &mut bytes).unwrap();
    bytes
}

fn json(profile: &Profile) -> serde_json::Value {
    serde_json::from_slice(&bytes(profile, Format::Firefox)).unwrap()
}
