//! Bayes' rule over one model for each label.

use super::joint::{Joint, shared_out};
use super::score::Scorer;
use super::{Model, Score};
use crate::records::{Destination, Field, Kind, Rows, Value, Written};
use crate::{Error, Result, Runtime};

/// Tells which of several models a text is from: its language, say, or its domain.
///
/// Words are counted over the models' joint vocabulary, so a model gains nothing from a small one.
pub struct Classifier {
    models: Vec<Model>,
    log10_priors: Vec<f64>,
    unknown_shares: Vec<f64>,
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

    /// The most probable model, the first among equals, and its probability.
    #[doc(hidden)]
    pub fn best(probabilities: &[f64]) -> Option<(usize, f64)> {
        let each = probabilities.iter().copied().enumerate();
        each.reduce(|best, other| if other.1 > best.1 { other } else { best })
    }

    /// Writes every line or record with the `label` of its most probable model and that
    /// `probability`, and if `with_all`, the `probabilities` of all. Each model needs a label.
    pub fn classify_records(
        &self,
        destination: Destination,
        labels: &[&str],
        with_all: bool,
        runtime: &Runtime,
    ) -> Result<Written> {
        let width = self.models.len();
        if labels.len() != width {
            return Err(Error::option(
                "labels",
                format!("give one for each of the {width} models"),
            ));
        }
        let fields =
            [("label", Kind::Text), ("probability", Kind::Number), ("probabilities", Kind::Text)];
        let fields =
            &fields.map(|(name, kind)| Field::new(name, kind))[..2 + usize::from(with_all)];
        let settings = || {
            let models = Vec::from_iter(self.models.iter().map(Model::fingerprint));
            format!("classify {models:?} {labels:?} {:?}", self.log10_priors)
        };
        let work = |(scorer, scores): &mut (Scorer, Vec<f64>), rows: &mut Rows, (): &mut ()| {
            let block = rows.block().decoded();
            scores.resize(block.records().len() * width, 0.0);
            for (index, (model, &share)) in self.models.iter().zip(&self.unknown_shares).enumerate()
            {
                for (text, scores) in
                    scorer.run(model, block).by_record(block).zip(scores.chunks_mut(width))
                {
                    scores[index] =
                        text.map_or(f64::NEG_INFINITY, |text| likelihood(text.score(), share));
                }
            }
            for (index, scores) in scores.chunks_mut(width).enumerate() {
                put(rows, index, labels, self.posterior(scores).unwrap_or_default(), with_all);
            }
            Ok(())
        };
        Ok(destination.job(fields, settings)?.run("Classifying", runtime, work)?.1)
    }

    /// Turns log10 likelihoods into probabilities.
    fn posterior<'a>(&self, scores: &'a mut [f64]) -> Option<&'a [f64]> {
        scores.iter_mut().zip(&self.log10_priors).for_each(|(score, prior)| *score += prior);
        let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        scores.iter_mut().for_each(|score| *score = libm::exp10(*score - highest));
        let evidence: f64 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= evidence);
        evidence.is_finite().then_some(scores)
    }
}

/// There are no `probabilities` for a text that is missing, has no words, or is impossible.
fn put(rows: &mut Rows, index: usize, labels: &[&str], probabilities: &[f64], with_all: bool) {
    let best = match Classifier::best(probabilities) {
        Some((best, probability)) => [Value::Text(labels[best]), Value::Number(probability)],
        None => [Value::Null, Value::Number(f64::NAN)],
    };
    if !with_all {
        rows.put(0, index, &best);
    } else if rows.takes_answers() {
        let numbers = probabilities.iter().chain(std::iter::repeat(&f64::NAN));
        let all = labels.iter().zip(numbers).flat_map(|(l, &p)| [Value::Text(l), Value::Number(p)]);
        rows.put(0, index, &Vec::from_iter(best.into_iter().chain(all)));
    } else {
        let all = labels.iter().copied().zip(probabilities.iter().copied());
        let all = serde_json::Value::from_iter(all).to_string();
        rows.put(0, index, &[best[0], best[1], Value::Json(&all)]);
    }
}
