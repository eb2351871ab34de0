//! Thins markers, allocations, perf events and counters.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Marker, Nanos, Profile};

pub(super) fn fold_markers(profile: &mut Profile, slice: Nanos) {
    let key = |row: &Marker| (row.start.0 / slice.0, row.name, row.kind, row.data, row.duration.is_some());
    let folded = profile.threads.iter_mut().map(|thread| fold(&mut thread.markers, usize::MAX, key, add_marker)).sum();
    profile.record_loss("markers", folded, "older markers are summed up: only their count and total time are kept");
}

pub(super) fn fold_occurrences(profile: &mut Profile, slice: Nanos) {
    // A retained row is withdrawn when its own object is freed, so it must stay a fair sample of those it stands for.
    let allocations_per_sum = if profile.meta.retained { 2 } else { usize::MAX };
    let mut folded = 0;
    for thread in &mut profile.threads {
        folded += fold(
            &mut thread.allocations,
            allocations_per_sum,
            |row| (row.time.0 / slice.0, row.stack, row.labels, row.class_name),
            |sum, row| sum.count = sum.count.saturating_add(row.count),
        );
        folded += fold(
            &mut thread.events,
            usize::MAX,
            |row| (row.time.0 / slice.0, row.stack, row.labels, row.event),
            |sum, row| sum.count = sum.count.saturating_add(row.count),
        );
    }
    profile.record_loss(
        "timestamps",
        folded,
        "older allocations and perf events keep their counts but only rough times",
    );
}

fn add_marker(sum: &mut Marker, marker: &Marker) {
    sum.count = sum.count.saturating_add(marker.count);
    sum.start = sum.start.min(marker.start);
    sum.duration = sum.duration.zip(marker.duration).map(|(total, duration)| total + duration);
}

/// Adds each of the first three quarters of `rows` to an earlier one with its key, and returns how many rows went.
/// Choosing them by age leaves a fair sample for percentiles.
fn fold<T: Copy, K: Hash + Eq>(
    rows: &mut Vec<T>,
    rows_per_sum: usize,
    key: impl Fn(&T) -> K,
    add: impl Fn(&mut T, &T),
) -> usize {
    /// Bounds the memory that folding itself needs.
    const MOST_KEYS: usize = 1 << 16;
    let old = rows.len() - rows.len() / 4;
    let mut row_of_key = FxHashMap::<K, (usize, usize)>::default();
    let mut kept = 0;
    for index in 0..old {
        let row = rows[index];
        if let Some((sum, summed)) = row_of_key.get_mut(&key(&row)) {
            add(&mut rows[*sum], &row);
            *summed += 1;
            if *summed == rows_per_sum {
                row_of_key.remove(&key(&row));
            }
            continue;
        }
        if row_of_key.len() == MOST_KEYS {
            row_of_key.clear();
        }
        row_of_key.insert(key(&row), (kept, 1));
        rows[kept] = row;
        kept += 1;
    }
    rows.drain(kept..old).len()
}

pub(super) fn thin_counters(profile: &mut Profile) {
    let points = |profile: &Profile| profile.counters.iter().map(|counter| counter.points.len()).sum::<usize>();
    let before = points(profile);
    for counter in &mut profile.counters {
        counter.points = keep_extremes(&counter.points);
    }
    // So little went that the trouble is the number of counters. Those silent for longest go.
    if points(profile) > before * 3 / 4 {
        profile.counters.sort_by_key(|counter| counter.points.last().map(|&(time, _)| time));
        profile.counters.drain(..profile.counters.len() / 2);
    }
    profile.record_loss("counter_points", before - points(profile), "counters have fewer points");
}

/// The first and last points, and the lowest and highest of each five in between.
fn keep_extremes(points: &[(Nanos, f64)]) -> Vec<(Nanos, f64)> {
    let [first, between @ .., last] = points else { return points.to_vec() };
    let mut kept = vec![*first];
    for group in between.chunks(5) {
        let by_value = |one: &usize, other: &usize| group[*one].1.total_cmp(&group[*other].1);
        let extremes = [(0..group.len()).min_by(by_value), (0..group.len()).max_by(by_value)];
        kept.extend((0..group.len()).filter(|&index| extremes.contains(&Some(index))).map(|index| group[index]));
    }
    kept.push(*last);
    kept
}
