//! The fourth stage: counts to probabilities and back-off weights, from the bigrams up.

use std::sync::Mutex;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::Discounts;
use super::backoffs::{self, Inboxes, Sender};
use super::counts::{CountLevel, Counted, OPENS_CONTEXT, PRUNED};
use crate::lm::START_ID;
use crate::lm::plan::{Plan, Route};
use crate::lm::shard::{GAP, NO_CONTEXT};
use crate::store::{Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// What ARPA files give as the log probability of `<s>`, which is never predicted.
const NEVER: f32 = -99.0;

pub(super) struct Estimated {
    pub(super) unigram_probs: Vec<f32>,
    pub(super) unigram_backoffs: Vec<f32>,
    /// For each shard: its [`backoffs::arrival_order`], then the words, parents and probabilities
    /// of each level. A pruned n-gram is still there, with [`GAP`] as its probability.
    pub(super) shards: Vec<Tape>,
    pub(super) backoffs: Vec<Tape>,
}

#[derive(Default)]
struct Worker {
    level: CountLevel,
    weights: Weights,
    sender: Sender,
    /// For each word, the bigram that ends in it, in a split block.
    bigram_by_word: Vec<u32>,
    spare: Vec<u32>,
}

pub(super) fn estimate(
    counted: Counted,
    kept_words: usize,
    discounts: &[Discounts],
    plan: &Plan,
    routes: &[Route],
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<Estimated> {
    let Counted { unigrams, bigrams, higher, .. } = counted;
    let (unigram_probs, linear_unigrams) = estimate_unigrams(unigrams, kept_words, &discounts[0]);
    let unigram_backoffs = Mutex::new(vec![NO_CONTEXT; linear_unigrams.len()]);
    let (shards, inboxes) = (scratch.shared_tapes(higher.len()), Inboxes::new(plan, scratch));
    runtime.start("Estimating", Some(higher.len() as u64), Unit::Items("shards"));
    let work = |worker: &mut Worker, (shard, higher): (usize, Tape)| {
        let Worker { level, weights, sender, bigram_by_word, spare } = worker;
        let (block, mut tape) = (plan.block_index(shard), shards[shard].lock().unwrap());
        let is_split = plan.blocks[block].is_split();
        let put = |level: &CountLevel, weights: &Weights, tape: &mut Tape| {
            tape.put_packed(&level.words)?;
            tape.put_packed(&level.parents)?;
            tape.put_plain(&weights.probs)
        };

        level.get(&mut bigrams[block].reader(), spare)?;
        weights.interpolate(level, &discounts[1], Some((&linear_unigrams, &level.words)));
        backoffs::arrival_order(level, routes, spare);
        tape.put_packed(spare)?;
        put(level, weights, &mut tape)?;
        let mut by_word = unigram_backoffs.lock().unwrap();
        for (&opener, &backoff) in weights.openers.iter().zip(&weights.backoffs) {
            by_word[level.parents[opener as usize] as usize] = backoff;
        }
        drop(by_word);
        if is_split {
            bigram_by_word.resize(routes.len(), 0);
            (0..)
                .zip(&level.words)
                .for_each(|(index, &word)| bigram_by_word[word as usize] = index);
        }

        let mut reader = higher.reader();
        for (order, discounts) in (3..).zip(&discounts[2..]) {
            level.get(&mut reader, spare)?;
            if order == 3 && is_split {
                level.parents.iter_mut().for_each(|word| *word = bigram_by_word[*word as usize]);
            }
            weights.interpolate(level, discounts, None);
            put(level, weights, &mut tape)?;
            sender.address(order, level, routes);
            sender.post(shard, order - 1, &weights.openers, &weights.backoffs, &inboxes)?;
        }
        runtime.advance(1);
        tape.close()
    };
    runtime.unordered(higher.into_iter().enumerate(), work)?;
    Ok(Estimated {
        unigram_probs,
        unigram_backoffs: unigram_backoffs.into_inner().unwrap(),
        shards: Tape::close_all(shards)?,
        backoffs: inboxes.close()?,
    })
}

/// The probability of each word, in log10 and as it is.
fn estimate_unigrams(
    unigrams: CountLevel,
    kept_words: usize,
    discounts: &Discounts,
) -> (Vec<f32>, Vec<f64>) {
    let outcomes = kept_words - 1;
    let mut weights = Weights::default();
    weights.interpolate(
        &unigrams,
        discounts,
        Some((&[1.0 / outcomes as f64], &vec![0; unigrams.len()])),
    );
    weights.probs[START_ID as usize] = NEVER;
    (weights.probs, weights.linear)
}

/// The weights of the level that was last interpolated.
#[derive(Default)]
struct Weights {
    /// For each n-gram, in log10.
    probs: Vec<f32>,
    /// For each context, in log10.
    backoffs: Vec<f32>,
    /// For each context, its first n-gram.
    openers: Vec<u32>,
    linear: Vec<f64>,
    linear_below: Vec<f64>,
    sums: Vec<ContextSums>,
    left_over: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct ContextSums {
    total: u64,
    retained: f64,
    survivors: u32,
}

impl Weights {
    /// Mixes each context's discounted counts with the shorter context's probabilities. Those are
    /// `shorter`, as a table and each n-gram's index in it, or else the level before this one.
    fn interpolate(
        &mut self,
        level: &CountLevel,
        discounts: &Discounts,
        shorter: Option<(&[f64], &[u32])>,
    ) {
        std::mem::swap(&mut self.linear, &mut self.linear_below);
        let Self { probs, backoffs, openers, linear, linear_below, sums, left_over } = self;
        let (shorter, suffixes) = shorter.unwrap_or((linear_below, &level.parents));
        let retained = discounts.retained();
        linear.resize(level.len(), 0.0);
        sums.resize(level.len(), ContextSums::default());
        openers.resize(level.len(), 0);

        // Most contexts have one n-gram, so a loop for each would be mostly mispredictions.
        let (mut contexts, mut sum) = (0, ContextSums::default());
        for (index, ((&count, &flags), share)) in
            level.counts.iter().zip(&level.flags).zip(&mut *linear).enumerate()
        {
            let (opens, survives) = (flags & OPENS_CONTEXT, u32::from(flags & PRUNED == 0));
            let carried = u64::from(opens).wrapping_sub(1);
            *share = retained(count) * f64::from(survives);
            sum = ContextSums {
                total: (sum.total & carried) + count,
                retained: f64::from_bits(sum.retained.to_bits() & carried) + *share,
                survivors: (sum.survivors & carried as u32) + survives,
            };
            openers[contexts] = index as u32;
            contexts += opens as usize;
            sums[contexts - 1] = sum;
        }
        openers.truncate(contexts);
        left_over.clear();
        left_over.extend(
            sums[..contexts].iter().map(|sum| 1.0 - sum.retained / sum.total as i64 as f64),
        );

        let mut contexts = 0;
        for ((prob, &flags), &suffix) in linear.iter_mut().zip(&level.flags).zip(suffixes) {
            contexts += (flags & OPENS_CONTEXT) as usize;
            let total = sums[contexts - 1].total as i64 as f64;
            *prob = *prob / total + left_over[contexts - 1] * shorter[suffix as usize];
        }

        dispatch!(Level::new(), simd => log10_all(simd, linear, probs));
        dispatch!(Level::new(), simd => log10_all(simd, left_over, backoffs));
        for (prob, flags) in probs.iter_mut().zip(&level.flags) {
            *prob = if flags & PRUNED == 0 { prob.min(0.0) } else { GAP };
        }
        for (backoff, sum) in backoffs.iter_mut().zip(&*sums) {
            *backoff = if sum.survivors > 0 { *backoff } else { NO_CONTEXT };
        }
    }
}

/// Unlike the system's logarithm, this one vectorises and gives the same bits on every machine.
/// It is good to 1e-10 for positive numbers, which is far beyond `f32`.
#[simd]
fn log10_all<S: Simd>(_: S, numbers: &[f64], logs: &mut Vec<f32>) {
    use std::f64::consts::{FRAC_1_SQRT_2, LOG10_2, LOG10_E};
    logs.resize(numbers.len(), 0.0);
    for (log, number) in logs.iter_mut().zip(numbers) {
        // number = mantissa × 2^exponent, with the mantissa between √½ and √2.
        let exponent = (number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
        let mantissa = f64::from_bits(number.to_bits().wrapping_sub((exponent as u64) << 52));
        // ln(mantissa) = 2 artanh(s)
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let series = [9.0, 7.0, 5.0, 3.0, 1.0]
            .into_iter()
            .fold(1.0 / 11.0, |sum, n| sum * (s * s) + 1.0 / n);
        *log = (f64::from(exponent) * LOG10_2 + 2.0 * LOG10_E * s * series) as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_are_as_exact_as_f32() {
        let numbers: Vec<f64> =
            (0..20_000).map(|step| 0.99f64.powf(f64::from(step).powi(2) / 1e4)).collect();
        let mut logs = Vec::new();
        dispatch!(Level::new(), simd => log10_all(simd, &numbers, &mut logs));
        assert_eq!(logs[0].to_bits(), 0);
        for (number, log) in numbers.iter().zip(logs) {
            assert!(
                (f64::from(log) - number.log10()).abs() <= -number.log10() * 6.1e-8,
                "{number}"
            );
        }
    }
}
