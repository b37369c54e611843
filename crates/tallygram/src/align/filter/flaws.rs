//! What is wrong with a pair that is no good translation.

use foldhash::HashSet;

use super::wording::Wording;
use super::{garbled, known, languages, markup, numbers};
use crate::align::hmm::{Fit, Words};
use crate::align::pairs::spellings;
use crate::align::{Pairs, SIDES, SOURCE, TARGET};
use crate::names::named;
use crate::{Result, Runtime};

// These are natural logs of odds, chosen on development sets that were spoilt on purpose.
/// A pair that scores this much is related.
const RELATED: f32 = -0.05;
/// So is one with this share of a good score, up to the most, less the benefit of the doubt.
const SCORE_SHARE: f32 = 0.6;
const MOST_GOOD: f32 = 2.5;
const DOUBT: f32 = 15.5;
/// The evidence that it takes to call a pair partial, and shuffled.
const PARTIAL: f32 = 14.0;
const SHUFFLED: f32 = 12.0;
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
    /// A side was decoded in the wrong encoding.
    Garbled,
    /// One side is the other, in any case, or but for a few words.
    Copied,
    /// Each side is in the language of the other's column.
    Swapped,
    /// A side is not in the language of its column.
    Language,
    /// Its score is too low for a translation.
    Unrelated,
    /// Each side has a number, or a currency's sign, that the other lacks.
    Numbers,
    /// One side translates only a part of the other.
    Partial,
    /// The words translate each other, but in no order that the model knows.
    Shuffled,
    /// An earlier pair has the same text, but for white space.
    Repeated,
}
named!(Flaw, "flaw", [
    Empty: "empty",
    Garbled: "garbled",
    Copied: "copied",
    Swapped: "swapped",
    Language: "language",
    Unrelated: "unrelated",
    Numbers: "numbers",
    Partial: "partial",
    Shuffled: "shuffled",
    Repeated: "repeated",
]);

/// What is asked of a pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standards {
    /// A pair that scores less is unrelated. By default the limit follows the usual score, and is
    /// lower for a short pair, whose score says less.
    pub min_score: Option<f64>,
    /// The flaws that are overlooked.
    pub allowed: Vec<Flaw>,
}

/// What is made of a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// As in [`Alignments::scores`](crate::align::Alignments::scores), without the markup.
    pub score: f32,
    /// None if it should be kept.
    pub flaw: Option<Flaw>,
}

/// The pairs in each of the forms that they are judged in.
pub(super) struct Corpus<'a> {
    /// As they were given.
    pub(super) text: &'a Pairs,
    /// Without markup: as words, and as the model's tokens.
    pub(super) words: &'a Pairs,
    pub(super) tokens: &'a Pairs,
    /// The words of the model, if it was trained on other pairs.
    pub(super) known: Option<&'a [Words; 2]>,
    pub(super) fits: Vec<Fit>,
}

impl Corpus<'_> {
    pub(super) fn judge(&self, standards: &Standards, runtime: &Runtime) -> Result<Vec<Judgement>> {
        let Self { text, words, tokens, known, fits } = self;
        let pairs = 0..text.len();
        let mut seen = HashSet::default();
        let is_first = Vec::from_iter(pairs.clone().map(|pair| seen.insert(text.get(pair))));
        drop(seen);
        let garbled =
            text.marked(text.vocabularies.each_ref().map(|words| garbled::of_words(words.view())));
        let is_garbled = |pair: usize| garbled[pair].contains(&true);
        let mut counted =
            Vec::from_iter(pairs.clone().map(|pair| is_first[pair] && !is_garbled(pair)));
        let wording = Wording::of(words, &counted, runtime)?;
        counted
            .iter_mut()
            .zip(&wording.is_copy)
            .for_each(|(counted, is_copy)| *counted &= !is_copy);
        let languages = languages::flaws(&wording, &counted, runtime)?;
        let by_model = known.map(|known| known::flaws(tokens, known, runtime)).transpose()?;
        let amounts = text.having(numbers::is_amount);

        let least = SCORE_SHARE * self.good_score().clamp(0.0, MOST_GOOD);
        let is_unrelated = |pair| match standards.min_score {
            Some(least) => f64::from(self.score(pair)) < least,
            None => self.score(pair) < RELATED.min(least - DOUBT / self.length(pair)),
        };
        let imbalances =
            imbalances(tokens, self.whole().filter(|&pair| !is_unrelated(pair)).collect());
        let judge = |pair: usize| {
            let has = |flaw: &Flaw| match flaw {
                _ if standards.allowed.contains(flaw) => false,
                Flaw::Empty => tokens.cells(pair) == 0,
                _ if tokens.cells(pair) == 0 => false,
                _ if by_model.as_ref().is_some_and(|flaws| flaws[pair] == Some(*flaw)) => true,
                Flaw::Garbled => is_garbled(pair),
                Flaw::Copied => wording.is_copy[pair] && words.cells(pair) > 0,
                Flaw::Swapped | Flaw::Language => languages[pair] == Some(*flaw),
                Flaw::Unrelated => is_unrelated(pair),
                Flaw::Numbers => {
                    amounts[pair] == [true; 2]
                        && numbers::differ(&markup::stripped(&text.texts(pair)))
                }
                Flaw::Partial => fits[pair].untranslated + imbalances[pair] > PARTIAL,
                Flaw::Shuffled => {
                    fits[pair].disorder > SHUFFLED
                        && tokens.get(pair).iter().all(|side| side.len() >= ORDERED_TOKENS)
                }
                Flaw::Repeated => !is_first[pair],
            };
            runtime.check_interrupted()?;
            Ok(Judgement { score: self.score(pair), flaw: Flaw::ALL.into_iter().find(has) })
        };
        pairs.map(judge).collect()
    }

    /// What a translation scores among these, even if most of them are none.
    pub(super) fn good_score(&self) -> f32 {
        quantile(self.whole().map(|pair| self.score(pair)), 0.75)
    }

    fn score(&self, pair: usize) -> f32 {
        self.fits[pair].log_odds / self.length(pair)
    }

    fn length(&self, pair: usize) -> f32 {
        self.tokens.get(pair).iter().map(|side| side.len()).sum::<usize>().max(1) as f32
    }

    /// The pairs that have two sides.
    fn whole(&self) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).filter(|&pair| self.tokens.cells(pair) > 0)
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

pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f32 {
    let mut values = Vec::from_iter(values);
    let place = (values.len() as f64 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f32::total_cmp).1 }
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
