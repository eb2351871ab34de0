//! Finds `rb_vm_exec` and `vm_exec_core`, which libruby does not export and may have no names for.
//!
//! C calls Ruby by two different routes, and Ruby calls back into C. The function in which the two native stacks meet
//! again is `rb_vm_exec`, and the one that it calls is `vm_exec_core`.

use std::ops::Range;
use std::sync::{Arc, mpsc};

use magnus::block::Proc;
use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use pf2_capture::unwind::{Method, Registers, StackBounds, Unwinder};
use pf2_native::code::Modules;
use pf2_profile::weave::Landmarks;

pub fn find_loop(ruby: &Ruby, modules: &Arc<Modules>, landmarks: Landmarks) -> Result<Landmarks, Error> {
    let stacks = take_routes(ruby, Arc::clone(modules))?;
    let [by_eval, by_proc] = stacks.map(|stack| route_of(&stack, modules, &landmarks.profiler));
    let parting = by_eval.iter().zip(&by_proc).take_while(|(one, other)| one == other).count();
    let mut from_exec = by_proc.into_iter().skip(parting).skip_while(|function| !by_eval[parting..].contains(function));
    let rb_vm_exec = from_exec.next().unwrap_or_default();
    // Missing under a JIT that compiles everything at once, where little runs in the interpreter anyway.
    let vm_exec_core = from_exec.next().unwrap_or_default();
    Ok(Landmarks { rb_vm_exec, vm_exec_core, ..landmarks })
}

/// The native stacks of a C block when it is called from `instance_eval`, and from a Proc.
fn take_routes(ruby: &Ruby, modules: Arc<Modules>) -> Result<[Vec<usize>; 2], Error> {
    let (sender, stacks) = mpsc::channel();
    let mut unwinder = Unwinder::new(Method::Framehop);
    let probe = ruby.proc_from_fn(move |_, _, _| {
        let stack = unwinder.unwind(modules.map(), Registers::here(), &StackBounds::default());
        sender.send(stack.addresses.to_vec()).is_ok()
    });
    let again: Proc = probe.funcall("instance_eval", ("call; -> { call }",))?;
    again.call::<_, Value>(())?;
    Ok([(); 2].map(|()| stacks.try_recv().unwrap_or_default()))
}

/// The functions between the last two visits to pf2's own code, as far as any JIT code, which calls a C block by way
/// of the same functions that call a Proc.
fn route_of(stack: &[usize], modules: &Modules, profiler: &Range<usize>) -> Vec<Range<usize>> {
    let route = stack.rsplit(|address| profiler.contains(address)).find(|part| !part.is_empty());
    route.unwrap_or_default().iter().map_while(|&address| modules.function_at(address)).collect()
}
