//! Strings end to end, which cost no allocation each.

use std::ops::{Deref, Index};

use super::Array;

/// A list of strings that can grow. [`StoredStrings`] is the same list as a file holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Strings<T = String, E = Vec<u64>> {
    pub(crate) text: T,
    pub(crate) ends: E,
}

/// Its bytes may come from a file, so they are checked when they are read.
pub(crate) type StoredStrings = Strings<Array<u8>, Array<u64>>;

impl<T, E: Deref<Target = [u64]>> Strings<T, E> {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    fn range(&self, at: usize) -> Option<std::ops::Range<usize>> {
        let start = at.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before))?;
        Some(*start as usize..*self.ends.get(at)? as usize)
    }
}

impl Strings {
    pub(crate) fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u64);
    }

    /// Empties `other` into this.
    pub(crate) fn append(&mut self, other: &mut Self) {
        self.ends.extend(other.ends.drain(..).map(|end| end + self.text.len() as u64));
        self.text.push_str(&other.text);
        other.text.clear();
    }

    pub(crate) fn stored(self) -> StoredStrings {
        Strings { text: self.text.into_bytes().into(), ends: self.ends.into() }
    }
}

impl Index<usize> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, at: usize) -> &str {
        &self.text[self.range(at).expect("the list has that many strings")]
    }
}

impl StoredStrings {
    /// None if there is no such string, or it is damaged.
    pub(crate) fn get(&self, at: usize) -> Option<&str> {
        str::from_utf8(self.text.get(self.range(at)?)?).ok()
    }

    /// A copy that can grow.
    pub(crate) fn to_growing(&self) -> Strings {
        let mut copy = Strings::default();
        (0..self.len()).for_each(|at| copy.push(self.get(at).unwrap_or_default()));
        copy
    }
}
