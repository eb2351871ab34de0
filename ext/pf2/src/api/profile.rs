//! `Pf2::Profile`.

use std::sync::Arc;

use magnus::{Error, Module, RModule, Ruby};
use pf2_profile::Profile;

#[magnus::wrap(class = "Pf2::Profile", free_immediately)]
pub struct RubyProfile(Arc<Profile>);

impl RubyProfile {
    pub fn new(profile: Profile) -> Self {
        Self(Arc::new(profile))
    }

    pub fn get(&self) -> &Arc<Profile> {
        &self.0
    }
}

pub fn define(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    pf2.define_class("Profile", ruby.class_object())?;
    Ok(())
}
