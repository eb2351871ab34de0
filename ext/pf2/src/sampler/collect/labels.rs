//! Reads the labels that samples point to.

use std::sync::{Arc, Mutex};

use magnus::Ruby;
use rb_sys::VALUE;

use crate::sampler::events::labels::Scope;
use crate::sampler::process::lock;
use crate::vm::fields::Pair;

/// How long samples wait for a late label, which is mostly the length of a request.
const PATIENCE: u64 = 10_000_000_000;

#[derive(Default)]
pub struct LabelSet {
    pub pairs: Vec<Pair>,
    /// A value may yet change.
    pub is_open: bool,
}

pub type SharedLabels = Arc<Mutex<LabelSet>>;

/// Label sets that were open when a batch was named. The collector keeps their scopes pinned.
#[derive(Default)]
pub struct OpenLabels(Vec<(VALUE, u64, SharedLabels)>);

impl OpenLabels {
    pub(super) fn read(&mut self, ruby: &Ruby, scope: VALUE, now: u64) -> SharedLabels {
        let labels = Arc::new(Mutex::new(read(ruby, scope)));
        if lock(&labels).is_open {
            self.0.push((scope, now, Arc::clone(&labels)));
        }
        labels
    }

    pub fn read_again(&mut self, ruby: &Ruby, now: u64) {
        self.0.retain(|(scope, since, labels)| {
            let mut latest = read(ruby, *scope);
            latest.is_open &= now - since < PATIENCE;
            let is_open = latest.is_open;
            *lock(labels) = latest;
            is_open
        });
    }

    pub(super) fn scopes(&self) -> impl Iterator<Item = VALUE> {
        self.0.iter().map(|&(scope, ..)| scope)
    }
}

fn read(ruby: &Ruby, scope: VALUE) -> LabelSet {
    let mut set = LabelSet::default();
    // SAFETY: the collector has the scope pinned.
    for scope in std::iter::successors(unsafe { Scope::from_raw(ruby, scope) }, Scope::outer) {
        set.is_open |= scope.is_open();
        set.pairs.extend(scope.labels(ruby));
    }
    set.pairs.sort_by(|(a, _), (b, _)| a.cmp(b));
    // Inner scopes came first, and win.
    set.pairs.dedup_by(|(a, _), (b, _)| a == b);
    set
}
