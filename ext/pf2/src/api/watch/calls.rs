//! The watched calls that are under way, one stack for each fiber.

use std::mem;
use std::time::{Duration, Instant};

use rb_sys::VALUE;
use rustc_hash::FxHashMap;

use super::vm::{Frame, FrameId};

pub struct Call {
    pub method: usize,
    /// The class of the exception that is on its way out. A return event does not say why the frame is ending.
    pub exception: Option<VALUE>,
    /// The class of the value that a `return` in one of the method's blocks is carrying out.
    pub result: Option<VALUE>,
    /// A `retry` that goes back to the method's first instruction fires the call event again.
    pub retried: bool,
    frame: FrameId,
    start: Instant,
    self_time_before: Duration,
    total_time_before: Duration,
}

pub struct Finished {
    pub call: Call,
    pub self_time: Duration,
    /// Without what recursive calls have added already.
    pub total_time: Duration,
}

/// A call's time is what has passed, less what was handed out meanwhile. So a call that ends without an event, as in a
/// stack overflow, leaves its time to its caller and upsets nothing.
#[derive(Default)]
pub struct Stack {
    calls: Vec<Call>,
    self_time: Duration,
    total_times: FxHashMap<usize, Duration>,
}

impl Stack {
    pub fn is_retrying(&mut self, frame: &Frame) -> bool {
        self.innermost(frame).is_some_and(|call| call.retried && call.frame == frame.id())
    }

    pub fn enter(&mut self, frame: &Frame, method: usize) {
        while self.innermost(frame).is_some_and(|call| call.frame == frame.id()) {
            self.calls.pop();
        }
        self.calls.push(Call {
            method,
            exception: None,
            result: None,
            retried: false,
            frame: frame.id(),
            self_time_before: self.self_time,
            total_time_before: self.total_times.get(&method).copied().unwrap_or_default(),
            start: Instant::now(),
        });
    }

    /// There is nothing to finish if the call began before the watch.
    pub fn leave(&mut self, frame: &Frame) -> Option<Finished> {
        let now = Instant::now();
        self.innermost(frame)?;
        let call = self.calls.pop_if(|call| call.frame == frame.id())?;
        let elapsed = now - call.start;
        let hand_out = |so_far: &mut Duration, before: Duration| {
            let share = elapsed.saturating_sub(*so_far - before);
            *so_far += share;
            share
        };
        let self_time = hand_out(&mut self.self_time, call.self_time_before);
        let total_time = hand_out(self.total_times.entry(call.method).or_default(), call.total_time_before);
        Some(Finished { call, self_time, total_time })
    }

    /// Forgets calls whose frames have gone: those of an overflow, or of a dead fiber whose address is in use again.
    pub fn innermost(&mut self, frame: &Frame) -> Option<&mut Call> {
        while self.calls.pop_if(|call| !frame.is_within(call.frame)).is_some() {}
        self.calls.last_mut()
    }

    /// The call that a `return` or `retry` in this frame belongs to.
    pub fn enclosing(&mut self, frame: &Frame) -> Option<&mut Call> {
        self.calls.iter_mut().rev().find(|call| frame.is_scoped_in(call.frame))
    }
}

#[derive(Default)]
pub struct Fibers {
    current: (usize, Stack),
    /// Only those inside a watched call.
    others: FxHashMap<usize, Stack>,
}

impl Fibers {
    pub fn stack(&mut self, frame: &Frame) -> &mut Stack {
        let fiber = frame.fiber();
        if self.current.0 != fiber {
            let (previous, stack) =
                mem::replace(&mut self.current, (fiber, self.others.remove(&fiber).unwrap_or_default()));
            if !stack.calls.is_empty() {
                self.others.insert(previous, stack);
            }
        }
        &mut self.current.1
    }

    pub fn classes(&self) -> impl Iterator<Item = VALUE> {
        let calls = self.others.values().chain([&self.current.1]).flat_map(|stack| &stack.calls);
        calls.flat_map(|call| [call.exception, call.result]).flatten()
    }
}
