//! Raw frames and classes as text. Callers keep the objects pinned. This allocates, but lets no other thread run.

use std::ffi::c_uint;
use std::sync::LazyLock;

use magnus::rb_sys::FromRawValue;
use magnus::{RString, Ruby, Value};
use pf2_capture::record::RubyFrame;
use rb_sys::VALUE;

use super::memory::Direct;
use super::{to_utf8, view};

/// A method, block or file as a backtrace would show it.
pub struct Code {
    /// `block in `, or nothing.
    pub prefix: String,
    /// `Post#` or `Post.`, or nothing where the owner has no lasting name.
    pub owner: String,
    pub name: String,
    /// A method written in C has none.
    pub path: Option<String>,
}

type LineAt = unsafe extern "C" fn(iseq: VALUE, index: usize) -> c_uint;

/// Exported, but not public API.
static LINE_AT: LazyLock<Option<LineAt>> = LazyLock::new(|| {
    // SAFETY: the name ends in NUL, and every Ruby that has the function gives it this signature.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"rb_iseq_line_no".as_ptr())) }
});

pub fn can_find_lines() -> bool {
    LINE_AT.is_some()
}

/// The objects to ask about the frame's code and its method. Anything else would abort the process.
fn objects(_: &Ruby, frame: RubyFrame) -> (Option<VALUE>, Option<VALUE>) {
    if frame.has(RubyFrame::FROM_API) {
        return (Some(frame.iseq()), Some(frame.iseq()));
    }
    // SAFETY: only a checked view makes such frames, and their objects are pinned.
    let memory = &mut unsafe { Direct::new() };
    let method = view::is_method(memory, frame.method).then_some(frame.method);
    (view::is_iseq(memory, frame.iseq()).then_some(frame.iseq()), method)
}

fn text(ask: unsafe extern "C" fn(VALUE) -> VALUE, object: VALUE) -> Option<String> {
    // SAFETY: callers pass an object of the kind that `ask` takes, and hold the GVL.
    RString::from_value(unsafe { Value::from_raw(ask(object)) }).map(to_utf8)
}

/// For a frame from the public API.
pub fn is_ruby_code(frame: &RubyFrame) -> bool {
    *frame != RubyFrame::CUT && text(rb_sys::rb_profile_frame_path, frame.iseq()).is_some()
}

pub fn code(ruby: &Ruby, frame: RubyFrame) -> Option<Code> {
    let (iseq, method) = objects(ruby, frame);
    let object = iseq.or(method)?;
    let path = text(rb_sys::rb_profile_frame_path, object);
    let method_name = text(rb_sys::rb_profile_frame_method_name, object);
    let label = text(rb_sys::rb_profile_frame_label, object).or(method_name.clone())?;
    let mut label = label.as_str();
    while let Some(rest) = label.strip_prefix("rescue in ").or(label.strip_prefix("ensure in ")) {
        label = rest;
    }
    let in_method = method_name.as_deref().and_then(|name| Some((label.strip_suffix(name)?, name)));
    let (prefix, name) = in_method.unwrap_or(("", label));
    let owner = in_method.and(method).and_then(owner).unwrap_or_default();
    Some(Code { prefix: prefix.into(), owner, name: name.into(), path })
}

fn owner(method: VALUE) -> Option<String> {
    let class = text(rb_sys::rb_profile_frame_classpath, method).filter(|class| is_lasting(class))?;
    // SAFETY: as for `text`.
    let is_singleton = rb_sys::TEST(unsafe { rb_sys::rb_profile_frame_singleton_method_p(method) });
    Some(class + if is_singleton { "." } else { "#" })
}

/// Other names have an address in them.
fn is_lasting(class: &str) -> bool {
    !class.contains("#<")
}

pub fn line(ruby: &Ruby, frame: RubyFrame) -> Option<u32> {
    let iseq = objects(ruby, frame).0?;
    let exact = if frame.has(RubyFrame::FROM_API) {
        Some(frame.place as u32)
    } else {
        // SAFETY: as in `objects`.
        let index = view::instruction_index(&mut unsafe { Direct::new() }, iseq, frame.place);
        // SAFETY: the index lies within the iseq.
        index.zip(*LINE_AT).map(|(index, line_at)| unsafe { line_at(iseq, index) })
    };
    // SAFETY: as for `text`.
    let first = || magnus::Fixnum::from_value(unsafe { Value::from_raw(rb_sys::rb_profile_frame_first_lineno(iseq)) });
    let is_line = |line: &u32| (1..=i32::MAX as u32).contains(line);
    exact.filter(is_line).or_else(|| first()?.to_u32().ok().filter(is_line))
}

/// `class` is 0 for the VM's internal objects.
pub fn class_name(_: &Ruby, class: VALUE) -> String {
    // SAFETY: any other value is a pinned class.
    let real = if class == 0 { 0 } else { unsafe { rb_sys::rb_class_real(class) } };
    if real == 0 {
        return "(VM internal)".into();
    }
    text(rb_sys::rb_mod_name, real).filter(|name| is_lasting(name)).unwrap_or_else(|| "(anonymous class)".into())
}
