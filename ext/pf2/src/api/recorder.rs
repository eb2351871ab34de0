//! `Pf2::Recorder`: one session's handle on the sampler.

use std::sync::Arc;

use magnus::{Error, Module, Object, RHash, RModule, Ruby, function, method};
use parking_lot::Mutex;
use pf2_capture::schedstat::Schedstat;
use pf2_capture::unwind::Method;
use pf2_native::probes::{self, Lttng};
use pf2_native::ticker::Ticker;
use pf2_native::timer::kernel_tick;

use super::error::guard;
use super::profile::RubyProfile;
use super::{pf2_error, settings};
use crate::sampler::control::Change;
use crate::sampler::session::Session;
use crate::sampler::{LIVE, Sampler, Settings, Triggers, adopt_threads, events};
use crate::vm::without_gvl;

#[magnus::wrap(class = "Pf2::Recorder", free_immediately)]
struct Recorder {
    settings: Settings,
    /// Never held while Ruby runs.
    run: Mutex<Option<Run>>,
}

#[derive(Clone)]
struct Run {
    sampler: &'static Sampler,
    session: Arc<Session>,
    _lttng: Option<Arc<Lttng>>,
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.run.get_mut().iter().for_each(|run| run.session.abandon());
    }
}

impl Recorder {
    fn new(ruby: &Ruby, options: RHash) -> Result<Self, Error> {
        Ok(Self { settings: settings::read(ruby, options)?, run: Mutex::new(None) })
    }

    fn current(&self) -> Option<Run> {
        self.run.lock().clone().filter(|run| run.sampler.is_current())
    }

    fn is_running(&self) -> bool {
        self.current().is_some()
    }

    fn running(&self, ruby: &Ruby) -> Result<Run, Error> {
        self.current().ok_or_else(|| pf2_error(ruby, "this session is not running"))
    }

    fn new_session(&self, ruby: &Ruby) -> Result<Arc<Session>, Error> {
        Ok(Arc::new(Session::new(self.settings.clone(), settings::meta(ruby, &self.settings)?)))
    }

    fn start(ruby: &Ruby, this: &Self) -> Result<(), Error> {
        guard(ruby, || {
            settings::refuse_the_unsafe(ruby, &this.settings)?;
            let lttng =
                this.settings.lttng.then(probes::enable_lttng).transpose().map_err(|why| pf2_error(ruby, why))?;
            let sampler = Sampler::get(ruby)?;
            events::tell_ruby(ruby, "install")?;
            if this.settings.allocations.is_some() {
                events::tell_ruby(ruby, "hold_ractors")?;
            }
            let run = Run { sampler, session: this.new_session(ruby)?, _lttng: lttng.map(Arc::new) };
            if !LIVE.is_on() && settings::has_other_ractors(ruby)? {
                run.session.note("Threads of Ractors that were already running appear only once they next wait.");
            }
            if this.is_running() {
                return Err(pf2_error(ruby, "this session is already running"));
            }
            *this.run.lock() = Some(run.clone());
            run.record(ruby, Change::Start(&run.session)).inspect_err(|_| {
                *this.run.lock() = None;
                // The first error says more than a second would.
                drop(run.change(ruby, Change::Stop(&run.session)));
            })
        })
    }

    fn stop(ruby: &Ruby, this: &Self) -> Result<RubyProfile, Error> {
        guard(ruby, || {
            // An exception sent to this thread meanwhile is raised once the session has stopped.
            let prepared = this.running(ruby)?.prepare_to_read(ruby);
            let run = this.running(ruby)?;
            *this.run.lock() = None;
            let stopped = run.change(ruby, Change::Stop(&run.session));
            prepared.and(stopped)?;
            run.profile(ruby, Session::finish)
        })
    }

    fn snapshot(ruby: &Ruby, this: &Self, reset: bool) -> Result<RubyProfile, Error> {
        guard(ruby, || {
            this.running(ruby)?.prepare_to_read(ruby)?;
            let next = reset.then(|| this.new_session(ruby)).transpose()?;
            let run = this.running(ruby)?;
            let Some(next) = next else {
                run.change(ruby, Change::Settle(&run.session))?;
                return run.profile(ruby, Session::snapshot);
            };
            *this.run.lock() = Some(Run { session: Arc::clone(&next), ..run.clone() });
            run.change(ruby, Change::Replace(&run.session, &next))?;
            run.profile(ruby, Session::finish)
        })
    }

    fn pause(ruby: &Ruby, this: &Self) -> Result<(), Error> {
        guard(ruby, || this.running(ruby).and_then(|run| run.change(ruby, Change::Pause(&run.session))))
    }

    fn resume(ruby: &Ruby, this: &Self) -> Result<(), Error> {
        guard(ruby, || {
            settings::refuse_the_unsafe(ruby, &this.settings)?;
            this.running(ruby).and_then(|run| run.record(ruby, Change::Resume(&run.session)))
        })
    }
}

impl Run {
    /// A change after which the session is recording.
    fn record(&self, ruby: &Ruby, change: Change) -> Result<(), Error> {
        self.change(ruby, change)?;
        self.count(ruby)
    }

    fn change(&self, ruby: &Ruby, change: Change) -> Result<(), Error> {
        let aftermath = self.sampler.change(ruby, change)?;
        if aftermath.turned_on {
            adopt_threads(ruby, self.sampler)?;
        }
        if let Some(helper) = aftermath.helper {
            without_gvl(ruby, || {
                Ticker::finish(helper);
                self.session.tend(self.sampler);
            });
        }
        events::tell_ruby(ruby, if LIVE.is_on() { "enable" } else { "disable" })
    }

    fn count(&self, ruby: &Ruby) -> Result<(), Error> {
        events::count_resident_memory();
        events::tell_ruby(ruby, "count_jit")
    }

    fn prepare_to_read(&self, ruby: &Ruby) -> Result<(), Error> {
        if self.session.settings.retained {
            ruby.gc_start();
        }
        // Without the view, only Thread.list tells which threads share this GVL.
        if !self.sampler.has_view() {
            adopt_threads(ruby, self.sampler)?;
        }
        self.count(ruby)
    }

    fn profile(
        &self,
        ruby: &Ruby,
        read: fn(&Session, &Sampler) -> Option<pf2_profile::Profile>,
    ) -> Result<RubyProfile, Error> {
        let profile = without_gvl(ruby, || read(&self.session, self.sampler));
        profile.map(RubyProfile::new).ok_or_else(|| pf2_error(ruby, "another thread has stopped this session"))
    }
}

/// For a forked child that does not go on sampling.
fn remove_hooks(ruby: &Ruby) {
    if !LIVE.is_on() {
        events::set_hooks(ruby, None);
    }
}

/// What this Ruby and kernel allow, for `pf2 doctor`.
fn capabilities(ruby: &Ruby) -> Result<RHash, Error> {
    let (found, sampler) = (ruby.hash_new(), Sampler::get(ruby)?);
    let (signal, perf_events) = Triggers::try_out();
    found.aset(ruby.sym_new("vm_view"), sampler.has_view())?;
    found.aset(ruby.sym_new("perf_events"), perf_events)?;
    found.aset(ruby.sym_new("kernel_tick_ms"), kernel_tick().as_secs_f64() * 1000.0)?;
    found.aset(ruby.sym_new("schedstat"), Schedstat::own().is_some())?;
    found.aset(ruby.sym_new("backtrace_unwinder"), Method::Backtrace.is_signal_safe())?;
    found.aset(ruby.sym_new("signal"), signal)?;
    Ok(found)
}

pub fn define(ruby: &Ruby, pf2: RModule) -> Result<(), Error> {
    let class = pf2.define_class("Recorder", ruby.class_object())?;
    // Left for later, magnus looks the class up by a call that panics if an interrupt arrives.
    <Recorder as magnus::TypedData>::class(ruby);
    class.define_singleton_method("new", function!(Recorder::new, 1))?;
    class.define_singleton_method("capabilities", function!(capabilities, 0))?;
    class.define_singleton_method("remove_hooks", function!(remove_hooks, 0))?;
    class.define_method("start", method!(Recorder::start, 0))?;
    class.define_method("stop", method!(Recorder::stop, 0))?;
    class.define_method("pause", method!(Recorder::pause, 0))?;
    class.define_method("resume", method!(Recorder::resume, 0))?;
    class.define_method("snapshot", method!(Recorder::snapshot, 1))?;
    class.define_method("running?", method!(Recorder::is_running, 0))
}
