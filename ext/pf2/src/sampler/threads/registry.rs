//! Which threads there are, and which native thread each is on. Not for the handler.

use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use pf2_capture::clock::{self, Tid};
use pf2_capture::record::RubyFrame;
use pf2_native::tasks;
use rb_sys::VALUE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::slot::{HOLDERS, has_key};
use super::triggers::Triggers;
use super::{Books, Phase, Slot};
use crate::sampler::Config;
use crate::sampler::process::Host;
use crate::vm::gc::Marking;
use crate::vm::hooks::view_of;
use crate::vm::memory::Direct;

/// Goes on through forks and restarts, so that what outlives a registry matches no thread in the next.
static SERIALS: AtomicU32 = AtomicU32::new(1);

/// What a profile tells of a thread besides its time.
#[derive(Clone, Default)]
pub struct Identity {
    /// The Thread, or 0 for a thread that is not Ruby's.
    pub thread: VALUE,
    /// For a thread that is not Ruby's.
    pub tid: Tid,
    pub name: Option<String>,
    /// The block that it was created with.
    pub block: Option<RubyFrame>,
    pub ractor: u32,
    pub joined_at: u64,
    /// Whether it was created while the sampler was on.
    pub is_newborn: bool,
    pub has_run: bool,
    pub ended_at: Option<u64>,
    /// Known to share the main Ractor's GVL, whose holder may therefore read its stack.
    pub in_main_ractor: bool,
}

pub struct Member {
    pub slot: &'static Slot,
    pub identity: Identity,
}

#[derive(Default)]
pub struct Registry {
    members: FxHashMap<u32, Member>,
    spare: Vec<&'static Slot>,
    ended: usize,
    /// The VM's Ractors in the order they were met, so the main one first.
    ractors: Vec<u64>,
    follows_foreign_threads: bool,
    pub(super) triggers: Triggers,
}

impl Registry {
    pub fn configure(&mut self, config: &Config) -> Result<(), String> {
        if !has_key() {
            return Err("pf2 must be required before the first Ractor is created".into());
        }
        self.follows_foreign_threads = config.foreign_threads;
        if !config.foreign_threads {
            self.end_foreign_threads(|_| true);
        }
        self.triggers.configure(config)
    }

    /// Gives the thread a new slot.
    ///
    /// # Safety
    /// `thread` is a live Thread.
    pub(super) unsafe fn join(&mut self, host: &Host, thread: VALUE, phase: Phase) -> &mut Member {
        // SAFETY: the contract.
        let view = host.has_view.then(|| unsafe { view_of(thread) });
        // SAFETY: the view is checked, and a thread's Ractor is set before any hook sees it.
        let ractor = view.and_then(|view| view.ractor(&mut unsafe { Direct::new() }));
        let ractor = ractor.map(|ractor| self.number_of(ractor));
        let identity =
            Identity { thread, ractor: ractor.unwrap_or(0), in_main_ractor: ractor == Some(0), ..Identity::default() };
        let member = self.admit(identity, phase);
        member.slot.books.hold().view = view;
        // SAFETY: the contract.
        unsafe { member.slot.give_to(thread) };
        member
    }

    fn number_of(&mut self, ractor: u64) -> u32 {
        let known = self.ractors.iter().position(|&known| known == ractor);
        known.unwrap_or_else(|| {
            self.ractors.push(ractor);
            self.ractors.len() - 1
        }) as u32
    }

    fn admit(&mut self, mut identity: Identity, phase: Phase) -> &mut Member {
        let slot = self.spare.pop().unwrap_or_else(|| Box::leak(Box::default()));
        let serial = SERIALS.fetch_add(1, Relaxed);
        identity.joined_at = clock::now();
        *slot.books.hold() = Books::open(identity.joined_at, None);
        slot.serial.store(serial, Relaxed);
        slot.ractor.store(identity.ractor, Relaxed);
        slot.begin_in(phase);
        self.members.entry(serial).insert_entry(Member { slot, identity }).into_mut()
    }

    /// Records that the thread is on `tid`, and makes sure that `tid` gets signals.
    pub(super) fn seat(&mut self, slot: &'static Slot, tid: Tid) -> io::Result<()> {
        if slot.books.hold().tid() == Some(tid) {
            return Ok(());
        }
        self.unseat(slot);
        let (seat, timer) = self.triggers.cover(tid);
        if let Some(previous) = seat.occupant() {
            self.unseat(previous);
            // A new Ruby thread looks foreign until its first hook.
            if previous.thread() == 0 {
                self.mark_ended(previous);
            }
        }
        slot.books.hold().move_to(Some(tid));
        seat.set_occupant(Some(slot));
        timer
    }

    /// Taking the books waits for a handler that is reading the thread's stack from its old seat.
    fn unseat(&mut self, slot: &Slot) -> Option<Tid> {
        slot.pthread.store(0, Relaxed);
        let mut books = slot.books.hold();
        let tid = books.tid()?;
        books.move_to(None);
        self.triggers.vacate(tid);
        Some(tid)
    }

    pub(super) fn end(&mut self, slot: &Slot) {
        if let Some(tid) = self.unseat(slot) {
            self.triggers.uncover(tid);
        }
        self.mark_ended(slot);
    }

    fn mark_ended(&mut self, slot: &Slot) {
        let Some(identity) = self.identity_mut(slot).filter(|identity| identity.ended_at.is_none()) else { return };
        identity.ended_at = Some(clock::now());
        self.ended += 1;
    }

    pub fn ended_count(&self) -> usize {
        self.ended
    }

    pub(super) fn identity_mut(&mut self, slot: &Slot) -> Option<&mut Identity> {
        self.members.get_mut(&slot.serial()).map(|member| &mut member.identity)
    }

    pub fn identity(&self, serial: u32) -> Option<&Identity> {
        self.members.get(&serial).map(|member| &member.identity)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// Lets go of an ended thread once a batch has named it.
    pub fn release(&mut self, serial: u32) {
        let Some(Member { slot, identity }) = self.members.remove(&serial) else { return };
        self.ended -= usize::from(identity.ended_at.is_some());
        slot.pthread.store(0, Relaxed);
        slot.thread.store(0, Relaxed);
        *slot.books.hold() = Books::default();
        self.spare.push(slot);
    }

    pub fn clear(&mut self) {
        self.triggers.clear();
        self.follows_foreign_threads = false;
        self.members.keys().copied().collect::<Vec<_>>().into_iter().for_each(|serial| self.release(serial));
        HOLDERS.iter().for_each(|holder| holder.store(std::ptr::null_mut(), Relaxed));
    }

    pub fn tend_triggers(&mut self) {
        if self.triggers.tend() {
            // Each thread must unblock the new signal, which it does when it finds itself not set up.
            self.members.values().for_each(|member| member.slot.pthread.store(0, Relaxed));
        }
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.triggers.notes()
    }

    /// For the helper thread, in `:process_cpu` mode.
    pub fn follow_foreign_threads(&mut self) {
        if !self.follows_foreign_threads {
            return;
        }
        let tids: FxHashSet<Tid> = tasks::all().into_iter().filter(|&tid| tid != clock::own_tid()).collect();
        self.end_foreign_threads(|tid| !tids.contains(&tid));
        for tid in tids {
            if !self.triggers.covers(tid) {
                let slot =
                    self.admit(Identity { tid, name: tasks::name(tid), ..Identity::default() }, Phase::Released).slot;
                // Without a timer its time is still counted, as unsampled.
                let _ = self.seat(slot, tid);
            }
        }
    }

    fn end_foreign_threads(&mut self, has_ended: impl Fn(Tid) -> bool) {
        let foreign = self.members().filter(|member| member.identity.thread == 0 && has_ended(member.identity.tid));
        foreign.map(|member| member.slot).collect::<Vec<_>>().into_iter().for_each(|slot| self.end(slot));
    }

    pub fn pin(&self, marking: &Marking) {
        for Member { slot, identity } in self.members() {
            // The main Ractor may make no batch for as long as others run, and does not need their threads to name them.
            if identity.ractor == 0 || identity.ended_at.is_none() {
                [identity.thread, slot.any_labels()].into_iter().for_each(|object| marking.pin(object));
            }
            let block = identity.block.unwrap_or_default();
            [block.iseq(), block.method].into_iter().for_each(|object| marking.pin(object));
        }
    }
}
