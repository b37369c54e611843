//! Bayes' rule over one model for each label.

use super::joint::{Joint, shared_out};
use super::score::Scorer;
use super::{Model, Score, log10_add};
use crate::input::{Block, Input, Reader, Skipped, count_lines};
use crate::{Error, Result, Runtime};

/// Tells which of several models a text is from: its language, say, or its domain.
///
/// Words are counted over the models' joint vocabulary, so a model gains nothing from a small one.
pub struct Classifier {
    models: Vec<Model>,
    log10_priors: Vec<f64>,
    unknown_shares: Vec<f64>,
}

/// A line of a text file, or a record of any other format, and what it may be.
pub struct ClassifiedRecord<'a> {
    /// The record's own fields as a JSON object, if it has any and they were asked for.
    pub fields: Option<&'a str>,
    /// The posterior probability of each model, unless the text is missing, has no words, or is
    /// impossible under every model.
    pub probabilities: Option<&'a [f64]>,
}

impl ClassifiedRecord<'_> {
    /// The most probable model, the first among equals, and its probability.
    pub fn best(&self) -> Option<(usize, f64)> {
        self.probabilities?
            .iter()
            .copied()
            .enumerate()
            .reduce(|best, other| if other.1 > best.1 { other } else { best })
    }
}

#[derive(Default)]
struct Worker {
    block: Block,
    scorer: Scorer,
    /// For each record, for each model.
    scores: Vec<f64>,
}

/// In log10. A text without words, whose one token is `</s>`, is evidence of nothing.
fn likelihood(score: Score, unknown_share: f64) -> f64 {
    if score.tokens > 1 { shared_out(score, unknown_share) } else { f64::NEG_INFINITY }
}

impl Classifier {
    /// `priors` has a weight for each model, or is empty for equal ones. Models must have the same
    /// tokeniser, and must give probabilities.
    pub fn new(models: Vec<Model>, priors: &[f64]) -> Result<Self> {
        let unknown_shares = Joint::of(&models)?.unknown_shares;
        let priors = if priors.is_empty() { &vec![1.0; models.len()] } else { priors };
        if priors.len() != models.len() {
            return Err(Error::option(
                "priors",
                format!("give one for each of the {} models", models.len()),
            ));
        }
        if !priors.iter().all(|prior| (0.0..f64::INFINITY).contains(prior))
            || priors.iter().all(|&prior| prior == 0.0)
        {
            return Err(Error::option("priors", "they must be numbers from 0 up, and not all 0"));
        }
        Ok(Self {
            models,
            log10_priors: priors.iter().map(|&prior| libm::log10(prior)).collect(),
            unknown_shares,
        })
    }

    /// The posterior probability of each model, unless the text has no words or is impossible
    /// under all of them.
    pub fn classify(&self, text: &str) -> Option<Vec<f64>> {
        let score = |(model, &share): (&Model, _)| likelihood(model.score(text), share);
        let mut scores: Vec<_> = self.models.iter().zip(&self.unknown_shares).map(score).collect();
        self.posterior(&mut scores)?;
        Some(scores)
    }

    /// A row of posterior probabilities for each text. One that has no words, or is impossible
    /// under every model, gets NaNs.
    pub fn classify_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        let width = self.models.len();
        let mut rows = vec![0.0; texts.len() * width];
        for (index, (model, &share)) in self.models.iter().zip(&self.unknown_shares).enumerate() {
            for (row, score) in rows.chunks_mut(width).zip(model.score_batch(texts, runtime)?) {
                row[index] = likelihood(score, share);
            }
        }
        for row in rows.chunks_mut(width) {
            if self.posterior(row).is_none() {
                row.fill(f64::NAN);
            }
        }
        Ok(rows)
    }

    /// Classifies every line or record, as [`Model::score_records`] scores them.
    pub fn classify_records(
        &self,
        input: &Input,
        added_fields: &[String],
        runtime: &Runtime,
        render: impl Fn(ClassifiedRecord, &mut Vec<u8>) + Sync,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<Skipped> {
        let mut reader = Reader::new(input, runtime, "Classifying").with_records(added_fields);
        let (request, mut total, width) = (reader.request(), Skipped::default(), self.models.len());
        let work = |Worker { block, scorer, scores }: &mut Worker,
                    (),
                    (bytes, skipped): &mut (Vec<u8>, Skipped)| {
            let decoded = block.decode(&request)?;
            scores.resize(decoded.records().count() * width, 0.0);
            for (index, (model, &share)) in self.models.iter().zip(&self.unknown_shares).enumerate()
            {
                let mut scored = scorer.run(model, decoded.text()).texts();
                for (record, scores) in decoded.records().zip(scores.chunks_mut(width)) {
                    let score = record
                        .text
                        .map(|text| scored.take(count_lines(text.as_bytes()) as usize).score());
                    scores[index] =
                        score.map_or(f64::NEG_INFINITY, |score| likelihood(score, share));
                }
            }
            bytes.clear();
            for (record, scores) in decoded.records().zip(scores.chunks_mut(width)) {
                render(
                    ClassifiedRecord {
                        fields: record.fields,
                        probabilities: self.posterior(scores),
                    },
                    bytes,
                );
            }
            *skipped = decoded.skipped;
            Ok(())
        };
        runtime.pipeline(
            |worker: &mut Worker| reader.read(&mut worker.block),
            work,
            |(bytes, skipped)| {
                total += *skipped;
                write(bytes)
            },
        )?;
        Ok(total)
    }

    /// Turns log10 likelihoods into probabilities.
    fn posterior<'a>(&self, scores: &'a mut [f64]) -> Option<&'a [f64]> {
        scores.iter_mut().zip(&self.log10_priors).for_each(|(score, prior)| *score += prior);
        let evidence = scores.iter().copied().fold(f64::NEG_INFINITY, log10_add);
        scores.iter_mut().for_each(|score| *score = libm::exp10(*score - evidence));
        evidence.is_finite().then_some(scores)
    }
}
