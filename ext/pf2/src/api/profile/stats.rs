//! What a profile says about itself.

use magnus::{Error, IntoValue, Module, RClass, RHash, Ruby, Value, method};

use super::RubyProfile;

pub fn define(class: RClass) -> Result<(), Error> {
    class.define_method("stats", method!(stats, 0))
}

fn stats(ruby: &Ruby, this: &RubyProfile) -> Result<RHash, Error> {
    let profile = this.get();
    let (meta, stats) = (&profile.meta, &profile.stats);
    let hash = ruby.hash_new();
    let set = |key: &str, value: Value| hash.aset(ruby.to_symbol(key), value);
    let (dropped, dropped_ms) = (ruby.hash_new(), ruby.hash_new());
    for (cause, loss) in &stats.dropped {
        dropped.aset(ruby.to_symbol(cause), loss.count)?;
        dropped_ms.aset(ruby.to_symbol(cause), loss.time.as_ms())?;
    }
    let started_at =
        ruby.time_nano_new((meta.started_at.0 / 1_000_000_000) as i64, (meta.started_at.0 % 1_000_000_000) as i64)?;

    set("started_at", started_at.into_value_with(ruby))?;
    set("duration_ms", meta.duration.as_ms().into_value_with(ruby))?;
    set("time_mode", ruby.to_symbol(meta.time_mode.name()).into_value_with(ruby))?;
    set("threads", profile.threads.len().into_value_with(ruby))?;
    set("samples", stats.samples.into_value_with(ruby))?;
    set("dropped", dropped.into_value_with(ruby))?;
    set("dropped_ms", dropped_ms.into_value_with(ruby))?;
    set("interval_ms", meta.interval.as_ms().into_value_with(ruby))?;
    set("interval_delivered_ms", stats.interval_delivered().map(|interval| interval.as_ms()).into_value_with(ruby))?;
    set("own_time_ms", stats.own_time.as_ms().into_value_with(ruby))?;
    set("capture_time_ms", stats.capture_time.as_ms().into_value_with(ruby))?;
    set("partial_unwinds", stats.partial_unwinds.into_value_with(ruby))?;
    set("own_memory_bytes", stats.own_memory.into_value_with(ruby))?;
    set("notes", ruby.ary_from_iter(stats.notes.iter().map(String::as_str)).into_value_with(ruby))?;
    set("ruby", meta.ruby.as_str().into_value_with(ruby))?;
    set(
        "processes",
        ruby.hash_from_iter(meta.processes.iter().map(|(pid, name)| (*pid, name.as_str()))).into_value_with(ruby),
    )?;
    Ok(hash)
}
