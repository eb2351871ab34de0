//! Seeded profiles that use every part of the model.

use super::Builder;
use crate::{Engine, FrameId, MarkerKind, Nanos, Profile, Sample, StackId, State, Value};

const THREADS: usize = 4;
const METHODS: u64 = 2000;
const SHALLOWEST: u64 = 20;

/// A small generator (SplitMix64) that gives the same numbers for a seed on every machine.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % limit
    }

    /// Favours the first items, as real programs favour a few paths.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        let limit = self.below(items.len() as u64) + 1;
        items[self.below(limit) as usize]
    }
}

/// A web server's profile: `samples` samples on four threads, with a distinct stack for every ten of them.
pub fn random(seed: u64, samples: usize) -> Profile {
    let (mut builder, mut random) = (Builder::new(), Random(seed));
    let stacks = grow_stacks(&mut builder, &mut random, samples / 10 + 1);
    for thread in 0..THREADS {
        builder.thread(&if thread == 0 { "main".to_owned() } else { format!("worker {thread}") });
        for row in 0..(samples + thread) / THREADS {
            if row % 50 == 0 {
                start_request(&mut builder, &mut random);
            }
            add_sample(&mut builder, &mut random, &stacks);
        }
    }
    let points: Vec<_> = (0..samples / 100).map(|at| (at as f64 * 25.0, random.below(9000) as f64 / 7.0)).collect();
    builder.counter("queue depth", &points).finish()
}

fn grow_stacks(builder: &mut Builder, random: &mut Random, count: usize) -> Vec<StackId> {
    let frames: Vec<_> = (0..METHODS.min(count as u64 + 20)).map(|method| frame(builder, method)).collect();
    let mut trunk = builder.stack("<main> app.rb:1");
    for _ in 0..SHALLOWEST {
        trunk = builder.profile.stacks.push(Some(trunk), random.pick(&frames));
    }
    let mut stacks = vec![trunk];
    while stacks.len() < count {
        let mut stack = random.pick(&stacks);
        for _ in 0..=random.below(4) {
            stack = builder.profile.stacks.push(Some(stack), random.pick(&frames));
        }
        stacks.push(stack);
    }
    stacks
}

fn frame(builder: &mut Builder, method: u64) -> FrameId {
    let (owner, line) = (method / 10, method % 90 + 1);
    builder.frame(&match method % 5 {
        0 => format!("Model{owner}#step{method} app/model{owner}.rb:{line}"),
        1 => format!("Lib{owner}#call{method} gems/lib{owner}.rb:{line} [gem lib{}]", owner % 7),
        2 => format!("Set#each{method} ruby/set.rb:{line} [stdlib]"),
        3 => format!("Array#each{method} [c_method]"),
        _ => format!("rb_function{method} [native libruby.so]"),
    })
}

fn start_request(builder: &mut Builder, random: &mut Random) {
    let endpoint = [("endpoint", random.pick(&["posts#index", "posts#show", "users#show"]))];
    builder.labels(if random.below(5) == 0 { &[] } else { &endpoint }).span("request", 20.0, &endpoint);
    builder.allocation("<main> app.rb:1;Report#rows report.rb:12", random.pick(&["String", "Array"]), 100);
    builder.event("<main> app.rb:1;Cache#fill cache.rb:3", "page_faults", 1 + random.below(64));

    let number = random.below(100);
    let value = random.pick(&[
        Value::Integer(number as i64 - 50),
        Value::Float((number as f64 / 3.0).to_bits()),
        Value::Bool(number < 50),
        Value::Nil,
    ]);
    let key = builder.profile.texts.intern_str("key");
    let data = builder.profile.fields.intern([(key, value)].into());
    let markers = &mut builder.marker("cache miss", MarkerKind::Mark, None, &[]).current().markers;
    markers.last_mut().expect("a marker was added").data = Some(data);
}

fn add_sample(builder: &mut Builder, random: &mut Random, stacks: &[StackId]) {
    let state = random.pick(&[State::Running, State::Blocked, State::GvlWait, State::Gc, State::CpuWait]);
    let is_long_wait = state == State::Blocked && random.below(20) == 0;
    let duration = Nanos(500_000 + random.below(if is_long_wait { 30_000_000 } else { 1_000_000 }));
    let engine = random.pick(&[Engine::Jit, Engine::Interpreter, Engine::Unknown]);
    let (stack, labels) = (random.pick(stacks), builder.labels);
    let thread = builder.current();
    thread.samples.push(Sample {
        start: thread.end,
        duration,
        stack,
        labels,
        state,
        holds_gvl: state.uses_cpu(),
        engine,
    });
    thread.end += duration;
}
