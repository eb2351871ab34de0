//! Unwinds from a real signal handler after every instruction, which covers each prologue, epilogue and PLT stub.

#![cfg(target_arch = "x86_64")]

#[path = "support/nesting.rs"]
mod nesting;

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::asm;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{mem, ptr};

use nesting::nest;
use pf2_capture::unwind::{Method, Registers, StackBounds, Unwinder};
use pf2_native::code::Modules;

const TRAP_FLAG: i64 = 0x100;

static IS_DONE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static STEPPER: RefCell<Option<Stepper>> = const { RefCell::new(None) };
}

struct Counting;

// SAFETY: leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Stepper {
    modules: Modules,
    bounds: StackBounds,
    ours: Unwinder,
    system: Unwinder,
    steps: usize,
    disagreements: usize,
}

extern "C" fn on_step(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the interrupted context.
    let context = unsafe { &mut *context.cast::<libc::ucontext_t>() };
    if IS_DONE.load(SeqCst) {
        context.uc_mcontext.gregs[libc::REG_EFL as usize] &= !TRAP_FLAG;
    }
    let registers = Registers::from_context(context);
    STEPPER.with_borrow_mut(|stepper| {
        let Stepper { modules, bounds, ours, system, steps, disagreements } = stepper.as_mut().unwrap();
        let [found, expected] = [ours, system].map(|unwinder| unwinder.unwind(modules.map(), registers, bounds));
        *steps += 1;
        *disagreements += usize::from(!found.complete || found.addresses != expected.addresses);
    });
}

extern "C" fn compare(one: *const c_void, other: *const c_void) -> c_int {
    nest(3, one as u64, &mut || {});
    // SAFETY: `qsort` passes two of the numbers.
    unsafe { *one.cast::<c_int>() - *other.cast::<c_int>() }
}

#[test]
fn agrees_with_the_system_unwinder_at_every_instruction_without_allocating() {
    let [ours, system] = [Method::Framehop, Method::Backtrace].map(Unwinder::new);
    let (modules, bounds) = (Modules::scan(None), StackBounds::default());
    STEPPER.set(Some(Stepper { modules, bounds, ours, system, steps: 0, disagreements: 0 }));
    let mut numbers: [c_int; 12] = [5, 3, 9, 1, 7, 2, 8, 0, 6, 4, 11, 10];
    let allocations = ALLOCATIONS.get();

    // SAFETY: the handler has this signature, and only the trap flag is left changed.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_step as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGTRAP, &action, ptr::null_mut());
        asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        libc::qsort(numbers.as_mut_ptr().cast(), numbers.len(), size_of::<c_int>(), Some(compare));
        IS_DONE.store(true, SeqCst);
    }

    assert_eq!(ALLOCATIONS.get(), allocations);
    let stepper = STEPPER.take().unwrap();
    assert!(stepper.steps > 1000);
    assert_eq!(stepper.disagreements, 0);
}
