//! The sampler's place in the process: what is set up once, what a fork does to it, and what a fault does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use magnus::{Error, Ruby};
use pf2_native::code::Modules;
use rb_sys::VALUE;

use super::collect::Origins;
use super::{LIVE, SAMPLER, Sampler, chores, events, threads};
use crate::api::pf2_error;
use crate::vm::gc::{self, Marking};
use crate::vm::interpreter::Interpreter;
use crate::vm::job::{self, Job};
use crate::vm::{hooks, view_check};

/// What holds for as long as the VM lives, through forks too.
pub struct Host {
    pub interpreter: Interpreter,
    /// The libraries at the first start. Locating the interpreter has copied libruby's unwind tables already.
    pub modules: Arc<Modules>,
    pub origins: Origins,
    pub figures: gc::Figures,
    pub job: Job,
    /// Whether `vm::view` matches this Ruby.
    pub has_view: bool,
}

static HOST: OnceLock<Host> = OnceLock::new();

/// At load, while there is still only one Ractor.
pub fn prepare(ruby: &Ruby) {
    threads::reserve_key();
    job::remember_main_ractor(ruby);
    // SAFETY: the handler only stores to atomics and closes descriptors, which is safe in a child of a threaded process.
    unsafe { libc::pthread_atfork(None, None, Some(in_forked_child)) };
}

impl Host {
    pub fn get(ruby: &Ruby) -> Result<&'static Self, Error> {
        if let Some(host) = HOST.get() {
            return Ok(host);
        }
        let modules = Arc::new(Modules::scan(None));
        // These run Ruby code and so other threads, which rules out doing them under the cell's lock.
        let (has_view, origins) = (view_check::view_matches(ruby)?, Origins::find(ruby)?);
        let (interpreter, figures) = (Interpreter::locate(ruby, &modules)?, gc::Figures::new(ruby));
        let job = Job::register(ruby, chores::job);
        let job = job.ok_or_else(|| pf2_error(ruby, "other extensions have used up all of Ruby's postponed jobs"))?;
        Ok(HOST.get_or_init(|| {
            gc::add_root::<Sampler>(ruby);
            hooks::add_thread_hook(ruby, threads::hook);
            Self { interpreter, modules, origins, figures, job, has_view }
        }))
    }

    /// Whether stacks may be read through the view, and so in the handler.
    pub fn walks_view(&self) -> bool {
        self.has_view && !LIVE.has_continuations()
    }
}

/// A value that a forked child makes afresh. Its parent's is left as it was, since the threads that were using it, and
/// perhaps holding its locks, are gone.
pub struct PerProcess<T> {
    own: AtomicPtr<T>,
    inherited: AtomicPtr<T>,
}

impl<T: Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self { own: AtomicPtr::new(null_mut()), inherited: AtomicPtr::new(null_mut()) }
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or leaked.
        unsafe { self.own.load(Ordering::Acquire).as_ref() }
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get().unwrap_or_else(|| {
            let made = Box::into_raw(Box::new(make()));
            let winner = self.own.compare_exchange(null_mut(), made, Ordering::AcqRel, Ordering::Acquire).err();
            // SAFETY: both pointers are leaked.
            unsafe { &*winner.unwrap_or(made) }
        })
    }

    pub fn inherited(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or leaked.
        unsafe { self.inherited.load(Ordering::Acquire).as_ref() }
    }

    pub fn abandon(&self) {
        self.inherited.store(self.own.swap(null_mut(), Ordering::AcqRel), Ordering::Release);
    }
}

/// Also runs for `system` and `spawn` in a privileged process.
extern "C" fn in_forked_child() {
    LIVE.turn_off();
    SAMPLER.abandon();
    events::journal::JOURNAL.abandon();
    threads::disown_inherited_slots();
    threads::close_inherited_perf_events();
}

impl gc::Root for Sampler {
    fn mark(marking: &Marking) {
        let Some(sampler) = SAMPLER.get() else { return };
        // A capture that began before this collection ends now; a later one sees the collection and gives up.
        sampler.lanes.wait_for_captures();
        contain(|| lock(&sampler.collector).drain());
        lock(&sampler.collector).pin(marking);
        lock(&sampler.threads).pin(marking);
    }

    fn compact(new_place: &dyn Fn(VALUE) -> VALUE) {
        if let Some(sampler) = SAMPLER.get() {
            lock(&sampler.survivors).follow(new_place);
        }
    }

    fn vm_ends() {
        if let Some(sampler) = SAMPLER.get() {
            contain(|| sampler.shut_down_for_good());
        }
    }
}

/// A panic has ended sampling already, and what it left is still good enough to stop with.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ruby turns an overflow of the machine stack into an exception by jumping out, which would leave a lock held for good.
/// Code that a deep recursion may call does this before taking one.
#[inline(never)]
pub fn overflow_now_if_at_all() {
    let mut room = std::mem::MaybeUninit::<[u8; 3584]>::uninit();
    // SAFETY: the first byte of a local.
    unsafe { std::hint::black_box(&mut room).as_mut_ptr().cast::<u8>().write_volatile(0) };
}

static FAULTED: AtomicBool = AtomicBool::new(false);

/// Wraps whatever C calls: a panic ends sampling, never the program, and errno is left alone.
pub fn contain(work: impl FnOnce()) {
    // SAFETY: the calling thread's errno is always there.
    let errno = unsafe { &mut *libc::__errno_location() };
    let saved = *errno;
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        FAULTED.store(true, Ordering::Relaxed);
        LIVE.turn_off();
    }
    *errno = saved;
}

pub fn has_faulted() -> bool {
    FAULTED.load(Ordering::Relaxed)
}
