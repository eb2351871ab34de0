//! Which of libruby's functions a Ruby programmer need not see.

/// Dispatching calls and blocks, and protecting them.
const CALLS: &[&str] = &[
    "vm_*",
    "rb_vm_*",
    "call_cfunc_*",
    "ractor_safe_call_cfunc_*",
    "builtin_invoker*",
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
    "nt_start_func",
    "co_start",
    "call_thread_start_func_2",
    "thread_start_func_*",
    "thread_do_start*",
    "fiber_entry",
    "rb_fiber_start",
];

/// The way from releasing the GVL, allocating or collecting to the hook in which pf2 reads the stack.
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
    "gc_event_hook*",
    "rb_gc_event_hook",
    "gc_enter",
    "gc_exit",
];

/// Whether to hide a function of libruby's. Its time then counts as its caller's own.
pub fn is_plumbing(name: &str) -> bool {
    let matches =
        |pattern: &&str| pattern.strip_suffix('*').map_or(name == *pattern, |prefix| name.starts_with(prefix));
    // In a stripped libruby, plumbing cannot be told from work, and only the exported functions say anything.
    name.contains("+0x") || [CALLS, START_UP, HOOKS].into_iter().flatten().any(matches)
}
