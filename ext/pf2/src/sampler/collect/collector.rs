//! Drains the rings. The helper thread, the GC's marking and the GVL's holder all call this, one at a time. It reads
//! no Ruby object, since a compaction may have made their pages inaccessible.

use std::mem::take;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use pf2_capture::Times;
use pf2_capture::clock;
use pf2_capture::record::{Charge, Header, RawStack, Reader, Source};
use pf2_native::code::Modules;
use pf2_profile::weave::Origin;
use pf2_profile::{Engine, StackId};
use rb_sys::VALUE;
use rustc_hash::FxBuildHasher;

use super::OpenLabels;
use super::tree::{RawFrame, Tree};
use crate::sampler::tally::Miss;
use crate::vm::gc::Marking;
use crate::vm::interpreter::Interpreter;

/// A record whose stack is interned.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub header: Header,
    pub whence: Whence,
    pub engine: Engine,
    /// Whether a signal's native stack stopped short of its root.
    pub is_partial: bool,
    /// More than one once entries have been coalesced.
    pub captures: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Whence {
    /// `None` when the thread had no frames.
    Captured(Option<StackId>),
    /// See the header's source.
    Earlier,
    Lost(Miss),
}

/// What has been collected since the last batch.
#[derive(Default)]
pub(super) struct Harvest {
    pub tree: Tree,
    pub entries: Vec<Entry>,
    /// The labels and classes that entries refer to.
    pub objects: IndexSet<VALUE, FxBuildHasher>,
}

impl Harvest {
    pub fn heap_size(&self) -> usize {
        self.tree.heap_size() + size_of_val(&*self.entries) + 3 * size_of::<VALUE>() * self.objects.len()
    }

    fn pins(&self) -> impl Iterator<Item = VALUE> {
        let in_frames = self.tree.frames.iter().flat_map(|(_, frame)| match frame {
            RawFrame::Ruby(frame) => [frame.iseq(), frame.method],
            _ => [0, 0],
        });
        in_frames.chain(self.objects.iter().copied()).filter(|&object| object != 0)
    }

    /// Gives up the order of entries to make room: those that differ only in time become one.
    fn coalesce(&mut self) {
        let mut merged: IndexMap<_, Entry, FxBuildHasher> = IndexMap::default();
        for entry in take(&mut self.entries) {
            let Header { thread, source, holds_gvl, labels, charge, .. } = entry.header;
            let kind = match charge {
                Charge::Time(_) => (0, 0),
                Charge::Allocations { class, .. } => (1, class),
                Charge::Events { event, .. } => (2, event),
            };
            let key = (thread, source, holds_gvl, labels, kind, entry.whence, entry.engine);
            let add = |sum: &mut Entry| {
                sum.header.charge.add(charge);
                sum.captures += entry.captures;
            };
            merged.entry(key).and_modify(add).or_insert(entry);
        }
        self.entries = merged.into_values().collect();
    }
}

pub struct Collector {
    readers: Vec<Reader>,
    intake: Intake,
    /// What the last harvest refers to, for as long as it is being named, and labels that may yet change.
    kept: Vec<VALUE>,
}

struct Intake {
    interpreter: &'static Interpreter,
    modules: Arc<Modules>,
    harvest: Harvest,
    /// Past this a batch is asked for. Past twice this, as when no thread of the main Ractor runs, detail is given up.
    bytes: usize,
    entries_after_coalescing: usize,
    has_seen_jit: bool,
}

impl Collector {
    pub fn new(interpreter: &'static Interpreter, modules: Arc<Modules>, readers: Vec<Reader>) -> Self {
        let harvest = Harvest::default();
        let intake =
            Intake { interpreter, modules, harvest, bytes: 0, entries_after_coalescing: 0, has_seen_jit: false };
        Self { readers, intake, kept: Vec::new() }
    }

    pub fn modules(&self) -> &Arc<Modules> {
        &self.intake.modules
    }

    pub fn set_modules(&mut self, modules: Arc<Modules>) {
        self.intake.modules = modules;
        self.intake.harvest.tree.forget_seams();
    }

    pub fn limit_to(&mut self, bytes: usize) {
        self.intake.bytes = bytes / 2;
    }

    pub fn drain(&mut self) {
        for reader in &mut self.readers {
            reader.drain(|header, stack| self.intake.add(header, stack));
        }
    }

    /// For a stack read from outside its thread, under this collector's lock.
    pub fn add(&mut self, header: Header, stack: RawStack) {
        self.intake.add(header, stack);
    }

    pub fn add_loss(&mut self, thread: u32, times: Times, miss: Miss) {
        if times.total() > 0 {
            let (time, charge) = (clock::now(), Charge::Time(times));
            let header = Header { thread, time, charge, source: Source::Latest, holds_gvl: false, labels: 0 };
            self.intake.harvest.entries.push(Entry {
                header,
                whence: Whence::Lost(miss),
                engine: Engine::Unknown,
                is_partial: false,
                captures: 0,
            });
        }
    }

    pub fn wants_emptying(&self) -> bool {
        self.intake.harvest.heap_size() > self.intake.bytes
    }

    /// Whether JIT code has been sampled since the last call.
    pub fn take_jit_sighting(&mut self) -> bool {
        take(&mut self.intake.has_seen_jit)
    }

    /// Its objects stay pinned until the next `keep_only`.
    pub(super) fn harvest(&mut self) -> Harvest {
        self.drain();
        self.intake.entries_after_coalescing = 0;
        self.kept.extend(self.intake.harvest.pins());
        take(&mut self.intake.harvest)
    }

    pub fn keep_only(&mut self, objects: impl Iterator<Item = VALUE>) {
        self.kept = objects.collect();
    }

    pub fn clear(&mut self, open_labels: &OpenLabels) {
        self.harvest();
        self.keep_only(open_labels.scopes());
    }

    /// Call `drain` first: what is still in a ring cannot be seen.
    pub fn pin(&self, marking: &Marking) {
        self.intake.harvest.pins().chain(self.kept.iter().copied()).for_each(|object| marking.pin(object));
    }
}

impl Intake {
    fn add(&mut self, mut header: Header, stack: RawStack) {
        let harvest = &mut self.harvest;
        let is_full = harvest.heap_size() > 2 * self.bytes;
        if is_full && harvest.entries.len() > 2 * self.entries_after_coalescing {
            harvest.coalesce();
            self.entries_after_coalescing = harvest.entries.len();
        }
        let (whence, engine) = match header.source {
            Source::Latest | Source::LatestStall => (Whence::Earlier, Engine::Unknown),
            _ if is_full && harvest.heap_size() > 3 * self.bytes => {
                header.labels = 0;
                (Whence::Lost(Miss::MemoryLimit), Engine::Unknown)
            }
            source => {
                let origin = if source == Source::Hook { Origin::Hook } else { Origin::Signal };
                let (stack, engine) = harvest.tree.intern(self.interpreter, &self.modules, stack, origin);
                (Whence::Captured(stack), engine)
            }
        };
        if header.labels != 0 {
            harvest.objects.insert(header.labels);
        }
        if let Charge::Allocations { class, .. } = header.charge {
            harvest.objects.insert(class);
        }
        self.has_seen_jit |= engine == Engine::Jit;
        let is_partial = header.source == Source::Signal && !stack.native.is_empty() && !stack.rooted;
        harvest.entries.push(Entry { header, whence, engine, is_partial, captures: 1 });
    }
}
