//! Turns TracePoint events into counts. Nothing here calls Ruby code or allocates a Ruby object.

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use magnus::rb_sys::{FromRawValue, protect};
use magnus::{Error, RTypedData, Value};
use parking_lot::Mutex;
use rb_sys::ruby_value_type::{RUBY_T_ARRAY, RUBY_T_CLASS, RUBY_T_HASH, RUBY_T_MODULE, RUBY_T_OBJECT};
use rb_sys::{Qnil, RB_TYPE, RUBY_EVENT_CALL, RUBY_EVENT_LINE, RUBY_EVENT_RAISE, RUBY_EVENT_RETURN, VALUE};

use super::calls::Fibers;
use super::code::{Code, Exit, Shape};
use super::counts::{Counts, Tally};
use super::vm::Frame;

#[derive(Clone, Copy)]
pub enum Target {
    Code(usize),
    /// The VM reports the calls of a method made by `define_method` to the method, not to its code.
    Calls(usize),
    Raises,
}

pub struct Hook {
    pub state: Arc<Mutex<State>>,
    pub target: Target,
}

impl Hook {
    /// # Safety
    /// The hook must outlive the TracePoint.
    pub unsafe fn tracepoint(&self) -> Result<RTypedData, Error> {
        let events = match self.target {
            Target::Code(_) => RUBY_EVENT_CALL | RUBY_EVENT_RETURN | RUBY_EVENT_LINE,
            Target::Calls(_) => RUBY_EVENT_CALL | RUBY_EVENT_RETURN,
            Target::Raises => RUBY_EVENT_RAISE,
        };
        let data = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: the caller keeps `data` valid.
        let tracepoint = protect(|| unsafe { rb_sys::rb_tracepoint_new(Qnil.into(), events, Some(on_event), data) })?;
        // SAFETY: the VM has just made it.
        Ok(RTypedData::from_value(unsafe { Value::from_raw(tracepoint) }).expect("a TracePoint is typed data"))
    }

    /// # Safety
    /// `event` is being handled.
    unsafe fn handle(&self, event: *mut rb_sys::rb_trace_arg_t) {
        // SAFETY: the caller's promise; the exception and the return value are asked only of events that have one.
        unsafe {
            let frame = Frame::of(event);
            if let Target::Raises = self.target {
                return self.state.lock().raise(&frame, rb_sys::rb_tracearg_raised_exception(event));
            }
            let identity = (rb_sys::rb_tracearg_method_id(event), rb_sys::rb_tracearg_defined_class(event));
            let mut state = self.state.lock();
            let Some((method, first_site)) = state.locate(self.target, &frame, identity) else { return };
            let site = first_site.wrapping_add(frame.position());
            match rb_sys::rb_tracearg_event_flag(event) {
                RUBY_EVENT_LINE => state.run(&frame, method, site),
                RUBY_EVENT_CALL if first_site == 0 => state.enter(&frame, method),
                RUBY_EVENT_RETURN => state.leave(&frame, method, site, rb_sys::rb_tracearg_return_value(event)),
                _ => {}
            }
        }
    }
}

unsafe extern "C" fn on_event(tracepoint: VALUE, hook: *mut c_void) {
    // SAFETY: the VM calls this during an event, with the hook that `Hook::tracepoint` gave it.
    let handle = || unsafe { (*hook.cast::<Hook>()).handle(rb_sys::rb_tracearg_from_tracepoint(tracepoint)) };
    // A panic has printed its message, and must not take the program with it.
    catch_unwind(AssertUnwindSafe(handle)).unwrap_or_default();
}

struct Method {
    code: usize,
    counts: Counts,
}

#[derive(Default)]
pub struct State {
    codes: Vec<Code>,
    methods: Vec<Method>,
    fibers: Fibers,
}

impl State {
    pub fn add_code(&mut self, code: Code) -> usize {
        self.codes.push(code);
        self.codes.len() - 1
    }

    pub fn add_method(&mut self, code: usize, name: VALUE, owner: VALUE) -> usize {
        let counts = Counts::new(self.codes[code].parameters.len(), self.codes[code].exits.len());
        self.codes[code].methods.insert((name, owner), self.methods.len());
        self.methods.push(Method { code, counts });
        self.methods.len() - 1
    }

    pub fn counts(&self, method: usize) -> &Counts {
        &self.methods[method].counts
    }

    pub fn reset(&mut self) {
        self.fibers = Fibers::default();
        for Method { counts, .. } in &mut self.methods {
            *counts = Counts::new(counts.arguments.len(), counts.sites.len());
        }
    }

    pub fn release(&mut self) {
        self.fibers = Fibers::default();
        for event in self.codes.iter_mut().flat_map(|code| code.added_events.drain(..)) {
            // SAFETY: the code's iseqs have been marked ever since the events were added.
            unsafe { event.remove() };
        }
    }

    pub fn each_reference(&self, visit: impl FnMut(VALUE)) {
        let iseqs = self.codes.iter().flat_map(|code| code.first_sites.keys()).map(|iseq| iseq.0);
        let identities =
            self.codes.iter().flat_map(|code| code.methods.keys()).flat_map(|&(name, owner)| [name, owner]);
        let tallied = self.methods.iter().flat_map(|method| method.counts.classes());
        iseqs.chain(identities).chain(tallied).chain(self.fibers.classes()).for_each(visit);
    }

    /// The watched method that the frame belongs to, and the first site of the frame's body. Events also come from
    /// unwatched methods that share the code, and from methods that are defined inside it.
    fn locate(&self, target: Target, frame: &Frame, identity: (VALUE, VALUE)) -> Option<(usize, usize)> {
        let (code, only) = match target {
            Target::Code(code) => (&self.codes[code], None),
            Target::Calls(method) => (&self.codes[self.methods[method].code], Some(method)),
            Target::Raises => return None,
        };
        let method = *code.methods.get(&identity).filter(|&&method| only.is_none_or(|only| only == method))?;
        Some((method, if frame.iseq() == code.root { 0 } else { *code.first_sites.get(&frame.iseq())? }))
    }

    fn enter(&mut self, frame: &Frame, method: usize) {
        let stack = self.fibers.stack(frame);
        if stack.is_retrying(frame) {
            return;
        }
        let Method { code, counts } = &mut self.methods[method];
        counts.calls += 1;
        match type_of(frame.receiver()) {
            RUBY_T_CLASS | RUBY_T_MODULE => counts.module_receivers.add(frame.receiver()),
            _ => counts.receivers.add(class_of(frame.receiver())),
        }
        for (parameter, tally) in self.codes[*code].parameters.iter().zip(&mut counts.arguments) {
            // SAFETY: the frame runs the code's root, whose parameter this is.
            tally_argument(tally, unsafe { frame.local(parameter.local) }, parameter.shape);
        }
        stack.enter(frame, method);
    }

    fn run(&mut self, frame: &Frame, method: usize, site: usize) {
        let Method { code, counts } = &mut self.methods[method];
        let value = frame.top_of_stack();
        let counted = &mut counts.sites[site];
        counted.runs += 1;
        counted.truthy += u64::from(rb_sys::TEST(value));
        counted.nil += u64::from(rb_sys::NIL_P(value));

        let exit = self.codes[*code].exits[site];
        let stack = self.fibers.stack(frame);
        // If watched code is running, any exception has been caught, at least until it is thrown again.
        if let Some(call) = stack.innermost(frame) {
            call.exception = (exit == Some(Exit::Rethrow) && type_of(value) == RUBY_T_OBJECT).then(|| class_of(value));
        }
        if let Some(exit @ (Exit::Return | Exit::Retry)) = exit
            && let Some(call) = stack.enclosing(frame)
        {
            call.result = (exit == Exit::Return).then(|| class_of(value));
            call.retried |= exit == Exit::Retry;
        }
    }

    fn leave(&mut self, frame: &Frame, method: usize, site: usize, value: VALUE) {
        let stack = self.fibers.stack(frame);
        let Some(finished) = stack.leave(frame) else { return };
        let Method { code, counts } = &mut self.methods[method];
        counts.self_time += finished.self_time;
        counts.total_time += finished.total_time;

        if self.codes[*code].exits.get(site) == Some(&Some(Exit::Leave)) {
            return counts.results.add(class_of(value));
        }
        // Only a jump carries a value out.
        let exception = finished.call.exception.filter(|_| rb_sys::NIL_P(value));
        match (exception, finished.call.result) {
            (Some(class), _) => counts.exceptions.add(class),
            (None, Some(class)) => counts.results.add(class),
            (None, None) => counts.jumps += 1,
        }
        if let Some(caller) = stack.innermost(frame) {
            caller.exception = exception;
        }
    }

    fn raise(&mut self, frame: &Frame, exception: VALUE) {
        if let Some(call) = self.fibers.stack(frame).innermost(frame) {
            call.exception = Some(class_of(exception));
            self.methods[call.method].counts.raised.add(class_of(exception));
        }
    }
}

/// `*rest` and `**options` count what they hold: their own classes are never news.
fn tally_argument(tally: &mut Tally, argument: VALUE, shape: Shape) {
    unsafe extern "C" fn add_value(_key: VALUE, value: VALUE, tally: VALUE) -> c_int {
        // SAFETY: this is the tally that was passed below.
        unsafe { (*(tally as *mut Tally)).add(class_of(value)) };
        rb_sys::st_retval::ST_CONTINUE as c_int
    }

    // SAFETY: the types are checked, and the collections are only read.
    unsafe {
        match (shape, type_of(argument)) {
            (Shape::Single, _) => tally.add(class_of(argument)),
            (Shape::Array, RUBY_T_ARRAY) => (0..rb_sys::RARRAY_LEN(argument))
                .for_each(|index| tally.add(class_of(rb_sys::rb_ary_entry(argument, index)))),
            (Shape::Hash, RUBY_T_HASH) => rb_sys::rb_hash_foreach(argument, Some(add_value), &raw mut *tally as VALUE),
            _ => {}
        }
    }
}

fn type_of(value: VALUE) -> rb_sys::ruby_value_type {
    // SAFETY: the value is held by the frame that fired the event.
    unsafe { RB_TYPE(value) }
}

fn class_of(value: VALUE) -> VALUE {
    // SAFETY: the value is held by the frame that fired the event.
    unsafe { rb_sys::rb_obj_class(value) }
}
