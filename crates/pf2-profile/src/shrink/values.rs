//! Folds the rarest values of whatever has the most of them: a label, a key of markers' data, or markers' names.

use std::cmp::Reverse;
use std::mem::take;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{FieldsId, Id, Nanos, Profile, TextId, Value};

const OTHER: &str = "(other)";
const ALWAYS_KEPT: usize = 8;

/// The place of a value. Values compete only with those in the same place, so that a label with a value for each
/// request is folded while one with a value for each endpoint stays whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    /// The name of a marker, an allocated class or an event.
    Name,
    Key,
    Under(TextId),
}

pub(super) fn variety(profile: &Profile) -> usize {
    let mut is_name = vec![false; profile.texts.len()];
    each_use(profile, |_, name, _| name.into_iter().for_each(|name| is_name[name.index()] = true));
    profile.fields.len() + is_name.iter().filter(|&&is_name| is_name).count()
}

pub(super) fn fold_rare(profile: &mut Profile) {
    let rare = rare_values(profile);
    if rare.is_empty() {
        return;
    }
    let other = profile.texts.intern_str(OTHER);
    let fold_text = |place, text| if rare.contains(&(place, Value::Text(text))) { other } else { text };

    let mut new_ids = Vec::with_capacity(profile.fields.len());
    for (_, pairs) in take(&mut profile.fields).iter() {
        let mut folded: Vec<(TextId, Value)> = Vec::with_capacity(pairs.len());
        for &(key, value) in pairs {
            let key = fold_text(Place::Key, key);
            let is_rare = key == other || rare.contains(&(Place::Under(key), value));
            if key != other || folded.iter().all(|&(key, _)| key != other) {
                folded.push((key, if is_rare { Value::Text(other) } else { value }));
            }
        }
        new_ids.push(profile.fields.intern(folded.into()));
    }
    for thread in &mut profile.threads {
        thread.replace_fields(|fields| new_ids[fields.index()]);
        thread.replace_names(|name| fold_text(Place::Name, name));
    }
    profile.record_loss("values", rare.len(), &format!("the rarest labels, names and data read {OTHER}"));
}

/// Those beyond a quarter of the number in the most crowded place.
fn rare_values(profile: &Profile) -> FxHashSet<(Place, Value)> {
    let mut weights = IndexMap::<(Place, Value), Nanos, FxBuildHasher>::default();
    let mut weights_of_fields = vec![Nanos::ZERO; profile.fields.len()];
    each_use(profile, |fields, name, weight| {
        if let Some(fields) = fields {
            weights_of_fields[fields.index()] += weight;
        }
        if let Some(name) = name {
            *weights.entry((Place::Name, Value::Text(name))).or_default() += weight;
        }
    });
    for ((_, pairs), weight) in profile.fields.iter().zip(weights_of_fields) {
        for &(key, value) in pairs {
            *weights.entry((Place::Key, Value::Text(key))).or_default() += weight;
            *weights.entry((Place::Under(key), value)).or_default() += weight;
        }
    }

    let mut ranked: Vec<_> = weights.into_iter().collect();
    ranked.sort_unstable_by_key(|&((place, _), weight)| (place, Reverse(weight)));
    let places = || ranked.chunk_by(|((one, _), _), ((next, _), _)| one == next);
    let keep = places().map(|values| values.len() / 4).fold(ALWAYS_KEPT, usize::max);
    places().flat_map(|values| values.iter().skip(keep)).map(|&(value, _)| value).collect()
}

fn each_use(profile: &Profile, mut visit: impl FnMut(Option<FieldsId>, Option<TextId>, Nanos)) {
    let unit = profile.weight_of_annotation();
    for thread in &profile.threads {
        thread.samples.iter().for_each(|row| visit(row.labels, None, row.duration));
        thread.markers.iter().for_each(|row| visit(row.data, Some(row.name), Nanos(unit.0.saturating_mul(row.count))));
        thread.allocations.iter().for_each(|row| visit(row.labels, Some(row.class_name), unit));
        thread.events.iter().for_each(|row| visit(row.labels, Some(row.event), unit));
    }
}
