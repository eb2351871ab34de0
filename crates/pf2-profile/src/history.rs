//! Keeps only the recent past, for a flight recorder.

use crate::{Marker, Nanos, Profile, Thread};

impl Profile {
    /// Drops what happened before `cutoff`, and the threads that had ended by then. Times keep their origin.
    ///
    /// It is made to be called often: the tables are looked at a few times in each length of history, and rebuilt
    /// once half of their rows are unused. Returns whether that changed the handles.
    pub fn forget_before(&mut self, cutoff: Nanos) -> bool {
        let extent = self.extent();
        let period = ((extent.end - cutoff).0 / 8).next_power_of_two();
        self.drop_rows_before(cutoff);
        extent.start.0 / period != cutoff.0 / period && self.compact_beyond(0.5)
    }

    /// Forgets what happened before `start`, and counts time from there. Handles may change.
    pub fn start_from(&mut self, start: Nanos) {
        self.drop_rows_before(start);
        self.compact();
        self.threads.iter_mut().for_each(|thread| thread.move_times(|time| time - start));
        self.counters.iter_mut().flat_map(|counter| &mut counter.points).for_each(|(time, _)| *time = *time - start);
        self.meta.started_at += start;
        self.meta.duration = self.meta.duration - start;
    }

    fn drop_rows_before(&mut self, cutoff: Nanos) {
        self.threads.retain_mut(|thread| {
            thread.drop_rows_before(cutoff);
            thread.end >= cutoff || thread.has_rows()
        });
        self.counters.retain_mut(|counter| {
            counter.points.drain(..counter.points.partition_point(|&(time, _)| time < cutoff));
            !counter.points.is_empty()
        });
    }
}

impl Thread {
    fn drop_rows_before(&mut self, cutoff: Nanos) {
        self.start = self.start.max(cutoff);
        self.samples.drain(..self.samples.partition_point(|sample| sample.start < cutoff && sample.end() <= cutoff));
        if let Some(sample) = self.samples.first_mut().filter(|sample| sample.start < cutoff) {
            (sample.start, sample.duration) = (cutoff, sample.end() - cutoff);
        }
        self.markers.retain_mut(|marker| marker.clip(cutoff));
        self.allocations.retain(|allocation| allocation.time >= cutoff);
        self.events.retain(|event| event.time >= cutoff);
        // Memory that a burst once filled is given back.
        self.samples.shrink_to(self.samples.len() * 4);
        self.markers.shrink_to(self.markers.len() * 4);
        self.allocations.shrink_to(self.allocations.len() * 4);
        self.events.shrink_to(self.events.len() * 4);
    }

    fn has_rows(&self) -> bool {
        self.samples.len() + self.markers.len() + self.allocations.len() + self.events.len() > 0
    }
}

impl Marker {
    /// Cuts off the part before `cutoff`, and returns whether any is left. A sum of markers cannot be cut.
    fn clip(&mut self, cutoff: Nanos) -> bool {
        let end = self.start + self.duration.unwrap_or_default();
        if self.start < cutoff && cutoff < end && self.count == 1 {
            (self.start, self.duration) = (cutoff, Some(end - cutoff));
        }
        self.start >= cutoff
    }
}
