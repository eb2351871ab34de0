//! Copies the rows of one profile's tables that are in use into another's, where they get new handles.

use std::mem::take;

use crate::{FieldsId, Frame, FrameId, Id, Profile, StackId, TextId, Thread};

/// Which rows of a profile's tables something refers to.
struct Used {
    texts: Vec<bool>,
    frames: Vec<bool>,
    stacks: Vec<bool>,
    fields: Vec<bool>,
}

impl Used {
    fn in_profile(profile: &Profile) -> Self {
        let mut used = Self {
            texts: vec![false; profile.texts.len()],
            frames: vec![false; profile.frames.len()],
            stacks: vec![false; profile.stacks.len()],
            fields: vec![false; profile.fields.len()],
        };
        profile.threads.iter().for_each(|thread| used.mark_thread(thread));
        mark(&mut used.texts, profile.counters.iter().map(|counter| counter.name));
        for (stack, parent, frame) in profile.stacks.iter().rev() {
            if used.stacks[stack.index()] {
                mark(&mut used.stacks, parent);
                mark(&mut used.frames, [frame]);
            }
        }
        for (_, frame) in profile.frames.iter().filter(|(id, _)| used.frames[id.index()]) {
            mark(&mut used.texts, [Some(frame.name), frame.file, frame.library].into_iter().flatten());
        }
        for (_, fields) in profile.fields.iter().filter(|(id, _)| used.fields[id.index()]) {
            for (key, value) in fields {
                mark(&mut used.texts, [*key]);
                value.map_text(|&text| mark(&mut used.texts, [text]));
            }
        }
        used
    }

    fn mark_thread(&mut self, thread: &Thread) {
        let mut mark_row = |stack: Option<StackId>, fields: Option<FieldsId>, text: Option<TextId>| {
            mark(&mut self.stacks, stack);
            mark(&mut self.fields, fields);
            mark(&mut self.texts, text);
        };
        thread.samples.iter().for_each(|row| mark_row(Some(row.stack), row.labels, None));
        thread.markers.iter().for_each(|row| mark_row(None, row.data, Some(row.name)));
        thread.allocations.iter().for_each(|row| mark_row(Some(row.stack), row.labels, Some(row.class_name)));
        thread.events.iter().for_each(|row| mark_row(Some(row.stack), row.labels, Some(row.event)));
    }

    fn unused_share(&self) -> f64 {
        let rows = [&self.texts, &self.frames, &self.stacks, &self.fields].into_iter().flatten();
        rows.clone().filter(|&&used| !used).count() as f64 / rows.count().max(1) as f64
    }
}

fn mark<I: Id>(used: &mut [bool], ids: impl IntoIterator<Item = I>) {
    ids.into_iter().for_each(|id| used[id.index()] = true);
}

/// The new handle for each old one that was in use.
pub(crate) struct NewIds<I>(Vec<Option<I>>);

impl<I: Id> NewIds<I> {
    fn new(used: &[bool], mut copy: impl FnMut(I, &Self) -> I) -> Self {
        let mut ids = Self(Vec::with_capacity(used.len()));
        for (index, used) in used.iter().enumerate() {
            let id = used.then(|| copy(I::from_index(index), &ids));
            ids.0.push(id);
        }
        ids
    }

    pub fn of(&self, old: I) -> I {
        self.0[old.index()].expect("every handle in use was copied")
    }

    fn of_optional(&self, old: Option<I>) -> Option<I> {
        old.map(|old| self.of(old))
    }
}

pub(crate) struct Renumbering {
    pub texts: NewIds<TextId>,
    stacks: NewIds<StackId>,
    fields: NewIds<FieldsId>,
}

impl Renumbering {
    pub fn copy_tables(from: &Profile, to: &mut Profile) -> Self {
        Self::copy_used(from, &Used::in_profile(from), to)
    }

    fn copy_used(from: &Profile, used: &Used, to: &mut Profile) -> Self {
        let texts = NewIds::new(&used.texts, |text, _| to.texts.intern_str(&from.texts[text]));
        let frames = NewIds::<FrameId>::new(&used.frames, |frame, _| {
            let frame = from.frames[frame];
            let (file, library) = (texts.of_optional(frame.file), texts.of_optional(frame.library));
            to.frames.intern(Frame { name: texts.of(frame.name), file, library, ..frame })
        });
        let stacks = NewIds::new(&used.stacks, |stack, stacks| {
            to.stacks.push(stacks.of_optional(from.stacks.parent(stack)), frames.of(from.stacks.leaf(stack)))
        });
        let fields = NewIds::new(&used.fields, |fields, _| {
            let pairs = from.fields[fields].iter();
            to.fields.intern(pairs.map(|(key, value)| (texts.of(*key), value.map_text(|&id| texts.of(id)))).collect())
        });
        Self { texts, stacks, fields }
    }

    pub fn apply(&self, thread: &mut Thread) {
        thread.replace_stacks(|stack| self.stacks.of(stack));
        thread.replace_fields(|fields| self.fields.of(fields));
        thread.replace_names(|name| self.texts.of(name));
    }
}

impl Thread {
    pub(crate) fn replace_stacks(&mut self, mut replace: impl FnMut(StackId) -> StackId) {
        let stacks = self.samples.iter_mut().map(|sample| &mut sample.stack);
        stacks
            .chain(self.allocations.iter_mut().map(|allocation| &mut allocation.stack))
            .chain(self.events.iter_mut().map(|event| &mut event.stack))
            .for_each(|stack| *stack = replace(*stack));
    }

    pub(crate) fn replace_fields(&mut self, replace: impl Fn(FieldsId) -> FieldsId) {
        let fields = self.samples.iter_mut().map(|sample| &mut sample.labels);
        fields
            .chain(self.markers.iter_mut().map(|marker| &mut marker.data))
            .chain(self.allocations.iter_mut().map(|allocation| &mut allocation.labels))
            .chain(self.events.iter_mut().map(|event| &mut event.labels))
            .for_each(|fields| *fields = fields.map(&replace));
    }

    /// Replaces the names of markers, allocated classes and events.
    pub(crate) fn replace_names(&mut self, replace: impl Fn(TextId) -> TextId) {
        let names = self.markers.iter_mut().map(|marker| &mut marker.name);
        names
            .chain(self.allocations.iter_mut().map(|allocation| &mut allocation.class_name))
            .chain(self.events.iter_mut().map(|event| &mut event.event))
            .for_each(|name| *name = replace(*name));
    }
}

impl Profile {
    /// Frees the stacks, frames, fields and texts that nothing refers to. Returns whether handles changed.
    pub fn compact(&mut self) -> bool {
        self.compact_beyond(0.0)
    }

    /// Compacts only when more than `unused_share` of the rows would go.
    pub(crate) fn compact_beyond(&mut self, unused_share: f64) -> bool {
        let used = Used::in_profile(self);
        if used.unused_share() <= unused_share {
            return false;
        }
        let old = Self {
            texts: take(&mut self.texts),
            frames: take(&mut self.frames),
            stacks: take(&mut self.stacks),
            fields: take(&mut self.fields),
            ..Self::default()
        };
        let renumbering = Renumbering::copy_used(&old, &used, self);
        self.threads.iter_mut().for_each(|thread| renumbering.apply(thread));
        self.counters.iter_mut().for_each(|counter| counter.name = renumbering.texts.of(counter.name));
        true
    }
}
