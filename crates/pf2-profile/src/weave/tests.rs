use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Woven::{Cut, Native, Ruby};
use super::*;

// An imaginary process, in which each function is ten bytes long.
const MAIN: usize = 10;
const EXEC: usize = 100;
const CORE: usize = 110;
const DISPATCH: usize = 120;
const HASH_AREF: usize = 130;
const ARY_EACH: usize = 140;
const HOOK: usize = 200;
const EXTENSION: usize = 300;
const HELPER: usize = 310;
const OTHER_EXTENSION: usize = 320;
const JIT: usize = 900;

const METHOD: VmFrame = VmFrame { finish: false, visible: true, c_function: None };
const ENTRY: VmFrame = VmFrame { finish: true, ..METHOD };

fn c_method(function: usize) -> VmFrame {
    VmFrame { c_function: Some(function), ..METHOD }
}

struct Process;

impl Code for Process {
    fn lasting_address(&self, address: usize) -> Option<usize> {
        (address < JIT).then_some(address)
    }

    fn function_at(&self, address: usize) -> Option<Range<usize>> {
        self.lasting_address(address / 10 * 10).map(|start| start..start + 10)
    }
}

fn whole<'a>(ruby: &'a [VmFrame], native: &'a [usize]) -> Capture<'a> {
    Capture { ruby, ruby_is_cut: false, native, native_is_complete: true, origin: Origin::Signal }
}

const LANDMARKS: Landmarks =
    Landmarks { libruby: 100..200, rb_vm_exec: EXEC..CORE, vm_exec_core: CORE..DISPATCH, profiler: HOOK..EXTENSION };

fn weave(capture: Capture) -> (Vec<Woven>, Engine) {
    let mut out = vec![Cut];
    let engine = LANDMARKS.weave(&Process, capture, &mut out);
    (out, engine)
}

#[test]
fn work_in_libruby_shows_under_the_newest_method() {
    for (runner, engine) in [(CORE, Engine::Interpreter), (JIT, Engine::Jit)] {
        let woven = weave(whole(&[ENTRY, METHOD], &[MAIN, DISPATCH, EXEC, runner, HASH_AREF]));
        assert_eq!(woven, (vec![Ruby(0), Ruby(1), Native(HASH_AREF)], engine));
    }
}

#[test]
fn c_methods_that_call_each_other_keep_their_own_functions() {
    let ruby = [ENTRY, c_method(EXTENSION), c_method(OTHER_EXTENSION)];
    let expected = [Ruby(0), Ruby(1), Native(EXTENSION), Ruby(2)];
    let (called, _) = weave(whole(&ruby, &[MAIN, EXEC, CORE, DISPATCH, EXTENSION, DISPATCH, OTHER_EXTENSION]));
    assert_eq!(called, [&expected[..], &[Native(OTHER_EXTENSION)]].concat());
    let (tail_called, _) = weave(whole(&ruby, &[MAIN, EXEC, CORE, DISPATCH, EXTENSION, DISPATCH, HELPER]));
    assert_eq!(tail_called, [&expected[..], &[Native(DISPATCH), Native(HELPER)]].concat());
}

#[test]
fn a_hook_and_what_it_calls_are_left_out() {
    let native = [MAIN, EXEC, CORE, EXTENSION, HASH_AREF, HOOK, HELPER];
    let (woven, _) = weave(Capture { origin: Origin::Hook, ..whole(&[ENTRY, c_method(EXTENSION)], &native) });
    assert_eq!(woven, [Ruby(0), Ruby(1), Native(EXTENSION), Native(HASH_AREF)]);
}

#[test]
fn a_frame_that_is_being_entered_or_left_stays_in_order() {
    let (ruby, native) = ([ENTRY, c_method(EXTENSION), ENTRY], [MAIN, EXEC, CORE, EXTENSION, DISPATCH, EXEC]);
    assert_eq!(weave(whole(&ruby, &native[..5])).0, [Ruby(0), Ruby(1), Native(EXTENSION), Ruby(2)]);
    assert_eq!(weave(whole(&ruby[..2], &native)).0, [Ruby(0), Ruby(1), Native(EXTENSION)]);
}

#[test]
fn lost_native_frames_are_marked() {
    let ruby = [ENTRY, ENTRY, c_method(EXTENSION)];
    let capture = Capture { native_is_complete: false, ..whole(&ruby, &[HELPER]) };
    assert_eq!(weave(capture).0, [Ruby(0), Ruby(1), Ruby(2), Cut, Native(HELPER)]);
    assert_eq!(weave(Capture { native: &[], ..capture }).0, [Ruby(0), Ruby(1), Ruby(2)]);
}

#[test]
fn a_thread_without_ruby_shows_its_native_frames() {
    assert_eq!(weave(whole(&[], &[MAIN, HELPER, JIT])).0, [Native(MAIN), Native(HELPER)]);
}

#[test]
fn plumbing_is_told_from_work() {
    assert!(
        ["vm_sendish", "rb_yield", "thread_sched_to_running", "libruby.so.3.3+0x1f20"].into_iter().all(is_plumbing)
    );
    assert!(!["rb_hash_aref", "rb_str_split_m", "onig_search", "rb_nogvl", "rb_caller"].into_iter().any(is_plumbing));
}

/// Both stacks of a program, and the one that they should weave into.
#[derive(Debug, Default)]
struct Program {
    ruby: Vec<VmFrame>,
    native: Vec<usize>,
    woven: Vec<Woven>,
}

impl Program {
    fn push_ruby(&mut self, frame: VmFrame) {
        self.woven.extend(frame.visible.then_some(Ruby(self.ruby.len())));
        self.ruby.push(frame);
    }

    fn push_shown(&mut self, address: usize) {
        self.native.push(address);
        self.woven.push(Native(address));
    }
}

fn programs() -> impl Strategy<Value = Program> {
    let c_call = (prop::sample::select(vec![ARY_EACH, EXTENSION, OTHER_EXTENSION]), 0..3usize);
    let run = (vec(any::<bool>(), 0..3), prop::sample::select(vec![CORE, JIT]), vec(c_call, 0..3));
    vec(run, 0..8).prop_map(|runs| {
        let mut program = Program { native: vec![MAIN, MAIN, DISPATCH], ..Program::default() };
        for (methods, runner, c_calls) in runs {
            program.push_ruby(ENTRY);
            methods.into_iter().for_each(|visible| program.push_ruby(VmFrame { visible, ..METHOD }));
            program.native.extend([EXEC, runner, DISPATCH]);
            for (function, helpers) in c_calls {
                program.push_ruby(c_method(function));
                if function == ARY_EACH {
                    program.native.push(function)
                } else {
                    program.push_shown(function)
                }
                (0..helpers).for_each(|_| program.push_shown(HELPER));
                program.native.push(DISPATCH);
            }
        }
        program.push_ruby(ENTRY);
        program.native.extend([EXEC, CORE]);
        program.push_shown(HASH_AREF);
        program
    })
}

fn any_frame() -> impl Strategy<Value = VmFrame> {
    (any::<bool>(), any::<bool>(), prop::option::of(any_address())).prop_map(|(finish, visible, c_function)| VmFrame {
        finish,
        visible,
        c_function,
    })
}

fn any_address() -> impl Strategy<Value = usize> {
    prop_oneof![2 => Just(EXEC), 4 => 90..330usize, 1 => any::<usize>()]
}

fn is_subsequence(part: impl IntoIterator<Item = Woven>, whole: impl IntoIterator<Item = Woven>) -> bool {
    let mut whole = whole.into_iter();
    part.into_iter().all(|frame| whole.any(|other| other == frame))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whole_stacks_weave_in_their_true_order(program in programs()) {
        prop_assert_eq!(weave(whole(&program.ruby, &program.native)).0, program.woven);
    }

    #[test]
    fn what_follows_a_seam_weaves_alone_as_it_does_in_the_whole(Program { ruby, native, woven } in programs()) {
        let mut seams = Vec::new();
        prop_assert!(!LANDMARKS.find_seams(whole(&ruby[1..], &native), &mut seams));
        prop_assert!(LANDMARKS.find_seams(whole(&ruby, &native), &mut seams));
        for seam in seams {
            let (rest, _) = weave(whole(&ruby[seam.ruby..], &native[seam.native..]));
            let rest = rest.into_iter().map(|frame| if let Ruby(index) = frame { Ruby(seam.ruby + index) } else { frame });
            prop_assert!(rest.eq(woven.iter().copied().skip_while(|&frame| frame != Ruby(seam.ruby))));
        }
    }

    #[test]
    fn a_cut_leaves_the_newer_runs_as_they_were(program in programs(), lost in any::<prop::sample::Index>()) {
        let native = &program.native[lost.index(program.native.len())..];
        let (woven, _) = weave(Capture { native_is_complete: false, ..whole(&program.ruby, native) });
        prop_assert_eq!(woven.iter().filter(|&&frame| frame == Cut).count(), 1);

        let whole_runs = native.iter().filter(|&&address| address == EXEC).count();
        let entries = (0..program.ruby.len()).rev().filter(|&index| program.ruby[index].finish);
        let oldest = entries.take(whole_runs).last().map_or(Native(HASH_AREF), Ruby);
        let from_oldest = |stack: &[Woven]| stack.iter().copied().skip_while(|&frame| frame != oldest).collect::<Vec<_>>();
        prop_assert_eq!(from_oldest(&woven), from_oldest(&program.woven));
    }

    #[test]
    fn any_stacks_keep_every_ruby_frame_and_invent_nothing(
        ruby in vec(any_frame(), 0..12),
        native in vec(any_address(), 0..16),
        (ruby_is_cut, native_is_complete) in any::<(bool, bool)>(),
        origin in prop::sample::select(vec![Origin::Signal, Origin::Hook]),
    ) {
        let (woven, _) = weave(Capture { ruby: &ruby, ruby_is_cut, native: &native, native_is_complete, origin });
        let (ruby_frames, others): (Vec<_>, Vec<_>) = woven.into_iter().partition(|frame| matches!(frame, Ruby(_)));
        prop_assert_eq!(ruby_frames, visible(&ruby, 0..ruby.len()).collect::<Vec<_>>());
        prop_assert!(is_subsequence(others, [Cut].into_iter().chain(native.into_iter().map(Native))));
    }
}
