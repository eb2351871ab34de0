//! Stacks through the public API, for when the private view cannot be trusted.

use pf2_capture::record::{MAX_RUBY_FRAMES, RubyFrame};
use rb_sys::VALUE;

/// Fills `out` from the root, and returns that part of it. A stack that does not fit loses its root.
///
/// # Safety
/// `thread` is a live Thread that is parked or is the caller, stopped at a safe point: never inside a signal handler.
pub unsafe fn walk(thread: VALUE, out: &mut [RubyFrame]) -> &[RubyFrame] {
    let (mut frames, mut lines) = ([0; MAX_RUBY_FRAMES], [0; MAX_RUBY_FRAMES]);
    let limit = out.len().min(MAX_RUBY_FRAMES);
    // SAFETY: the contract; both buffers have room for `limit`.
    let count = unsafe {
        rb_sys::rb_profile_thread_frames(thread, 0, limit as _, frames.as_mut_ptr(), lines.as_mut_ptr()) as usize
    };
    for (place, (&frame, &line)) in out.iter_mut().zip(frames.iter().zip(&lines).take(count).rev()) {
        *place = RubyFrame { code: frame | RubyFrame::FROM_API, method: 0, place: line.max(0) as u64 };
    }
    if count == limit {
        out[0] = RubyFrame::CUT;
    }
    &out[..count]
}
