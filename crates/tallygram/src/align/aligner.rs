//! A trained model of any kind, and the links that it gives.

use super::classic::{Classic, Settings};
use super::hmm::Hmm;
use super::{Algorithm, AlignOptions, AlignProblem, Decoding, Links, Pairs};
use crate::text::{Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Error, Result, Runtime, Summary, Unit};

/// A model of which words translate which. Any number of threads can share one.
pub struct Aligner {
    pub(super) options: AlignOptions,
    pub(super) tokenizer: Tokenizer,
    pub(super) model: Model,
}

pub(super) enum Model {
    Classic(Box<Classic>),
    Hmm(Box<Hmm>),
}

/// What a model makes of some pairs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Alignments {
    /// The links of each pair.
    pub links: Links,
    /// If they were asked for: for each pair, the natural log, per token, of how many times likelier
    /// its sides are given each other than as words drawn at random. It is near 0 or below for a
    /// pair that is no translation, and 0 for one with an empty side.
    pub scores: Vec<f32>,
    /// For the forward direction and the reverse one, the natural log of each pair's probability.
    /// The HMMs and a direction that was not used have none.
    pub log_likelihoods: [Option<Vec<f64>>; 2],
}

impl Aligner {
    /// Learns from the pairs alone. The result does not depend on the number of threads.
    pub fn train(pairs: &Pairs, options: &AlignOptions, runtime: &Runtime) -> Result<Self> {
        let options = options.resolved()?;
        pairs.note_unsegmented(runtime);
        Self::train_as(pairs, options, Settings::of(&options), runtime)
    }

    /// `settings` are for Model 1 and the diagonal model.
    pub(super) fn train_as(
        pairs: &Pairs,
        options: AlignOptions,
        settings: Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        let whole_pairs = pairs.len() - pairs.with_empty_side();
        if whole_pairs == 0 {
            return Err(AlignProblem::NoPairs.in_file(pairs.name()));
        }
        let iterations = options.iterations_for(whole_pairs);
        let options = AlignOptions { iterations: Some(iterations), ..options };
        let model = if options.algorithm == Algorithm::Hmm {
            Model::Hmm(Box::new(Hmm::train(pairs, iterations, runtime)?))
        } else {
            let model = Classic::train(pairs, options.direction, settings, iterations, runtime)?;
            Model::Classic(Box::new(model))
        };
        Ok(Self { options, tokenizer: pairs.tokenizer.clone(), model })
    }

    /// How it was trained, with the defaults filled in.
    pub fn options(&self) -> &AlignOptions {
        &self.options
    }

    /// How its text was cut into tokens. Other text must be cut the same way.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// How strongly a direction of the diagonal model keeps to the diagonal.
    pub(super) fn tension(&self, given: usize) -> Option<f64> {
        let Model::Classic(model) = &self.model else { return None };
        model.directions[given].as_ref()?.settings.positions.tension()
    }

    /// The words that it knows on each side.
    pub(super) fn vocabularies(&self) -> [Vocabulary<'_>; 2] {
        match &self.model {
            Model::Classic(model) => model.vocabularies.each_ref().map(VocabularyBuilder::view),
            Model::Hmm(model) => model.evidence.words.each_ref().map(|words| words.vocabulary()),
        }
    }

    pub(super) fn check_tokens(&self, pairs: &Pairs) -> Result<()> {
        if pairs.tokenizer != self.tokenizer {
            return Err(Error::option("tokens", format!("the model's are `{}`", self.tokenizer)));
        }
        Ok(())
    }

    /// Links the pairs, which may have words that it has never seen. A pair's links do not depend
    /// on the other pairs.
    pub fn align(
        &self,
        pairs: &Pairs,
        decoding: &Decoding,
        runtime: &Runtime,
    ) -> Result<Alignments> {
        self.options.check(decoding)?;
        self.check_tokens(pairs)?;
        let direction = decoding.direction.unwrap_or(self.options.direction);
        let aligned = match &self.model {
            Model::Hmm(model) => model.align(pairs, direction, decoding, runtime)?,
            Model::Classic(model) => model.align(pairs, direction, decoding, runtime)?,
        };
        // Training text has all the words that the model knows.
        let has_all = |(known, types): (Vocabulary, usize)| known.len() <= types;
        if aligned.links.count() == 0
            && self.vocabularies().into_iter().zip(pairs.types()).all(has_all)
        {
            runtime.note("no link is likely enough. A model needs more pairs to learn from");
        }
        Ok(aligned)
    }
}

impl Alignments {
    /// The sizes of the pairs, and how well the model that aligned them fits them.
    pub fn summary(&self, pairs: &Pairs, aligner: &Aligner) -> Summary {
        let mut summary = Summary::default();
        summary.count("pairs", pairs.len() as u64);
        summary.rare_count("with_empty_side", pairs.with_empty_side() as u64);
        for (side, name) in ["source", "target"].into_iter().enumerate() {
            summary.count(&format!("{name}_tokens"), pairs.tokens()[side] as u64);
            summary.count(&format!("{name}_types"), pairs.types()[side] as u64);
        }
        summary.count("links", self.links.count() as u64);
        for (direction, name) in ["forward", "reverse"].into_iter().enumerate() {
            if let Some(terms) = &self.log_likelihoods[direction] {
                summary.number(&format!("{name}_log_likelihood"), terms.iter().sum());
            }
            if let Some(tension) = aligner.tension(direction) {
                summary.number(&format!("{name}_tension"), tension);
            }
        }
        summary
    }

    /// Has `add` append what it makes of each pair, on all threads.
    pub(super) fn of_pairs<S: Default + Send>(
        pairs: &Pairs,
        runtime: &Runtime,
        add: impl Fn(&mut S, usize, &mut Self) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut all = Self::default();
        runtime.start("Aligning", Some(pairs.len() as u64), Unit::Items("pairs"));
        runtime.for_each(
            pairs.tasks(),
            |state, task, part: &mut Self| {
                task.clone().try_for_each(|pair| add(state, pair, part))?;
                runtime.advance(task.len() as u64);
                Ok(())
            },
            |part| {
                all.links.rows.append(&mut part.links.rows);
                all.scores.append(&mut part.scores);
                for (all, part) in all.log_likelihoods.iter_mut().zip(&mut part.log_likelihoods) {
                    part.iter_mut().for_each(|part| all.get_or_insert_default().append(part));
                }
                Ok(())
            },
        )?;
        Ok(all)
    }
}
