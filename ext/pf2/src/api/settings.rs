//! Reads the Hash that `Pf2::Options` has checked, and refuses what this process cannot do.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use magnus::value::ReprValue;
use magnus::{Error, Module, RArray, RClass, RHash, RString, Ruby, Symbol, TryConvert, Value};
use pf2_capture::unwind::Method;
use pf2_native::perf::COUNTERS;
use pf2_profile::{Meta, Nanos, TimeMode};

use super::pf2_error;
use crate::sampler::{Sampler, Settings};
use crate::vm::to_utf8;

struct Options<'a>(&'a Ruby, RHash);

impl Options<'_> {
    fn get<T: TryConvert>(&self, name: &str) -> Result<T, Error> {
        self.1.lookup(self.0.sym_new(name))
    }

    fn is(&self, name: &str, value: &str) -> Result<bool, Error> {
        self.get::<Option<Symbol>>(name)?.map_or(Ok(false), |symbol| Ok(symbol.name()? == value))
    }
}

pub fn read(ruby: &Ruby, options: RHash) -> Result<Settings, Error> {
    let options = Options(ruby, options);
    let ids =
        |threads: RArray| threads.into_iter().map(|thread| thread.funcall("__id__", ())).collect::<Result<_, _>>();
    let period: Option<u64> = options.get("period")?;
    let events = options.get::<Option<RArray>>("event")?.into_iter().flatten().map(|event| {
        let name = Symbol::try_convert(event)?.name()?;
        let counter = COUNTERS.iter().find(|counter| counter.name == name);
        let counter = counter.ok_or_else(|| Error::new(ruby.exception_arg_error(), format!("unknown event {name}")))?;
        Ok((counter, period.unwrap_or(counter.default_period)))
    });
    Ok(Settings {
        time_mode: match (options.is("time_mode", "cpu")?, options.is("time_mode", "process_cpu")?) {
            (true, _) => TimeMode::Cpu,
            (_, true) => TimeMode::ProcessCpu,
            _ => TimeMode::Wall,
        },
        interval: Nanos::from_ms(options.get("interval_ms")?),
        threads: RArray::from_value(options.get("threads")?).map(ids).transpose()?,
        native: options.get("native")?,
        unwinder: if options.is("unwinder", "backtrace")? { Method::Backtrace } else { Method::Framehop },
        history: options.get::<Option<f64>>("history")?.map(|seconds| Nanos::from_ms(seconds * 1000.0)),
        max_bytes: options.get::<usize>("max_memory_mb")? << 20,
        allocations: options.get("allocations")?,
        retained: options.get("retained")?,
        events: events.collect::<Result<_, Error>>()?,
        lttng: options.is("tracepoints", "lttng")?,
        checkpoint: options.get::<Option<PathBuf>>("checkpoint")?,
    })
}

pub fn refuse_the_unsafe(ruby: &Ruby, settings: &Settings) -> Result<(), Error> {
    if settings.native && !settings.unwinder.is_signal_safe() {
        let why = "the system's unwinder takes locks here, and could deadlock in a signal handler";
        return Err(pf2_error(ruby, format_args!("cannot use unwinder: :backtrace: {why}; use :framehop")));
    }
    if settings.allocations.is_some() && has_other_ractors(ruby)? {
        return Err(pf2_error(ruby, "cannot sample allocations while other Ractors run: Ruby may crash in the hook"));
    }
    if settings.retained && !Sampler::get(ruby)?.has_view() {
        return Err(pf2_error(ruby, "cannot follow retained objects: pf2 does not know this Ruby's internals"));
    }
    Ok(())
}

pub fn has_other_ractors(ruby: &Ruby) -> Result<bool, Error> {
    Ok(ruby.class_object().const_get::<_, RClass>("Ractor")?.funcall::<_, _, u64>("count", ())? > 1)
}

/// For a session that starts now.
pub fn meta(ruby: &Ruby, settings: &Settings) -> Result<Meta, Error> {
    // SAFETY: the name ends in NUL, and $0 always exists.
    let program = unsafe { <Value as magnus::rb_sys::FromRawValue>::from_raw(rb_sys::rb_gv_get(c"$0".as_ptr())) };
    let program = RString::from_value(program).map(to_utf8).unwrap_or_default();
    // Servers put their state, and sometimes their arguments, in $0.
    let name = program.split_whitespace().next().and_then(|path| path.rsplit('/').next()).unwrap_or("ruby");
    Ok(Meta {
        started_at: Nanos(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64),
        duration: Nanos::ZERO,
        time_mode: settings.time_mode,
        interval: settings.interval,
        ruby: ruby.class_object().const_get("RUBY_DESCRIPTION")?,
        processes: [(std::process::id(), name.trim_end_matches(':').to_owned())].into(),
        retained: settings.retained,
    })
}
