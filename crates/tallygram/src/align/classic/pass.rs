//! One pass over the corpus, a generated word at a time.

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use super::OneWay;
use super::occurrences::{Occurrence, Occurrences, Task};
use super::positions::Prior;
use crate::align::{WordCount, parallel};
use crate::ragged::cut;
use crate::{Result, Runtime, Unit};

/// A thread's working space: one row of the table, spread out by given word.
#[derive(Default)]
struct DenseRow {
    probabilities: Vec<f64>,
    counts: Vec<f64>,
    /// In the first iteration, the given words that have a count so far.
    met: Vec<u32>,
    /// For NULL and then each position, the probability that it generates the current token.
    weights: Vec<f64>,
}

impl DenseRow {
    fn prepare(&mut self, model: &OneWay) {
        if self.probabilities.is_empty() {
            self.probabilities.extend((0..=model.null()).map(|given| model.unseen(given)));
            self.counts = vec![0.0; self.probabilities.len()];
        }
    }

    /// Does the work with a row in place.
    fn with_row(
        &mut self,
        model: &OneWay,
        row: &[WordCount],
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.prepare(model);
        row.iter()
            .for_each(|&entry| self.probabilities[entry.word as usize] = model.probability(entry));
        work(self)?;
        row.iter()
            .for_each(|entry| self.probabilities[entry.word as usize] = model.unseen(entry.word));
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

/// What some of a word's occurrences add to its row.
struct Piece {
    word: usize,
    counts: Vec<(u32, f64)>,
}

/// The E-step.
struct Counting<'a> {
    model: &'a OneWay,
    occurrences: &'a Occurrences<'a>,
    prior: Prior,
    runtime: &'a Runtime,
}

impl Counting<'_> {
    /// Replaces the counts of the rows. Returns the tokens' expected distance from the diagonal.
    fn run(&self, rows: &mut [Vec<WordCount>]) -> Result<f64> {
        let (tasks, mut in_pieces) = (self.occurrences.tasks(), BTreeMap::new());
        for task in &tasks {
            if let &Task::Piece(word, _) = task {
                in_pieces.entry(word).or_insert_with(|| take(&mut rows[word]));
            }
        }
        let sizes =
            tasks.iter().map(|it| if let Task::Words(words) = it { words.len() } else { 0 });
        let tasks = tasks.iter().zip(cut(rows, sizes));
        let counted = parallel::map_with(self.runtime, tasks, |dense, (task, rows)| {
            self.runtime.advance(self.occurrences.in_task(task));
            let (word, tokens) = match task {
                Task::Words(words) => {
                    return Ok((self.count_words(words.start, rows, dense)?, None));
                }
                Task::Piece(word, tokens) => (*word, tokens.clone()),
            };
            let distance = self.add_tokens(&in_pieces[&word], tokens, dense)?;
            let first = self.first_row(dense);
            let given = first.as_ref().unwrap_or(&in_pieces[&word]).iter().map(|entry| entry.word);
            let counts = given.map(|word| (word, take(&mut dense.counts[word as usize])));
            Ok((distance, Some(Piece { word, counts: counts.collect() })))
        })?;
        let mut dense = DenseRow::default();
        for (word, mut row) in in_pieces {
            let pieces = counted.iter().map_while(|(_, piece)| piece.as_ref());
            pieces.filter(|it| it.word == word).for_each(|it| self.add_piece(it, &mut dense));
            self.store(&mut dense, &mut row);
            rows[word] = row;
        }
        Ok(counted.iter().map(|(distance, _)| distance).sum())
    }

    /// Replaces the counts of some words from `first` on, and returns their tokens' distance.
    fn count_words(
        &self,
        first: usize,
        rows: &mut [Vec<WordCount>],
        dense: &mut DenseRow,
    ) -> Result<f64> {
        let mut distance = 0.0;
        for (word, row) in (first..).zip(rows) {
            if let Some(tokens) = self.occurrences.whole(word) {
                distance += self.add_tokens(row, tokens, dense)?;
                self.store(dense, row);
            }
        }
        Ok(distance)
    }

    /// Adds the expected links of some of a word's tokens to the counts, and returns their distance.
    fn add_tokens(
        &self,
        row: &[WordCount],
        tokens: Range<usize>,
        dense: &mut DenseRow,
    ) -> Result<f64> {
        let Self { model, occurrences, prior, runtime } = self;
        let (is_first, null, mut distance) = (model.is_untrained(), model.null(), 0.0);
        dense.with_row(model, row, |dense| {
            occurrences.for_each(tokens.clone(), runtime, |token, given| {
                let scale = 1.0 / dense.weigh(prior, token, given);
                let (counts, weights) = (&mut dense.counts[..], &dense.weights[1..]);
                counts[null as usize] += dense.weights[0] * scale;
                for (&word, weight) in given.iter().zip(weights) {
                    if is_first && counts[word as usize] == 0.0 {
                        dense.met.push(word);
                    }
                    counts[word as usize] += weight * scale;
                }
                if model.settings.fits_tension && !is_first {
                    distance += scale * prior.distance(token, weights);
                }
            })
        })?;
        Ok(distance)
    }

    fn add_piece(&self, piece: &Piece, dense: &mut DenseRow) {
        dense.prepare(self.model);
        for &(word, count) in &piece.counts {
            let sum = &mut dense.counts[word as usize];
            if self.model.is_untrained() && *sum == 0.0 && word != self.model.null() {
                dense.met.push(word);
            }
            *sum += count;
        }
    }

    /// Moves the counts into the row.
    fn store(&self, dense: &mut DenseRow, row: &mut Vec<WordCount>) {
        if let Some(first) = self.first_row(dense) {
            *row = first;
        }
        for entry in row {
            entry.count = take(&mut dense.counts[entry.word as usize]) as f32;
        }
    }

    /// A row of the words that have been met, if this is the iteration that finds them.
    fn first_row(&self, dense: &mut DenseRow) -> Option<Vec<WordCount>> {
        let null = self.model.settings.positions.has_null().then_some(self.model.null());
        (!dense.met.is_empty()).then(|| {
            dense.met.drain(..).chain(null).map(|word| WordCount { word, count: 0.0 }).collect()
        })
    }
}

impl OneWay {
    /// The E-step: replaces the counts. Returns the tokens' expected distance from the diagonal.
    pub(super) fn count(&mut self, occurrences: &Occurrences, runtime: &Runtime) -> Result<f64> {
        let prior = Prior::new(self.settings.positions, &occurrences.sizes);
        // The model keeps its number of rows, which its probabilities depend on.
        let mut rows = Vec::from_iter(self.rows.iter_mut().map(take));
        let distance = Counting { model: self, occurrences, prior, runtime }.run(&mut rows);
        self.rows = rows;
        distance
    }

    /// Eight bytes for each generated token, from its weights and their sum. A token whose pair has
    /// an empty side gets zeros.
    pub(super) fn map_tokens<T: Pod>(
        &self,
        occurrences: &Occurrences,
        runtime: &Runtime,
        judge: impl Fn(&[f64], f64) -> T + Sync,
    ) -> Result<Vec<T>> {
        let prior = Prior::new(self.settings.positions, &occurrences.sizes);
        let generated = occurrences.corpus.generated;
        // Made in this way, its pages are first touched by the threads that fill them.
        let results =
            Vec::from_iter(vec![0; generated.items.len()].into_iter().map(AtomicU64::new));
        let visit = |word: usize, tokens: Range<usize>, dense: &mut DenseRow| {
            dense.with_row(self, self.rows.get(word).map_or(&[], |row| row), |dense| {
                occurrences.for_each(tokens, runtime, |token, given| {
                    let at = generated.starts[token.pair as usize] + usize::from(token.position);
                    let total = dense.weigh(&prior, token, given);
                    let result = bytemuck::cast(judge(&dense.weights, total));
                    results[at].store(result, Ordering::Relaxed);
                })
            })
        };
        runtime.start("Aligning", Some(occurrences.len()), Unit::Items("tokens"));
        runtime.unordered(occurrences.tasks(), |dense, task| {
            runtime.advance(occurrences.in_task(&task));
            match task {
                Task::Piece(word, tokens) => visit(word, tokens, dense),
                Task::Words(mut words) => words.try_for_each(|word| {
                    let tokens = occurrences.whole(word).filter(|tokens| !tokens.is_empty());
                    tokens.map_or(Ok(()), |tokens| visit(word, tokens, dense))
                }),
            }
        })?;
        Ok(results.into_iter().map(|result| bytemuck::cast(result.into_inner())).collect())
    }
}
