//! Interning: each distinct value is stored once and known by a typed handle.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

use indexmap::{Equivalent, IndexSet};
use rustc_hash::FxBuildHasher;

/// A handle to a row of a [`Table`].
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares a handle type. An `Option` of it takes no more room than the handle.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $crate::Id for $name {
            fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

/// Distinct values in the order they were first seen.
#[derive(Clone, Debug)]
pub struct Table<I, T> {
    rows: IndexSet<T, FxBuildHasher>,
    id: PhantomData<I>,
}

impl<I: Id, T: Hash + Eq> Table<I, T> {
    pub fn intern(&mut self, row: T) -> I {
        I::from_index(self.rows.insert_full(row).0)
    }

    pub fn find<Q: Hash + Equivalent<T> + ?Sized>(&self, row: &Q) -> Option<I> {
        self.rows.get_index_of(row).map(I::from_index)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.rows.iter().enumerate().map(|(index, row)| (I::from_index(index), row))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Bytes held by the table itself, leaving out whatever its rows point to.
    pub fn heap_size(&self) -> usize {
        // Each row has a hash, and a slot in an index that is about half full.
        const HASH_AND_INDEX: usize = 3 * size_of::<usize>() + 2;
        self.rows.len() * (size_of::<T>() + HASH_AND_INDEX)
    }

    pub fn reserve(&mut self, rows: usize) {
        self.rows.reserve(rows);
    }
}

/// Order counts, since it decides what each handle means.
impl<I, T: PartialEq> PartialEq for Table<I, T> {
    fn eq(&self, other: &Self) -> bool {
        self.rows.iter().eq(&other.rows)
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { rows: IndexSet::default(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

id!(pub TextId);

pub type Texts = Table<TextId, Box<str>>;

impl Texts {
    /// Copies `text` only when it is new.
    pub fn intern_str(&mut self, text: &str) -> TextId {
        self.find(text).unwrap_or_else(|| self.intern(text.into()))
    }
}
