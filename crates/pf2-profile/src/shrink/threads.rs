//! Puts threads that have ended onto a few shared tracks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use crate::{Nanos, Profile, Thread};

const NAME: &str = "(ended threads)";
/// Above the id of any real thread, and still exact as a JavaScript number.
const FIRST_ID: u64 = 1 << 52;
/// Stands for every Ractor but the main one.
const OTHER_RACTORS: u32 = u32::MAX;
/// So many of the ended threads, those with the most time, keep their own tracks.
const ALWAYS_KEPT: usize = 16;

pub(super) fn variety(profile: &Profile) -> usize {
    profile.threads.len()
}

pub(super) fn merge_ended(profile: &mut Profile) {
    let extent = profile.extent();
    let has_ended = |thread: &Thread| !thread.is_main && thread.end < extent.end;
    let is_real = |thread: &Thread| thread.id < FIRST_ID;
    let rank = |thread: &Thread| (Reverse(thread.sampled_time()), thread.pid, thread.id);
    let mut ranks: Vec<_> =
        profile.threads.iter().filter(|thread| is_real(thread) && has_ended(thread)).map(rank).collect();
    if ranks.len() <= ALWAYS_KEPT {
        return;
    }
    let first_merged = *ranks.select_nth_unstable(ALWAYS_KEPT).1;
    let is_merged = |thread: &mut Thread| !is_real(thread) || (has_ended(thread) && rank(thread) >= first_merged);
    let mut groups = BTreeMap::<(u32, u32), Vec<Thread>>::new();
    for thread in profile.threads.extract_if(.., is_merged) {
        groups.entry((thread.pid, if thread.ractor == 0 { 0 } else { OTHER_RACTORS })).or_default().push(thread);
    }
    let mut ids = FIRST_ID..;
    for ((pid, ractor), threads) in groups {
        for (track, id) in share_tracks(threads, &extent).into_iter().zip(&mut ids) {
            profile.threads.push(Thread { name: NAME.to_owned(), id, pid, ractor, ..track });
        }
    }
    profile.record_loss(
        "threads",
        ranks.len() - ALWAYS_KEPT,
        &format!("threads that had ended share tracks named {NAME}"),
    );
}

/// Deals the threads out to enough tracks that each is about half full, so that few samples have to move.
fn share_tracks(mut threads: Vec<Thread>, extent: &Range<Nanos>) -> Vec<Thread> {
    let room = extent.end - extent.start;
    let total: Nanos = threads.iter().map(Thread::sampled_time).sum();
    let wanted = total.0.div_ceil((room.0 / 2).max(1)).max(1) as usize;

    threads.sort_unstable_by_key(|thread| (thread.start, thread.id));
    let mut tracks: Vec<(Thread, u32)> = Vec::new();
    let mut emptiest = BinaryHeap::<Reverse<(Nanos, usize)>>::new();
    for mut thread in threads {
        let time = thread.sampled_time();
        let fibers = thread.markers.iter().map(|marker| marker.fiber.wrapping_add(1)).max().unwrap_or(0);
        match emptiest.peek() {
            Some(&Reverse((taken, index))) if tracks.len() >= wanted && taken + time <= room => {
                emptiest.pop();
                emptiest.push(Reverse((taken + time, index)));
                // Spans nest by fiber, so each thread's fibers get numbers of their own.
                let (track, fibers_taken) = &mut tracks[index];
                thread.markers.iter_mut().for_each(|marker| marker.fiber = marker.fiber.wrapping_add(*fibers_taken));
                *fibers_taken = fibers_taken.wrapping_add(fibers);
                track.absorb(thread);
            }
            _ => {
                emptiest.push(Reverse((time, tracks.len())));
                tracks.push((thread, fibers));
            }
        }
    }
    tracks.into_iter().map(|(track, _)| line_up(track, extent.end)).collect()
}

/// Puts a track's samples in order and apart, ending no later than `limit`.
fn line_up(mut track: Thread, limit: Nanos) -> Thread {
    track.samples.sort_unstable_by_key(|sample| sample.start);
    track.remove_overlaps();
    let mut free_until = limit;
    for sample in track.samples.iter_mut().rev() {
        sample.start = sample.start.min(free_until - sample.duration);
        free_until = sample.start;
    }
    track.start = track.start.min(free_until);
    track.end = track.end.max(track.sampled_until());
    track.allocations.sort_unstable_by_key(|allocation| allocation.time);
    track.events.sort_unstable_by_key(|event| event.time);
    track
}
