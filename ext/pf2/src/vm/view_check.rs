//! Decides whether `view` matches the running Ruby.

use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, Module, Ruby, Value};
use pf2_capture::record::{MAX_RUBY_FRAMES, RubyFrame};

use super::hooks::{current_thread, view_of};
use super::memory::Checked;
use super::{naming, public_frames};

/// Puts blocks and a C method on top of the methods that led here.
const KNOWN_STACK: &str = "->(probe) { [0].flat_map { [probe.call] }.first }";

/// An error is the program's own, such as a timeout that arrived meanwhile.
pub fn view_matches(ruby: &Ruby) -> Result<bool, Error> {
    let version: Vec<u32> = ruby
        .class_object()
        .const_get::<_, String>("RUBY_VERSION")?
        .split('.')
        .filter_map(|part| part.parse().ok())
        .collect();
    // Before 3.3.4 a frame could be published ahead of its contents.
    if !matches!(version[..], [3, 3, 4..=u32::MAX] | [3, 4, _] | [4, 0, _]) || !naming::can_find_lines() {
        return Ok(false);
    }
    let probe = ruby.proc_from_fn(|ruby: &Ruby, _: &[Value], _| both_walks_agree(ruby));
    Ok(ruby.eval::<Value>(KNOWN_STACK)?.funcall::<_, _, Value>("call", (probe,))?.as_raw() == ruby.qtrue().as_raw())
}

fn both_walks_agree(ruby: &Ruby) -> bool {
    let (thread, memory) = (current_thread(), &mut Checked::default());
    let mut buffers = [(); 2].map(|()| vec![RubyFrame::default(); MAX_RUBY_FRAMES]);
    let [private, public] = &mut buffers;
    // SAFETY: the thread is this one, and holds the GVL.
    let (view, public) = unsafe { (view_of(thread), public_frames::walk(thread, public)) };
    let Some(private) = view.walk(memory, &[], private).filter(|_| view.object(memory) == Some(thread)) else {
        return false;
    };
    // The public walk shows a C method again for each block written in C, and the two cut deep stacks differently.
    let in_ruby = |frames: &[RubyFrame], is_ruby: fn(&RubyFrame) -> bool| -> Vec<RubyFrame> {
        frames.iter().rev().take(64).copied().filter(is_ruby).take(8).collect()
    };
    let (private, public) = (in_ruby(private, |frame| frame.iseq() != 0), in_ruby(public, naming::is_ruby_code));
    let is_same = |(ours, theirs): (&RubyFrame, &RubyFrame)| {
        [ours.iseq(), ours.method].contains(&theirs.iseq())
            && (theirs.place == 0 || naming::line(ruby, *ours) == naming::line(ruby, *theirs))
    };
    private.len() >= 3 && public.len() >= 3 && private.iter().zip(&public).all(is_same)
}
