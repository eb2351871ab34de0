//! A stretch of the recording that no longer refers to Ruby, and the naming that makes it so.

use std::collections::hash_map::Entry as MapEntry;
use std::sync::Arc;

use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::{Fixnum, Ruby, Value};
use pf2_capture::clock;
use pf2_capture::record::{Charge, RubyFrame};
use pf2_native::code::Modules;
use pf2_profile::{Frame, FrameKind, Stacks, Stats, Texts};
use rb_sys::VALUE;
use rustc_hash::FxHashMap;

use super::labels::SharedLabels;
use super::tree::RawFrame;
use super::{Entry, Origins};
use crate::sampler::Sampler;
use crate::sampler::control::Control;
use crate::sampler::events::journal::{self, Page};
use crate::sampler::events::{self, allocations};
use crate::sampler::process::lock;
use crate::sampler::session::{Delivery, Session};
use crate::sampler::threads::Identity;
use crate::vm::naming;

/// Above any Thread's object id.
const FOREIGN_IDS: u64 = 1 << 40;
const OTHER_RACTOR_IDS: u64 = 1 << 42;

#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Routine,
    /// Every thread's time is charged up to now. `reader` is about to hand out a profile.
    Settlement {
        reader: Option<&'a Arc<Session>>,
    },
}

#[derive(Clone, Copy)]
pub enum Place {
    Ruby(Frame),
    Native(usize),
    NativeCut,
    Note(&'static str),
}

pub struct ThreadInfo {
    pub id: u64,
    pub name: String,
    pub is_main: bool,
    pub block: Option<Frame>,
    pub identity: Identity,
}

pub struct Batch {
    pub until: u64,
    pub is_settled: bool,
    /// In time order.
    pub entries: Vec<Entry>,
    pub stacks: Stacks,
    /// By the frame ids of `stacks`.
    pub places: Vec<Place>,
    /// Those of the frames in `places` and `threads`.
    pub texts: Texts,
    pub modules: Arc<Modules>,
    /// The keys of these three are what entries hold, and no longer mean anything to Ruby.
    pub threads: FxHashMap<u32, ThreadInfo>,
    pub labels: FxHashMap<VALUE, SharedLabels>,
    pub classes: FxHashMap<VALUE, String>,
    pub page: Page,
    /// The times of the sampled allocations that have been freed.
    pub freed: Vec<u64>,
    pub process_cpu: u64,
    pub stats: Stats,
}

impl Batch {
    pub fn heap_size(&self) -> usize {
        const SMALLEST: usize = 4096;
        SMALLEST + size_of_val(&*self.entries) + self.stacks.heap_size() + self.page.bytes()
    }

    pub fn native_addresses(&self) -> impl Iterator<Item = usize> {
        self.places.iter().filter_map(|place| if let Place::Native(address) = place { Some(*address) } else { None })
    }

    pub fn has_open_labels(&self) -> bool {
        self.labels.values().any(|labels| lock(labels).is_open)
    }
}

impl Sampler {
    /// Sends all that has been recorded to the sessions. It lets no other thread run, so batches keep their order.
    pub(in crate::sampler) fn send_batch(&self, ruby: &Ruby, control: &mut Control, occasion: Occasion) {
        let began = clock::now();
        let _unsampled = allocations::Unsampled::begin(ruby);
        self.refresh_modules();
        events::revive_hooks(ruby);
        let batch = Arc::new(self.name_batch(ruby, control, occasion));
        let reader = if let Occasion::Settlement { reader } = occasion { reader } else { None };
        let unfinished = reader.map(|_| Arc::new(journal::unfinished_spans(batch.until)));
        for enrolled in lock(&self.roster).iter() {
            let is_reader = reader.is_some_and(|reader| Arc::ptr_eq(reader, &enrolled.session));
            let unfinished = unfinished.clone().filter(|_| is_reader);
            enrolled.session.deliver(Delivery { batch: Arc::clone(&batch), since: enrolled.since, unfinished });
            if enrolled.session.has_much_waiting() {
                self.snooze.wake();
            }
        }
        self.tally.collected_for(clock::now() - began);
    }

    fn name_batch(&self, ruby: &Ruby, control: &mut Control, occasion: Occasion) -> Batch {
        let is_settled = matches!(occasion, Occasion::Settlement { .. });
        let ended = self.settle(ruby, is_settled);
        events::count_heap(self);
        let page = journal::turn_page(&ended);
        let (mut harvest, modules) = {
            let mut collector = lock(&self.collector);
            (collector.harvest(), Arc::clone(collector.modules()))
        };
        let (until, freed) = (clock::now(), lock(&self.survivors).take_freed());
        harvest.entries.sort_by_key(|entry| entry.header.time);

        let mut namer =
            Namer { ruby, origins: &self.host.origins, texts: Texts::default(), known: FxHashMap::default() };
        let places = harvest.tree.frames.iter().map(|(_, &frame)| namer.place(frame)).collect();
        let (mut threads, mut labels, mut classes) = <(FxHashMap<_, _>, FxHashMap<_, _>, FxHashMap<_, _>)>::default();
        for serial in harvest.entries.iter().map(|entry| entry.header.thread).chain(page.threads()) {
            if let MapEntry::Vacant(vacant) = threads.entry(serial) {
                let identity = lock(&self.threads).identity(serial).cloned();
                // A thread that has ended since it was settled is settled again, for good, by the next batch.
                let identity = identity.map(|it| Identity { ended_at: ended.get(&serial).copied(), ..it });
                identity.map(|identity| vacant.insert(namer.thread(serial, identity)));
            }
        }
        control.open_labels.read_again(ruby, until);
        for header in harvest.entries.iter().map(|entry| entry.header) {
            if header.labels != 0 {
                labels.entry(header.labels).or_insert_with(|| control.open_labels.read(ruby, header.labels, until));
            }
            if let Charge::Allocations { class, .. } = header.charge {
                classes.entry(class).or_insert_with(|| naming::class_name(ruby, class));
            }
        }

        lock(&self.collector).keep_only(control.open_labels.scopes());
        let mut stats = self.tally.take();
        stats.own_memory = harvest.heap_size() as u64;
        stats.notes.extend(events::notes(ruby, self));
        let mut registry = lock(&self.threads);
        stats.notes.extend(registry.take_notes());
        ended.keys().for_each(|&serial| registry.release(serial));

        let process_cpu = control.take_process_cpu();
        let (entries, stacks, texts) = (harvest.entries, harvest.tree.stacks, namer.texts);
        Batch {
            until,
            is_settled,
            entries,
            stacks,
            places,
            texts,
            modules,
            threads,
            labels,
            classes,
            page,
            freed,
            process_cpu,
            stats,
        }
    }
}

struct Namer<'a> {
    ruby: &'a Ruby,
    origins: &'a Origins,
    texts: Texts,
    /// By code and method, without the line.
    known: FxHashMap<(u64, u64), Option<Frame>>,
}

impl Namer<'_> {
    fn place(&mut self, frame: RawFrame) -> Place {
        match frame {
            RawFrame::Ruby(RubyFrame::CUT) => Place::Note("(frames left out)"),
            RawFrame::Ruby(frame) => self.frame(frame).map_or(Place::Note("(unknown frame)"), Place::Ruby),
            RawFrame::Native(address) => Place::Native(address),
            RawFrame::NativeCut => Place::NativeCut,
        }
    }

    fn frame(&mut self, raw: RubyFrame) -> Option<Frame> {
        let Self { ruby, origins, texts, known } = self;
        let frame = *known.entry((raw.code, raw.method)).or_insert_with(|| {
            let code = naming::code(ruby, raw)?;
            let path = code.path.as_deref();
            let name = match path.and_then(|path| origins.template(&code.name, path)) {
                Some(template) => code.prefix + template,
                None => code.prefix + &code.owner + &code.name,
            };
            let (kind, gem) = path.map_or((FrameKind::CMethod, None), |path| origins.of(path));
            let [file, library] = [path, gem].map(|text| text.map(|text| texts.intern_str(text)));
            Some(Frame { name: texts.intern_str(&name), file, line: None, kind, library })
        });
        frame.map(|frame| Frame { line: frame.file.and_then(|_| naming::line(ruby, raw)), ..frame })
    }

    fn thread(&mut self, serial: u32, identity: Identity) -> ThreadInfo {
        let block = identity.block.and_then(|block| self.frame(block));
        let is_main = identity.thread == self.ruby.thread_main().as_raw();
        // SAFETY: the registry has the thread pinned, and the id of a Thread cannot fail.
        let object_id =
            || Fixnum::from_value(unsafe { Value::from_raw(rb_sys::rb_obj_id(identity.thread)) })?.to_u64().ok();
        let id = match identity {
            Identity { thread: 0, tid, .. } => FOREIGN_IDS + tid as u64,
            Identity { ractor: 0, .. } => object_id().unwrap_or(0),
            _ => OTHER_RACTOR_IDS + u64::from(serial),
        };
        let birthplace = block.and_then(|block| Some((self.texts[block.file?].rsplit('/').next()?, block.line?)));
        let name = identity.name.clone().unwrap_or_else(|| match birthplace {
            _ if is_main => "main".into(),
            Some((file, line)) => format!("thread at {file}:{line}"),
            None => "thread".into(),
        });
        ThreadInfo { id, name, is_main, block, identity }
    }
}
