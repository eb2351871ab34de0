//! Every interleaving of our own atomics. Run by `rake test:loom`.

#![cfg(loom)]

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::AtomicBool;
use loom::sync::atomic::Ordering::Relaxed;
use loom::thread;
use pf2_capture::Latch;
use pf2_capture::ring::ring;

/// Waiting in a loop has no end of interleavings, so the switches between threads are bounded.
fn explore(model: impl Fn() + Sync + Send + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(model);
}

#[test]
fn a_ring_delivers_whole_records_in_order_as_it_wraps() {
    explore(|| {
        let (mut producer, mut consumer) = ring(2);
        let writer = thread::spawn(move || {
            let mut written = Vec::new();
            for record in [[1, 2], [3, 4], [5, 6]] {
                if producer.room() >= record.len() {
                    record.into_iter().for_each(|word| producer.push(word));
                    producer.publish();
                    written.extend(record);
                }
            }
            written
        });
        let mut seen = Vec::new();
        let mut drain = || {
            consumer.refresh();
            seen.extend(std::iter::from_fn(|| consumer.pop()));
            assert_eq!(seen.len() % 2, 0);
        };
        (0..3).for_each(|_| drain());
        let written = writer.join().unwrap();
        drain();
        assert_eq!(seen, written);
    });
}

#[test]
fn a_latch_has_one_holder_at_a_time() {
    explore(|| {
        let latch = Arc::new(Latch::new(UnsafeCell::new(0)));
        // SAFETY: loom fails the test if two threads get here without an order between them.
        let add = |cell: &UnsafeCell<u32>| cell.with_mut(|count| unsafe { *count += 1 });
        let handler = Arc::clone(&latch);
        let handler = thread::spawn(move || handler.try_hold().map(|held| add(&held)).is_some());
        add(&latch.hold());
        let expected = 1 + u32::from(handler.join().unwrap());
        // SAFETY: as above.
        assert_eq!(latch.hold().with(|count| unsafe { *count }), expected);
    });
}

/// The handshake between a capture and the GC's marking.
#[test]
fn a_capture_either_sees_the_collection_or_is_seen_by_it() {
    explore(|| {
        let (mut producer, mut consumer) = ring(1);
        let shared = Arc::new((Latch::new(()), AtomicBool::new(false)));
        let capturing = Arc::clone(&shared);
        let capture = thread::spawn(move || {
            let (lane, during_gc) = &*capturing;
            let held = lane.hold();
            held.announce();
            let goes_on = !during_gc.load(Relaxed);
            if goes_on {
                producer.push(7);
                producer.publish();
            }
            goes_on
        });
        let (lane, during_gc) = &*shared;
        during_gc.store(true, Relaxed);
        lane.wait_for_holder();
        consumer.refresh();
        let marked = consumer.pop();
        assert_eq!(marked.is_some(), capture.join().unwrap());
    });
}
