//! Which of libruby's functions a Ruby programmer need not see.

/// Dispatching calls and blocks, and protecting them.
const CALLS: &[&str] = &[
    "vm_*",
    "rb_vm_*",
    "call_cfunc_*",
    "ractor_safe_call_cfunc_*",
    "builtin_*",
    "CALLER_SETUP_ARG",
    "rb_optimized_call",
    "invoke_*",
    "jit_exec*",
    "rb_call0",
    "rb_call",
    "rb_funcall*",
    "rb_check_funcall*",
    "rb_yield*",
    "yield_*",
    "rb_block_call*",
    "rb_iterate*",
    "iterate_method",
    "send_internal*",
    "stack_check",
    "rb_ec_*",
    "rb_ensure",
    "rb_protect",
    "rb_rescue*",
    "rb_vrescue2",
    "rb_catch_*",
    "exec_recursive*",
    "rb_exec_recursive*",
];

/// Starting the process, a thread or a fiber.
const START_UP: &[&str] = &[
    "main",
    "rb_main",
    "ruby_run_node",
    "nt_start*",
    "co_start",
    "call_thread_start_func_2",
    "thread_start_func_*",
    "thread_do_start*",
    "fiber_entry",
    "rb_fiber_start",
];

/// The way from an event in the VM to the hook in which pf2 reads the stack.
const HOOKS: &[&str] = &[
    "thread_sched_*",
    "blocking_region_*",
    "unblock_function_*",
    "rb_thread_execute_hooks",
    "rb_exec_event_hooks",
    "exec_event_hooks*",
    "exec_hooks_*",
    "tp_call_trace",
    "rb_postponed_job_flush",
    "rb_threadptr_execute_interrupts",
    "rb_thread_schedule_limits",
    "gc_event_hook*",
    "rb_gc_event_hook",
];

/// The way from the call that allocates to the start of a collection, whose time is told apart by its state.
const ALLOCATION: &[&str] = &[
    "newobj_*",
    "rb_newobj_of",
    "rb_wb_protected_newobj_of",
    "rb_wb_unprotected_newobj_of",
    "rb_gc_impl_new_obj",
    "heap_next_free_page",
    "heap_prepare",
    "objspace_malloc_increase*",
    "garbage_collect*",
    "gc_start",
    "gc_continue",
    "gc_rest",
    "gc_enter",
    "gc_exit",
];

/// The insides of the JIT compilers, and of the Rust library that they use.
const COMPILERS: &[&str] = &["yjit::*", "zjit::*", "<*", "core::*", "alloc::*", "std::*", "hashbrown::*", "__rust*"];

/// The ways into a compiler from JIT code, which stand for all the time that it takes.
const COMPILER_ENTRIES: &[&str] =
    &["yjit::core::branch_stub_hit", "yjit::core::entry_stub_hit", "zjit::codegen::function_stub_hit"];

/// Whether to hide a function of libruby's. Its time then counts as its caller's own.
pub fn is_plumbing(name: &str) -> bool {
    let matches =
        |pattern: &&str| pattern.strip_suffix('*').map_or(name == *pattern, |prefix| name.starts_with(prefix));
    let is_listed = || [CALLS, START_UP, HOOKS, ALLOCATION, COMPILERS].into_iter().flatten().any(matches);
    // In a stripped libruby, plumbing cannot be told from work, and only the exported functions say anything.
    name.contains("+0x") || (is_listed() && !COMPILER_ENTRIES.contains(&name))
}
