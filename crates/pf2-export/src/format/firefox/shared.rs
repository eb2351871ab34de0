//! The tables that all threads share: the profile's own rows, then the leaves that show states and classes.

use pf2_profile::{Frame, FrameId, FrameKind, Id, Profile, Sample, StackId, State, Table, TextId, Texts, id};
use serde::Serialize;

use super::categories;
use crate::format::json::{EMPTY, NULL, array, column, object, repeated};
use crate::format::state_frame_name;

id!(RowId);

const NO_ROW: i64 = -1;
const LIBRARY_RESOURCE: u8 = 1;

pub struct Shared<'a> {
    profile: &'a Profile,
    added_texts: Texts,
    /// A name and a category.
    added_frames: Table<FrameId, (TextId, usize)>,
    added_stacks: Vec<(StackId, FrameId)>,
    /// For each stack and state, its index in the file, or 0 while no sample needs it.
    state_stacks: Vec<[u32; State::ALL.len()]>,
    class_stacks: rustc_hash::FxHashMap<(StackId, TextId), usize>,
}

impl<'a> Shared<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let mut shared = Self {
            profile,
            added_texts: Texts::default(),
            added_frames: Table::default(),
            added_stacks: Vec::new(),
            state_stacks: vec![Default::default(); profile.stacks.len()],
            class_stacks: Default::default(),
        };
        for thread in &profile.threads {
            for &Sample { stack, state, .. } in &thread.samples {
                if let Some(name) = state_frame_name(state)
                    && shared.state_stacks[stack.index()][state as usize] == 0
                {
                    let name = shared.text(name);
                    let leaf = shared.add_leaf(stack, name, categories::of_state(state));
                    shared.state_stacks[stack.index()][state as usize] = leaf as u32;
                }
            }
            for allocation in &thread.allocations {
                let key = (allocation.stack, allocation.class_name);
                if !shared.class_stacks.contains_key(&key) {
                    let leaf = shared.add_leaf(key.0, key.1, categories::of_kind(FrameKind::Note));
                    shared.class_stacks.insert(key, leaf);
                }
            }
        }
        shared
    }

    /// The index of a string in the file, which is added if the profile does not have it.
    pub fn text(&mut self, text: &str) -> TextId {
        let own = &self.profile.texts;
        own.find(text).unwrap_or_else(|| TextId::from_index(own.len() + self.added_texts.intern_str(text).index()))
    }

    pub fn stack_of_sample(&self, sample: &Sample) -> usize {
        match sample.state {
            State::Running => sample.stack.index(),
            state => self.state_stacks[sample.stack.index()][state as usize] as usize,
        }
    }

    pub fn stack_of_class(&self, stack: StackId, class_name: TextId) -> usize {
        self.class_stacks[&(stack, class_name)]
    }

    fn add_leaf(&mut self, parent: StackId, name: TextId, category: usize) -> usize {
        let frame = self.profile.frames.len() + self.added_frames.intern((name, category)).index();
        self.added_stacks.push((parent, FrameId::from_index(frame)));
        self.profile.stacks.len() + self.added_stacks.len() - 1
    }

    pub fn to_json(&self) -> impl Serialize {
        let profile = self.profile;
        let own_frames = profile.frames.iter().map(|(_, frame)| (*frame, categories::of_kind(frame.kind)));
        let added_frames = self.added_frames.iter().map(|(_, &(name, category))| {
            (Frame { name, file: None, line: None, kind: FrameKind::Note, library: None }, category)
        });
        let mut functions = Table::<RowId, Frame>::default();
        let frames = own_frames.chain(added_frames);
        let frames =
            frames.map(|(frame, category)| (functions.intern(Frame { line: None, ..frame }), frame.line, category));
        let frame_table = frame_table(&frames.collect::<Vec<_>>());

        let (mut files, mut libraries) = (Table::default(), Table::default());
        object! {
            stringArray: array(profile.texts.iter().chain(self.added_texts.iter()).map(|(_, text)| text)),
            stackTable: self.stack_table(),
            frameTable: frame_table,
            funcTable: function_table(&functions, &mut files, &mut libraries),
            sources: source_table(&files),
            resourceTable: resource_table(&libraries),
            nativeSymbols: object! { libIndex: EMPTY, address: EMPTY, name: EMPTY, functionSize: EMPTY, length: 0 },
            sourceLocationTable: object! { source: EMPTY, line: EMPTY, column: EMPTY, length: 0 },
        }
    }

    fn stack_table(&self) -> impl Serialize {
        let stacks = || {
            let own = self.profile.stacks.iter().map(|(_, parent, frame)| (parent, frame));
            own.chain(self.added_stacks.iter().map(|&(parent, frame)| (Some(parent), frame)))
        };
        let offsets =
            stacks().enumerate().map(|(index, (parent, _))| parent.map_or(0, |parent| index - parent.index()));
        object! {
            frame: array(stacks().map(|(_, frame)| frame.index())),
            prefixOffset: array(offsets),
            length: self.profile.stacks.len() + self.added_stacks.len(),
        }
    }
}

/// Each row is a function, a line and a category.
fn frame_table(frames: &[(RowId, Option<u32>, usize)]) -> impl Serialize + use<> {
    let length = frames.len();
    object! {
        func: column(frames, |(function, ..)| function.index()),
        line: column(frames, |&(_, line, _)| line),
        category: column(frames, |&(.., category)| category),
        subcategory: repeated(0, length),
        address: repeated(NO_ROW, length),
        lib: repeated(NO_ROW, length),
        inlineDepth: repeated(0, length),
        nativeSymbol: repeated(NULL, length),
        innerWindowID: repeated(0, length),
        column: repeated(NULL, length),
        originalLocation: repeated(NULL, length),
        length: length,
    }
}

fn function_table(
    functions: &Table<RowId, Frame>,
    files: &mut Table<RowId, TextId>,
    libraries: &mut Table<RowId, TextId>,
) -> impl Serialize + use<> {
    let length = functions.len();
    let rows = || functions.iter().map(|(_, function)| function);
    object! {
        name: column(rows(), |row| row.name.index()),
        // The viewer's "JavaScript" filter then shows the stack as Ruby's backtraces do.
        isJS: column(rows(), |row| !matches!(row.kind, FrameKind::Native | FrameKind::Note)),
        relevantForJS: column(rows(), |row| row.kind == FrameKind::Note),
        resource: column(rows(), |row| row.library.map_or(NO_ROW, |name| libraries.intern(name).index() as i64)),
        source: column(rows(), |row| row.file.map(|file| files.intern(file).index())),
        lineNumber: repeated(NULL, length),
        columnNumber: repeated(NULL, length),
        originalLocation: repeated(NULL, length),
        length: length,
    }
}

fn source_table(files: &Table<RowId, TextId>) -> impl Serialize + use<> {
    let length = files.len();
    object! {
        filename: column(files.iter(), |(_, file)| file.index()),
        id: repeated(NULL, length),
        startLine: repeated(1, length),
        startColumn: repeated(1, length),
        sourceMapURL: repeated(NULL, length),
        content: repeated(NULL, length),
        length: length,
    }
}

fn resource_table(libraries: &Table<RowId, TextId>) -> impl Serialize + use<> {
    let length = libraries.len();
    object! {
        name: column(libraries.iter(), |(_, name)| name.index()),
        host: repeated(NULL, length),
        type: repeated(LIBRARY_RESOURCE, length),
        length: length,
    }
}
