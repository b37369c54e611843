//! What is wrong with a pair that is no good translation.

use foldhash::HashSet;

use super::aligner::Model;
use super::hmm::Fit;
use super::pairs::spellings;
use super::{Aligner, Pairs, SIDES, SOURCE, TARGET};
use crate::names::named;
use crate::{Error, Result, Runtime};

// These are natural logs of odds, chosen on development sets that were spoilt on purpose.
/// A pair that scores this much is related.
const RELATED: f32 = 0.25;
/// So is one with this share of a good score, up to the most, less the benefit of the doubt.
const SCORE_SHARE: f32 = 0.2;
const MOST_GOOD: f32 = 3.0;
const DOUBT: f32 = 6.0;
/// The evidence that it takes to call a pair partial, and shuffled.
const PARTIAL: f32 = 12.0;
const SHUFFLED: f32 = 10.0;
/// A side with fewer tokens has no order to speak of.
const ORDERED_TOKENS: usize = 7;
/// Fewer pairs do not tell what ratio of lengths is usual.
const USUAL_PAIRS: usize = 20;

/// Why a pair should be left out of a corpus. A pair is given the first that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// A side has no tokens.
    Empty,
    /// One side is the other, in any case.
    Copied,
    /// Its score is too low for a translation.
    Unrelated,
    /// One side translates only a part of the other.
    Partial,
    /// The words translate each other, but in no order that the model knows.
    Shuffled,
    /// An earlier pair has the same tokens.
    Repeated,
}
named!(Flaw, "flaw", [
    Empty: "empty",
    Copied: "copied",
    Unrelated: "unrelated",
    Partial: "partial",
    Shuffled: "shuffled",
    Repeated: "repeated",
]);

/// What is asked of a pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standards {
    /// A pair that scores less is unrelated. By default the limit follows the median score, and is
    /// lower for a short pair, whose score says less.
    pub min_score: Option<f64>,
    /// The flaws that are overlooked.
    pub allowed: Vec<Flaw>,
}

/// What is made of a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// As in [`Alignments::scores`](super::Alignments::scores).
    pub score: f32,
    /// None if it should be kept.
    pub flaw: Option<Flaw>,
}

impl Aligner {
    /// Finds the pairs that are no good translations. Only the HMMs can.
    ///
    /// What is usual, in scores and in lengths, is taken from the pairs that are judged together.
    pub fn judge(
        &self,
        pairs: &Pairs,
        standards: &Standards,
        runtime: &Runtime,
    ) -> Result<Vec<Judgement>> {
        let Model::Hmm(model) = &self.model else {
            return Err(Error::option("model", "only the algorithm hmm can judge pairs"));
        };
        if standards.min_score.is_some_and(f64::is_nan) {
            return Err(Error::option("min-score", "it must be a number"));
        }
        self.check_tokens(pairs)?;
        let fits = model.fits(pairs, runtime)?;
        let lengths = |pair| pairs.get(pair).map(<[u32]>::len);
        let tokens = |pair| lengths(pair).iter().sum::<usize>().max(1) as f32;
        let score = |pair: usize| fits[pair].log_odds / tokens(pair);
        let whole = || (0..pairs.len()).filter(|&pair| pairs.cells(pair) > 0);
        let least = SCORE_SHARE * good_score(whole().map(score)).clamp(0.0, MOST_GOOD);
        let is_unrelated = |pair| match standards.min_score {
            Some(least) => f64::from(score(pair)) < least,
            None => score(pair) < RELATED.min(least - DOUBT / tokens(pair)),
        };
        let imbalances = imbalances(pairs, whole().filter(|&pair| !is_unrelated(pair)).collect());
        let mut seen = HashSet::default();
        let judge = |(pair, fit): (usize, &Fit)| {
            let is_repeated = !seen.insert(pairs.get(pair));
            let has = |flaw: &Flaw| match flaw {
                _ if standards.allowed.contains(flaw) => false,
                Flaw::Empty => pairs.cells(pair) == 0,
                _ if pairs.cells(pair) == 0 => false,
                Flaw::Copied => is_copied(pairs, pair),
                Flaw::Unrelated => is_unrelated(pair),
                Flaw::Partial => fit.untranslated + imbalances[pair] > PARTIAL,
                Flaw::Shuffled => {
                    fit.disorder > SHUFFLED && lengths(pair).iter().all(|&n| n >= ORDERED_TOKENS)
                }
                Flaw::Repeated => is_repeated,
            };
            Judgement { score: score(pair), flaw: Flaw::ALL.into_iter().find(has) }
        };
        Ok(fits.iter().enumerate().map(judge).collect())
    }
}

/// For each pair, minus the log of how likely its ratio of lengths is, beside the usual ratio among
/// the `related` pairs. Short sides vary the most (Gale and Church 1993).
fn imbalances(pairs: &Pairs, related: Vec<usize>) -> Vec<f32> {
    if related.len() < USUAL_PAIRS {
        return vec![0.0; pairs.len()];
    }
    let letters = letters(pairs);
    let ratio = |pair: usize| libm::logf(letters[pair][TARGET] / letters[pair][SOURCE]);
    let usual = quantile(related.iter().copied().map(ratio), 0.5);
    let deviation = |pair: usize| {
        let both = letters[pair][SOURCE] + letters[pair][TARGET];
        (ratio(pair) - usual).abs() / (1.0 / 300.0 + 1.0 / both + 30.0 / (both * both)).sqrt()
    };
    // Of a normal distribution, this is the standard deviation.
    let spread = (1.48 * quantile(related.iter().copied().map(deviation), 0.5)).max(1.0);
    (0..pairs.len()).map(|pair| (deviation(pair) / spread).powi(2) / 2.0).collect()
}

/// What a translation scores among these, even if most of them are none.
pub(super) fn good_score(scores: impl Iterator<Item = f32>) -> f32 {
    quantile(scores, 0.75)
}

fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f32 {
    let mut values = Vec::from_iter(values);
    let place = (values.len() as f64 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f32::total_cmp).1 }
}

fn is_copied(pairs: &Pairs, pair: usize) -> bool {
    let lengths = pairs.get(pair).map(<[u32]>::len);
    lengths[SOURCE] == lengths[TARGET] && {
        let [source, target] = pairs.words(pair);
        source.iter().zip(target).all(|(one, other)| one.to_lowercase() == other.to_lowercase())
    }
}

/// How many characters the tokens of each side of each pair have.
fn letters(pairs: &Pairs) -> Vec<[f32; 2]> {
    let of_words = SIDES.map(|side| {
        let words = spellings(pairs.vocabularies[side].view());
        Vec::from_iter(words.map(|word| word.chars().count() as f32))
    });
    let of_side = |pair, side: usize| {
        pairs.sentences[side].row(pair).iter().map(|&word| of_words[side][word as usize]).sum()
    };
    (0..pairs.len()).map(|pair| SIDES.map(|side| of_side(pair, side))).collect()
}
