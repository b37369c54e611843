//! Linear interpolation of models into one.

use std::path::Path;

use super::assemble::{Assembly, Backoffs, Grouped, Weights, linear};
use super::description::Rule;
use super::joint::{Joint, require_same};
use super::length::Lengths;
use super::score::{BREAK, Batch, Scorer};
use super::sentences::MARKERS;
use super::shard::{Level, NO_CONTEXT, Shard, Shards};
use super::train::NEVER;
use super::{END_ID, MAX_ORDER, Model, Ngrams, START_ID, State, UNKNOWN_ID};
use crate::input::{Block, Input, Reader};
use crate::text::VocabularyBuilder;
use crate::{Error, Problem, Result, Runtime, Unit};

/// EM stops when no weight moves by more than this.
const CONVERGED: f64 = 1e-6;
const MOST_ITERATIONS: usize = 1000;

/// Models that are to be mixed. Their vocabularies and orders may differ.
///
/// A model shares its probability of `<unk>` evenly among the words of the others that it lacks,
/// and one more for the words that none has.
pub struct Mixture {
    models: Vec<Model>,
    joint: Joint,
}

/// The weights that make a text most probable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MixWeights {
    /// For each model.
    pub weights: Vec<f64>,
    /// Of each model alone on that text, over the joint vocabulary.
    pub perplexities: Vec<f64>,
    /// Of their weighted sum.
    pub perplexity: f64,
}

impl Mixture {
    /// The models must have the same tokeniser and treatment of length, and must give
    /// probabilities.
    pub fn new(models: &[Model], runtime: &Runtime) -> Result<Self> {
        let models =
            models.iter().map(|model| model.indexed(runtime)).collect::<Result<Vec<_>>>()?;
        for model in &models {
            model.verify(runtime)?;
            require_same(&models[0], model, "length", |model| {
                model.description().length().to_string()
            })?;
        }
        Ok(Self { joint: Joint::of(&models)?, models })
    }

    /// The models that the result can follow closely only on the n-grams that they list: those
    /// that do not back off, and those that predict `<unk>` in context and lack some joint words.
    pub fn approximated(&self) -> impl Iterator<Item = &Path> {
        let is_approximated = |model: &&Model| {
            let mut after_unknown = State::<{ MAX_ORDER - 1 }>::default();
            model.advance(&mut after_unknown, UNKNOWN_ID);
            let uses_unknown = after_unknown.backoffs().iter().any(|&weight| weight != 0.0);
            model.description().rule == Rule::Flat
                || (uses_unknown && model.vocabulary().len() < self.joint.words.len())
        };
        self.models.iter().filter(is_approximated).map(Model::name)
    }

    /// Finds the best weights for a text by EM.
    pub fn tune(&self, dev: &Input, runtime: &Runtime) -> Result<MixWeights> {
        let (probs, width) = (self.token_probs(dev, runtime)?, self.models.len());
        let tokens =
            || probs.chunks_exact(width).filter(|token| token.iter().any(|&prob| prob > 0.0));
        let count = tokens().count() as f64;
        if count == 0.0 {
            return Err(dev.error(Problem::NoSentences));
        }
        let mixed = |token: &[f64], weights: &[f64]| {
            token.iter().zip(weights).map(|(prob, weight)| prob * weight).sum::<f64>()
        };
        let mut weights = vec![1.0 / width as f64; width];
        for _ in 0..MOST_ITERATIONS {
            let mut shares = vec![0.0; width];
            for token in tokens() {
                let scale = 1.0 / mixed(token, &weights);
                shares.iter_mut().zip(token).for_each(|(share, prob)| *share += prob * scale);
            }
            let next: Vec<_> =
                shares.iter().zip(&weights).map(|(share, weight)| share * weight / count).collect();
            let has_converged =
                next.iter().zip(&weights).all(|(new, old)| (new - old).abs() < CONVERGED);
            weights = next;
            if has_converged {
                break;
            }
        }
        let perplexity = |prob: &dyn Fn(&[f64]) -> f64| {
            libm::exp(
                -probs.chunks_exact(width).map(|token| libm::log(prob(token))).sum::<f64>()
                    / (probs.len() / width) as f64,
            )
        };
        let perplexities = (0..width).map(|model| perplexity(&|token| token[model])).collect();
        Ok(MixWeights {
            perplexities,
            perplexity: perplexity(&|token| mixed(token, &weights)),
            weights,
        })
    }

    /// For each token, its probability under each model.
    fn token_probs(&self, dev: &Input, runtime: &Runtime) -> Result<Vec<f64>> {
        let mut reader = Reader::new(dev, runtime, "Tuning");
        let (request, width, mut all) = (reader.request(), self.models.len(), Vec::new());
        let work = |(block, scorer): &mut (Block, Scorer), (), probs: &mut Vec<f64>| {
            let text = block.decode(&request)?;
            for (index, (model, &share)) in
                self.models.iter().zip(&self.joint.unknown_shares).enumerate()
            {
                let (scored, share) = (scorer.run(model, text), libm::exp10(share));
                probs.resize(scored.by_token().count() * width, 0.0);
                for (score, token) in scored.by_token().zip(probs.chunks_mut(width)) {
                    token[index] =
                        linear(score.log10_prob) * if score.is_oov { share } else { 1.0 };
                }
            }
            Ok(())
        };
        runtime.pipeline(
            |(block, _): &mut (Block, Scorer)| reader.read(block),
            work,
            |probs| {
                all.append(probs);
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// One model that lists every n-gram of the others, with exactly its weighted probability. Its
    /// back-off weights make each context sum to 1. The weights must sum to 1.
    pub fn mix(&self, weights: &[f64], runtime: &Runtime) -> Result<Ngrams> {
        let sum: f64 = weights.iter().sum();
        if weights.len() != self.models.len() {
            return Err(Error::option(
                "weights",
                format!("give one for each of the {} models", self.models.len()),
            ));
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
        let assembly = Assembly::new(
            Path::new("the mixture"),
            (vocabulary, unigram_weights),
            order,
            most_ngrams,
            runtime,
        );

        let shards = |(index, model): (usize, &Model)| {
            (0..model.plan().shard_count()).map(move |shard| (index, shard))
        };
        let tasks: Vec<_> = self.models.iter().enumerate().flat_map(shards).collect();
        runtime.start("Mixing", Some(tasks.len() as u64), Unit::Items("shards"));
        let work =
            |worker: &mut Worker, (own, shard): (usize, usize), groups: &mut Vec<Grouped>| {
                worker.load(&parts[own], shard)?;
                let skips_bigrams = !parts[own].model.plan().holds_bigrams(shard);
                groups.resize_with(worker.shard.levels.len(), Grouped::default);
                for (order, grouped) in (2..).zip(groups) {
                    worker.mix_level(order, &parts, own, &unigrams);
                    let count = if order == 2 && skips_bigrams { 0 } else { worker.weights.len() };
                    assembly.group(order, &worker.ids, &worker.weights[..count], grouped);
                }
                runtime.advance(1);
                Ok(())
            };
        let (mut collected, limited) = assembly.start(runtime);
        limited.for_each(tasks, work, |groups| {
            groups.iter().try_for_each(|grouped| collected.add(grouped))
        })?;

        let first = self.models[0].description();
        let mut mixed = assembly.finish(
            collected,
            Backoffs::Normalizing(None),
            first.tokenizer.clone(),
            runtime,
        )?;
        for part in &parts {
            if let Some(lengths) = &part.model.description().lengths {
                mixed
                    .description
                    .lengths
                    .get_or_insert_with(Lengths::default)
                    .add(lengths, part.weight);
            }
        }
        Ok(Ngrams::of(mixed))
    }

    /// Also returns the mixture's words, and their log10 probabilities.
    fn parts(&self, weights: Vec<f64>) -> Result<(Vec<Part<'_>>, VocabularyBuilder, Vec<f32>)> {
        let Joint { words, ids, unknown_shares } = &self.joint;
        let mut parts: Vec<_> = (self.models.iter().zip(weights).zip(ids).zip(unknown_shares))
            .map(|(((model, weight), ids), &share)| {
                Part::new(model, weight, libm::exp10(share), ids.clone(), words.len())
            })
            .collect();
        let prob = |word: usize| {
            let weighted = |part: &Part| {
                part.weighted(part.own_ids[word], part.model.unigram(part.own_ids[word]).0)
            };
            log10_prob(parts.iter().map(weighted).sum())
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

/// ARPA has no room for a probability of 0.
fn log10_prob(prob: f64) -> f32 {
    (libm::log10(prob) as f32).clamp(NEVER, 0.0)
}

/// A model within the mixture.
struct Part<'a> {
    model: &'a Model,
    weight: f64,
    unknown_share: f64,
    /// By its own ids.
    mixed_ids: Vec<u32>,
    /// By the mixture's ids.
    own_ids: Vec<u32>,
    /// Whether a context that it does not list changes nothing, nor do any longer ones.
    is_gapless: bool,
}

impl<'a> Part<'a> {
    fn new(
        model: &'a Model,
        weight: f64,
        unknown_share: f64,
        mixed_ids: Vec<u32>,
        words: usize,
    ) -> Self {
        let mut own_ids = vec![UNKNOWN_ID; words];
        (0..).zip(&mixed_ids).for_each(|(own, &mixed)| own_ids[mixed as usize] = own);
        let description = model.description();
        let is_gapless = description.gaps.iter().all(|&gaps| gaps == 0);
        Self { model, weight, unknown_share, mixed_ids, own_ids, is_gapless }
    }

    /// What it adds to the probability of one of its words.
    #[inline]
    fn weighted(&self, word: u32, log10_prob: f32) -> f64 {
        self.weight * linear(log10_prob) * if word == UNKNOWN_ID { self.unknown_share } else { 1.0 }
    }
}

/// What one model says of an n-gram.
#[derive(Clone, Copy, Default)]
struct Opinion {
    weighted: f64,
    /// Whether an older word could change it.
    is_open: bool,
}

#[derive(Default)]
struct Worker {
    shard: Shard,
    /// The words of the level's n-grams, by the mixture's ids.
    ids: Vec<u32>,
    weights: Vec<Weights>,
    weights_below: Vec<Weights>,
    /// For each model, for each n-gram.
    opinions: Vec<[Vec<Opinion>; 2]>,
    sums: Vec<f64>,
    queries: Vec<u32>,
    batch: Batch,
}

impl Worker {
    fn load(&mut self, part: &Part, index: usize) -> Result<()> {
        part.model.load(index, 2..=part.model.order(), &mut self.shard)?;
        self.shard.fill_gaps(part.model);
        for (order, Level { words, parents, .. }) in (2..).zip(&mut self.shard.levels) {
            let first_words = if order == 2 { &mut parents[..] } else { &mut [] };
            words
                .iter_mut()
                .chain(first_words)
                .for_each(|word| *word = part.mixed_ids[*word as usize]);
        }
        Ok(())
    }

    /// Fills `ids` and `weights`. Levels must come in turn.
    fn mix_level(&mut self, order: usize, parts: &[Part], own: usize, unigrams: &[f32]) {
        let Self { shard, ids, weights, weights_below, opinions, sums, queries, batch } = self;
        let level = &shard.levels[order - 2];
        shard.list_words(order, 0..level.len(), ids);
        let ngrams = || ids.chunks_exact(order).zip(&level.parents);
        sums.clear();
        sums.resize(level.len(), 0.0);
        opinions.resize_with(parts.len(), Default::default);
        for (index, (part, [now, below])) in parts.iter().zip(opinions).enumerate() {
            let last_word = |ngram: &[u32]| part.own_ids[ngram[order - 1] as usize];
            if index == own {
                let weighted = ngrams()
                    .zip(&level.probs)
                    .map(|((ngram, _), &prob)| part.weighted(last_word(ngram), prob));
                sums.iter_mut().zip(weighted).for_each(|(sum, weighted)| *sum += weighted);
                continue;
            }
            std::mem::swap(now, below);
            let inherited = |parent: u32| {
                below.get(parent as usize).filter(|opinion| order > 2 && !opinion.is_open)
            };
            queries.clear();
            for (ngram, _) in ngrams().filter(|(_, parent)| inherited(**parent).is_none()) {
                queries.extend(
                    [BREAK]
                        .into_iter()
                        .chain(ngram.iter().map(|&word| part.own_ids[word as usize])),
                );
            }
            batch.look_up(part.model.view(), queries);
            let mut answers =
                batch.probs.chunks_exact(order + 1).zip(batch.lengths.chunks_exact(order + 1));
            now.clear();
            now.extend(ngrams().map(|(ngram, &parent)| {
                inherited(parent).copied().unwrap_or_else(|| {
                    let (probs, lengths) = answers.next().expect("it was asked");
                    let is_open = usize::from(lengths[order - 1]) == order - 1 || !part.is_gapless;
                    Opinion { weighted: part.weighted(last_word(ngram), probs[order]), is_open }
                })
            }));
            sums.iter_mut().zip(&*now).for_each(|(sum, opinion)| *sum += opinion.weighted);
        }
        std::mem::swap(weights, weights_below);
        weights.clear();
        weights.extend(ngrams().zip(&*sums).map(|((ngram, &parent), &sum)| {
            let shorter = if order == 2 {
                unigrams[ngram[1] as usize]
            } else {
                weights_below[parent as usize][0]
            };
            // Some tools give `<s>` a probability, which must not count as a context's mass.
            [if ngram[order - 1] == START_ID { NEVER } else { log10_prob(sum) }, shorter]
        }));
    }
}
