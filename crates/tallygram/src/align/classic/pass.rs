//! One pass over the corpus, a generated word at a time.

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use super::OneWay;
use super::occurrences::{Corpus, Occurrence, Occurrences};
use super::positions::Prior;
use crate::align::Tally;
use crate::{Result, Runtime, Unit};

/// A thread's working space: one row of the table, spread out by given word.
#[derive(Default)]
struct Spread {
    probabilities: Vec<f64>,
    counts: Vec<f64>,
    /// For NULL and then each position, the probability that it generates the current token.
    weights: Vec<f64>,
}

impl Spread {
    /// Does the work with a row in place.
    fn with_row(
        &mut self,
        model: &OneWay,
        row: &[Tally],
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.probabilities.is_empty() {
            self.probabilities.extend((0..=model.null()).map(|given| model.unseen(given)));
            self.counts = vec![0.0; self.probabilities.len()];
        }
        row.iter()
            .for_each(|&tally| self.probabilities[tally.word as usize] = model.probability(tally));
        work(self)?;
        row.iter()
            .for_each(|tally| self.probabilities[tally.word as usize] = model.unseen(tally.word));
        Ok(())
    }

    /// Fills in the weights, and returns their sum.
    #[inline(always)]
    fn weigh(&mut self, prior: &Prior, token: Occurrence, given: &[u32]) -> f64 {
        prior.fill(token, given.len(), &mut self.weights);
        let probabilities = &self.probabilities[..];
        self.weights[0] *= probabilities[probabilities.len() - 1];
        let mut total = self.weights[0];
        for (weight, &word) in self.weights[1..].iter_mut().zip(given) {
            *weight *= probabilities[word as usize];
            total += *weight;
        }
        // Under a tiny α, every weight of a token can round to 0.
        total.max(f64::MIN_POSITIVE)
    }
}

impl OneWay {
    /// The E-step: replaces the counts. Returns the tokens' expected distance from the diagonal.
    pub(super) fn count(&mut self, occurrences: &Occurrences, runtime: &Runtime) -> Result<f64> {
        let prior = Prior::new(self.settings.positions, &occurrences.sizes);
        // The model keeps its number of rows, which its probabilities depend on.
        let mut rows = Vec::from_iter(self.rows.iter_mut().map(std::mem::take));
        let mut rest = &mut rows[..];
        let tasks = occurrences
            .tasks()
            .into_iter()
            .map_while(|words| Some((words.start, rest.split_off_mut(..words.len())?)));
        let mut distance = 0.0;
        runtime.for_each(
            tasks,
            |spread: &mut Spread, (first, rows), distance: &mut f64| {
                *distance = 0.0;
                for (word, row) in (first..).zip(rows) {
                    *distance += self.count_row(word, row, occurrences, &prior, spread, runtime)?;
                    runtime.advance(occurrences.count(word) as u64);
                }
                Ok(())
            },
            |part| {
                distance += *part;
                Ok(())
            },
        )?;
        self.rows = rows;
        Ok(distance)
    }

    fn count_row(
        &self,
        word: usize,
        row: &mut Vec<Tally>,
        occurrences: &Occurrences,
        prior: &Prior,
        spread: &mut Spread,
        runtime: &Runtime,
    ) -> Result<f64> {
        let (mut met, mut distance) = (Vec::new(), 0.0);
        let (is_first, null) = (self.totals.is_empty(), self.null());
        spread.with_row(self, row, |spread| {
            occurrences.for_each(word, runtime, |token, given| {
                let scale = 1.0 / spread.weigh(prior, token, given);
                let (counts, weights) = (&mut spread.counts[..], &spread.weights[1..]);
                counts[null as usize] += spread.weights[0] * scale;
                for (&word, weight) in given.iter().zip(weights) {
                    if is_first && counts[word as usize] == 0.0 {
                        met.push(Tally { word, count: 0.0 });
                    }
                    counts[word as usize] += weight * scale;
                }
                if self.settings.fits_tension && !is_first {
                    distance += scale * prior.distance(token, weights);
                }
            })
        })?;
        if !met.is_empty() {
            met.extend(
                self.settings.positions.has_null().then_some(Tally { word: null, count: 0.0 }),
            );
            met.shrink_to_fit();
            *row = met;
        }
        for tally in row {
            tally.count = std::mem::take(&mut spread.counts[tally.word as usize]) as f32;
        }
        Ok(distance)
    }

    /// Eight bytes for each generated token, from its weights and their sum. A token whose pair has
    /// an empty side gets zeros.
    pub(super) fn map_tokens<T: Pod>(
        &self,
        corpus: Corpus,
        runtime: &Runtime,
        judge: impl Fn(&[f64], f64) -> T + Sync,
    ) -> Result<Vec<T>> {
        let occurrences = Occurrences::of(corpus, self.rows.len() + 1);
        let prior = Prior::new(self.settings.positions, &occurrences.sizes);
        let results = Vec::from_iter(corpus.generated.items.iter().map(|_| AtomicU64::new(0)));
        runtime.start("Aligning", Some(occurrences.len()), Unit::Items("tokens"));
        runtime.unordered(occurrences.tasks(), |spread: &mut Spread, words| {
            for word in words.filter(|&word| occurrences.count(word) > 0) {
                spread.with_row(self, self.rows.get(word).map_or(&[], |row| row), |spread| {
                    occurrences.for_each(word, runtime, |token, given| {
                        let at = corpus.generated.starts[token.pair as usize]
                            + usize::from(token.position);
                        let total = spread.weigh(&prior, token, given);
                        results[at].store(
                            bytemuck::cast(judge(&spread.weights, total)),
                            Ordering::Relaxed,
                        );
                    })
                })?;
                runtime.advance(occurrences.count(word) as u64);
            }
            Ok(())
        })?;
        Ok(results.into_iter().map(|result| bytemuck::cast(result.into_inner())).collect())
    }
}
