//! The requests in a server's profile, and their queries.

mod cut;
pub mod sql;
#[cfg(test)]
mod tests;
mod tidy;

use std::cmp::Reverse;

pub use cut::cut;
pub use tidy::{pool, tidy};

use crate::{FieldsId, Marker, Nanos, Profile, TextId, Value};

/// The label, and the key in a request's span, whose value tells that request from the others of its process.
pub const ID_KEY: &str = "pf2_request";
const ENDPOINT_KEY: &str = "endpoint";

/// A finished request that can be [`cut`] out of its profile.
#[derive(Clone, Copy)]
pub struct Request<'p> {
    pub pid: u32,
    pub id: i64,
    pub span: &'p Marker,
    profile: &'p Profile,
    thread: usize,
}

impl<'p> Request<'p> {
    pub fn all(profile: &'p Profile) -> impl Iterator<Item = Self> {
        let key = profile.texts.find(ID_KEY);
        profile.threads.iter().enumerate().flat_map(move |(index, thread)| {
            thread.markers.iter().filter(|span| span.count == 1).filter_map(move |span| {
                let Value::Integer(id) = value(profile, span.data, key?)? else { return None };
                Some(Self { pid: thread.pid, id, span, profile, thread: index })
            })
        })
    }

    /// Slowest first.
    pub fn slowest(profile: &'p Profile, limit: usize) -> Vec<Self> {
        let mut requests: Vec<_> = Self::all(profile).collect();
        requests.sort_by_key(|request| Reverse(request.duration()));
        requests.truncate(limit);
        requests
    }

    pub fn duration(&self) -> Nanos {
        self.span.duration.unwrap_or_default()
    }

    /// A value in the span's data, such as `endpoint`.
    pub fn get(&self, key: &str) -> Option<Value<&'p str>> {
        let texts = &self.profile.texts;
        Some(value(self.profile, self.span.data, texts.find(key)?)?.map_text(|&text| &*texts[text]))
    }
}

fn value(profile: &Profile, fields: Option<FieldsId>, key: TextId) -> Option<Value> {
    profile.fields[fields?].iter().find(|field| field.0 == key).map(|field| field.1)
}
