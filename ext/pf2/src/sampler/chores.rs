//! What the helper thread needs done with the GVL, and the postponed job that does it.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

use magnus::Ruby;

use super::collect::Occasion;
use super::control::Change;
use super::process::{contain, lock};
use super::{Sampler, capture, events};
use crate::vm::job::in_main_ractor;

/// A sampled frame keeps all of its evaluated code alive until a batch has named it. Kept through a few collections, that
/// code would grow old and stay for long after.
const EVALUATED_BYTES_PER_BATCH: usize = 256 << 10;

#[derive(Clone, Copy)]
pub enum Chore {
    SendBatch = 1,
    /// Also settle the time of parked threads, for a checkpoint.
    Settle = 2,
    CountJit = 4,
    DropAbandoned = 8,
}

#[derive(Default)]
pub struct Chores {
    wanted: AtomicU8,
    checkpoints: AtomicBool,
    evaluated_bytes: AtomicUsize,
}

impl Chores {
    pub fn expect_checkpoints(&self, expected: bool) {
        self.checkpoints.store(expected, Relaxed);
    }

    pub fn expects_checkpoints(&self) -> bool {
        self.checkpoints.load(Relaxed)
    }

    /// Safe in every context. It is done after the helper's next tick, once a thread of the main Ractor runs Ruby.
    pub fn want(&self, chore: Chore) {
        self.wanted.fetch_or(chore as u8, Relaxed);
    }

    pub fn are_waiting(&self) -> bool {
        self.wanted.load(Relaxed) != 0
    }
}

/// The program has compiled so much source text for `eval`.
pub fn notice_eval(bytes: usize) {
    let Some(Sampler { chores, .. }) = Sampler::running() else { return };
    if chores.evaluated_bytes.fetch_add(bytes, Relaxed) + bytes > EVALUATED_BYTES_PER_BATCH {
        chores.evaluated_bytes.store(0, Relaxed);
        chores.want(Chore::SendBatch);
    }
}

impl Sampler {
    /// For a Ruby thread that produces faster than the helper ticks.
    pub(super) fn hurry(&self, chore: Chore) {
        self.chores.want(chore);
        // SAFETY: sampling is off before the VM is destroyed.
        unsafe { self.host.job.trigger() };
    }

    /// Likewise. Such a thread empties the rings itself rather than lose records.
    pub(super) fn keep_up(&self) {
        if self.lanes.are_filling() {
            let mut collector = lock(&self.collector);
            collector.drain();
            if collector.wants_emptying() {
                self.hurry(Chore::SendBatch);
            }
        }
    }
}

pub unsafe extern "C" fn job(_: *mut c_void) {
    let Some(sampler) = Sampler::running() else { return };
    // SAFETY: a job runs on a Ruby thread that holds its GVL.
    let ruby = unsafe { &Ruby::get_unchecked() };
    contain(|| {
        capture::at_safe_point(ruby, sampler);
        if sampler.chores.are_waiting() && in_main_ractor(ruby) {
            do_chores(ruby, sampler);
        }
    });
}

fn do_chores(ruby: &Ruby, sampler: &'static Sampler) {
    let wanted = sampler.chores.wanted.swap(0, Relaxed);
    let is_wanted = |chore: Chore| wanted & chore as u8 != 0;
    if is_wanted(Chore::CountJit) {
        events::count_jit_from_job(ruby, sampler);
    }
    if is_wanted(Chore::DropAbandoned) {
        // Nobody is left to tell of a failure, and a helper that is not waited for ends by itself.
        drop(sampler.change(ruby, Change::DropAbandoned));
    } else if is_wanted(Chore::Settle) {
        sampler.send_batch(ruby, &mut lock(&sampler.control), Occasion::Settlement { reader: None });
    } else if is_wanted(Chore::SendBatch) {
        sampler.send_batch(ruby, &mut lock(&sampler.control), Occasion::Routine);
    }
}
