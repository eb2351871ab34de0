//! What travels through a ring. Most of a stack equals the one before it, so a record holds only the differing leaf end.

use alloc::vec::Vec;

use crate::Times;
use crate::ring::{Consumer, Producer};
use crate::unwind::MAX_NATIVE_FRAMES;

pub const MAX_RUBY_FRAMES: usize = 2048;
const HEADER_WORDS: usize = 9;
/// The size of a record with the deepest stacks.
const CAPTURE_WORDS: usize = HEADER_WORDS + 2 + 3 * MAX_RUBY_FRAMES + MAX_NATIVE_FRAMES;

/// A control frame as raw words. Nothing is looked up until it is named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RubyFrame {
    /// The compiled body, or 0 for a method written in C. The low bits hold the flags below.
    pub code: u64,
    /// The method entry, or 0.
    pub method: u64,
    /// The program counter, the C function, or with `FROM_API` the line.
    pub place: u64,
}

impl RubyFrame {
    /// The frame has an `rb_vm_exec` of its own on the native stack.
    pub const FINISH: u64 = 1;
    /// Backtraces leave the frame out.
    pub const HIDDEN: u64 = 2;
    /// The frame comes from `rb_profile_thread_frames`.
    pub const FROM_API: u64 = 4;
    /// Stands where frames were left out.
    pub const CUT: Self = Self { code: 0, method: 0, place: 0 };

    pub fn has(self, flag: u64) -> bool {
        self.code & flag != 0
    }

    pub fn iseq(self) -> u64 {
        self.code & !7
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub thread: u32,
    pub time: u64,
    pub charge: Charge,
    pub source: Source,
    pub holds_gvl: bool,
    /// A Ruby object, or 0.
    pub labels: u64,
}

/// What a stack is charged with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    Time(Times),
    Allocations { class: u64, count: u64 },
    Events { event: u64, count: u64 },
}

impl Charge {
    /// Adds a charge of the same kind.
    pub fn add(&mut self, other: Self) {
        match (self, other) {
            (Self::Time(sum), Self::Time(times)) => *sum += times,
            (Self::Allocations { count: sum, .. }, Self::Allocations { count, .. })
            | (Self::Events { count: sum, .. }, Self::Events { count, .. }) => *sum += count,
            _ => {}
        }
    }
}

/// Where a record's stack comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Signal,
    /// A hook or a job on the thread itself.
    Hook,
    /// Another thread, while this one stood still.
    Outside,
    /// There is none: the thread's latest in the same state will do.
    Latest,
    /// There is none: the thread's latest while blocked holding the GVL will do.
    LatestStall,
}

impl Source {
    const ALL: [Self; 5] = [Self::Signal, Self::Hook, Self::Outside, Self::Latest, Self::LatestStall];

    pub fn has_stack(self) -> bool {
        !matches!(self, Self::Latest | Self::LatestStall)
    }
}

impl Header {
    fn to_words(self) -> [u64; HEADER_WORDS] {
        let (kind, [a, b, c, d, e]) = match self.charge {
            Charge::Time(times) => (0, times.to_array()),
            Charge::Allocations { class, count } => (1, [class, count, 0, 0, 0]),
            Charge::Events { event, count } => (2, [event, count, 0, 0, 0]),
        };
        let flags = kind | (self.source as u64) << 8 | u64::from(self.holds_gvl) << 16;
        [flags, self.thread.into(), self.time, self.labels, a, b, c, d, e]
    }

    fn from_words([flags, thread, time, labels, a, b, c, d, e]: [u64; HEADER_WORDS]) -> Option<Self> {
        let charge = match flags as u8 {
            0 => Charge::Time(Times::from_array([a, b, c, d, e])),
            1 => Charge::Allocations { class: a, count: b },
            _ => Charge::Events { event: a, count: b },
        };
        let source = *Source::ALL.get(usize::from((flags >> 8) as u8))?;
        Some(Self { thread: thread as u32, time, charge, source, holds_gvl: flags >> 16 == 1, labels })
    }
}

/// A thread's two stacks, each root first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawStack<'a> {
    pub ruby: &'a [RubyFrame],
    pub native: &'a [usize],
    /// Whether `native` starts at the root.
    pub rooted: bool,
}

/// The last stack that passed, which both ends of a ring remember.
struct Previous {
    ruby: Vec<RubyFrame>,
    native: Vec<usize>,
}

impl Previous {
    fn new() -> Self {
        Self { ruby: Vec::with_capacity(MAX_RUBY_FRAMES), native: Vec::with_capacity(MAX_NATIVE_FRAMES) }
    }
}

/// Makes `previous` equal to `next` within its capacity, so without allocating. Returns how much was equal already.
pub fn update<T: Copy + PartialEq>(previous: &mut Vec<T>, next: &[T], limit: usize) -> usize {
    let (old_blocks, new_blocks) = (previous.as_chunks::<8>().0, next.as_chunks::<8>().0);
    // Without a branch for each item, the compiler compares a block in a few vector instructions.
    let are_equal =
        |(old, new): &(&[T; 8], &[T; 8])| old.iter().zip(*new).fold(true, |all, (old, new)| all & (old == new));
    let in_blocks = 8 * old_blocks.iter().zip(new_blocks).take_while(are_equal).count();
    let kept = in_blocks + previous.iter().zip(next).skip(in_blocks).take_while(|(old, new)| old == new).count();
    previous.truncate(kept);
    previous.extend_from_slice(next.get(kept..next.len().min(limit)).unwrap_or_default());
    kept
}

/// The two ends of a ring with room for `captures` of the deepest stacks, and for hundreds of usual ones for each.
pub fn channel(captures: usize) -> (Writer, Reader) {
    let (ring, consumer) = crate::ring::ring(captures * CAPTURE_WORDS);
    (Writer { ring, previous: Previous::new() }, Reader { ring: consumer, previous: Previous::new() })
}

pub struct Writer {
    ring: Producer,
    previous: Previous,
}

impl Writer {
    /// Whether any record would fit.
    pub fn has_room(&self) -> bool {
        self.ring.room() >= CAPTURE_WORDS
    }

    pub fn is_half_full(&self) -> bool {
        self.ring.room() < self.ring.capacity() / 2
    }

    pub fn previous_ruby(&self) -> &[RubyFrame] {
        &self.previous.ruby
    }

    /// The caller has checked [`Self::has_room`]. `stack` counts only if the header's source has one.
    pub fn write(&mut self, header: Header, stack: RawStack) {
        let Self { ring, previous } = self;
        header.to_words().into_iter().for_each(|word| ring.push(word));
        if header.source.has_stack() {
            let ruby_kept = update(&mut previous.ruby, stack.ruby, MAX_RUBY_FRAMES);
            let native_kept = update(&mut previous.native, stack.native, MAX_NATIVE_FRAMES);
            let lengths = [ruby_kept, previous.ruby.len(), native_kept, previous.native.len()];
            ring.push(lengths.iter().fold(0, |word, &length| word << 16 | length as u64));
            ring.push(stack.rooted.into());
            for frame in previous.ruby.iter().skip(ruby_kept) {
                [frame.code, frame.method, frame.place].into_iter().for_each(|word| ring.push(word));
            }
            previous.native.iter().skip(native_kept).for_each(|&address| ring.push(address as u64));
        }
        ring.publish();
    }
}

pub struct Reader {
    ring: Consumer,
    previous: Previous,
}

impl Reader {
    /// Visits the records published so far.
    pub fn drain(&mut self, mut visit: impl FnMut(Header, RawStack)) {
        self.ring.refresh();
        while let Some((header, stack)) = self.read() {
            visit(header, stack);
        }
        self.ring.refresh();
    }

    fn read(&mut self) -> Option<(Header, RawStack<'_>)> {
        let Self { ring, previous } = self;
        let mut words = [0; HEADER_WORDS];
        for word in &mut words {
            *word = ring.pop()?;
        }
        let header = Header::from_words(words)?;
        if !header.source.has_stack() {
            return Some((header, RawStack::default()));
        }
        let (lengths, rooted) = (ring.pop()?, ring.pop()? == 1);
        let [ruby_kept, ruby, native_kept, native] =
            [48, 32, 16, 0].map(|shift| usize::from((lengths >> shift) as u16));
        previous.ruby.truncate(ruby_kept);
        for _ in ruby_kept..ruby {
            previous.ruby.push(RubyFrame { code: ring.pop()?, method: ring.pop()?, place: ring.pop()? });
        }
        previous.native.truncate(native_kept);
        for _ in native_kept..native {
            previous.native.push(ring.pop()? as usize);
        }
        Some((header, RawStack { ruby: &previous.ruby, native: &previous.native, rooted }))
    }
}
