//! Carries a batch's stacks, labels and texts over into a profile's tables, each at most once.

use pf2_native::code::{Symbol, Symbols};
use pf2_profile::weave::is_plumbing;
use pf2_profile::{FieldsId, Frame, FrameId, FrameKind, Id, Profile, StackId, TextId};
use rb_sys::VALUE;
use rustc_hash::FxHashMap;

use crate::sampler::collect::{Batch, Place};
use crate::sampler::process::lock;
use crate::vm::interpreter::Interpreter;

pub struct Importer<'a> {
    batch: &'a Batch,
    /// `None` for a session without native frames.
    symbols: Option<(&'a Symbols, &'a Interpreter)>,
    texts: Vec<Option<TextId>>,
    /// A native address can be several frames, through inlining, or none.
    frames: Vec<Option<Box<[FrameId]>>>,
    stacks: Vec<Option<Option<StackId>>>,
    labels: FxHashMap<VALUE, Option<FieldsId>>,
    pending: Vec<StackId>,
}

impl<'a> Importer<'a> {
    pub fn new(batch: &'a Batch, symbols: Option<(&'a Symbols, &'a Interpreter)>) -> Self {
        Self {
            batch,
            symbols,
            texts: vec![None; batch.texts.len()],
            frames: vec![None; batch.places.len()],
            stacks: vec![None; batch.stacks.len()],
            labels: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    pub fn stack(&mut self, profile: &mut Profile, stack: StackId) -> Option<StackId> {
        let raw = &self.batch.stacks;
        let to_root = std::iter::successors(Some(stack), |&stack| raw.parent(stack));
        self.pending.extend(to_root.take_while(|stack| self.stacks[stack.index()].is_none()));
        while let Some(next) = self.pending.pop() {
            let place = raw.leaf(next).index();
            if self.frames[place].is_none() {
                self.frames[place] = Some(self.frames_of(profile, self.batch.places[place]));
            }
            let parent = raw.parent(next).and_then(|parent| self.stacks[parent.index()].flatten());
            let frames = self.frames[place].iter().flatten();
            self.stacks[next.index()] =
                Some(frames.fold(parent, |parent, &frame| Some(profile.stacks.push(parent, frame))));
        }
        self.stacks[stack.index()].flatten()
    }

    fn frames_of(&mut self, profile: &mut Profile, place: Place) -> Box<[FrameId]> {
        match (place, self.symbols) {
            (Place::Ruby(frame), _) => [self.frame(profile, frame)].into(),
            (Place::Note(note), _) => [profile.note_frame(note)].into(),
            (Place::NativeCut, Some(_)) => [profile.note_frame("(native frames left out)")].into(),
            (Place::Native(address), Some((symbols, interpreter))) => {
                let is_shown = |symbol: &&Symbol| !(interpreter.owns(address) && is_plumbing(&symbol.name));
                symbols.get(address).iter().filter(is_shown).map(|symbol| native_frame(profile, symbol)).collect()
            }
            (Place::Native(_) | Place::NativeCut, None) => Box::default(),
        }
    }

    pub fn frame(&mut self, profile: &mut Profile, frame: Frame) -> FrameId {
        let mut text =
            |id: TextId| *self.texts[id.index()].get_or_insert_with(|| profile.texts.intern_str(&self.batch.texts[id]));
        let frame = Frame {
            name: text(frame.name),
            file: frame.file.map(&mut text),
            library: frame.library.map(&mut text),
            ..frame
        };
        profile.frames.intern(frame)
    }

    pub fn labels(&mut self, profile: &mut Profile, scope: VALUE) -> Option<FieldsId> {
        let set = self.batch.labels.get(&scope)?;
        *self.labels.entry(scope).or_insert_with(|| {
            let texts = &mut profile.texts;
            let set = lock(set);
            let pairs = set
                .pairs
                .iter()
                .map(|(key, value)| (texts.intern_str(key), value.map_text(|text| texts.intern_str(text))));
            let pairs: Box<[_]> = pairs.collect();
            (!pairs.is_empty()).then(|| profile.fields.intern(pairs))
        })
    }
}

fn native_frame(profile: &mut Profile, symbol: &Symbol) -> FrameId {
    let texts = &mut profile.texts;
    profile.frames.intern(Frame {
        name: texts.intern_str(&symbol.name),
        file: symbol.file.as_deref().map(|file| texts.intern_str(file)),
        line: symbol.line,
        kind: FrameKind::Native,
        library: Some(texts.intern_str(&symbol.library)),
    })
}
