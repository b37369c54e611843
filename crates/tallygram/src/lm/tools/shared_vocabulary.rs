//! What it takes to set models with different vocabularies side by side.

use crate::lm::ngrams::sentences::marker_vocabulary;
use crate::lm::{Model, ModelProblem, Ngrams, Score};
use crate::text::VocabularyBuilder;
use crate::{Error, Result, Runtime};

/// The words of several models together.
///
/// `<unk>` alone would reward a model for knowing little. So each model shares that probability
/// evenly among the joint words that it lacks, and one more for all the words that none has.
pub(crate) struct SharedVocabulary {
    pub(crate) words: VocabularyBuilder,
    /// For each model, the joint id of each of its words.
    pub(crate) ids: Vec<Vec<u32>>,
    /// For each model, the log10 of one such share.
    pub(crate) unknown_shares: Vec<f64>,
}

impl SharedVocabulary {
    /// Refuses models whose scores cannot be compared.
    pub(crate) fn of(models: &[Model]) -> Result<Self> {
        let first = models.first().ok_or_else(|| Error::option("models", "give at least one"))?;
        let (mut words, mut ids) = (marker_vocabulary(first.vocabulary().len()), Vec::new());
        for model in models {
            model.description().check_probabilities().map_err(|problem| model.error(problem))?;
            model.check_vocabulary()?;
            require_same(first, model, "tokeniser", |model| {
                model.description().tokenizer.to_string()
            })?;
            let mut own = Vec::from_iter(0..model.vocabulary().len() as u32);
            words
                .intern_from(model.vocabulary(), &mut own)
                .map_err(|problem| model.error(problem))?;
            ids.push(own);
        }
        let share =
            |own: &Vec<u32>| -libm::log10((words.len().saturating_sub(own.len()) + 1) as f64);
        Ok(Self { unknown_shares: ids.iter().map(share).collect(), words, ids })
    }
}

impl Model {
    /// The model with tables whose n-grams may be copied into another: a `.tgm` file is verified,
    /// and a trie is unpacked.
    pub(crate) fn with_sound_tables(&self, runtime: &Runtime) -> Result<Self> {
        Ngrams::from(self.clone()).listed(runtime)?.into_model(runtime)
    }
}

/// The log10 probability of a text over the joint vocabulary, for a model with that share.
pub(crate) fn shared_out(score: Score, unknown_share: f64) -> f64 {
    score.log10_prob + score.oov as f64 * unknown_share
}

pub(crate) fn require_same(
    first: &Model,
    other: &Model,
    what: &str,
    setting: impl Fn(&Model) -> String,
) -> Result<()> {
    let (expected, found) = (setting(first), setting(other));
    if expected == found {
        return Ok(());
    }
    let difference = format!("its {what} is {found}, not {expected}");
    Err(other.error(ModelProblem::Incomparable {
        first: first.name().display().to_string(),
        difference,
    }))
}
