//! Finds the sides that are not in the language of their column by the words that a model knows.
//! Unlike the corpus's own counts, those serve for a single pair.

use foldhash::HashSet;

use super::Flaw;
use super::wording::{COPIED_SHARE, is_letters};
use crate::align::hmm::Words;
use crate::align::pairs::{spelling, spellings};
use crate::align::{Pairs, SIDES};
use crate::stats::estimate;
use crate::{Result, Runtime};

/// The pseudo-count of a word, in a column of the mean size.
const ALPHA: f64 = 0.5;
/// The log odds that it takes to call a side the other column's, two swapped, and one foreign.
const OTHER_COLUMN: f64 = 8.0;
const SWAPPED: f64 = 6.0;
const FOREIGN: f64 = 6.0;
/// A word with this share of a column's tokens is common.
const COMMON: f64 = 0.001;
/// The log odds for a third language of a common word, and of any other that is known.
const BY_KNOWN: [f64; 2] = [-1.5, -0.4];
/// The share of a third language's words that are unknown.
const FOREIGN_UNKNOWN: f64 = 0.7;
/// That of new text in the same language is taken to be this, and twice the share of singletons,
/// until so many of its words say otherwise.
const NEW_UNKNOWN: f64 = 0.1;
const NEW_WORDS: f64 = 200.0;

/// What the model says of a side's distinct words.
#[derive(Default)]
struct Side {
    /// The natural log of how many times likelier they are in the other column.
    misplaced: f64,
    shared: usize,
    /// Of those that the other side lacks, how many are common, rare and unknown.
    own: [f64; 3],
}

/// For each pair, [`Flaw::Copied`], [`Flaw::Swapped`], [`Flaw::Language`] or nothing.
pub(super) fn flaws(
    pairs: &Pairs,
    known: &[Words; 2],
    runtime: &Runtime,
) -> Result<Vec<Option<Flaw>>> {
    let totals = known.each_ref().map(|words| words.tokens().max(1.0));
    let least = 2.0 * ALPHA / (totals[0] + totals[1]);
    let vocabularies = pairs.vocabularies.each_ref().map(|words| words.view());
    let shares = vocabularies.map(|words| {
        let shares = |word| SIDES.map(|side| known[side].count_of(word) / totals[side]);
        Vec::from_iter(spellings(words).map(|word| is_letters(word).then(|| shares(word))))
    });
    let (mut all, mut seen) = (Vec::new(), <[HashSet<&str>; 2]>::default());
    for pair in 0..pairs.len() {
        runtime.check_interrupted()?;
        let distinct = SIDES.map(|side| {
            let word =
                |&id: &u32| Some((spelling(vocabularies[side], id), shares[side][id as usize]?));
            let words = pairs.sentences[side].row(pair).iter().filter_map(word);
            seen[side].clear();
            Vec::from_iter(words.filter(|(word, _)| seen[side].insert(word)))
        });
        all.push(SIDES.map(|side| {
            let mut found = Side::default();
            for (word, shares) in &distinct[side] {
                found.misplaced += libm::log((shares[1 - side] + least) / (shares[side] + least));
                match shares[side] {
                    _ if seen[1 - side].contains(word) => found.shared += 1,
                    COMMON.. => found.own[0] += 1.0,
                    0.0 => found.own[2] += 1.0,
                    _ => found.own[1] += 1.0,
                }
            }
            found
        }));
    }
    let by_unknown = SIDES.map(|side| {
        let sum = |kind: usize| all.iter().map(|sides| sides[side].own[kind]).sum::<f64>();
        let prior = NEW_UNKNOWN + 2.0 * known[side].singletons() / totals[side];
        let words = (0..3).map(sum).sum();
        let usual = estimate::with_prior(sum(2), words, NEW_WORDS * prior, NEW_WORDS);
        libm::log(FOREIGN_UNKNOWN / usual.max(prior))
    });
    let flaw = |sides: &[Side; 2]| {
        let is_shared = |side: &Side| {
            side.shared as f64 * f64::from(1.0 - COPIED_SHARE)
                >= side.own.iter().sum::<f64>() * f64::from(COPIED_SHARE)
        };
        let is_foreign = |side: usize| {
            let [common, rare, unknown] = sides[side].own;
            common * BY_KNOWN[0] + rare * BY_KNOWN[1] + unknown * by_unknown[side] > FOREIGN
        };
        let odds = sides.each_ref().map(|side| side.misplaced);
        if odds.iter().all(|&odds| odds > 0.0) && odds[0] + odds[1] > SWAPPED {
            Some(Flaw::Swapped)
        } else if odds.iter().any(|&odds| odds > OTHER_COLUMN) {
            Some(if sides.iter().all(is_shared) { Flaw::Copied } else { Flaw::Language })
        } else {
            SIDES.into_iter().any(is_foreign).then_some(Flaw::Language)
        }
    };
    Ok(all.iter().map(flaw).collect())
}
