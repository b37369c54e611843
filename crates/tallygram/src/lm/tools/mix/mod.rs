//! Linear interpolation of models into one.

mod merge;
mod tune;

use merge::{Part, Worker, log10_prob};
pub use tune::MixWeights;

use super::shared_vocabulary::{SharedVocabulary, require_same};
use crate::lm::ngrams::assemble::{Assembly, Backoffs, Grouped};

use crate::lm::ngrams::sentences::MARKERS;
use crate::lm::ngrams::shard::{NEVER, NO_CONTEXT};

use crate::input::Input;
use crate::lm::ngrams::estimator::listed;
use crate::lm::{END_ID, Model, Ngrams, START_ID, UNKNOWN_ID};
use crate::report::figures::rounded;
use crate::text::VocabularyBuilder;
use crate::{Error, Result, Runtime, Summary, Unit};

/// Models that are to be mixed. Their vocabularies and orders may differ.
///
/// A model shares its probability of `<unk>` evenly among the words of the others that it lacks,
/// and one more for the words that none has.
pub struct Mixture {
    models: Vec<Model>,
    vocabulary: SharedVocabulary,
}

impl Mixture {
    /// The models must have the same tokeniser and treatment of length, and must give
    /// probabilities.
    pub fn new(models: &[Model], runtime: &Runtime) -> Result<Self> {
        let sound = models.iter().map(|model| model.with_sound_tables(runtime));
        let models = sound.collect::<Result<Vec<_>>>()?;
        require_same(&models, "length", |model| model.description().length().to_string())?;
        Ok(Self { vocabulary: SharedVocabulary::of(&models)?, models })
    }

    /// One model that lists every n-gram of the others, with exactly its weighted probability. Its
    /// back-off weights make each context sum to 1. The weights must sum to 1.
    ///
    /// The words that a model lacks have no n-grams of its own, and are reached by backing off. So
    /// among the unigrams they get the share that its contexts leave for them.
    pub fn mix(&self, weights: &[f64], runtime: &Runtime) -> Result<Ngrams> {
        let sum: f64 = weights.iter().sum();
        if weights.len() != self.models.len() {
            let reason = format!("give one for each of the {} models", self.models.len());
            return Err(Error::option("weights", reason));
        }
        if let Some(weight) = weights.iter().find(|weight| !(0.0..).contains(*weight)) {
            return Err(Error::option("weights", format!("{weight} is not a number from 0 up")));
        }
        if (sum - 1.0).abs() > 0.011 {
            return Err(Error::option("weights", format!("they must sum to 1, not to {sum}")));
        }
        let (parts, vocabulary, unigrams) =
            self.parts(Vec::from_iter(weights.iter().map(|weight| weight / sum)))?;
        let order = self.models.iter().map(Model::order).max().unwrap_or(1);
        let most_ngrams = self.models.iter().flat_map(|model| &model.description().ngrams).sum();
        let unigram_weights = unigrams.iter().map(|&prob| [prob, NO_CONTEXT]).collect();
        let assembly = Assembly::new((vocabulary, unigram_weights), order, most_ngrams, runtime);

        let shards = |(index, model): (usize, &Model)| {
            (0..model.plan.shard_count()).map(move |shard| (index, shard))
        };
        let tasks: Vec<_> = self.models.iter().enumerate().flat_map(shards).collect();
        runtime.start("Mixing", Some(tasks.len() as u64), Unit::Items("shards"));
        let work =
            |worker: &mut Worker, (own, shard): (usize, usize), groups: &mut Vec<Grouped>| {
                worker.load(&parts[own], shard)?;
                let skips_bigrams = !parts[own].model.plan.holds_bigrams(shard);
                groups.resize_with(worker.shard.levels.len(), Grouped::default);
                for (order, grouped) in (2..).zip(groups) {
                    worker.mix_level(order, &parts, own, &unigrams);
                    let count = if order == 2 && skips_bigrams { 0 } else { worker.weights.len() };
                    assembly.group(order, &worker.ids, &worker.weights[..count], grouped);
                }
                runtime.advance(1);
                Ok(())
            };
        let collected = assembly.collect(tasks, work, runtime)?;

        let tokenizer = self.models[0].description().tokenizer.clone();
        let mut mixed =
            assembly.finish(collected, Backoffs::Normalizing(None), tokenizer, runtime)?;
        for Part { model, weight, .. } in &parts {
            if let Some(lengths) = &model.description().lengths {
                mixed.description.lengths.get_or_insert_default().add(lengths, *weight);
            }
        }
        Ok(Ngrams::of(mixed))
    }

    /// Also returns the mixture's words, and their log10 probabilities.
    fn parts(&self, weights: Vec<f64>) -> Result<(Vec<Part<'_>>, VocabularyBuilder, Vec<f32>)> {
        let SharedVocabulary { words, ids, unknown_shares } = &self.vocabulary;
        let mut parts: Vec<_> = (self.models.iter().zip(weights).zip(ids).zip(unknown_shares))
            .map(|(((model, weight), ids), &share)| {
                Part::new(model, weight, libm::exp10(share), ids.clone(), words.len())
            })
            .collect();
        let scales = Vec::from_iter(parts.iter().map(Part::unigram_scales));
        let prob = |word: usize| {
            let weighted = |(part, &(known, unknown)): (&Part, &(f64, f64))| {
                let own = part.own_ids[word];
                let scale = if own == UNKNOWN_ID { unknown } else { known };
                scale * part.weighted(own, part.model.unigram(own).0)
            };
            log10_prob(parts.iter().zip(&scales).map(weighted).sum())
        };
        let mut probs: Vec<_> = (0..words.len()).map(prob).collect();
        probs[START_ID as usize] = NEVER;
        if self.models[0].description().lengths.is_some() {
            probs[END_ID as usize] = NEVER;
        }
        let mut ranked = Vec::from_iter(0..words.len() as u32);
        ranked[MARKERS.len()..].sort_by(|&a, &b| probs[b as usize].total_cmp(&probs[a as usize]));
        let mut ranks = vec![0; ranked.len()];
        (0..).zip(&ranked).for_each(|(rank, &word)| ranks[word as usize] = rank);
        for part in &mut parts {
            let mixed_ids = part.mixed_ids.iter().map(|&word| ranks[word as usize]).collect();
            *part = Part::new(part.model, part.weight, part.unknown_share, mixed_ids, words.len());
        }
        let probs = ranked.iter().map(|&word| probs[word as usize]).collect();
        let vocabulary = VocabularyBuilder::of_chosen(words.view(), ranked)
            .map_err(|problem| self.models[0].error(problem))?;
        Ok((parts, vocabulary, probs))
    }
}

/// Mixes models by the weights that suit `dev`, if there is one. `store` saves or indexes the
/// mixture, and gives it back as it will be used, which is how it is evaluated.
pub fn mix(
    models: Vec<Model>,
    mut weights: Vec<f64>,
    dev: Option<Input>,
    runtime: &Runtime,
    store: impl FnOnce(Ngrams, &mut Summary) -> Result<Ngrams>,
) -> Result<(Ngrams, Summary)> {
    let (mixture, mut summary) = (Mixture::new(&models, runtime)?, Summary::default());
    let shown = |values: &[f64]| listed(values.iter().copied().map(rounded));
    let dev = dev.map(|dev| dev.replayable(runtime)).transpose()?;
    drop(models);
    if let Some(dev) = &dev {
        let tuned = mixture.tune(dev, runtime)?;
        summary.add("dev_perplexity_of_each", &*tuned.perplexities, shown(&tuned.perplexities));
        summary.number("dev_perplexity_of_sum", tuned.perplexity);
        weights = tuned.weights;
    }
    let mixed = mixture.mix(&weights, runtime)?;
    drop(mixture);
    summary.add("weights", &*weights, shown(&weights)).append(mixed.summary());
    let mut stored = store(mixed, &mut summary)?;
    if let Some(dev) = &dev {
        let model = stored.into_model(runtime)?;
        summary.number("dev_perplexity", model.evaluate(dev, runtime)?.score.perplexity());
        stored = model.into();
    }
    Ok((stored, summary))
}
