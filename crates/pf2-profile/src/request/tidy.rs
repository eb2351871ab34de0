//! Prepares a server's profile for being shown or pushed.

use super::ID_KEY;
use crate::{Fields, FieldsId, Profile, Sample, Table, Thread};

/// Leaves out what only pf2's own plumbing put into a server's profile: the threads that serve and push it, and the
/// request ids, which would keep alike samples apart and give Pyroscope a series per request.
pub fn tidy(profile: &mut Profile) {
    profile.threads.retain(|thread| !thread.name.starts_with("pf2 "));
    let key = profile.texts.find(ID_KEY);
    let mut kept = Table::<FieldsId, Fields>::default();
    let mut strip = |fields: &mut Option<FieldsId>| {
        let Some(old) = *fields else { return };
        let rest: Fields = profile.fields[old].iter().filter(|field| Some(field.0) != key).copied().collect();
        *fields = (!rest.is_empty()).then(|| kept.intern(rest));
    };
    for thread in &mut profile.threads {
        thread.samples.iter_mut().for_each(|sample| strip(&mut sample.labels));
        thread.markers.iter_mut().for_each(|marker| strip(&mut marker.data));
        thread.allocations.iter_mut().for_each(|allocation| strip(&mut allocation.labels));
        thread.events.iter_mut().for_each(|event| strip(&mut event.labels));
    }
    profile.fields = kept;
}

/// Tidies, and lays all threads end to end as one without a name or a process. Totals by stack and label are all that
/// stays meaningful, and all that Pyroscope keeps; it would otherwise store a series for every thread of every worker.
pub fn pool(mut profile: Profile) -> Profile {
    profile.threads.iter_mut().for_each(|thread| thread.markers.clear());
    profile.counters.clear();
    tidy(&mut profile);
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
