//! What reports say of a profile as a whole.

use pf2_profile::query::Selection;
use pf2_profile::query::words::{clock, counted, duration, percent, share};
use pf2_profile::{Nanos, Profile, State};
use serde_json::{Value, json};

use super::Options;
use super::document::{Cell, Document, Table, Tone};

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Running => "running",
        State::Gc => "GC",
        State::GvlWait => "GVL wait",
        State::CpuWait => "CPU wait",
        State::Blocked => "blocked",
    }
}

/// A document that opens with what was recorded, and whatever went otherwise than asked.
pub fn begin(selection: &Selection) -> Document {
    let (profile, mut document) = (selection.profile, Document::default());
    let Profile { meta, stats, .. } = profile;
    let interval = stats.interval_delivered().unwrap_or(meta.interval);
    let program = meta.processes.values().next().map_or(String::new(), |name| format!("{name}: "));
    let mut threads = counted(profile.threads.len() as u64, "thread");
    if meta.processes.len() > 1 {
        threads += &format!(" in {}", counted(meta.processes.len() as u64, "process"));
    }
    let (length, clock, samples) = (duration(meta.duration), clock(meta.time_mode), counted(stats.samples, "sample"));
    let title = format!("{program}{length}, {threads}, {samples} of {clock} time, {} apart", duration(interval));
    document.heading(title, Tone::Strong);
    let notes = notes(profile);
    notes.iter().for_each(|note| document.item("Note: ", note, Tone::Plain));
    document.fact("notes", notes);
    document.fact("time_mode", json!(meta.time_mode));
    document.fact("duration_ms", meta.duration.as_ms());
    document.fact("interval_ms", interval.as_ms());
    document.fact("samples", stats.samples);
    document.fact("total_ms", selection.total.all().as_ms());
    document.fact("idle_ms", selection.idle_times.iter().copied().sum::<Nanos>().as_ms());
    document
}

fn notes(profile: &Profile) -> Vec<String> {
    // Every thread has an unsampled tail, which is no news until it adds up.
    let usual_tails = Nanos((profile.meta.duration.0 / 20).max(profile.meta.interval.0.saturating_mul(10)));
    let losses = profile.stats.dropped.iter().filter(|(_, loss)| loss.count > 0).filter_map(|(cause, loss)| {
        let (count, words) = (loss.count, cause.replace('_', " "));
        Some(match cause.as_str() {
            "unsampled" if loss.time <= usual_tails => return None,
            // What the memory limit folded is not lost, and has a note of its own.
            _ if cause.starts_with("memory_limit") => return None,
            _ if loss.time > Nanos::ZERO => {
                format!("Dropped {count} ({words}), leaving {} without a stack.", duration(loss.time))
            }
            "backed_off" | "stack_changing" => {
                format!("Put off {} ({words}); no time is lost.", counted(count, "sample"))
            }
            "unfinished_span" | "unmatched_end_span" | "annotation_cut" => {
                format!("Kept {count} only in part ({words}).")
            }
            _ => format!("Dropped {count} ({words})."),
        })
    });
    profile.stats.notes.iter().cloned().chain(losses).collect()
}

/// Says why there are no samples, if there are none.
pub fn explain_emptiness(document: &mut Document, selection: &Selection) -> bool {
    let Profile { meta, threads, .. } = selection.profile;
    let (length, interval) = (duration(meta.duration), duration(meta.interval));
    let reason = match () {
        () if !selection.samples.is_empty() => return false,
        () if threads.iter().any(|thread| !thread.samples.is_empty()) => "none passes the filters".to_owned(),
        () if meta.duration < meta.interval => {
            format!("the recording lasted {length}, less than one interval of {interval}")
        }
        () if threads.is_empty() => "no thread was recorded".to_owned(),
        () if clock(meta.time_mode) == "CPU" => "the threads used no CPU time; wall mode shows waiting too".to_owned(),
        () => "the session was paused throughout, or its threads had ended".to_owned(),
    };
    document.heading(format!("No samples: {reason}."), Tone::Bad);
    document.fact("empty", reason);
    true
}

/// Warns where one sample more or less would move a figure by over a percent.
pub fn caution(document: &mut Document, selection: &Selection) {
    const FEW: u64 = 100;
    if selection.profile.stats.samples < FEW {
        let advice = "With so few samples the figures are rough. Record for longer, or with a shorter interval.";
        document.text(advice, Tone::Faint);
    }
}

pub fn findings(document: &mut Document, selection: &Selection, options: &Options) {
    let findings = selection.findings(options.paths());
    if !findings.is_empty() {
        document.heading("Findings", Tone::Strong);
    }
    for (index, finding) in findings.iter().enumerate() {
        document.item(format!("  {}. ", index + 1), &finding.text, Tone::Plain);
    }
    let facts = findings.iter().map(|it| json!({ "kind": it.kind, "ms": it.time.as_ms(), "text": it.text }));
    document.fact("findings", facts.collect::<Value>());
}

pub fn states(document: &mut Document, selection: &Selection) {
    let (times, whole) = (selection.total, selection.total.all());
    document.table(
        Table::of("states", "Time by state", &spent(selection))
            .column("state", "", |state| Cell::text(state.name()))
            .column("ms", "ms", |&state| Cell::ms(times[state].as_ms()))
            .column("percent", "%", |&state| Cell::percent(times[state].0, whole.0))
            .spare("bar", "", |&state| Cell::Bar(share(times[state].0, whole.0))),
    );
    let idle = selection.idle_times.iter().filter(|time| **time > Nanos::ZERO);
    if idle.clone().next().is_some() {
        let (time, threads) = (duration(idle.clone().copied().sum()), counted(idle.count() as u64, "thread"));
        document.item(
            "  ",
            format!("Set aside: {time} in which {threads} had nothing to do (--idle keeps it)"),
            Tone::Faint,
        );
    }
}

pub fn summary(selection: &Selection, options: &Options) -> Document {
    let mut document = begin(selection);
    if !explain_emptiness(&mut document, selection) {
        let whole = selection.total.all();
        let part = |&state| format!("{} {}", percent(selection.total[state].0, whole.0), state_name(state));
        let parts: Vec<_> = spent(selection).iter().map(part).collect();
        document.text(format!("{} of work: {}", duration(whole), parts.join(", ")), Tone::Plain);
        selection
            .findings(options.paths())
            .into_iter()
            .take(3)
            .for_each(|it| document.item("- ", it.text, Tone::Plain));
    }
    document
}

fn spent(selection: &Selection) -> Vec<State> {
    State::ALL.into_iter().filter(|&state| selection.total[state] > Nanos::ZERO).collect()
}
