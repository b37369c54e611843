//! What it takes to set models with different vocabularies side by side.

use crate::lm::ngrams::sentences::marker_vocabulary;
use crate::lm::{Model, ModelProblem, Score};
use crate::text::{MISSING, VocabularyBuilder};
use crate::{Error, Result};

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
    pub(crate) fn of(models: &[Model]) -> Result<Self> {
        check_comparable(models)?;
        let (mut words, mut ids) = (marker_vocabulary(models[0].vocabulary().len()), Vec::new());
        for model in models {
            let mut own = Vec::from_iter(0..model.vocabulary().len() as u32);
            words.intern_from(model.vocabulary(), &mut own).map_err(|it| model.error(it))?;
            ids.push(own);
        }
        let share = |own: &Vec<u32>| share(words.len(), own.len());
        Ok(Self { unknown_shares: ids.iter().map(share).collect(), words, ids })
    }
}

/// The [shares](SharedVocabulary::unknown_shares) of two models, for which no word need be copied.
pub(crate) fn unknown_shares(pair: &[Model; 2]) -> Result<[f64; 2]> {
    check_comparable(pair)?;
    let [first, second] = pair.each_ref().map(Model::vocabulary);
    let new = first.find_from(second, MISSING).into_iter().filter(|&id| id == MISSING).count();
    Ok([first, second].map(|own| share(first.len() + new, own.len())))
}

fn share(all_words: usize, own_words: usize) -> f64 {
    -libm::log10((all_words.saturating_sub(own_words) + 1) as f64)
}

fn check_comparable(models: &[Model]) -> Result<()> {
    if models.is_empty() {
        return Err(Error::option("models", "give at least one"));
    }
    models
        .iter()
        .try_for_each(|model| model.check_probabilities().and(model.check_vocabulary()))?;
    require_same(models, "tokeniser", |model| model.description().tokenizer.to_string())
}

/// The log10 probability of a text over the joint vocabulary, for a model with that share.
pub(crate) fn shared_out(score: Score, unknown_share: f64) -> f64 {
    score.log10_prob + score.oov as f64 * unknown_share
}

pub(crate) fn require_same(
    models: &[Model],
    what: &str,
    setting: fn(&Model) -> String,
) -> Result<()> {
    let Some(other) = models.iter().find(|other| setting(other) != setting(&models[0])) else {
        return Ok(());
    };
    let difference = format!("its {what} is {}, not {}", setting(other), setting(&models[0]));
    let first = models[0].name().display().to_string();
    Err(other.error(ModelProblem::Incomparable { first, difference }))
}
