/* What the kernel and the VM charge any profiler before it does anything: signals and hooks that only count. */
#include <ruby.h>
#include <ruby/debug.h>
#include <ruby/thread.h>

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long calls;
static void (*undo)(void);
static timer_t timer;
static int task_clock;
static rb_internal_thread_event_hook_t *thread_hook;

static void on_signal(int number) { calls++; }
static void on_thread_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *own) { calls++; }
static void on_allocation(VALUE own, void *event) { calls++; }

static void delete_timer(void) { timer_delete(timer); }
static void close_task_clock(void) { close(task_clock); }
static void remove_thread_hook(void) { rb_internal_thread_remove_event_hook(thread_hook); }
static void remove_allocation_hook(void) { rb_remove_event_hook((rb_event_hook_func_t)on_allocation); }

static VALUE started(void (*undo_it)(void)) {
    calls = 0;
    undo = undo_it;
    return Qnil;
}

static VALUE start_timer(clockid_t clock, VALUE nanos) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
    struct timespec period = {0, NUM2LONG(nanos)};
    if (timer_create(clock, &event, &timer) != 0) rb_sys_fail("timer_create");
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    return started(delete_timer);
}

static VALUE start_wall_timer(VALUE self, VALUE nanos) { return start_timer(CLOCK_MONOTONIC, nanos); }
static VALUE start_cpu_timer(VALUE self, VALUE nanos) { return start_timer(CLOCK_THREAD_CPUTIME_ID, nanos); }

static VALUE start_task_clock(VALUE self, VALUE nanos) {
    struct perf_event_attr event = {.size = sizeof event, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1,
                                    .config = PERF_COUNT_SW_TASK_CLOCK, .sample_period = NUM2LONG(nanos)};
    task_clock = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (task_clock < 0) rb_sys_fail("perf_event_open");
    fcntl(task_clock, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
    fcntl(task_clock, F_SETSIG, SIGPROF);
    fcntl(task_clock, F_SETFL, O_ASYNC);
    return started(close_task_clock);
}

static VALUE start_thread_hook(VALUE self, VALUE nanos) {
    thread_hook = rb_internal_thread_add_event_hook(on_thread_event, RUBY_INTERNAL_THREAD_EVENT_MASK, NULL);
    return started(remove_thread_hook);
}

static VALUE start_allocation_hook(VALUE self, VALUE nanos) {
    rb_add_event_hook2((rb_event_hook_func_t)on_allocation, RUBY_INTERNAL_EVENT_NEWOBJ, Qnil,
                       RUBY_EVENT_HOOK_FLAG_SAFE | RUBY_EVENT_HOOK_FLAG_RAW_ARG);
    return started(remove_allocation_hook);
}

static VALUE stop(VALUE self) {
    undo();
    return LONG2NUM(calls);
}

void Init_floor(void) {
    VALUE floor = rb_define_module("Floor");
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
    rb_define_singleton_method(floor, "wall_timer", start_wall_timer, 1);
    rb_define_singleton_method(floor, "cpu_timer", start_cpu_timer, 1);
    rb_define_singleton_method(floor, "task_clock", start_task_clock, 1);
    rb_define_singleton_method(floor, "thread_hook", start_thread_hook, 1);
    rb_define_singleton_method(floor, "allocation_hook", start_allocation_hook, 1);
    rb_define_singleton_method(floor, "stop", stop, 0);
}
