//! A thread's state as the hooks and the handler share it.
//!
//! Slots and seats are reused but never freed, so a late signal or hook finds a stranger's, never a wild pointer.

#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use pf2_capture::Latch;
use pf2_capture::account::Absence;
use pf2_capture::clock::{Moment, Ticks};
use rb_sys::VALUE;

use super::Books;
use crate::sampler::LIVE;

static KEY: AtomicI32 = AtomicI32::new(-1);

/// Ruby refuses a first key once there are Ractors, and has only eight.
pub fn reserve_key() {
    // SAFETY: the GVL is held, and the call is protected.
    let create = || unsafe { rb_sys::rb_internal_thread_specific_key_create() } as VALUE;
    if let Ok(key) = magnus::rb_sys::protect(create) {
        KEY.store(key as i32, Relaxed);
    }
}

/// How many forks lie between this process and the one that loaded pf2.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// In a forked child, whose thread still points to a slot of its parent's.
pub fn disown_inherited_slots() {
    GENERATION.fetch_add(1, Relaxed);
}

pub(super) fn has_key() -> bool {
    KEY.load(Relaxed) >= 0
}

/// Where a thread stands with its GVL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Holding,
    /// Asleep, or computing in C.
    Released,
    Queued,
}

/// The thread that last got each Ractor's GVL. Ractors beyond these share cells, which costs only speed.
pub(super) static HOLDERS: [AtomicPtr<Slot>; 16] = [const { AtomicPtr::new(null_mut()) }; 16];

#[derive(Default)]
pub struct Slot {
    /// The Thread, or 0 for a spare slot and for a thread that is not Ruby's.
    pub(super) thread: AtomicU64,
    generation: AtomicU32,
    /// Names the thread in records, and is never used again.
    pub(super) serial: AtomicU32,
    pub(super) ractor: AtomicU32,
    /// The native thread that is set up to run it, or 0.
    pub(super) pthread: AtomicUsize,
    phase: AtomicU8,
    released_at: AtomicU64,
    queued_at: AtomicU64,
    /// The labels of the fiber whose execution context is `labelled_context`.
    labels: AtomicU64,
    labelled_context: AtomicU64,
    pub books: Latch<Books>,
}

impl Slot {
    /// # Safety
    /// `thread` is a live Thread, and the sampler has been on.
    #[inline]
    pub unsafe fn of(thread: VALUE) -> Option<&'static Self> {
        // SAFETY: the key is reserved, and holds null or a leaked slot.
        let slot =
            unsafe { rb_sys::rb_internal_thread_specific_get(thread, KEY.load(Relaxed)).cast::<Self>().as_ref() };
        slot.filter(|slot| slot.thread() == thread && slot.generation.load(Relaxed) == GENERATION.load(Relaxed))
    }

    /// For a Ruby thread, while the sampler is on.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: the current thread is live.
        LIVE.is_on().then(|| unsafe { Self::of(crate::vm::hooks::current_thread()) })?
    }

    /// # Safety
    /// `thread` is a live Thread.
    pub(super) unsafe fn give_to(&'static self, thread: VALUE) {
        self.generation.store(GENERATION.load(Relaxed), Relaxed);
        self.thread.store(thread, Release);
        // SAFETY: the key is reserved.
        unsafe { rb_sys::rb_internal_thread_specific_set(thread, KEY.load(Relaxed), from_ref(self).cast_mut().cast()) };
    }

    pub fn thread(&self) -> VALUE {
        self.thread.load(Acquire)
    }

    pub fn serial(&self) -> u32 {
        self.serial.load(Relaxed)
    }

    /// Whether its seat is the calling native thread, and all is ready there. Makes no system call.
    #[inline]
    pub fn is_set_up_here(&self) -> bool {
        self.pthread.load(Relaxed) == own_pthread()
    }

    pub(super) fn set_up_here(&self) {
        self.pthread.store(own_pthread(), Relaxed);
    }

    pub fn phase(&self) -> Phase {
        match self.phase.load(Acquire) {
            0 => Phase::Holding,
            1 => Phase::Released,
            _ => Phase::Queued,
        }
    }

    /// Any change is accepted: under M:N a thread can announce a release and then keep running.
    #[inline]
    pub(super) fn enter(&self, phase: Phase) {
        match phase {
            Phase::Released if LIVE.wall() => self.released_at.store(Ticks::now().0, Relaxed),
            Phase::Queued if LIVE.wall() => self.queued_at.store(Ticks::now().0, Relaxed),
            _ => {}
        }
        self.phase.store(phase as u8, Release);
    }

    /// As if the thread had always been in `phase`.
    pub(super) fn begin_in(&self, phase: Phase) {
        self.released_at.store(0, Relaxed);
        self.queued_at.store(0, Relaxed);
        self.phase.store(phase as u8, Release);
        self.set_labels(0, 0);
    }

    /// Whether the release that is ending was too short for the thread to have slept.
    #[inline]
    pub(super) fn was_away_briefly(&self) -> bool {
        self.queued_at.load(Relaxed).wrapping_sub(self.released_at.load(Relaxed)) < Ticks::BRIEF
    }

    /// The time away from the GVL that is going on at `now`.
    pub fn absence(&self, now: Moment, origin: Moment) -> Absence {
        let since = |then: &AtomicU64| now.since(Ticks(then.load(Relaxed)), origin);
        match self.phase() {
            Phase::Holding => Absence::default(),
            Phase::Queued if !self.was_last_holder() => {
                let queued = since(&self.queued_at);
                Absence { released: since(&self.released_at).saturating_sub(queued), queued }
            }
            Phase::Released | Phase::Queued => Absence { released: since(&self.released_at), queued: 0 },
        }
    }

    fn holder_cell(&self) -> Option<&'static AtomicPtr<Self>> {
        HOLDERS.get(self.ractor.load(Relaxed) as usize % HOLDERS.len())
    }

    #[inline]
    pub(super) fn was_last_holder(&self) -> bool {
        self.holder_cell().is_some_and(|cell| std::ptr::eq(cell.load(Relaxed), self))
    }

    pub(super) fn become_holder(&'static self) {
        self.enter(Phase::Holding);
        if let Some(cell) = self.holder_cell() {
            cell.store(from_ref(self).cast_mut(), Relaxed);
        }
    }

    pub fn set_labels(&self, labels: VALUE, context: u64) {
        self.labels.store(0, Release);
        self.labelled_context.store(context, Release);
        self.labels.store(labels, Release);
    }

    /// A signal can land between a fiber switch and the hook that follows it, so the labels say whose they are.
    pub fn labels_of(&self, context: u64) -> VALUE {
        if self.labelled_context.load(Acquire) == context { self.any_labels() } else { 0 }
    }

    pub(super) fn any_labels(&self) -> VALUE {
        self.labels.load(Acquire)
    }
}

#[inline]
fn own_pthread() -> usize {
    // SAFETY: takes no arguments.
    unsafe { libc::pthread_self() as usize }
}

/// A native thread, as its signals know it. Under M:N, Ruby threads take turns in it.
#[derive(Default)]
pub struct Seat {
    occupant: AtomicPtr<Slot>,
    pub signalled_at: AtomicU64,
    pub has_task_clock: AtomicBool,
}

impl Seat {
    pub fn occupant(&self) -> Option<&'static Slot> {
        // SAFETY: the pointer is null or a leaked slot.
        unsafe { self.occupant.load(Acquire).as_ref() }
    }

    pub(super) fn set_occupant(&self, slot: Option<&'static Slot>) {
        self.occupant.store(slot.map_or(null_mut(), |slot| from_ref(slot).cast_mut()), Release);
    }
}
