//! How reports spell numbers and places.

use crate::{Frame, FrameKind, Nanos, Profile, TimeMode};

/// `1,234.5`.
pub fn number(value: f64, decimals: usize) -> String {
    let mut text = format!("{value:.decimals$}");
    let sign = usize::from(text.starts_with('-'));
    let mut end = text.find('.').unwrap_or(text.len());
    while end > sign + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `4.2 ms`, `420 ms` or `2.4 s`.
pub fn duration(time: Nanos) -> String {
    match time.as_ms() {
        ms @ ..0.995 => format!("{ms:.2} ms"),
        ms @ ..9.95 => format!("{ms:.1} ms"),
        ms @ ..999.5 => format!("{ms:.0} ms"),
        ms => format!("{} s", number(ms / 1000.0, 1)),
    }
}

/// From 0 to 1, and 0 of nothing.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * share(part, whole))
}

/// `1 thread` or `1,200 threads`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match noun.chars().last() {
        _ if count == 1 => "",
        Some('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", number(count as f64, 0))
}

/// The first few distinct names, for a message that offers choices.
pub fn choices<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let names: std::collections::BTreeSet<_> = names.into_iter().map(|name| format!("{:?}", name.as_ref())).collect();
    let shown = names.iter().take(SHOWN).cloned().collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown,
        count => format!("{shown} and {} more", count - SHOWN),
    }
}

pub fn clock(mode: TimeMode) -> &'static str {
    match mode {
        TimeMode::Wall => "wall",
        TimeMode::Cpu | TimeMode::ProcessCpu => "CPU",
    }
}

/// Shortens paths: a gem's to begin at the gem, Ruby's own to what `require` takes, others to be relative to `root`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paths<'a> {
    pub root: Option<&'a str>,
}

impl Paths<'_> {
    pub fn shorten<'f>(&self, file: &'f str, kind: FrameKind) -> &'f str {
        let inside = match kind {
            FrameKind::Gem => file.rsplit_once("/gems/"),
            FrameKind::Stdlib => file.rsplit_once("/lib/ruby/").and_then(|(_, versioned)| versioned.split_once('/')),
            _ => None,
        };
        let relative = || file.strip_prefix(self.root?)?.strip_prefix('/');
        inside.map(|(_, rest)| rest).or_else(relative).unwrap_or(file)
    }

    /// `app/post.rb:12`, or the library of a frame that has no file.
    pub fn place(&self, profile: &Profile, frame: &Frame) -> Option<String> {
        let Some(file) = frame.file else { return frame.library.map(|library| profile.texts[library].to_string()) };
        let file = self.shorten(&profile.texts[file], frame.kind);
        Some(frame.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")))
    }

    /// `Post#title, app/post.rb:12`. A template, which is named by its path, is only its place.
    pub fn name_and_place(&self, profile: &Profile, frame: &Frame) -> String {
        let name = &profile.texts[frame.name];
        match frame.file.zip(self.place(profile, frame)) {
            Some((file, place)) if profile.texts[file].ends_with(super::tree::method_name(name)) => place,
            Some((_, place)) => format!("{name}, {place}"),
            None => name.to_string(),
        }
    }
}
