//! Gives each file's `load` marker its length.
//!
//! The VM announces only the moment that a file is compiled. Tracing its end would make a JIT discard all code, so the
//! end is that of the last sample in which the file's top level was running.

use pf2_profile::{Id, MarkerKind, Nanos, Profile, StackId, TextId, Value};
use rustc_hash::FxHashMap;

/// Time with no stack of its own borrows an earlier one, which can bring a finished load back much later.
const LONGEST_BREAK: Nanos = Nanos(20_000_000);

pub fn stretch(profile: &mut Profile) {
    let Profile { texts, frames, stacks, fields, threads, .. } = profile;
    let (Some(load), Some(top)) = (texts.find("load"), texts.find("<top (required)>")) else { return };

    // For each stack, the innermost file being loaded, as the stack that ends in its top level.
    let mut innermost: Vec<Option<StackId>> = Vec::with_capacity(stacks.len());
    for (stack, parent, frame) in stacks.iter() {
        let outer = parent.and_then(|parent| innermost[parent.index()]);
        innermost.push(if frames[frame].name == top { Some(stack) } else { outer });
    }

    for thread in threads {
        let mut loads: FxHashMap<TextId, Vec<usize>> = FxHashMap::default();
        for (index, marker) in thread.markers.iter().enumerate() {
            if let Some([(_, Value::Text(path))]) = marker.data.map(|data| &*fields[data])
                && (marker.kind, marker.name, marker.count) == (MarkerKind::Vm, load, 1)
            {
                loads.entry(*path).or_default().push(index);
            }
        }
        // By marker, how much of the thread's time had been sampled when the file was last seen loading.
        let (mut sampled, mut last_seen) = (Nanos::ZERO, FxHashMap::default());
        for sample in &thread.samples {
            let outer = |&top: &StackId| innermost[stacks.parent(top)?.index()];
            for top in std::iter::successors(innermost[sample.stack.index()], outer) {
                let Some(loads) = frames[stacks.leaf(top)].file.and_then(|file| loads.get(&file)) else { continue };
                let begun = loads.partition_point(|&index| thread.markers[index].start < sample.end());
                let Some(index) = begun.checked_sub(1).map(|latest| loads[latest]) else { continue };
                let seen = last_seen.entry(index).or_insert(sampled);
                if sampled - *seen < LONGEST_BREAK {
                    *seen = sampled + sample.duration;
                    thread.markers[index].duration = Some(sample.end() - thread.markers[index].start);
                }
            }
            sampled += sample.duration;
        }
    }
}
