//! The rules that every profile keeps, whoever made it.

use rustc_hash::FxHashSet;

use crate::{Nanos, Profile, Thread};

impl Profile {
    /// Describes the first rule that the profile breaks. Panics on a handle that points outside its table.
    pub fn check(&self) -> Result<(), String> {
        // Compacting follows every handle.
        self.clone().compact();

        let mut identities = FxHashSet::default();
        for thread in &self.threads {
            let flaw = |flaw| format!("thread {:?} (pid {}, id {}): {flaw}", thread.name, thread.pid, thread.id);
            require(identities.insert((thread.pid, thread.id)), "its id is taken").map_err(flaw)?;
            check_thread(thread, self.meta.duration).map_err(flaw)?;
        }
        for counter in &self.counters {
            require(counter.points.is_sorted_by_key(|(time, _)| time), "a counter's points are out of order")?;
            require(counter.points.iter().all(|(_, value)| value.is_finite()), "a counter's value is not finite")?;
        }
        for (_, pairs) in self.fields.iter() {
            let keys: FxHashSet<_> = pairs.iter().map(|(key, _)| key).collect();
            require(keys.len() == pairs.len(), "labels or data repeat a key")?;
        }
        Ok(())
    }
}

fn check_thread(thread: &Thread, profile_end: Nanos) -> Result<(), &'static str> {
    require(thread.start <= thread.end, "it ends before it starts")?;
    require(thread.end <= profile_end, "it ends after the profile")?;
    require(thread.samples.first().is_none_or(|first| thread.start <= first.start), "a sample starts before it")?;
    require(thread.sampled_until() <= thread.end, "a sample ends after it")?;
    require(
        thread.samples.windows(2).all(|pair| pair[0].end() <= pair[1].start),
        "samples overlap or are out of order",
    )?;
    require(thread.markers.iter().all(|marker| marker.count > 0), "a marker has a count of zero")
}

fn require(rule: bool, flaw: &'static str) -> Result<(), &'static str> {
    if rule { Ok(()) } else { Err(flaw) }
}
