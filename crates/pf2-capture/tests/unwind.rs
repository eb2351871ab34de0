#[path = "support/nesting.rs"]
mod nesting;

use std::hint::black_box;
use std::sync::Arc;
use std::{mem, ptr, thread};

use nesting::nest;
use pf2_capture::unwind::{FrameIndex, MAX_NATIVE_FRAMES, Method, Module, ModuleMap, Registers, StackBounds, Unwinder};
use pf2_native::code::Modules;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

struct Sampler {
    modules: Modules,
    unwinder: Unwinder,
    bounds: StackBounds,
}

impl Sampler {
    fn new(method: Method) -> Self {
        Self { modules: Modules::scan(None), unwinder: Unwinder::new(method), bounds: StackBounds::default() }
    }

    fn from(&mut self, registers: Registers) -> (Vec<usize>, bool) {
        let stack = self.unwinder.unwind(self.modules.map(), registers, &self.bounds);
        (stack.addresses.to_vec(), stack.complete)
    }

    #[inline(never)]
    fn here(&mut self) -> (Vec<usize>, bool) {
        black_box(self.from(Registers::here()))
    }
}

fn map_anonymous(size: usize, protection: i32) -> *mut u8 {
    // SAFETY: a new mapping.
    unsafe { libc::mmap(ptr::null_mut(), size, protection, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0).cast() }
}

#[test]
fn agrees_with_the_system_unwinder_whatever_it_walked_before() {
    let (mut ours, mut system) = (Sampler::new(Method::Framehop), Sampler::new(Method::Backtrace));
    for (depth, seed) in [(200, 1), (200, 1), (150, 1), (300, 1), (300, 2), (5, 3), (200, 1)] {
        nest(depth, seed, &mut || {
            let ((found, complete), (expected, system_complete)) = (ours.here(), system.here());
            assert!(complete && system_complete);
            assert!(found.len() > depth);
            // The last two are this closure and `here`.
            assert_eq!(found[..found.len() - 2], expected[..found.len() - 2]);
        });
    }
}

#[test]
fn a_stack_that_is_too_deep_keeps_its_leaf_end() {
    let mut sampler = Sampler::new(Method::Framehop);
    let mut stacks = Vec::new();
    for depth in black_box(vec![1, MAX_NATIVE_FRAMES + 50]) {
        nest(depth, 1, &mut || stacks.push(sampler.here()));
    }
    let [(shallow, true), (deep, false)] = &stacks[..] else { panic!("only the shallow one is complete") };
    assert_eq!(deep.len(), MAX_NATIVE_FRAMES);
    assert_eq!(deep.last(), shallow.last());
}

#[test]
fn one_unwinder_serves_threads_in_turn() {
    let mut sampler = Sampler::new(Method::Framehop);
    for seed in 0..4 {
        sampler.bounds.reset();
        thread::scope(|scope| drop(scope.spawn(|| nest(100, seed, &mut || assert!(sampler.here().1)))));
    }
}

#[test]
fn reads_a_stack_of_unknown_extent_and_one_that_is_not_its_own() {
    const SIZE: usize = 1 << 18;

    let mut sampler = Sampler::new(Method::Framehop);
    let mut walk = || {
        nest(100, 1, &mut || {
            let registers = Registers::here();
            let (own, _) = sampler.from(registers);
            assert!(own.len() > 100);
            assert!(sampler.unwinder.unwind_foreign(sampler.modules.map(), registers).addresses.ends_with(&own));
        });
    };
    walk();
    // SAFETY: the new stack is large enough, and a failed assertion on it aborts.
    unsafe { psm::on_stack(map_anonymous(SIZE, libc::PROT_READ | libc::PROT_WRITE), SIZE, walk) };
}

/// Functions that call their first argument, with the frames that the JITs make.
#[cfg(target_arch = "x86_64")]
const JIT_FUNCTIONS: [&[u8]; 4] = [
    // YJIT: push r13, r12, rbx; call *rdi; pop them; ret
    b"\x41\x55\x41\x54\x53\xff\xd7\x5b\x41\x5c\x41\x5d\xc3",
    // The same within a stub, which has pushed two more words
    b"\x41\x55\x41\x54\x53\x6a\x00\x6a\x00\xff\xd7\x58\x58\x5b\x41\x5c\x41\x5d\xc3",
    // A frame record and four zeroed slots
    b"\x55\x48\x89\xe5\x6a\x00\x6a\x00\x6a\x00\x6a\x00\xff\xd7\xc9\xc3",
    // ZJIT: an entry with a frame record, which calls a method with another
    b"\x55\x48\x89\xe5\xe8\x02\x00\x00\x00\xc9\xc3\x55\x48\x89\xe5\xff\xd7\xc9\xc3",
];
#[cfg(target_arch = "aarch64")]
const JIT_FUNCTIONS: [&[u8]; 1] = [
    // stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, 32; blr x0; mov sp, x29; ldp x29, x30, [sp], 16; ret
    b"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\xff\x83\x00\xd1\x00\x00\x3f\xd6\xbf\x03\x00\x91\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6",
];

#[test]
fn passes_through_code_without_unwind_tables() {
    extern "C" fn called(_: usize, sampler: &mut Sampler, stack: &mut (Vec<usize>, bool)) {
        *stack = sampler.here();
    }
    type Called = extern "C" fn(usize, &mut Sampler, &mut (Vec<usize>, bool));
    type Entry = extern "C" fn(Called, &mut Sampler, &mut (Vec<usize>, bool));

    let mut sampler = Sampler::new(Method::Framehop);
    for code in JIT_FUNCTIONS {
        let page = map_anonymous(4096, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the code is a function of this type, which leaves its other arguments for the one that it calls.
        let entry: Entry = unsafe {
            page.copy_from(code.as_ptr(), code.len());
            libc::mprotect(page.cast(), 4096, libc::PROT_READ | libc::PROT_EXEC);
            mem::transmute(page)
        };
        let (direct, _) = sampler.here();
        let mut stack = Default::default();
        black_box(entry)(called, &mut sampler, &mut stack);

        let ((addresses, complete), this) = (stack, direct.len() - 2);
        assert!(complete, "{code:x?}");
        assert_eq!(addresses[..this], direct[..this]);
        assert_eq!(addresses[this + 1] & !4095, page as usize);
    }
}

#[test]
fn a_module_that_has_gone_ends_the_walk() {
    let page = map_anonymous(1 << 16, libc::PROT_READ | libc::PROT_WRITE);
    let code = page as usize..page as usize + (1 << 16);
    let index = FrameIndex { address: code.start, header: [1, 0x1b, 3, 0x3b, 64, 0, 0, 0, 1, 0, 0, 0] };
    let map =
        ModuleMap::new([Arc::new(Module::new(code.start, code.clone(), std::slice::from_ref(&code), Some(index)))]);
    // SAFETY: the mapping is this test's own.
    unsafe { libc::mprotect(page.cast(), code.len(), libc::PROT_NONE) };

    let registers = Registers::at(code.start + 100, Registers::here().sp);
    let mut unwinder = Unwinder::new(Method::Framehop);
    let stack = unwinder.unwind(&map, registers, &StackBounds::default());
    assert_eq!((stack.addresses, stack.complete), (&[registers.pc][..], false));
}

#[test]
fn no_registers_make_it_fault() {
    let sampler = std::cell::RefCell::new(Sampler::new(Method::Framehop));
    nest(100, 1, &mut || {
        let here = Registers::here();
        let code = sampler.borrow().modules.map().find(here.pc).unwrap().code();
        let wild = || prop_oneof![any::<usize>(), 0..4096usize, usize::MAX - 4096..];
        let pcs = prop_oneof![4 => code, 1 => wild()];
        let sps = prop_oneof![4 => here.sp - (1 << 16)..here.sp + (1 << 16), 1 => wild()];
        let config =
            Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&(pcs, sps), |(pc, sp)| {
            let (mut registers, sampler) = (here, &mut *sampler.borrow_mut());
            (registers.pc, registers.sp) = (pc, sp);
            prop_assert!(!sampler.from(registers).0.is_empty());
            prop_assert!(!sampler.unwinder.unwind_foreign(sampler.modules.map(), registers).addresses.is_empty());
            Ok(())
        });
        outcome.unwrap();
    });
}
