//! What a watch needs of the VM beyond its public API. The layouts are the same from Ruby 3.3 to 4.0.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_void;
use std::{iter, slice};

use parking_lot::Mutex;
use rb_sys::{RUBY_API_VERSION_MAJOR, RUBY_API_VERSION_MINOR, RUBY_EVENT_LINE, VALUE};

pub fn check_version() -> Result<(), String> {
    match (RUBY_API_VERSION_MAJOR, RUBY_API_VERSION_MINOR) {
        (3, 3 | 4) | (4, 0) => Ok(()),
        (major, minor) => {
            Err(format!("Pf2.watch knows Ruby 3.3 to 4.0, and cannot read Ruby {major}.{minor}'s frames"))
        }
    }
}

#[repr(C)]
struct TraceArg {
    event: u32,
    context: *const Context,
    frame: *const ControlFrame,
}

#[repr(C)]
struct Context {
    stack: *const VALUE,
    stack_words: usize,
}

#[repr(C)]
struct ControlFrame {
    pc: *const VALUE,
    sp: *const VALUE,
    iseq: Iseq,
    receiver: VALUE,
    ep: *const VALUE,
}

#[repr(C)]
struct Body {
    kind: u32,
    words: u32,
    instructions: *const VALUE,
    parameters_and_location: [u64; 12],
    places: *mut Place,
    positions: *const u32,
    place_count: u32,
}

/// What a run of instructions was compiled from, and the events it fires.
#[repr(C)]
struct Place {
    line: i32,
    node: i32,
    events: u32,
}

/// Compiled code. Whoever stores one must mark it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Iseq(pub VALUE);

impl Iseq {
    /// # Safety
    /// `wrapper` is a `RubyVM::InstructionSequence`.
    pub unsafe fn of(wrapper: VALUE) -> Option<Self> {
        // SAFETY: the function is exported for extensions with this type, though no public header declares it.
        unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, c"rb_iseqw_to_iseq".as_ptr());
            let unwrap = std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn(VALUE) -> VALUE>>(address)?;
            Some(Self(unwrap(wrapper)))
        }
    }

    fn body(&self) -> &Body {
        // SAFETY: the iseq is alive, and its third word points to its body.
        unsafe { &**(self.0 as *const *const Body).add(2) }
    }

    pub fn words(self) -> usize {
        self.body().words as usize
    }

    /// Makes the instructions compiled from these syntax nodes fire line events too.
    ///
    /// That is how a branch inside a line gets counted. It needs no recompiling, and Coverage, which has events of its
    /// own, sees nothing of it.
    pub fn add_line_events(self, wanted: impl Fn(i32) -> bool) -> Vec<AddedEvent> {
        let body = self.body();
        // SAFETY: the table lives as long as the iseq, and readers cope with either value of a place's events.
        let places = unsafe { slice::from_raw_parts_mut(body.places, body.place_count as usize) };
        places.iter_mut().filter(|place| wanted(place.node)).filter_map(AddedEvent::new).collect()
    }
}

/// How many watches need each event that was added, by the address of its place.
static ADDED_EVENTS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// Has no `Drop`, because a GC may free the iseq before the tracer.
pub struct AddedEvent(usize);

impl AddedEvent {
    fn new(place: &mut Place) -> Option<Self> {
        let address = (&raw mut *place).expose_provenance();
        match ADDED_EVENTS.lock().entry(address) {
            Entry::Vacant(_) if place.events & RUBY_EVENT_LINE != 0 => return None,
            users => *users.or_default() += 1,
        }
        place.events |= RUBY_EVENT_LINE;
        Some(Self(address))
    }

    /// # Safety
    /// The iseq is still alive.
    pub unsafe fn remove(self) {
        let mut added = ADDED_EVENTS.lock();
        let Entry::Occupied(mut users) = added.entry(self.0) else { return };
        *users.get_mut() -= 1;
        if *users.get() == 0 {
            users.remove();
            // SAFETY: the caller's promise.
            unsafe { (*(self.0 as *mut Place)).events &= !RUBY_EVENT_LINE };
        }
    }
}

/// Where a frame is on its fiber's stack, and what it runs. It may have ended since.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameId {
    address: usize,
    iseq: Iseq,
}

/// The frame that fired the event being handled.
pub struct Frame<'event> {
    context: &'event Context,
    control: &'event ControlFrame,
}

impl Frame<'_> {
    /// # Safety
    /// `event` is being handled, and stays so while the result is used.
    pub unsafe fn of(event: *mut rb_sys::rb_trace_arg_t) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let event = &*event.cast::<TraceArg>();
            Self { context: &*event.context, control: &*event.frame }
        }
    }

    /// Tells apart the fibers that are alive at one time.
    pub fn fiber(&self) -> usize {
        std::ptr::from_ref(self.context).addr()
    }

    pub fn id(&self) -> FrameId {
        FrameId { address: std::ptr::from_ref(self.control).expose_provenance(), iseq: self.iseq() }
    }

    pub fn iseq(&self) -> Iseq {
        self.control.iseq
    }

    pub fn receiver(&self) -> VALUE {
        self.control.receiver
    }

    /// The offset of the instruction that is about to run, or of the last word of one that is being abandoned.
    pub fn position(&self) -> usize {
        let words = (self.control.pc.addr() - self.control.iseq.body().instructions.addr()) / size_of::<VALUE>();
        words.wrapping_sub(1)
    }

    /// What a branch is about to test. Before other instructions it may be any word.
    pub fn top_of_stack(&self) -> VALUE {
        // SAFETY: the frame's environment, at least, lies below its stack pointer.
        unsafe { *self.control.sp.sub(1) }
    }

    /// # Safety
    /// `index` is an operand that `getlocal` could have in this frame.
    pub unsafe fn local(&self, index: usize) -> VALUE {
        // SAFETY: the caller's promise.
        unsafe { *self.control.ep.sub(index) }
    }

    /// Whether `other` is this frame or one of its callers.
    pub fn is_within(&self, other: FrameId) -> bool {
        self.caller(other).is_some()
    }

    /// Whether `other` is this frame, or the one that this block or rescue clause is written in.
    pub fn is_scoped_in(&self, other: FrameId) -> bool {
        const OUTERMOST: VALUE = 0x2;
        // SAFETY: an environment starts with its flags, and unless it is outermost has a tagged parent before them.
        let parent = |&ep: &*const VALUE| unsafe { (*ep & OUTERMOST == 0).then(|| (*ep.sub(1) & !3) as *const VALUE) };
        self.caller(other).is_some_and(|other| iter::successors(Some(self.control.ep), parent).any(|ep| ep == other.ep))
    }

    fn caller(&self, other: FrameId) -> Option<&ControlFrame> {
        let stack_end = self.context.stack.wrapping_add(self.context.stack_words).addr();
        let in_use = self.id().address..=stack_end - size_of::<ControlFrame>();
        // SAFETY: the address is in the part of this fiber's stack that holds live frames.
        let frame = in_use.contains(&other.address).then(|| unsafe { &*(other.address as *const ControlFrame) });
        frame.filter(|frame| frame.iseq == other.iseq)
    }
}
