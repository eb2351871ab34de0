//! The handler has 2 µs for a typical sample and 8 µs for one unlike the last, of which Ruby frames take about 1.

#[path = "../tests/support/nesting.rs"]
mod nesting;

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use nesting::nest;
use pf2_capture::unwind::{Method, Registers, StackBounds, Unwinder};
use pf2_native::code::Modules;

const DEPTH: usize = 270;

/// Times `rounds` walks. The stack's newest `changed` frames are different each time.
fn walks(method: Method, changed: usize, bounds: StackBounds) -> impl FnMut(u64) -> Duration {
    let (modules, mut unwinder) = (Modules::scan(None), Unwinder::new(method));
    move |rounds| {
        let mut total = Duration::ZERO;
        nest((DEPTH - changed).max(1), 0, &mut || {
            for round in 0..rounds {
                nest(changed, round, &mut || {
                    let start = Instant::now();
                    black_box(unwinder.unwind(modules.map(), Registers::here(), &bounds));
                    total += start.elapsed();
                });
            }
        });
        total
    }
}

/// With these, the main thread's stack is as unknown as a fiber's.
fn bounds_of_another_stack() -> StackBounds {
    let learn = || {
        let bounds = StackBounds::default();
        Unwinder::new(Method::Framehop).unwind(Modules::scan(None).map(), Registers::here(), &bounds);
        bounds
    };
    thread::spawn(learn).join().unwrap()
}

fn unwind(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("270 native frames");
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let mut time = |name, walks: &mut dyn FnMut(u64) -> Duration| {
        group.bench_function(name, |bencher| bencher.iter_custom(&mut *walks));
    };
    time("typical", &mut walks(Method::Framehop, 20, StackBounds::default()));
    time("unlike the last", &mut walks(Method::Framehop, DEPTH, StackBounds::default()));
    time("backtrace", &mut walks(Method::Backtrace, 20, StackBounds::default()));
    time("typical, on a fiber", &mut walks(Method::Framehop, 20, bounds_of_another_stack()));
}

fn modules(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("modules");
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let modules = Modules::scan(None);
    group.bench_function("scan", |bencher| bencher.iter(|| Modules::scan(None)));
    group.bench_function("is_stale", |bencher| bencher.iter(|| modules.is_stale()));
}

criterion_group!(benches, unwind, modules);
criterion_main!(benches);
