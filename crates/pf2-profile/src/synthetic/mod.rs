//! Profiles made to order, for tests and benchmarks.
//!
//! ```
//! use pf2_profile::{State, synthetic::Builder};
//!
//! let profile = Builder::new()
//!     .running("main app.rb:1;Post#title post.rb:7;String#+ [c_method]", 30.0)
//!     .thread("worker")
//!     .labels(&[("job", "Mail")])
//!     .sample("Mail#perform;Net::SMTP#start smtp.rb:9 [gem net-smtp]", State::Blocked, 20.0)
//!     .finish();
//! assert_eq!(profile.meta.duration.as_ms(), 30.0);
//! ```

mod random;

pub use random::{Random, random};

use crate::{
    Allocation, Counter, Engine, EventSample, FieldsId, Frame, FrameId, FrameKind, Marker, MarkerKind, Meta, Nanos,
    Profile, Sample, StackId, State, Thread, Value,
};

const PID: u32 = 100;

/// Adds rows to the newest thread, each sample after the one before. Every thread starts at time zero.
///
/// A stack is its frames from the root, joined by `;`. A frame is `NAME[ FILE:LINE][ [KIND[ LIBRARY]]]`.
pub struct Builder {
    pub profile: Profile,
    labels: Option<FieldsId>,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// A profile of wall time at 1 ms. Rows go to a thread named `main` unless another is started first.
    pub fn new() -> Self {
        let meta = Meta {
            started_at: Nanos(1_700_000_000_000_000_000),
            interval: Nanos::from_ms(1.0),
            ruby: "ruby (synthetic)".to_owned(),
            processes: [(PID, "app.rb".to_owned())].into(),
            ..Meta::default()
        };
        Self { profile: Profile { meta, ..Profile::default() }, labels: None }
    }

    pub fn thread(&mut self, name: &str) -> &mut Self {
        let id = self.profile.threads.len() as u64 + 1;
        self.profile.threads.push(Thread {
            name: name.to_owned(),
            id,
            pid: PID,
            is_main: id == 1,
            ..Thread::default()
        });
        self.labels(&[])
    }

    /// Sets the labels of the rows that follow.
    pub fn labels(&mut self, labels: &[(&str, &str)]) -> &mut Self {
        self.labels = self.fields(labels);
        self
    }

    pub fn running(&mut self, stack: &str, ms: f64) -> &mut Self {
        self.sample(stack, State::Running, ms)
    }

    /// The sample holds the GVL if it uses the CPU.
    pub fn sample(&mut self, stack: &str, state: State, ms: f64) -> &mut Self {
        let (stack, labels, duration) = (self.stack(stack), self.labels, Nanos::from_ms(ms));
        let thread = self.current();
        let (holds_gvl, engine) = (state.uses_cpu(), Engine::Unknown);
        thread.samples.push(Sample { start: thread.end, duration, stack, labels, state, holds_gvl, engine });
        thread.end += duration;
        self
    }

    /// Moves the thread's clock on without a sample.
    pub fn skip(&mut self, ms: f64) -> &mut Self {
        self.current().end += Nanos::from_ms(ms);
        self
    }

    /// A span that starts now. The thread's clock stays where it is.
    pub fn span(&mut self, name: &str, ms: f64, data: &[(&str, &str)]) -> &mut Self {
        self.marker(name, MarkerKind::Span, Some(ms), data)
    }

    pub fn marker(&mut self, name: &str, kind: MarkerKind, ms: Option<f64>, data: &[(&str, &str)]) -> &mut Self {
        let (name, data, duration) = (self.profile.texts.intern_str(name), self.fields(data), ms.map(Nanos::from_ms));
        let thread = self.current();
        thread.markers.push(Marker { name, kind, start: thread.end, duration, data, fiber: 0, count: 1 });
        self
    }

    pub fn allocation(&mut self, stack: &str, class_name: &str, count: u64) -> &mut Self {
        let (stack, labels, class_name) = (self.stack(stack), self.labels, self.profile.texts.intern_str(class_name));
        let thread = self.current();
        thread.allocations.push(Allocation { time: thread.end, stack, labels, class_name, count });
        self
    }

    pub fn event(&mut self, stack: &str, event: &str, count: u64) -> &mut Self {
        let (stack, labels, event) = (self.stack(stack), self.labels, self.profile.texts.intern_str(event));
        let thread = self.current();
        thread.events.push(EventSample { time: thread.end, stack, labels, event, count });
        self
    }

    /// A counter with its points, each a time in milliseconds and a value.
    pub fn counter(&mut self, name: &str, points: &[(f64, f64)]) -> &mut Self {
        let points = points.iter().map(|&(ms, value)| (Nanos::from_ms(ms), value)).collect();
        self.profile.counters.push(Counter { name: self.profile.texts.intern_str(name), pid: PID, points });
        self
    }

    /// The newest thread, for changes that the other methods do not offer.
    pub fn current(&mut self) -> &mut Thread {
        if self.profile.threads.is_empty() {
            self.thread("main");
        }
        self.profile.threads.last_mut().expect("a thread was added")
    }

    pub fn stack(&mut self, frames: &str) -> StackId {
        let push = |parent, frame| {
            let frame = self.frame(frame);
            Some(self.profile.stacks.push(parent, frame))
        };
        frames.split(';').fold(None, push).expect("splitting gives at least one piece")
    }

    pub fn finish(&mut self) -> Profile {
        let mut profile = std::mem::take(&mut self.profile);
        profile.meta.duration = profile.extent().end;
        for sample in profile.threads.iter().flat_map(|thread| &thread.samples) {
            profile.stats.samples += 1;
            if sample.state.uses_cpu() {
                profile.stats.cpu_samples += 1;
                profile.stats.cpu_time += sample.duration;
            }
        }
        profile
    }

    fn frame(&mut self, text: &str) -> FrameId {
        let (text, origin) = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")).unwrap_or((text, "app"));
        let (kind, library) = origin.split_once(' ').map_or((origin, None), |(kind, library)| (kind, Some(library)));
        let kind = FrameKind::ALL.into_iter().find(|known| known.name() == kind).expect("a kind of frame");
        let located = text.rsplit_once(' ').and_then(|(name, place)| {
            let (file, line) = place.rsplit_once(':')?;
            Some((name, Some(file), Some(line.parse().ok()?)))
        });
        let (name, file, line) = located.unwrap_or((text, None, None));
        let mut intern = |text| self.profile.texts.intern_str(text);
        let frame = Frame { name: intern(name), file: file.map(&mut intern), line, kind, library: library.map(intern) };
        self.profile.frames.intern(frame)
    }

    fn fields(&mut self, pairs: &[(&str, &str)]) -> Option<FieldsId> {
        let mut intern = |text| self.profile.texts.intern_str(text);
        let pairs: Box<[_]> = pairs.iter().map(|(key, value)| (intern(key), Value::Text(intern(value)))).collect();
        (!pairs.is_empty()).then(|| self.profile.fields.intern(pairs))
    }
}
