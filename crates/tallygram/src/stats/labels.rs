//! The names of outcomes.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::UnicodeNormalization;

use super::{Invalid, Outcome};
use crate::Result;
use crate::store::Strings;

/// The names of outcomes, numbered from 0 in the order of their arrival.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    spellings: Strings,
    /// Made at the first search, which the millions of words of a corpus may never need.
    positions: OnceLock<HashTable<usize>>,
    hasher: RandomState,
}

impl Labels {
    /// From labels that are known to differ.
    pub(super) fn distinct(labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut all = Self::default();
        labels.into_iter().for_each(|label| all.push_distinct(label.as_ref()));
        all
    }

    /// Adds a label that is known to be new.
    pub(super) fn push_distinct(&mut self, label: &str) {
        let Self { spellings, positions, hasher } = self;
        let position = spellings.len();
        spellings.push(label);
        if let Some(positions) = positions.get_mut() {
            let hash = |&at: &usize| hasher.hash_one(&spellings[at]);
            positions.insert_unique(hash(&position), position, hash);
        }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.spellings.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The label at a position.
    pub fn get(&self, index: usize) -> Option<&str> {
        (index < self.len()).then(|| &self[index])
    }

    /// The position of a label.
    pub fn position(&self, label: &str) -> Result<usize> {
        self.find(label).ok_or_else(|| {
            let outcome = Outcome::Label(label.to_owned());
            Invalid::NoSuchOutcome { outcome, outcomes: self.len() }.into()
        })
    }

    /// Every label, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// Two labels that differ only in case, in Unicode form or in a final full stop, as slips do.
    #[doc(hidden)]
    pub fn look_alikes(&self) -> Option<[&str; 2]> {
        let mut changed = HashMap::new();
        self.iter().find_map(|label| {
            let short = label.trim_end_matches('.');
            let plain = match unicode_normalization::is_nfkc(short) {
                true => short.to_lowercase(),
                false => String::from_iter(short.nfkc()).to_lowercase(),
            };
            let other = Some(plain).filter(|plain| plain != label).and_then(|plain| {
                self.find(&plain).map(|at| &self[at]).or_else(|| changed.insert(plain, label))
            });
            let mut both = [other?, label];
            both.sort_by_key(|label| self.find(label));
            Some(both)
        })
    }

    /// The label's position, which is a new one if the label is.
    pub(super) fn intern(&mut self, label: &str) -> usize {
        self.find(label).unwrap_or_else(|| {
            self.push_distinct(label);
            self.len() - 1
        })
    }

    fn find(&self, label: &str) -> Option<usize> {
        // It is made outside the lock, which a fork could leave held.
        let positions = self.positions.get().unwrap_or_else(|| {
            let mut positions = HashTable::with_capacity(self.len());
            let hash = |&at: &usize| self.hasher.hash_one(&self[at]);
            (0..self.len()).for_each(|at| _ = positions.insert_unique(hash(&at), at, hash));
            self.positions.get_or_init(|| positions)
        });
        positions.find(self.hasher.hash_one(label), |&at| self[at] == *label).copied()
    }
}

impl Index<usize> for Labels {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        &self.spellings[index]
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self.spellings == other.spellings
    }
}

impl<S: AsRef<str>> FromIterator<S> for Labels {
    fn from_iter<I: IntoIterator<Item = S>>(labels: I) -> Self {
        let mut all = Self::default();
        labels.into_iter().for_each(|label| _ = all.intern(label.as_ref()));
        all
    }
}
