//! The reports of `Pf2::Profile`.

use magnus::{Error, Module, RClass, RModule, Ruby, method};
use pf2_export::report;

use super::profile::RubyProfile;

fn summary(profile: &RubyProfile) -> String {
    report::summary(profile.get())
}

pub fn define(_: &Ruby, pf2: RModule) -> Result<(), Error> {
    let profile: RClass = pf2.const_get("Profile")?;
    profile.define_method("top", method!(summary, 0))?;
    profile.define_method("summary", method!(summary, 0))
}
