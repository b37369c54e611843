//! Choosing records by how probable a model finds them.

mod ranks;
mod records;
mod rule;
mod spool;
mod summary;

use std::f64::consts::LOG2_10;

pub use ranks::Cut;
use ranks::Ranks;
pub use rule::{BUCKETS, Rule, Share};
pub use summary::FilterSummary;

use super::joint::{Joint, shared_out};
use super::score::Scorer;
use super::{END_ID, Model, Score, UNKNOWN_ID};
use crate::input::Decoded;
use crate::{Error, Result, Runtime};

/// ARPA files give this log10 probability, or less, to a word that is never predicted.
const NEVER: f32 = -99.0;

/// Keeps the records that a model finds probable, or more probable than another model does.
///
/// ```
/// use tallygram::Runtime;
/// use tallygram::input::Input;
/// use tallygram::lm::{Filter, Model, Rule, TrainOptions};
///
/// let runtime = Runtime::default();
/// let model = Model::train(&Input::text("the cat sat\nthe dog sat"), &TrainOptions::default(), &runtime)?;
/// let filter = Filter::new(model, None, Rule::Keep("50%".parse()?))?;
/// let measures = filter.measure_batch(&["sat zebra the", "the cat sat"], &runtime)?;
/// assert_eq!(filter.classes(&measures), [Some(1), Some(0)]);
/// # Ok::<(), tallygram::Error>(())
/// ```
pub struct Filter {
    model: Model,
    /// What is added to the log10 probability of each unknown word, to make it no more probable
    /// than the rarest known one.
    unknown_penalty: f64,
    /// The other model, and what each of the two gives a word that it lacks.
    against: Option<(Model, [f64; 2])>,
    rule: Rule,
}

/// What a filter knows of one text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    /// Its plain score under the model.
    pub score: Score,
    /// Its perplexity, with no unknown word more probable than the rarest known one. It is NaN
    /// for a text without words.
    pub perplexity: f64,
    /// Its cross-entropy under the model less that under the other, in bits a token, over their
    /// joint vocabulary (Moore and Lewis 2010). It is NaN without words or another model.
    pub difference: f64,
}

/// A measure's `perplexity` and `difference`, which are all that a decision needs.
type Figures = [f64; 2];

impl Filter {
    /// The models must give probabilities, and must have the same tokeniser.
    pub fn new(model: Model, against: Option<Model>, mut rule: Rule) -> Result<Self> {
        rule.check()?;
        if let Rule::Range { max_difference, .. } = &mut rule {
            if against.is_none() && max_difference.is_some() {
                return Err(Error::option("max-difference", "it needs a model to set against"));
            }
            *max_difference = max_difference.or(against.as_ref().and(Some(0.0)));
        }
        model.description().check_probabilities().map_err(|problem| model.error(problem))?;
        let with_shares = |other: Model| {
            let shares = Joint::of(&[model.clone(), other.clone()])?.unknown_shares;
            Ok::<_, Error>((other, [shares[0], shares[1]]))
        };
        let against = against.map(with_shares).transpose()?;
        Ok(Self { unknown_penalty: unknown_penalty(&model), model, against, rule })
    }

    /// The measure of each text.
    pub fn measure_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<Measure>> {
        let others = self.against.as_ref().map(|(other, _)| other.score_batch(texts, runtime));
        let mut others = others.transpose()?.into_iter().flatten();
        let scores = self.model.score_batch(texts, runtime)?;
        Ok(scores.into_iter().map(|score| self.measure(score, others.next())).collect())
    }

    /// The class of each measure, among these alone: 0 if it is kept and 1 if not, or the index of
    /// its name in [`BUCKETS`]. A text without words has none.
    pub fn classes(&self, measures: &[Measure]) -> Vec<Option<usize>> {
        let figures = || measures.iter().map(|measure| [measure.perplexity, measure.difference]);
        let Ok(cuts) = self.cuts(|visit| {
            (0..).zip(figures()).for_each(|(index, figures)| visit(figures, (0, index)));
            Ok::<_, std::convert::Infallible>(())
        });
        (0..)
            .zip(figures())
            .map(|(index, figures)| self.class(figures, (0, index), &cuts))
            .collect()
    }

    /// Where the rule's shares end among texts that need not fit in memory, for [`class`](Self::class).
    ///
    /// `scan` is called several times. It shows its visitor every text in order: the `perplexity`
    /// and `difference` of its measure, and its place, which is any rising pair of numbers.
    #[doc(hidden)]
    pub fn cuts<E>(
        &self,
        mut scan: impl FnMut(&mut dyn FnMut([f64; 2], (usize, u64))) -> Result<(), E>,
    ) -> Result<Vec<Cut>, E> {
        Ranks::cuts(self.rule.shares(), |visit| {
            scan(&mut |figures, place| visit(self.ranked(figures), place))
        })
    }

    /// How it decides.
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    fn measure(&self, score: Score, other: Option<Score>) -> Measure {
        // A text without words has one token, `</s>`, which says nothing of its quality.
        let tokens = if score.tokens > 1 { score.tokens as f64 } else { f64::NAN };
        let perplexity = 10f64.powf(-shared_out(score, self.unknown_penalty) / tokens);
        let difference =
            self.against.as_ref().zip(other).map_or(f64::NAN, |((_, shares), other)| {
                let lead = match shared_out(score, shares[0]) {
                    // What the model rules out is the worst, whatever the other makes of it.
                    f64::NEG_INFINITY => f64::INFINITY,
                    own => shared_out(other, shares[1]) - own,
                };
                lead * LOG2_10 / tokens
            });
        Measure { score, perplexity, difference }
    }

    /// Replaces `figures` by those of each record of a block.
    fn measure_block(
        &self,
        [own, other]: &mut [Scorer; 2],
        block: &Decoded,
        figures: &mut Vec<Figures>,
    ) {
        let scored = own.run(&self.model, block);
        let others = self.against.as_ref().map(|(model, _)| other.run_again(model, scored));
        let mut others = others.map(|others| others.by_record(block));
        figures.clear();
        figures.extend(scored.by_record(block).map(|text| {
            let other = others.as_mut().and_then(Iterator::next).flatten().map(|text| text.score());
            let measure = text.map(|text| self.measure(text.score(), other));
            measure.map_or([f64::NAN; 2], |measure| [measure.perplexity, measure.difference])
        }));
    }

    /// The figure that records are ranked by.
    fn ranked(&self, figures: Figures) -> f64 {
        figures[usize::from(self.against.is_some())]
    }

    /// As in [`classes`](Self::classes), for a text that [`cuts`](Self::cuts) was shown.
    #[doc(hidden)]
    pub fn class(&self, figures: [f64; 2], place: (usize, u64), cuts: &[Cut]) -> Option<usize> {
        let ([perplexity, difference], ranked) = (figures, self.ranked(figures));
        match self.rule {
            _ if ranked.is_nan() => None,
            Rule::Range { min_perplexity, max_perplexity, max_difference } => {
                let is_out = min_perplexity.is_some_and(|least| perplexity < least)
                    || max_perplexity.is_some_and(|most| perplexity > most)
                    || max_difference.is_some_and(|most| difference > most);
                Some(is_out.into())
            }
            _ => Some(cuts.iter().filter(|cut| !cut.admits(ranked, place)).count()),
        }
    }
}

fn unknown_penalty(model: &Model) -> f64 {
    let words = END_ID + 1..model.id_count();
    let probs = words.map(|word| model.unigram_prob(word)).filter(|&prob| prob > NEVER);
    let rarest = probs.reduce(f32::min).map_or(0.0, f64::from);
    (rarest - f64::from(model.unigram_prob(UNKNOWN_ID))).min(0.0)
}
