//! Gives each file's `load` marker its length.
//!
//! The VM announces only the moment that a file is compiled. Tracing its end would make a JIT discard all code, so the
//! end is that of the last sample in which the file's top level was running.

use pf2_profile::{Id, MarkerKind, Profile, StackId, TextId, Value};
use rustc_hash::FxHashMap;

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
        for sample in &thread.samples {
            let outer = |&top: &StackId| innermost[stacks.parent(top)?.index()];
            for top in std::iter::successors(innermost[sample.stack.index()], outer) {
                let Some(loads) = frames[stacks.leaf(top)].file.and_then(|file| loads.get(&file)) else { continue };
                let begun = loads.partition_point(|&index| thread.markers[index].start < sample.end());
                if let Some(marker) = begun.checked_sub(1).map(|latest| &mut thread.markers[loads[latest]]) {
                    marker.duration = Some(sample.end() - marker.start);
                }
            }
        }
    }
}
