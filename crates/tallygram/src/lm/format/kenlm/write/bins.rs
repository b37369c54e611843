//! Rounds an order's weights to the means of bins that each hold as many (Federico and Bertoldi
//! 2006), which is the rounding that users of `build_binary -q` expect.

use super::feed::Feed;
use crate::Result;
use crate::lm::format::kenlm::Quantization;
use crate::lm::ngrams::shard::{NO_CONTEXT, is_context};

/// The first codes of a back-off weight are its two zeros, which must stay exact.
const ZEROS: [f32; 2] = [NO_CONTEXT, 0.0];

/// The value of each code.
pub(super) struct Bins {
    pub(super) probs: Vec<f32>,
    /// None at the top order.
    pub(super) backoffs: Vec<f32>,
}

impl Bins {
    /// For each order from 2 up to `top`.
    pub(super) fn train(feed: &Feed, top: usize, bits: Quantization) -> Result<Vec<Self>> {
        let (mut probs, mut backoffs) = (Vec::new(), Vec::new());
        let train = |order| {
            probs.clear();
            backoffs.clear();
            feed.for_each_level(order, |level| {
                probs.extend(level.probs.iter().map(|&prob| sortable(prob)));
                let rounded = level.backoffs.iter().filter(|&&backoff| backoff != 0.0);
                backoffs.extend(rounded.map(|&backoff| sortable(backoff)));
            })?;
            feed.runtime.unordered([&mut probs, &mut backoffs], |(): &mut (), weights| {
                weights.sort_unstable();
                Ok(())
            })?;
            let rounded = means(&backoffs, (1 << bits.backoff_bits) - ZEROS.len());
            Ok(Self {
                probs: means(&probs, 1 << bits.prob_bits).collect(),
                backoffs: ZEROS.into_iter().chain(rounded).take_while(|_| order < top).collect(),
            })
        };
        (2..=top).map(train).collect()
    }

    #[inline(always)]
    pub(super) fn prob_code(&self, prob: f32) -> u64 {
        nearest(&self.probs, prob) as u64
    }

    #[inline(always)]
    pub(super) fn backoff_code(&self, backoff: f32) -> u64 {
        if backoff == 0.0 {
            is_context(backoff).into()
        } else {
            (ZEROS.len() + nearest(&self.backoffs[ZEROS.len()..], backoff)) as u64
        }
    }
}

/// An integer that sorts as the number does, only faster.
#[inline(always)]
fn sortable(number: f32) -> i32 {
    flip_negative(number.to_bits() as i32)
}

#[inline(always)]
fn flip_negative(bits: i32) -> i32 {
    bits ^ ((bits >> 31) as u32 >> 1) as i32
}

/// An empty bin repeats the one before it.
fn means(sorted: &[i32], bins: usize) -> impl Iterator<Item = f32> {
    let edge = move |bin: usize| (sorted.len() as u128 * bin as u128 / bins as u128) as usize;
    (0..bins).scan(f32::NEG_INFINITY, move |mean, bin| {
        let members = &sorted[edge(bin)..edge(bin + 1)];
        if !members.is_empty() {
            let value = |&key: &i32| f64::from(f32::from_bits(flip_negative(key) as u32));
            let sum = members.iter().map(value).fold(0.0, |sum, value| sum + value);
            *mean = (sum / f64::from(members.len() as f32)) as f32;
        }
        Some(*mean)
    })
}

#[inline(always)]
fn nearest(means: &[f32], weight: f32) -> usize {
    let above = means.partition_point(|&mean| mean < weight).min(means.len() - 1);
    let below = above.saturating_sub(1);
    std::hint::select_unpredictable(weight - means[below] < means[above] - weight, below, above)
}
