//! The tables of methods, frames and stacks. Stacks and frames are columns, which parse several times faster.

use std::borrow::Cow;

use pf2_profile::query::Selection;
use pf2_profile::query::words::{Paths, share};
use pf2_profile::{Frame, FrameKind, Id, Profile};
use serde::Serialize;

use crate::format::printable;

/// With fewer methods of its own, a program is taken to be a launcher for the libraries that do its work.
const METHODS_OF_AN_APP: usize = 10;

#[derive(Default, Serialize)]
pub struct Calls<'p> {
    pub methods: Vec<Method<'p>>,
    frames: Frames,
    stacks: Stacks,
}

#[derive(Serialize)]
pub struct Method<'p> {
    name: Cow<'p, str>,
    file: Option<Cow<'p, str>>,
    library: Option<Cow<'p, str>>,
    kind: FrameKind,
    /// The share of its own CPU time that ran as JIT code, where that is known.
    jit: Option<f64>,
}

#[derive(Default, Serialize)]
struct Frames {
    method: Vec<usize>,
    line: Vec<Option<u32>>,
}

#[derive(Default, Serialize)]
struct Stacks {
    /// -1 for none.
    parent: Vec<i64>,
    frame: Vec<usize>,
}

impl<'p> Method<'p> {
    pub fn new(profile: &'p Profile, frame: &Frame, paths: Paths) -> Self {
        Self {
            name: printable(&profile.texts[frame.name]),
            file: shown_file(profile, frame, paths),
            library: frame.library.map(|library| printable(&profile.texts[library])),
            kind: frame.kind,
            jit: None,
        }
    }
}

pub fn shown_file<'p>(profile: &'p Profile, frame: &Frame, paths: Paths) -> Option<Cow<'p, str>> {
    frame.file.map(|file| printable(paths.shorten(&profile.texts[file], frame.kind)))
}

impl<'p> Calls<'p> {
    /// Stacks keep the numbers that they have in the profile.
    pub fn new(selection: &Selection<'p>, paths: Paths) -> Self {
        let mut calls = Self::default();
        for ((_, function), (jit, interpreter)) in selection.tree.functions.iter().zip(selection.engines()) {
            let known = (jit + interpreter).0;
            let jit = (known > 0).then(|| share(jit.0, known));
            calls.methods.push(Method { jit, ..Method::new(selection.profile, function, paths) });
        }
        calls.append(selection, |function| function);
        calls
    }

    /// Adds a profile's frames and stacks, and returns the number that its first stack gets.
    pub fn append(&mut self, selection: &Selection, method_of: impl Fn(usize) -> usize) -> usize {
        let (first_frame, first_stack) = (self.frames.line.len(), self.stacks.frame.len());
        for (id, frame) in selection.profile.frames.iter() {
            self.frames.method.push(method_of(selection.tree.function_of(id).index()));
            self.frames.line.push(frame.line);
        }
        for (_, parent, frame) in selection.profile.stacks.iter() {
            self.stacks.parent.push(parent.map_or(-1, |parent| (first_stack + parent.index()) as i64));
            self.stacks.frame.push(first_frame + frame.index());
        }
        first_stack
    }

    pub fn is_an_app(&self) -> bool {
        self.methods.iter().filter(|method| method.kind == FrameKind::App).count() >= METHODS_OF_AN_APP
    }
}
