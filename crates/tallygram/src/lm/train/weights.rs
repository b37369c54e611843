//! Applies a formula to every context of a level.

use super::counts::CountLevel;
use super::formulas::{Context, Formula, Formulas, Spare};
use super::log10::log10_all;
use crate::lm::ngrams::description::STUPID_FACTOR;
use crate::lm::ngrams::shard::{GAP, NO_CONTEXT};
use crate::lm::{START_ID, UNKNOWN_ID};

/// Where the probabilities after the shorter contexts are.
#[derive(Clone, Copy)]
pub(super) enum Shorter<'a> {
    /// This level is the unigrams.
    Uniform,
    /// This level is the bigrams.
    Unigrams(&'a [f64]),
    /// In the level that was weighed before this one.
    LevelBelow,
}

/// The weights of the level that was last weighed.
#[derive(Default)]
pub(super) struct Weights {
    /// For each n-gram, whether it may be listed. The caller fills this; weighing may clear more.
    pub(super) is_kept: Vec<bool>,
    /// For each n-gram, in log10.
    pub(super) probs: Vec<f32>,
    /// For each context, in log10.
    pub(super) backoffs: Vec<f32>,
    /// For each context, its first n-gram.
    pub(super) openers: Vec<u32>,
    /// For each n-gram, as it is.
    pub(super) linear: Vec<f64>,
    linear_below: Vec<f64>,
    /// For each n-gram, its probability after the shorter context.
    shorter: Vec<f64>,
    contexts: Vec<Context>,
    listed: Vec<Listed>,
    linear_backoffs: Vec<f64>,
}

/// The n-grams of a context that stay in the model.
#[derive(Clone, Copy, Default)]
struct Listed {
    count: f64,
    /// The sum of their probabilities after the shorter context.
    shorter: f64,
    /// The mass that they leave to other words.
    spare: f64,
}

/// Passes on a running sum, or drops it where a context opens. Most contexts have one n-gram, so a
/// loop or a branch for each would be mostly mispredictions.
#[inline(always)]
fn carried(sum: f64, opens: u32) -> f64 {
    f64::from_bits(sum.to_bits() & u64::from(opens).wrapping_sub(1))
}

/// A [`Formula`] with its loops compiled in.
pub(super) trait Weigh: Sync {
    fn apply(&self, weights: &mut Weights, level: &CountLevel, shorter: Shorter, model: &Formulas);
}

impl<F: Formula> Weigh for F {
    fn apply(&self, weights: &mut Weights, level: &CountLevel, shorter: Shorter, model: &Formulas) {
        weights.gather_shorter(level, shorter, model.outcomes);
        weights.sum_contexts(self, level);
        weights.own_shares(self, level);
        weights.finish(self.spare(), level, shorter, model);
    }
}

impl Weights {
    fn gather_shorter(&mut self, level: &CountLevel, shorter: Shorter, outcomes: f64) {
        std::mem::swap(&mut self.linear, &mut self.linear_below);
        self.shorter.clear();
        let (table, indices) = match shorter {
            Shorter::Uniform => return self.shorter.resize(level.len(), 1.0 / outcomes),
            Shorter::Unigrams(unigrams) => (unigrams, &level.words),
            Shorter::LevelBelow => (&*self.linear_below, &level.parents),
        };
        self.shorter.extend(indices.iter().map(|&index| table[index as usize]));
    }

    /// Fills `contexts` and `openers`, and leaves each n-gram's weight in `linear`.
    fn sum_contexts(&mut self, formula: &impl Formula, level: &CountLevel) {
        let counts = if formula.uses_adjusted_counts() { &level.adjusted } else { &level.raw };
        self.linear.resize(level.len(), 0.0);
        // The unigrams, which have no parents, are all one context.
        let most_contexts = if level.parents.is_empty() { 2 } else { level.len() };
        self.contexts.resize(most_contexts, Context::default());
        self.openers.resize(most_contexts, 0);
        let (mut contexts, mut sum) = (0, Context::default());
        for (index, ((&count, &opens), weight)) in
            counts.iter().zip(&level.opens).zip(&mut self.linear).enumerate()
        {
            let is_seen = f64::from(count > 0);
            *weight = formula.weight(count) * is_seen;
            sum = Context {
                total: carried(sum.total, opens) + count as i64 as f64,
                types: carried(sum.types, opens) + is_seen,
                weight: carried(sum.weight, opens) + *weight,
            };
            self.openers[contexts] = index as u32;
            contexts += opens as usize;
            self.contexts[contexts - 1] = sum;
        }
        self.openers.truncate(contexts);
    }

    /// Fills `listed`, and leaves in `linear` what each listed n-gram gets from its own context.
    fn own_shares(&mut self, formula: &impl Formula, level: &CountLevel) {
        self.listed.resize(self.openers.len(), Listed::default());
        let (mut contexts, mut sum) = (0, Listed::default());
        let ngrams = self.linear.iter_mut().zip(&level.opens).zip(&self.is_kept).zip(&self.shorter);
        for ((((share, &opens), &is_kept), &shorter), &count) in ngrams.zip(&level.raw) {
            contexts += opens as usize;
            let own =
                if count > 0 { formula.own(*share, &self.contexts[contexts - 1]) } else { 0.0 };
            let kept = f64::from(is_kept);
            *share = own * kept;
            sum = Listed {
                count: carried(sum.count, opens) + kept,
                shorter: carried(sum.shorter, opens) + shorter * kept,
                spare: carried(sum.spare, opens) + (own - *share),
            };
            self.listed[contexts - 1] = sum;
        }
        self.listed.iter_mut().zip(&self.contexts).for_each(|(listed, context)| {
            listed.spare = (listed.spare + formula.unseen(context)).max(0.0)
        });
    }

    /// Hands out each context's spare mass, and takes logarithms.
    fn finish(&mut self, spare: Spare, level: &CountLevel, shorter: Shorter, model: &Formulas) {
        let (outcomes, is_unigrams) = (model.outcomes, matches!(shorter, Shorter::Uniform));
        if model.min_context_count > 1 && !is_unigrams {
            self.drop_rare_contexts(level, model.min_context_count as f64);
        }
        let each_unlisted = |listed: &Listed| match listed.count < outcomes {
            true => listed.spare / (outcomes - listed.count),
            false => 1.0 / outcomes,
        };
        let oldest_words =
            if matches!(shorter, Shorter::Unigrams(_)) { &level.parents } else { &level.words };
        let is_inner = |ngram: usize| oldest_words.get(ngram) != Some(&START_ID);
        self.linear_backoffs.clear();
        self.linear_backoffs.extend(self.listed.iter().zip(&self.openers).map(
            |(listed, &opener)| match spare {
                Spare::Interpolated | Spare::ToUnknown | Spare::Counts => listed.spare,
                Spare::BackedOff if listed.count < outcomes && listed.shorter < 1.0 => {
                    listed.spare / (1.0 - listed.shorter)
                }
                Spare::BackedOff | Spare::Stupid => 1.0,
                Spare::Even => each_unlisted(listed),
                Spare::OverUniform { is_top } if is_top || !is_inner(opener as usize) => {
                    each_unlisted(listed) * outcomes
                }
                Spare::OverUniform { .. } => 1.0,
            },
        ));

        let mut contexts = 0;
        let ngrams = self.linear.iter_mut().zip(&level.opens).zip(&self.shorter);
        match spare {
            Spare::Interpolated => ngrams.for_each(|((prob, &opens), shorter)| {
                contexts += opens as usize;
                *prob += self.linear_backoffs[contexts - 1] * shorter;
            }),
            // Where every word is listed, there is no one else to take the spare mass.
            Spare::BackedOff | Spare::Even | Spare::OverUniform { .. } => {
                ngrams.enumerate().for_each(|(index, ((prob, &opens), _))| {
                    contexts += opens as usize;
                    let listed = &self.listed[contexts - 1];
                    if spare == (Spare::OverUniform { is_top: false }) && is_inner(index) {
                        *prob = 1.0 / outcomes;
                    } else if listed.count >= outcomes {
                        *prob /= 1.0 - listed.spare;
                    }
                })
            }
            Spare::ToUnknown | Spare::Stupid | Spare::Counts => {}
        }
        if is_unigrams {
            self.list_unseen_words(spare, model);
        }

        if spare == Spare::Counts {
            self.probs = self.linear.iter().map(|&count| count as f32).collect();
            self.backoffs = self.linear_backoffs.iter().map(|&total| total as f32).collect();
        } else {
            log10_all(&self.linear, &mut self.probs);
            log10_all(&self.linear_backoffs, &mut self.backoffs);
            self.probs.iter_mut().for_each(|prob| *prob = prob.min(0.0));
        }
        self.probs
            .iter_mut()
            .zip(&self.is_kept)
            .for_each(|(prob, &is_kept)| *prob = if is_kept { *prob } else { GAP });
        for (backoff, listed) in self.backoffs.iter_mut().zip(&self.listed) {
            *backoff = if listed.count > 0.0 { *backoff } else { NO_CONTEXT };
        }
    }

    fn drop_rare_contexts(&mut self, level: &CountLevel, least: f64) {
        let mut contexts = 0;
        for (is_kept, &opens) in self.is_kept.iter_mut().zip(&level.opens) {
            contexts += opens as usize;
            *is_kept &= self.contexts[contexts - 1].total >= least;
        }
        for (listed, context) in self.listed.iter_mut().zip(&self.contexts) {
            listed.count *= f64::from(context.total >= least);
        }
    }

    /// The unigrams list every word, so those that were not seen get what backing off would give.
    fn list_unseen_words(&mut self, spare: Spare, model: &Formulas) {
        let (listed, backoff, outcomes) = (self.listed[0], self.linear_backoffs[0], model.outcomes);
        let unknown_is_seen = self.is_kept[UNKNOWN_ID as usize];
        let each = match spare {
            Spare::Interpolated | Spare::BackedOff | Spare::OverUniform { .. } => {
                backoff / outcomes
            }
            Spare::ToUnknown => backoff / (outcomes - listed.count + f64::from(unknown_is_seen)),
            Spare::Even => backoff,
            Spare::Stupid => STUPID_FACTOR / outcomes,
            Spare::Counts => 0.0,
        };
        if spare == Spare::ToUnknown && unknown_is_seen {
            self.linear[UNKNOWN_ID as usize] += each;
        }
        for (prob, is_kept) in self.linear.iter_mut().zip(&mut self.is_kept) {
            *prob = if std::mem::replace(is_kept, true) { *prob } else { each };
        }
        self.linear[UNKNOWN_ID as usize] *= model.unknown_share;
    }
}
