//! `Pf2::Tracker`: the native half of labels, annotations and VM events. Any Ractor may call it.

use magnus::{Error, Module, Object, RModule, RString, Ruby, Value, function, method};
use pf2_capture::clock;

use crate::sampler::events::labels;
use crate::sampler::events::prepared::PreparedSpan;
use crate::sampler::events::spans::{self, VmHappening};
use crate::sampler::{LIVE, notice_eval, rename_thread};

pub fn define(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    define_prepared_span(ruby, pf2)?;
    let tracker = pf2.define_module("Tracker")?;
    // SAFETY: only sets a flag that the definitions read. What these methods share is behind locks.
    unsafe { rb_sys::rb_ext_ractor_safe(true) };
    let defined = define_methods(tracker);
    // SAFETY: as above.
    unsafe { rb_sys::rb_ext_ractor_safe(false) };
    defined
}

fn define_prepared_span(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    let class = pf2.define_class("PreparedSpan", ruby.class_object())?;
    // Left for later, magnus looks the class up by a call that panics if an interrupt arrives.
    <PreparedSpan as magnus::TypedData>::class(ruby);
    class.define_singleton_method("new", function!(PreparedSpan::new, 2))?;
    class.define_method("since", method!(PreparedSpan::since, 1))
}

fn define_methods(tracker: RModule) -> Result<(), Error> {
    tracker.define_singleton_method("now", function!(clock::now, 0))?;
    tracker.define_singleton_method("wanted?", function!(spans::are_wanted, 0))?;
    tracker.define_singleton_method("new_labels", function!(labels::new_scope, 2))?;
    tracker.define_singleton_method("enter_labels", function!(labels::enter, 1))?;
    tracker.define_singleton_method("leave_labels", function!(labels::leave, 2))?;
    tracker.define_singleton_method("mark", function!(spans::mark, 2))?;
    tracker.define_singleton_method("count", function!(spans::count, 2))?;
    tracker.define_singleton_method("span_since", function!(spans::since, 3))?;
    tracker.define_singleton_method("begin_span", function!(spans::begin, 3))?;
    tracker.define_singleton_method("end_span", function!(spans::end_latest, 0))?;
    tracker.define_singleton_method("end_block", function!(spans::end_block, 2))?;
    tracker.define_singleton_method("compiled", function!(compiled, 2))?;
    tracker.define_singleton_method("class_defined", function!(class_defined, 1))?;
    tracker.define_singleton_method("thread_renamed", function!(thread_renamed, 2))?;
    tracker.define_singleton_method("ractor_attempted", function!(ractor_attempted, 0))?;
    tracker.define_singleton_method("continuations_loaded", function!(continuations_loaded, 0))
}

fn compiled(ruby: &Ruby, path: RString, evaluated_bytes: Option<usize>) {
    evaluated_bytes.into_iter().for_each(notice_eval);
    spans::vm_happening(ruby, if evaluated_bytes.is_some() { VmHappening::Compile } else { VmHappening::Load }, path);
}

fn class_defined(ruby: &Ruby, name: RString) {
    spans::vm_happening(ruby, VmHappening::Class, name);
}

fn thread_renamed(thread: Value, name: Value) {
    rename_thread(thread, name);
}

fn ractor_attempted() {
    LIVE.notice_ractors();
}

fn continuations_loaded() {
    LIVE.notice_continuations();
}
