//! Pairs of similar documents, within one collection or between two.
//!
//! [`neighbours`] finds the candidates among most rows, and [`prefixes`] among long rows and
//! crowds. [`finder`] scores both kinds exactly.

mod copies;
mod duplicates;
mod finder;
mod groups;
mod matches;
mod neighbours;
mod prefixes;
mod sweep;
mod tile;

pub(super) use copies::Copies;
use foldhash::HashMap;

use super::count::TallyBuilder;
use super::duplicates::Sets;
use super::space::Space;
use super::vectors::kept_terms;
use super::{Documents, Records, Settings, Tally, Terms};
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
        let tally = TallyBuilder::new(&settings.analyzer, true)?;
        let tally = sides.iter().try_fold(tally, |tally, &side| tally.add(side, runtime))?;
        let mut tally = tally.finish(runtime)?;
        let documents = tally.records.iter().map(Records::documents).sum();
        let terms = kept_terms(&tally, documents, settings).map_err(|p| sides[0].error(p))?;
        let key =
            |&term: &u32| u64::from(tally.frequencies()[term as usize]) << 32 | u64::from(term);
        let mut keys = Vec::from_iter(terms.iter().map(key));
        keys.sort_unstable();
        let mut columns = vec![Tally::DROPPED; tally.frequencies().len()];
        keys.iter().zip(0..).for_each(|(&key, column)| columns[key as u32 as usize] = column);
        let frequencies = Vec::from_iter(keys.iter().map(|key| (key >> 32) as u32));
        let rows = tally.select(&columns, runtime)?;
        let space = Space::of(rows, (&frequencies, documents), settings, true, runtime)?;
        let (rights, lefts) = tally.fingerprints.split_at(tally.records[0].len());
        let twins =
            if settings.analyzer.terms == Terms::Names { twins(lefts, rights) } else { Vec::new() };
        let copies = Copies::of(&space, &tally.fingerprints);
        Ok(Self { copies, space, records: tally.records, twins, sets: None })
    }

    /// Of one collection of [sets](Space::of_sets) with itself.
    pub(super) fn of_sets((space, sets): (Space, Sets), copies: Copies, records: Records) -> Self {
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

    /// Refuses a least similarity that is not from 0 to 1, or that is 0 where all would then match.
    #[doc(hidden)]
    pub fn check_threshold(threshold: f64, allows_zero: bool) -> Result<()> {
        if threshold <= 1.0 && (threshold > 0.0 || (allows_zero && threshold == 0.0)) {
            return Ok(());
        }
        let range = if allows_zero { "from 0 to 1" } else { "above 0, and at most 1" };
        Err(Error::option("min-similarity", format!("a similarity is {range}")))
    }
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
