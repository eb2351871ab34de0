//! The rows of a profile as frozen Ruby objects. Rows with the same stack, labels or thread share those objects.

use magnus::value::ReprValue;
use magnus::{ArgList, Class, Error, IntoValue, Module, RArray, RClass, Ruby, Value, method};
use pf2_profile::{FieldsId, FrameId, Id, Nanos, Profile, StackId, State, TextId, Thread};

use super::RubyProfile;

pub fn define(class: RClass) -> Result<(), Error> {
    class.define_private_method("build_threads", method!(threads, 0))?;
    class.define_private_method("build_samples", method!(samples, 1))?;
    class.define_private_method("build_markers", method!(markers, 1))?;
    class.define_private_method("build_allocations", method!(allocations, 1))?;
    class.define_private_method("build_events", method!(events, 1))?;
    class.define_private_method("build_counters", method!(counters, 0))
}

fn threads(ruby: &Ruby, this: &RubyProfile) -> Result<RArray, Error> {
    let class = row_class(ruby, "Thread")?;
    ruby.ary_try_from_iter(this.get().threads.iter().map(|thread| {
        let &Thread { id, pid, ractor, is_main, start, end, .. } = thread;
        row(class, (frozen(ruby.str_new(&thread.name)), id, pid, ractor, is_main, start.as_ms(), end.as_ms()))
    }))
}

fn samples(ruby: &Ruby, this: &RubyProfile, threads: RArray) -> Result<RArray, Error> {
    let (objects, class) = (Objects::new(ruby, this.get())?, row_class(ruby, "Sample")?);
    let states = State::ALL.map(|state| ruby.sym_new(state.name()));
    objects.of_each_thread(
        threads,
        |thread| &thread.samples,
        |sample, thread| {
            let (frames, labels) = (objects.stack(sample.stack)?, objects.fields(sample.labels)?);
            let (state, engine) = (states[sample.state as usize], ruby.sym_new(sample.engine.name()));
            row(
                class,
                (
                    frames,
                    sample.start.as_ms(),
                    sample.duration.as_ms(),
                    state,
                    thread,
                    labels,
                    sample.holds_gvl,
                    engine,
                ),
            )
        },
    )
}

fn markers(ruby: &Ruby, this: &RubyProfile, threads: RArray) -> Result<RArray, Error> {
    let (objects, class) = (Objects::new(ruby, this.get())?, row_class(ruby, "Marker")?);
    objects.of_each_thread(
        threads,
        |thread| &thread.markers,
        |marker, thread| {
            let (name, kind, data) =
                (objects.text(marker.name)?, ruby.sym_new(marker.kind.name()), objects.fields(marker.data)?);
            let (start, duration) = (marker.start.as_ms(), marker.duration.map(Nanos::as_ms));
            row(class, (name, kind, thread, start, duration, data, marker.fiber, marker.count))
        },
    )
}

fn allocations(ruby: &Ruby, this: &RubyProfile, threads: RArray) -> Result<RArray, Error> {
    let (objects, class) = (Objects::new(ruby, this.get())?, row_class(ruby, "Allocation")?);
    objects.of_each_thread(
        threads,
        |thread| &thread.allocations,
        |allocation, thread| {
            let (frames, labels) = (objects.stack(allocation.stack)?, objects.fields(allocation.labels)?);
            row(
                class,
                (
                    frames,
                    objects.text(allocation.class_name)?,
                    allocation.count,
                    allocation.time.as_ms(),
                    thread,
                    labels,
                ),
            )
        },
    )
}

fn events(ruby: &Ruby, this: &RubyProfile, threads: RArray) -> Result<RArray, Error> {
    let (objects, class) = (Objects::new(ruby, this.get())?, row_class(ruby, "Event")?);
    objects.of_each_thread(
        threads,
        |thread| &thread.events,
        |event, thread| {
            let (frames, labels) = (objects.stack(event.stack)?, objects.fields(event.labels)?);
            row(class, (frames, objects.symbol(event.event), event.count, event.time.as_ms(), thread, labels))
        },
    )
}

fn counters(ruby: &Ruby, this: &RubyProfile) -> Result<RArray, Error> {
    let (objects, class) = (Objects::new(ruby, this.get())?, row_class(ruby, "Counter")?);
    ruby.ary_try_from_iter(this.get().counters.iter().map(|counter| {
        let points = counter.points.iter().map(|&(time, value)| frozen(ruby.ary_from_iter([time.as_ms(), value])));
        row(class, (objects.text(counter.name)?, counter.pid, frozen(ruby.ary_from_iter(points))))
    }))
}

fn row_class(ruby: &Ruby, name: &str) -> Result<RClass, Error> {
    <RubyProfile as magnus::TypedData>::class(ruby).const_get(name)
}

/// `members` are in the order of the Struct in lib/pf2/profile/rows.rb.
fn row(class: RClass, members: impl ArgList) -> Result<Value, Error> {
    class.new_instance(members).map(frozen)
}

fn frozen(object: impl ReprValue) -> Value {
    object.freeze();
    object.as_value()
}

/// Makes each shared object once. They are kept in Ruby arrays, where the garbage collector sees them.
struct Objects<'a> {
    ruby: &'a Ruby,
    profile: &'a Profile,
    frame_class: RClass,
    texts: RArray,
    frames: RArray,
    stacks: RArray,
    fields: RArray,
    no_fields: Value,
}

impl<'a> Objects<'a> {
    fn new(ruby: &'a Ruby, profile: &'a Profile) -> Result<Self, Error> {
        let [texts, frames, stacks, fields] = [ruby.ary_new(), ruby.ary_new(), ruby.ary_new(), ruby.ary_new()];
        let (frame_class, no_fields) = (row_class(ruby, "Frame")?, frozen(ruby.hash_new()));
        Ok(Self { ruby, profile, frame_class, texts, frames, stacks, fields, no_fields })
    }

    fn of_each_thread<R>(
        &self,
        thread_objects: RArray,
        rows: impl Fn(&Thread) -> &Vec<R>,
        build: impl Fn(&R, Value) -> Result<Value, Error>,
    ) -> Result<RArray, Error> {
        let all = self.ruby.ary_new_capa(self.profile.threads.iter().map(|thread| rows(thread).len()).sum());
        for (thread, object) in self.profile.threads.iter().zip(thread_objects) {
            rows(thread).iter().try_for_each(|row| all.push(build(row, object)?))?;
        }
        Ok(all)
    }

    fn text(&self, text: TextId) -> Result<Value, Error> {
        once(self.texts, text, || Ok(frozen(self.ruby.str_new(&self.profile.texts[text]))))
    }

    fn symbol(&self, text: TextId) -> Value {
        self.ruby.to_symbol(&self.profile.texts[text]).as_value()
    }

    fn frame(&self, id: FrameId) -> Result<Value, Error> {
        once(self.frames, id, || {
            let frame = self.profile.frames[id];
            let optional = |text: Option<TextId>| text.map(|text| self.text(text)).transpose();
            let kind = self.ruby.sym_new(frame.kind.name());
            row(
                self.frame_class,
                (self.text(frame.name)?, optional(frame.file)?, frame.line, kind, optional(frame.library)?),
            )
        })
    }

    fn stack(&self, stack: StackId) -> Result<Value, Error> {
        once(self.stacks, stack, || {
            let from_leaf: Vec<_> = self.profile.stacks.frames(stack).collect();
            let frames = self.ruby.ary_new_capa(from_leaf.len());
            from_leaf.into_iter().rev().try_for_each(|frame| frames.push(self.frame(frame)?))?;
            Ok(frozen(frames))
        })
    }

    fn fields(&self, fields: Option<FieldsId>) -> Result<Value, Error> {
        use pf2_profile::Value::{Bool, Float, Integer, Nil, Text};

        let Some(fields) = fields else { return Ok(self.no_fields) };
        once(self.fields, fields, || {
            let hash = self.ruby.hash_new();
            for &(key, value) in &self.profile.fields[fields] {
                let value = match value {
                    Nil => self.ruby.qnil().as_value(),
                    Bool(flag) => flag.into_value_with(self.ruby),
                    Integer(number) => number.into_value_with(self.ruby),
                    Float(bits) => f64::from_bits(bits).into_value_with(self.ruby),
                    Text(text) => self.text(text)?,
                };
                hash.aset(self.symbol(key), value)?;
            }
            Ok(frozen(hash))
        })
    }
}

fn once(cache: RArray, id: impl Id, make: impl FnOnce() -> Result<Value, Error>) -> Result<Value, Error> {
    let index = id.index() as isize;
    if let Some(object) = cache.entry(index)? {
        return Ok(object);
    }
    let object = make()?;
    cache.store(index, object)?;
    Ok(object)
}
