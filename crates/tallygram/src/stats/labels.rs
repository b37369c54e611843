//! The names of outcomes.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::UnicodeNormalization;

use super::invalid::blame;
use super::{Dirichlet, Invalid, Outcome, name_outcomes};
use crate::store::Strings;
use crate::{Error, Result};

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
    pub(crate) fn distinct(labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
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

    /// A number for each outcome, from those that a setting gives in their order or by label.
    pub fn one_each(
        &self,
        option: &'static str,
        given: &[(Option<&str>, f64)],
    ) -> Result<Vec<f64>> {
        let mut values = vec![None; self.len()];
        for (place, &(label, value)) in given.iter().enumerate() {
            let at =
                label.map_or(Ok(place), |label| self.position(label)).map_err(blame(option))?;
            let Some(empty @ None) = values.get_mut(at) else {
                let reason = format!("{} numbers for {} outcomes", given.len(), self.len());
                return Err(Error::option(option, reason));
            };
            *empty = Some(value);
        }
        let lacking = |label| {
            Error::option(option, format!("no number for {label:?}. Give one for every outcome"))
        };
        values
            .iter()
            .zip(self.iter())
            .map(|(value, label)| value.ok_or_else(|| lacking(label)))
            .collect()
    }

    /// The prior with one pseudo-count for all outcomes, or [one each](Self::one_each), or else 1.
    pub fn prior(&self, alpha: &[(Option<&str>, f64)]) -> Result<Dirichlet> {
        let alpha = match *alpha {
            [] => vec![1.0; self.len()],
            [(None, alpha)] => vec![alpha; self.len()],
            _ => self.one_each("alpha", alpha)?,
        };
        Dirichlet::new(alpha).map_err(name_outcomes(self)).map_err(blame("alpha"))
    }

    /// Two labels that differ only in case, in Unicode form or in a final full stop, as slips do.
    pub(super) fn look_alikes(&self) -> Option<[&str; 2]> {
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

    pub(super) fn find(&self, label: &str) -> Option<usize> {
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
