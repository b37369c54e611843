//! Bayes' rule over one model for each label.

mod fit;
mod rewriting;
mod scripts;

use fit::Fit;
use rewriting::{composed, lowered, without_code};

use super::own_text::{OwnWords, strangers_charges};
use super::shared_vocabulary::{SharedVocabulary, shared_out};
use crate::lm::query::kept::{Kept, lend};
use crate::lm::query::score::{Scorer, groups, in_groups};
use crate::lm::{Model, Score};
use crate::records::{Cell, Destination, Field, Kind, Rows, Written};
use crate::text::{Step, Tokens};
use crate::{Error, Result, Runtime};

/// Tells which of several models a text is from: its language, say, or its domain.
///
/// Words are counted over the models' joint vocabulary, so a model gains nothing from a small one.
/// A text that is in none of their languages gets no label.
pub struct Classifier {
    models: Vec<Model>,
    log10_priors: Vec<f64>,
    unknown_shares: Vec<f64>,
    /// What each model is charged for a word that all of them lack.
    charges: Vec<f64>,
    /// For each model, unless every text is taken to be from one of them.
    fits: Option<Vec<Fit>>,
}

/// What one thread classifies with.
#[derive(Default)]
struct Scorers {
    first: Scorer,
    others: Vec<Scorer>,
    spelling: Scorer,
}

/// What the models make of some texts.
struct Reading {
    /// For each text, its log10 likelihood under each model.
    likelihoods: Vec<f64>,
    /// For each text, the highest of those, and whether it fits that model.
    best: Vec<(f64, bool)>,
}

impl Reading {
    /// Lets `read` try the texts that `rewrite` gives another form, and takes the better readings.
    /// `rewrite` is told whether the text fits as it is.
    fn retry(
        &mut self,
        texts: &[impl AsRef<str>],
        rewrite: impl Fn(&str, bool) -> Option<(String, f64)>,
        read: impl FnOnce(&[String]) -> Self,
    ) {
        let (places, forms): (Vec<_>, Vec<_>) = (texts.iter().zip(&self.best).enumerate())
            .filter_map(|(at, (text, best))| {
                rewrite(text.as_ref(), best.1).map(|(form, cost)| ((at, cost), form))
            })
            .unzip();
        if forms.is_empty() {
            return;
        }
        let (again, width) = (read(&forms), self.likelihoods.len() / texts.len());
        let each = places.into_iter().zip(again.best).zip(again.likelihoods.chunks(width));
        for (((at, cost), best), row) in each {
            if best.0 - cost >= self.best[at].0 {
                self.best[at] = best;
                self.likelihoods[at * width..][..width].copy_from_slice(row);
            }
        }
    }
}

/// In log10. A text without words, whose one token is `</s>`, is evidence of nothing.
fn likelihood(score: Score, unknown_share: f64) -> f64 {
    if score.tokens > 1 { shared_out(score, unknown_share) } else { f64::NEG_INFINITY }
}

impl Classifier {
    /// `priors` has a weight for each model, or is empty for equal ones. Models must have the same
    /// tokeniser, and must give probabilities.
    pub fn new(models: Vec<Model>, priors: &[f64]) -> Result<Self> {
        Self::with(models, priors, true)
    }

    /// The same for texts that are known to be from one of the models, however badly they fit.
    pub fn always_labelling(models: Vec<Model>, priors: &[f64]) -> Result<Self> {
        Self::with(models, priors, false)
    }

    fn with(models: Vec<Model>, priors: &[f64], tests_fit: bool) -> Result<Self> {
        let unknown_shares = SharedVocabulary::of(&models)?.unknown_shares;
        let priors = if priors.is_empty() { &vec![1.0; models.len()] } else { priors };
        if priors.len() != models.len() {
            return Err(one_for_each("priors", &models));
        }
        if !priors.iter().all(|prior| (0.0..f64::INFINITY).contains(prior))
            || priors.iter().all(|&prior| prior == 0.0)
        {
            return Err(Error::option("priors", "they must be numbers from 0 up, and not all 0"));
        }
        let own = Vec::from_iter(models.iter().map(OwnWords::of));
        let charges = strangers_charges(&own);
        let fits = models.iter().zip(own).map(|(model, own)| Fit::of(model, own));
        let fits = tests_fit.then(|| fits.collect::<Result<_>>()).transpose()?;
        Ok(Self {
            models,
            log10_priors: priors.iter().map(|&prior| libm::log10(prior)).collect(),
            unknown_shares,
            charges,
            fits,
        })
    }

    /// The posterior probability of each model, unless the text has no words or fits none of them.
    pub fn classify(&self, text: &str) -> Option<Vec<f64>> {
        thread_local!(static SCORERS: Kept<Scorers> = const { Kept::new(None) });
        let row = lend(&SCORERS, text.len(), |scorers| self.rows(scorers, &[text]));
        Some(row).filter(|row| !row[0].is_nan())
    }

    /// A row of posterior probabilities for each text. One that has no words, or fits no model,
    /// gets NaNs.
    pub fn classify_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        in_groups(texts, runtime, |scorers, group, rows| rows.extend(self.rows(scorers, group)))
    }

    fn rows(&self, scorers: &mut Scorers, texts: &[impl AsRef<str>]) -> Vec<f64> {
        let (width, mut reading) = (self.models.len(), self.read_any_form(scorers, texts));
        let unless_it_fits = |text: &str, fits: bool| if fits { None } else { without_code(text) };
        reading.retry(texts, unless_it_fits, |rest| self.read_any_form(scorers, rest));
        for (row, (_, fits)) in reading.likelihoods.chunks_mut(width).zip(reading.best) {
            if !fits || self.posterior(row).is_none() {
                row.fill(f64::NAN);
            }
        }
        reading.likelihoods
    }

    fn read_any_form(&self, scorers: &mut Scorers, texts: &[impl AsRef<str>]) -> Reading {
        let mut reading = self.read_any_case(scorers, texts);
        reading.retry(texts, |text, _| composed(text), |forms| self.read_any_case(scorers, forms));
        reading
    }

    fn read_any_case(&self, scorers: &mut Scorers, texts: &[impl AsRef<str>]) -> Reading {
        let (mut reading, tokenizer) =
            (self.read(scorers, texts), &self.models[0].description().tokenizer);
        let is_cased = !tokenizer.lowercase
            && tokenizer.tokens != Tokens::Letters
            && !tokenizer.steps().is_some_and(|steps| steps.has(Step::Lowercase));
        if is_cased {
            reading.retry(texts, |text, _| lowered(text), |forms| self.read(scorers, forms));
        }
        reading
    }

    fn read(&self, scorers: &mut Scorers, texts: &[impl AsRef<str>]) -> Reading {
        let (width, Scorers { first, others, spelling }) = (self.models.len(), scorers);
        let (mut likelihoods, mut best) = (Vec::new(), Vec::new());
        let first = first.run_texts(&self.models[0], texts);
        others.resize_with(width - 1, Scorer::default);
        let others = others.iter_mut().zip(&self.models[1..]);
        let others = others.map(|(scorer, model)| scorer.run_again(model, first));
        let mut scored = Vec::from_iter([first].into_iter().chain(others).map(|it| it.texts()));
        let mut readings = Vec::with_capacity(width);
        for text in texts {
            let each = scored.iter_mut().map(|scored| scored.take(text.as_ref()));
            readings.clear();
            readings.extend(each.map(|text| (text.score(), text)));
            let strangers = readings.iter().map(|(score, _)| score.oov).min().unwrap_or(0) as f64;
            let start = likelihoods.len();
            likelihoods.extend((0..width).map(|at| {
                likelihood(readings[at].0, self.unknown_shares[at]) + strangers * self.charges[at]
            }));
            let row = &mut likelihoods[start..];
            best.push(loop {
                let (at, highest) = Self::best(row).unwrap_or_default();
                let Some(fits) = &self.fits else { break (highest, true) };
                if highest == f64::NEG_INFINITY {
                    break (highest, false);
                } else if fits[at].scripts.admit(text.as_ref()) {
                    break (highest, fits[at].admits(&self.models[at], &readings[at].1, spelling));
                }
                // It knows the text only from words that its own language has borrowed.
                row[at] = f64::NEG_INFINITY;
            });
        }
        Reading { likelihoods, best }
    }

    /// The most probable model, the first among equals, and its probability.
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
            return Err(one_for_each("labels", &self.models));
        }
        if let Some(twice) = (0..width).find(|&at| labels[..at].contains(&labels[at])) {
            return Err(Error::option(
                "model",
                format!("the label {} is given twice", labels[twice]),
            ));
        }
        let fields =
            [("label", Kind::Text), ("probability", Kind::Number), ("probabilities", Kind::Text)];
        let fields =
            &fields.map(|(name, kind)| Field::new(name, kind))[..2 + usize::from(with_all)];
        let settings = || {
            let models = Vec::from_iter(self.models.iter().map(Model::fingerprint));
            let (priors, tests_fit) = (&self.log10_priors, self.fits.is_some());
            format!("classify {models:?} {labels:?} {priors:?} {tests_fit}")
        };
        let work = |scorers: &mut Scorers, rows: &mut Rows, (): &mut ()| {
            let records = rows.block().decoded().records();
            let texts = Vec::from_iter(records.map(|record| record.text.unwrap_or_default()));
            // Each model has buffers of its own, which small groups keep small.
            let all = Vec::from_iter(groups(&texts).flat_map(|group| self.rows(scorers, group)));
            for (index, row) in all.chunks(width).enumerate() {
                put(rows, index, labels, if row[0].is_nan() { &[] } else { row }, with_all);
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

fn one_for_each(option: &'static str, models: &[Model]) -> Error {
    Error::option(option, format!("give one for each of the {} models", models.len()))
}

/// There are no `probabilities` for a text that is missing, has no words, or fits no model.
fn put(rows: &mut Rows, index: usize, labels: &[&str], probabilities: &[f64], with_all: bool) {
    let best = match Classifier::best(probabilities) {
        Some((best, probability)) => [Cell::Text(labels[best]), Cell::Number(probability)],
        None => [Cell::Null, Cell::Number(f64::NAN)],
    };
    if !with_all {
        rows.put(0, index, &best);
    } else if rows.takes_answers() {
        let numbers = probabilities.iter().chain(std::iter::repeat(&f64::NAN));
        let all = labels.iter().zip(numbers).flat_map(|(l, &p)| [Cell::Text(l), Cell::Number(p)]);
        rows.put(0, index, &Vec::from_iter(best.into_iter().chain(all)));
    } else {
        let all = labels.iter().copied().zip(probabilities.iter().copied());
        let all = serde_json::Value::from_iter(all).to_string();
        rows.put(0, index, &[best[0], best[1], Cell::Json(&all)]);
    }
}
