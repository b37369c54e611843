//! A trained model of any kind, and the links that it gives.

use super::classic::{Corpus, Decision, OneWay, Settings};
use super::hmm::Hmm;
use super::symmetrize::Combiner;
use super::{
    Algorithm, AlignOptions, AlignProblem, Decoding, Direction, Link, Links, Pairs, SIDES, SOURCE,
    TARGET,
};
use crate::text::{Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Error, Result, Runtime};

/// A model of which words translate which. Any number of threads can share one.
pub struct Aligner {
    pub(super) options: AlignOptions,
    pub(super) tokenizer: Tokenizer,
    pub(super) model: Model,
}

pub(super) enum Model {
    /// Each side's words, and the model of each direction that was trained.
    Classic(Box<([VocabularyBuilder; 2], [Option<OneWay>; 2])>),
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
            let mut directions = [None, None];
            for &given in options.direction.given() {
                let (corpus, words) = (
                    Corpus::of(&pairs.sentences, given),
                    [given, 1 - given].map(|side| pairs.types()[side]),
                );
                directions[given] =
                    Some(OneWay::train(corpus, words, settings, iterations, runtime)?);
            }
            Model::Classic(Box::new((pairs.vocabularies.clone(), directions)))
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

    /// How strongly the diagonal model keeps to the diagonal, forward and in reverse.
    #[doc(hidden)]
    pub fn tensions(&self) -> [Option<f64>; 2] {
        let Model::Classic(model) = &self.model else { return [None; 2] };
        model.1.each_ref().map(|direction| direction.as_ref()?.settings.positions.tension())
    }

    /// The words that it knows on each side.
    pub(super) fn vocabularies(&self) -> [Vocabulary<'_>; 2] {
        match &self.model {
            Model::Classic(model) => model.0.each_ref().map(VocabularyBuilder::view),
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
        let (vocabularies, models) = match &self.model {
            Model::Hmm(model) => return model.align(pairs, direction, decoding, runtime),
            Model::Classic(model) => &**model,
        };
        let sentences = SIDES.map(|side| pairs.renumbered(side, vocabularies[side].view()));
        let mut decisions = [None, None];
        for &given in direction.given() {
            let decide = |model: &OneWay| model.decide(Corpus::of(&sentences, given), runtime);
            decisions[given] = models[given].as_ref().map(decide).transpose()?;
        }
        let mut aligned = gather(pairs, &decisions, direction, decoding, runtime)?;
        let score = |pair| {
            let (mut sum, mut tokens) = (0.0, 0);
            for &given in direction.given().iter().filter(|_| pairs.cells(pair) > 0) {
                let Some((model, decisions)) =
                    models[given].as_ref().zip(decisions[given].as_ref())
                else {
                    continue;
                };
                let (words, range) =
                    (sentences[1 - given].row(pair), sentences[1 - given].range(pair));
                sum += words
                    .iter()
                    .zip(&decisions[range])
                    .map(|(&word, decision)| model.log_odds(word, decision))
                    .sum::<f32>();
                tokens += words.len();
            }
            sum / tokens.max(1) as f32
        };
        aligned.scores.extend((0..pairs.len()).take_while(|_| decoding.scores).map(score));
        Ok(aligned)
    }
}

/// Makes each pair's links of its tokens' decisions.
fn gather(
    pairs: &Pairs,
    decisions: &[Option<Vec<Decision>>; 2],
    direction: Direction,
    decoding: &Decoding,
    runtime: &Runtime,
) -> Result<Alignments> {
    let (mut all, mut combiner) = (Alignments::default(), Combiner::default());
    let mut best: [Vec<Link>; 2] = Default::default();
    all.log_likelihoods =
        decisions.each_ref().map(|decisions| decisions.as_ref().map(|_| Vec::new()));
    for pair in 0..pairs.len() {
        runtime.check_interrupted()?;
        for given in SIDES {
            let Some((decisions, sums)) =
                decisions[given].as_ref().zip(all.log_likelihoods[given].as_mut())
            else {
                continue;
            };
            let decisions = &decisions[pairs.sentences[1 - given].range(pair)];
            sums.push(decisions.iter().map(|decision| f64::from(decision.log_prob)).sum());
            best[given].clear();
            best[given].extend((0..).zip(decisions).filter_map(|(generated, decision)| {
                decision.choice.link().map(|(position, posterior)| {
                    Link::directed(given, position, generated, posterior)
                })
            }));
            best[given].sort_unstable_by_key(Link::cell);
        }
        match direction.given() {
            &[given] => all.links.rows.push(best[given].iter().copied()),
            _ => all.links.rows.push(
                combiner
                    .combine(decoding.method.unwrap_or_default(), [&best[SOURCE], &best[TARGET]]),
            ),
        }
    }
    Ok(all)
}
