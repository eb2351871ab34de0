//! `Pf2::Tracer`, the counting half of `Pf2::Watch`. Ruby chooses the methods and reads their bytecode; the TracePoints
//! made here call straight into Rust.

mod calls;
mod code;
mod counts;
mod export;
mod hooks;
mod vm;

use std::sync::Arc;

use magnus::gc::Marker;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::typed_data::Obj;
use magnus::{DataTypeFunctions, Error, RArray, RHash, RModule, Ruby, Symbol, TypedData, Value, function, method};
use parking_lot::Mutex;

use self::code::Code;
use self::hooks::{Hook, State};
use super::error::{guard, pf2_error};

pub fn define(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    let class = pf2.define_class("Tracer", ruby.class_object())?;
    class.define_singleton_method("new", function!(Tracer::new, 0))?;
    class.define_singleton_method("json", function!(export::json, 1))?;
    class.define_method("add_code", method!(Tracer::add_code, 2))?;
    class.define_method("add_method", method!(Tracer::add_method, 3))?;
    class.define_method("trace_code", method!(Tracer::trace_code, 1))?;
    class.define_method("trace_calls", method!(Tracer::trace_calls, 1))?;
    class.define_method("trace_raises", method!(Tracer::trace_raises, 0))?;
    class.define_method("counts", method!(Tracer::counts, 1))?;
    class.define_method("reset", method!(Tracer::reset, 0))?;
    class.define_method("release", method!(Tracer::release, 0))
}

/// Nothing that can start a GC is called with a lock held, since marking takes the locks too.
#[derive(Default, TypedData)]
#[magnus(class = "Pf2::Tracer", mark)]
struct Tracer {
    state: Arc<Mutex<State>>,
    hooks: Mutex<Vec<Arc<Hook>>>,
}

impl DataTypeFunctions for Tracer {
    fn mark(&self, _: &Marker) {
        // SAFETY: this is the mark phase, and every value here was live when it was stored. Marking also pins it.
        self.state.lock().each_reference(|value| unsafe { rb_sys::rb_gc_mark(value) });
    }
}

impl Tracer {
    fn new(ruby: &Ruby) -> Result<Self, Error> {
        vm::check_version().map_err(|problem| pf2_error(ruby, problem))?;
        Ok(Self::default())
    }

    fn add_code(ruby: &Ruby, this: &Self, bodies: RArray, parameters: RArray) -> Result<usize, Error> {
        guard(ruby, || {
            let code = Code::new(ruby, bodies, parameters)?;
            Ok(this.state.lock().add_code(code))
        })
    }

    fn add_method(ruby: &Ruby, this: &Self, code: usize, name: Symbol, owner: Value) -> Result<usize, Error> {
        guard(ruby, || Ok(this.state.lock().add_method(code, name.as_raw(), owner.as_raw())))
    }

    fn trace_code(ruby: &Ruby, this: Obj<Self>, code: usize) -> Result<Value, Error> {
        Self::tracepoint(ruby, this, hooks::Target::Code(code))
    }

    fn trace_calls(ruby: &Ruby, this: Obj<Self>, method: usize) -> Result<Value, Error> {
        Self::tracepoint(ruby, this, hooks::Target::Calls(method))
    }

    fn trace_raises(ruby: &Ruby, this: Obj<Self>) -> Result<Value, Error> {
        Self::tracepoint(ruby, this, hooks::Target::Raises)
    }

    fn tracepoint(ruby: &Ruby, this: Obj<Self>, target: hooks::Target) -> Result<Value, Error> {
        let hook = Arc::new(Hook { state: this.state.clone(), target });
        this.hooks.lock().push(hook.clone());
        // SAFETY: the tracer keeps the hook, and the TracePoint keeps the tracer by the hidden variable below.
        let tracepoint = unsafe { hook.tracepoint() }?;
        tracepoint.ivar_set(ruby.intern("tracer"), this)?;
        Ok(tracepoint.as_value())
    }

    fn counts(ruby: &Ruby, this: &Self, method: usize) -> Result<RHash, Error> {
        guard(ruby, || {
            let counts = this.state.lock().counts(method).clone();
            export::counts(ruby, &counts)
        })
    }

    fn reset(&self) {
        self.state.lock().reset();
    }

    /// Gives the code back as it was found. The TracePoints must be disabled by now.
    fn release(&self) {
        self.state.lock().release();
    }
}
