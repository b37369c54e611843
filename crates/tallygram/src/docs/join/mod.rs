//! Pairs of similar documents, within one collection or between two.
//!
//! [`neighbours`] finds the candidates among most rows, and [`prefixes`] among long rows and
//! crowds. [`finder`] scores both kinds exactly.

mod bounds;
mod duplicates;
mod finder;
mod groups;
mod matches;
mod neighbours;
mod pairing;
mod prefixes;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::copies::Copies;
use super::count::{DROPPED, TermCounter};
use super::duplicates::Sets;
use super::space::Space;
use super::vectors::kept_terms;
use super::{Documents, Records, Settings, Terms};
use crate::ragged::Ragged;
use crate::{Error, Result, Runtime};

/// Two rows, each from 0 in its own collection, and how similar they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The row of the left collection. Within one collection, the earlier row.
    pub left: usize,
    /// The row of the right collection. Within one collection, the later row.
    pub right: usize,
    /// Their cosine, or their share of wording. Texts that are the same, and not blank, have 1 even if they have no terms.
    pub similarity: f64,
}

/// Documents that are ready to be compared with each other by their cosine. That measures their
/// topic: to find copies, use [`Duplicates`](super::Duplicates).
pub struct Join {
    /// The right collection's rows and then the left's, with terms numbered from the rarest.
    space: Space,
    copies: Copies,
    records: Vec<Records>,
    /// For each left name, the first right one that is spelled exactly as it is.
    twins: Vec<Option<u32>>,
    /// If the rows are sets of shingles, whose cosine only finds the candidates.
    sets: Option<Sets>,
}

impl Join {
    /// Of one collection with itself.
    pub fn within(documents: Documents, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        Self::of(&[documents], settings, runtime)
    }

    /// Of two collections. A term's idf comes from both.
    pub fn between(
        left: Documents,
        right: Documents,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        let join = Self::of(&[right, left], settings, runtime)?;
        left.require_some(join.left())?;
        right.require_some(join.right()).map(|()| join)
    }

    fn of(sides: &[Documents], settings: &Settings, runtime: &Runtime) -> Result<Self> {
        settings.check()?;
        let counter = TermCounter::new(&settings.analyzer, true)?;
        let counter =
            sides.iter().try_fold(counter, |counter, &side| counter.add(side, runtime))?;
        let mut counts = counter.finish(runtime)?;
        let documents = counts.records.iter().map(Records::documents).sum();
        let terms = kept_terms(&counts, documents, settings).map_err(|p| sides[0].error(p))?;
        let frequency = |term: u32| counts.frequencies()[term as usize];
        let most = terms.iter().map(|&term| frequency(term)).max().unwrap_or(0) as usize;
        let terms =
            Ragged::grouped(most + 1, terms.iter().map(|&term| (frequency(term), term))).items;
        let mut columns = vec![DROPPED; counts.frequencies().len()];
        terms.iter().zip(0..).for_each(|(&term, column)| columns[term as usize] = column);
        let frequencies = Vec::from_iter(terms.into_iter().map(frequency));
        let rows = counts.select(&columns, runtime)?;
        let space = Space::of(rows, (&frequencies, documents), settings, true, runtime)?;
        let (rights, lefts) = counts.fingerprints.split_at(counts.records[0].len());
        let twins =
            if settings.analyzer.terms == Terms::Names { twins(lefts, rights) } else { Vec::new() };
        // Rows are copies if they have the same counts or, having no terms, the same text.
        let copies = Copies::of(space.len(), runtime, |row| match space.is_zero(row) {
            true => counts.fingerprints[row],
            false => xxh3_128(bytemuck::cast_slice(space.row(row))),
        })?;
        Ok(Self { copies, space, records: counts.records, twins, sets: None })
    }

    /// Of one collection of [sets](Space::of_sets) with itself.
    pub(super) fn of_sets(space: Space, sets: Sets, copies: Copies, records: Records) -> Self {
        Self { space, copies, records: vec![records], twins: Vec::new(), sets: Some(sets) }
    }

    /// The left collection's rows, or the only one's.
    pub fn left(&self) -> &Records {
        &self.records[self.records.len() - 1]
    }

    /// The right collection's rows, or the only one's.
    pub fn right(&self) -> &Records {
        &self.records[0]
    }
}

/// Refuses a least similarity that is not from 0 to 1, or that is 0 where all would then match.
pub fn check_threshold(threshold: f64, allows_zero: bool) -> Result<()> {
    if threshold <= 1.0 && (threshold > 0.0 || (allows_zero && threshold == 0.0)) {
        return Ok(());
    }
    let range = if allows_zero { "from 0 to 1" } else { "above 0, and at most 1" };
    Err(Error::option("min-similarity", format!("a similarity is {range}")))
}

/// For each left fingerprint, the place of the first right one that equals it.
fn twins(lefts: &[u128], rights: &[u128]) -> Vec<Option<u32>> {
    let mut found = HashMap::from_iter(lefts.iter().map(|&text| (text, None)));
    for (text, row) in rights.iter().zip(0..).filter(|&(&text, _)| text != 0) {
        if let Some(twin) = found.get_mut(text) {
            twin.get_or_insert(row);
        }
    }
    lefts.iter().map(|text| found[text]).collect()
}
