//! The viewer colours by category. The first are the kinds of frame, in their order, and the states follow.

use pf2_profile::{FrameKind, MarkerKind, State};
use serde::Serialize;

use crate::format::json::object;

/// Loading reads a frame's kind from its category, so these keep their places. The grey one is the viewer's default.
const CATEGORIES: [(&str, &str); 10] = [
    ("App", "green"),
    ("Gem", "yellow"),
    ("Stdlib", "brown"),
    ("C method", "purple"),
    ("Native", "blue"),
    ("Other", "grey"),
    ("GC", "orange"),
    ("GVL wait", "red"),
    ("CPU wait", "magenta"),
    ("Blocked", "lightblue"),
];

pub fn list() -> impl Serialize {
    CATEGORIES.map(|(name, color)| object! { name: name, color: color, subcategories: ["Other"] })
}

pub fn of_kind(kind: FrameKind) -> usize {
    kind as usize
}

pub fn kind(category: usize) -> Option<FrameKind> {
    FrameKind::ALL.get(category).copied()
}

/// Running has no category of its own: it takes that of the code.
pub fn of_state(state: State) -> usize {
    of_kind(FrameKind::Note) + state as usize
}

pub fn of_marker(kind: MarkerKind) -> usize {
    match kind {
        MarkerKind::Mark | MarkerKind::Span => of_kind(FrameKind::App),
        MarkerKind::Gc => of_state(State::Gc),
        MarkerKind::Vm => of_kind(FrameKind::Note),
    }
}
