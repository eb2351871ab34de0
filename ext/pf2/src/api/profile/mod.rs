//! `Pf2::Profile`. The rest of it is in lib/pf2/profile.rb.

mod files;
mod rows;
mod stats;

use std::sync::{Arc, OnceLock};

use magnus::gc::Marker;
use magnus::typed_data::Obj;
use magnus::value::Opaque;
use magnus::{
    Class, DataTypeFunctions, Error, Module, Object, RArray, RHash, RModule, Ruby, TryConvert, TypedData, Value,
    function, method,
};
use pf2_profile::{Nanos, Profile};

use super::error::guard;
use crate::vm::without_gvl;

#[derive(TypedData)]
#[magnus(class = "Pf2::Profile", free_immediately, mark, size)]
pub struct RubyProfile {
    profile: Arc<Profile>,
    /// Rows already made into Ruby objects. In instance variables, `Marshal.dump` would write them out too.
    memo: OnceLock<Opaque<RHash>>,
}

impl DataTypeFunctions for RubyProfile {
    fn mark(&self, marker: &Marker) {
        self.memo.get().into_iter().for_each(|&memo| marker.mark(memo));
    }

    fn size(&self) -> usize {
        self.profile.heap_size()
    }
}

impl RubyProfile {
    pub fn new(profile: Profile) -> Self {
        Self { profile: Arc::new(profile), memo: OnceLock::new() }
    }

    pub fn get(&self) -> &Arc<Profile> {
        &self.profile
    }

    fn memo(ruby: &Ruby, this: &Self) -> RHash {
        ruby.get_inner(*this.memo.get_or_init(|| ruby.hash_new().into()))
    }

    fn merge(ruby: &Ruby, profiles: RArray) -> Result<Self, Error> {
        let shared = |profile| <&Self>::try_convert(profile).map(|profile| profile.get().clone());
        let profiles = profiles.into_iter().map(shared).collect::<Result<Vec<_>, _>>()?;
        let profiles: Vec<&Profile> = profiles.iter().map(Arc::as_ref).collect();
        guard(ruby, || Ok(Self::new(without_gvl(ruby, || Profile::merge(&profiles)))))
    }

    fn shrink_to(ruby: &Ruby, this: Obj<Self>, bytes: usize) -> Result<Obj<Self>, Error> {
        if this.profile.heap_size() <= bytes {
            return Ok(this);
        }
        this.changed_copy(ruby, |profile| _ = profile.shrink_to(bytes))
    }

    fn keep_last(ruby: &Ruby, this: Obj<Self>, seconds: f64) -> Result<Obj<Self>, Error> {
        match this.profile.meta.duration - Nanos::from_ms(seconds * 1000.0) {
            Nanos::ZERO => Ok(this),
            start => this.changed_copy(ruby, |profile| profile.start_from(start)),
        }
    }

    fn changed_copy(&self, ruby: &Ruby, change: impl FnOnce(&mut Profile) + Send) -> Result<Obj<Self>, Error> {
        let original = self.get();
        let copy = || {
            let mut copy = Profile::clone(original);
            change(&mut copy);
            copy
        };
        guard(ruby, || Ok(ruby.obj_wrap(Self::new(without_gvl(ruby, copy)))))
    }

    fn equals(&self, other: Value) -> bool {
        <&Self>::try_convert(other).is_ok_and(|other| self.profile == other.profile)
    }

    fn flaw(ruby: &Ruby, this: &Self) -> Result<Option<String>, Error> {
        guard(ruby, || Ok(this.profile.check().err()))
    }
}

pub fn define(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    let class = pf2.define_class("Profile", ruby.class_object())?;
    // Left for later, magnus looks the class up by a call that panics if an interrupt arrives.
    <RubyProfile as TypedData>::class(ruby);
    class.undef_default_alloc_func();
    class.singleton_class()?.define_private_method("merge_all", function!(RubyProfile::merge, 1))?;
    class.define_method("shrink_to", method!(RubyProfile::shrink_to, 1))?;
    class.define_method("keep_last", method!(RubyProfile::keep_last, 1))?;
    class.define_method("==", method!(RubyProfile::equals, 1))?;
    class.define_private_method("memo", method!(RubyProfile::memo, 0))?;
    class.define_private_method("flaw", method!(RubyProfile::flaw, 0))?;
    files::define(class)?;
    rows::define(class)?;
    stats::define(class)
}
