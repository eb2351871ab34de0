//! Prepares a server's profile for being shown or pushed.

use rustc_hash::FxHashMap;

use super::{ENDPOINT_KEY, ID_KEY, Request, value};
use crate::{Fields, FieldsId, Profile, Sample, Table, Thread, Value};

/// Leaves out what only pf2's own plumbing put into a server's profile: the threads that serve and push it, and the
/// request ids, which would keep alike samples apart and give Pyroscope a series per request.
///
/// A snapshot fixes the labels of the requests in flight, routed or not. Their ids serve to put that right first.
pub fn tidy(profile: &mut Profile) {
    profile.threads.retain(|thread| !thread.name.starts_with("pf2 "));
    let (Some(id_key), Some(endpoint_key)) = (profile.texts.find(ID_KEY), profile.texts.find(ENDPOINT_KEY)) else {
        return;
    };
    let endpoints: FxHashMap<_, _> = Request::all(profile)
        .map(|request| ((request.pid, Value::Integer(request.id)), value(profile, request.span.data, endpoint_key)))
        .collect();
    let mut threads = std::mem::take(&mut profile.threads);
    let mut kept = Table::<FieldsId, Fields>::default();
    let mut rewrite = |pid, old| {
        let endpoint = value(profile, Some(old), id_key).and_then(|id| *endpoints.get(&(pid, id))?);
        let rest = profile.fields[old].iter().filter(|field| field.0 != id_key);
        let rest: Fields =
            rest.map(|&(key, early)| (key, endpoint.filter(|_| key == endpoint_key).unwrap_or(early))).collect();
        (!rest.is_empty()).then(|| kept.intern(rest))
    };
    for thread in &mut threads {
        let mut known = FxHashMap::default();
        let labels = thread.samples.iter_mut().map(|row| &mut row.labels);
        let labels = labels.chain(thread.allocations.iter_mut().map(|row| &mut row.labels));
        let labels = labels.chain(thread.events.iter_mut().map(|row| &mut row.labels));
        for fields in labels.chain(thread.markers.iter_mut().map(|marker| &mut marker.data)) {
            *fields = fields.and_then(|old| *known.entry(old).or_insert_with(|| rewrite(thread.pid, old)));
        }
    }
    (profile.threads, profile.fields) = (threads, kept);
}

/// Tidies, and lays all threads end to end as one without a name or a process. Totals by stack and label are all that
/// stays meaningful, and all that Pyroscope keeps; it would otherwise store a series for every thread of every worker.
pub fn pool(mut profile: Profile) -> Profile {
    tidy(&mut profile);
    profile.counters.clear();
    let mut pooled = Thread::default();
    for thread in profile.threads.drain(..) {
        for sample in thread.samples {
            pooled.samples.push(Sample { start: pooled.end, ..sample });
            pooled.end += sample.duration;
        }
        pooled.allocations.extend(thread.allocations);
        pooled.events.extend(thread.events);
    }
    profile.threads.push(pooled);
    profile.compact();
    profile
}
