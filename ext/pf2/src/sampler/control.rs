//! Sessions coming and going, with the main Ractor's GVL held.
//!
//! Every change first settles all threads' time and sends it off as a batch. A batch therefore belongs, whole, to the
//! sessions that were recording before the change.

use std::sync::Arc;

use magnus::{Error, Ruby};
use pf2_capture::clock;
use pf2_native::ticker::Ticker;

use super::collect::{Occasion, OpenLabels};
use super::process::{Host, has_faulted, lock};
use super::session::Session;
use super::{Config, LIVE, SAMPLER, Sampler, events, helper, threads};
use crate::api::pf2_error;

#[derive(Default)]
pub struct Control {
    config: Option<Config>,
    helper: Option<Ticker>,
    pub(super) open_labels: OpenLabels,
    /// While a session wants the whole process's CPU time.
    process_cpu_read: Option<u64>,
}

impl Control {
    /// The process's CPU time since the last call.
    pub(super) fn take_process_cpu(&mut self) -> u64 {
        let now = self.process_cpu_read.map(|_| clock::process_cpu());
        std::mem::replace(&mut self.process_cpu_read, now)
            .zip(now)
            .map_or(0, |(before, now)| now.saturating_sub(before))
    }
}

/// The sessions that have started and not stopped.
pub type Roster = Vec<Enrolled>;

#[derive(Clone)]
pub struct Enrolled {
    pub session: Arc<Session>,
    /// When it last started or resumed. `None` while it is paused.
    pub since: Option<u64>,
}

pub enum Change<'a> {
    Start(&'a Arc<Session>),
    Stop(&'a Arc<Session>),
    Pause(&'a Arc<Session>),
    Resume(&'a Arc<Session>),
    /// Brings the session up to date.
    Settle(&'a Arc<Session>),
    /// The second goes on exactly where the first stops.
    Replace(&'a Arc<Session>, &'a Arc<Session>),
    DropAbandoned,
}

impl Change<'_> {
    /// The session that is about to hand out a profile.
    fn reader(&self) -> Option<&Arc<Session>> {
        match *self {
            Self::Stop(session) | Self::Settle(session) | Self::Replace(session, _) => Some(session),
            _ => None,
        }
    }

    fn apply(&self, roster: &mut Roster, now: u64) {
        let is = |enrolled: &Enrolled, session| Arc::ptr_eq(&enrolled.session, session);
        let mut edit = |session, edit: &dyn Fn(&mut Enrolled)| {
            roster.iter_mut().filter(|enrolled| is(enrolled, session)).for_each(edit);
        };
        match *self {
            Self::Start(session) => roster.push(Enrolled { session: Arc::clone(session), since: Some(now) }),
            Self::Stop(session) => roster.retain(|enrolled| !is(enrolled, session)),
            Self::Pause(session) => edit(session, &|enrolled| enrolled.since = None),
            Self::Resume(session) => edit(session, &|enrolled| enrolled.since = enrolled.since.or(Some(now))),
            Self::Settle(_) => {}
            Self::Replace(old, new) => edit(old, &|enrolled| {
                *enrolled = Enrolled { session: Arc::clone(new), since: enrolled.since.and(Some(now)) };
            }),
            Self::DropAbandoned => roster.retain(|enrolled| !enrolled.session.is_abandoned()),
        }
    }
}

/// What a change leaves for its caller to do.
#[must_use]
pub struct Aftermath {
    /// Sampling has begun, and the threads that exist are yet to be adopted.
    pub turned_on: bool,
    /// Sampling has ended. The helper's last tick can take a while, so is for when the GVL is released.
    pub helper: Option<Ticker>,
}

impl Sampler {
    pub fn get(ruby: &Ruby) -> Result<&'static Self, Error> {
        let host = Host::get(ruby)?;
        Ok(SAMPLER.get_or_init(|| Self::new(host)))
    }

    pub fn has_view(&self) -> bool {
        self.host.has_view
    }

    /// False for a sampler that a forked child has inherited.
    pub fn is_current(&self) -> bool {
        SAMPLER.get().is_some_and(|current| std::ptr::eq(current, self))
    }

    /// Runs no Ruby code. If it fails, the roster has changed all the same.
    pub fn change(&'static self, ruby: &Ruby, change: Change) -> Result<Aftermath, Error> {
        let control = &mut *lock(&self.control);
        let now = clock::now();
        if control.config.is_some() {
            self.send_batch(ruby, control, Occasion::Settlement { reader: change.reader() });
        } else if let Some(paused) = change.reader() {
            paused.idle_until(now);
            control.open_labels.read_again(ruby, now);
        }

        let config = {
            let mut roster = lock(&self.roster);
            change.apply(&mut roster, now);
            // A paused session still has to learn which of its objects die.
            let needy = roster.iter().filter(|enrolled| enrolled.since.is_some() || enrolled.session.settings.retained);
            Config::serving(&needy.map(|enrolled| &enrolled.session.settings).collect::<Vec<_>>())
        };
        let turned_on = control.config.is_none() && config.is_some();
        let helper = match config {
            None => self.shut_down(ruby, control),
            Some(config) if control.config.as_ref() == Some(&config) => None,
            Some(config) => self.configure(ruby, control, config).map(|()| None).map_err(|why| pf2_error(ruby, why))?,
        };
        if lock(&self.roster).is_empty() {
            // Until now a paused session could have had a use for these.
            control.open_labels = OpenLabels::default();
            lock(&self.collector).keep_only(std::iter::empty());
            events::journal::forget_open_spans();
        }
        Ok(Aftermath { turned_on, helper })
    }

    fn configure(&'static self, ruby: &Ruby, control: &mut Control, config: Config) -> Result<(), String> {
        if has_faulted() {
            return Err("pf2 has had an internal error, and cannot sample in this process any more".into());
        }
        let config = control.config.insert(config);
        self.refresh_modules();
        if control.helper.is_none() {
            // Those that there were are gone, or else allocations have been refused.
            LIVE.forget_ractors();
        }
        self.lanes.use_unwinder(config.unwinder);
        lock(&self.collector).limit_to(config.batch_bytes);
        self.chores.expect_checkpoints(config.checkpoints);
        lock(&self.threads).configure(config)?;
        events::configure(ruby, self, Some(config));
        control.process_cpu_read = config.foreign_threads.then(clock::process_cpu);
        if control.helper.is_none() {
            let timer = threads::adopt_current(ruby, self);
            timer.map_err(|error| format!("cannot create a CPU timer: {error}. Is `ulimit -i` used up?"))?;
            control.helper = Some(helper::start(self).map_err(|error| format!("cannot start a thread: {error}"))?);
        }
        LIVE.turn_on(config);
        Ok(())
    }

    fn shut_down(&self, ruby: &Ruby, control: &mut Control) -> Option<Ticker> {
        control.config.take()?;
        events::configure(ruby, self, None);
        self.silence(control)
    }

    pub(super) fn shut_down_for_good(&self) {
        let helper = self.silence(&mut lock(&self.control));
        helper.into_iter().for_each(Ticker::finish);
    }

    fn silence(&self, control: &mut Control) -> Option<Ticker> {
        LIVE.turn_off();
        lock(&self.threads).clear();
        self.lanes.wait_for_captures();
        lock(&self.collector).clear(&control.open_labels);
        self.tally.take();
        control.helper.take().inspect(Ticker::stop)
    }
}
