//! What a profile says about itself.

use magnus::{Error, Module, RClass, RHash, Ruby, method};
use pf2_profile::{Nanos, Profile};

use super::RubyProfile;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

pub fn define(class: RClass) -> Result<(), Error> {
    class.define_method("stats", method!(stats, 0))
}

fn stats(ruby: &Ruby, this: &RubyProfile) -> Result<RHash, Error> {
    let Profile { meta, stats, threads, .. } = this.get().as_ref();
    let (hash, symbol) = (ruby.hash_new(), |name: &str| ruby.to_symbol(name));
    let (seconds, nanos) = (meta.started_at.0 / NANOS_PER_SECOND, meta.started_at.0 % NANOS_PER_SECOND);
    let losses = || stats.dropped.iter().map(|(cause, loss)| (symbol(cause), loss));

    hash.aset(symbol("started_at"), ruby.time_nano_new(seconds as i64, nanos as i64)?)?;
    hash.aset(symbol("duration_ms"), meta.duration.as_ms())?;
    hash.aset(symbol("time_mode"), symbol(meta.time_mode.name()))?;
    hash.aset(symbol("threads"), threads.len())?;
    hash.aset(symbol("samples"), stats.samples)?;
    hash.aset(symbol("dropped"), ruby.hash_from_iter(losses().map(|(cause, loss)| (cause, loss.count))))?;
    hash.aset(symbol("dropped_ms"), ruby.hash_from_iter(losses().map(|(cause, loss)| (cause, loss.time.as_ms()))))?;
    hash.aset(symbol("interval_ms"), meta.interval.as_ms())?;
    hash.aset(symbol("interval_delivered_ms"), stats.interval_delivered().map(Nanos::as_ms))?;
    hash.aset(symbol("own_time_ms"), stats.own_time.as_ms())?;
    hash.aset(symbol("capture_time_ms"), stats.capture_time.as_ms())?;
    hash.aset(symbol("partial_unwinds"), stats.partial_unwinds)?;
    hash.aset(symbol("own_memory_bytes"), stats.own_memory)?;
    hash.aset(symbol("notes"), ruby.ary_from_iter(stats.notes.iter().map(String::as_str)))?;
    hash.aset(symbol("ruby"), meta.ruby.as_str())?;
    hash.aset(
        symbol("processes"),
        ruby.hash_from_iter(meta.processes.iter().map(|(&pid, name)| (pid, name.as_str()))),
    )?;
    Ok(hash)
}
