//! Whether a text is in a model's language at all.
//!
//! In its own language, a model predicts a letter far better from the letters before it than from
//! its frequency alone. In another language it does not. A model of words says nothing of the words
//! that it lacks, so a small model of how its own words are spelt stands in for it.

use std::f64::consts::LOG2_10;

use super::scripts::{LATIN, Scripts, script};
use crate::input::Input;
use crate::lm::query::score::{ScoredText, Scorer};
use crate::lm::tools::own_text::{Kind, OwnWords, SampledWord};
use crate::lm::{END_ID, Model, START_ID, TrainOptions, UNKNOWN_ID};
use crate::text::{SENTENCE_END, SPACE, Tokenizer, Tokens};
use crate::{Result, Runtime};

// These are in bits, and were chosen on development sets of languages with and without a model.
/// What context must gain on each letter. A bigram gains more in any language.
const LEAST_GAIN: f64 = 0.3;
const LEAST_BIGRAM_GAIN: f64 = 0.45;
/// The most that one letter can lose, and what one in a foreign script or an unknown one does.
const MOST_LOSS: f64 = 12.0;
const FOREIGN: f64 = 1.5;
const UNKNOWN: f64 = 3.5;
/// What a known letter gains where context says too little, and so does a known syllable.
const KNOWN: f64 = 1.0;
/// What a space costs in any language that has spaces.
const SPACE_BITS: f64 = 3.0;
/// The benefit of the doubt, for each known letter and at most.
const DOUBT: f64 = 3.0;
const MOST_DOUBT: f64 = 20.0;
/// A model that gains less on its own text is of no language, but of something such as DNA.
const LANGUAGE_GAIN: f64 = 0.8;
/// The part of the gain from staying in a main script, other than Latin, that is set aside. Latin
/// letters and symbols occur in so many contexts that they are too probable without one.
const STAYING: f64 = 0.65;

const SPELLING_ORDER: usize = 4;

/// Tells whether texts fit one model.
pub(super) struct Fit {
    pub(super) scripts: Scripts,
    /// For a model of words, the model of their spelling, to which the next fields then belong.
    speller: Option<Model>,
    /// Each script that it writes in, with the bits that merely staying in that script gains.
    staying: Vec<(u32, f64)>,
    /// Unless context says too little to go by.
    least_gain: Option<f64>,
}

impl Fit {
    pub(super) fn of(model: &Model, mut own: OwnWords) -> Result<Self> {
        let (text, mut gain) = own.made_up(model)?;
        let (scripts, speller, mut model) = (Scripts::of(&text), speller(model, &own)?, model);
        // The scripts are those of the model's own text, but the letters are for its speller.
        if let Some(speller) = &speller {
            (model, own) = (speller, OwnWords::of(speller));
            gain = own.made_up(speller)?.1;
        }
        let is_language = gain > LANGUAGE_GAIN || (model.order() > 1 && scripts.have_syllables());
        let least_gain = if model.order() == 2 { LEAST_BIGRAM_GAIN } else { LEAST_GAIN };
        let with_staying = |&(wanted, is_main): &(u32, bool)| {
            let is_in =
                |word: &&SampledWord| first_letter(&word.spelling).map(script) == Some(wanted);
            let bits = -libm::log2(own.sample.iter().filter(is_in).map(|word| word.weight).sum());
            (wanted, if is_main && wanted != LATIN { STAYING * bits } else { bits })
        };
        let staying = scripts.own.iter().map(with_staying).collect();
        Ok(Self { scripts, speller, staying, least_gain: is_language.then_some(least_gain) })
    }

    /// `text` was scored by the model that this was made of.
    pub(super) fn admits(&self, model: &Model, text: &ScoredText, scorer: &mut Scorer) -> bool {
        let Some(speller) = &self.speller else { return self.evidence(model, text) >= 0.0 };
        // Pieces can spell any language, so to know them says nothing.
        let has_words = !matches!(model.description().tokenizer.tokens, Tokens::SentencePiece(_));
        (has_words && self.knows_half(text)) || {
            let letters = letters_only(text.text());
            let spelt = scorer.run_texts(speller, &[&letters]).texts().take(&letters);
            self.evidence(speller, &spelt) >= 0.0
        }
    }

    fn knows_half(&self, text: &ScoredText) -> bool {
        let (mut all, mut known) = (0, 0);
        for (word, score) in text.tokens().filter(|(word, _)| *word != SENTENCE_END) {
            if let Some(letter) = first_letter(word) {
                all += 1;
                known += usize::from(!score.is_oov && self.staying(letter).is_some());
            }
        }
        2 * known >= all
    }

    /// In bits, for the model against any other language. Only letters and spaces have a say.
    fn evidence(&self, model: &Model, text: &ScoredText) -> f64 {
        let (mut sum, mut doubt) = (0.0, 0.0);
        let ids = text.ids().iter().filter(|&&id| id != START_ID);
        for ((token, score), &id) in text.tokens().zip(ids).filter(|(_, id)| **id != END_ID) {
            let cost = -f64::from(score.log10_prob) * LOG2_10;
            let alone = -f64::from(model.unigram_prob(id)) * LOG2_10;
            let gain = |before: f64| Some((before - cost).max(-MOST_LOSS) - self.least_gain?);
            let Some(letter) = first_letter(token) else {
                sum += gain(alone.min(SPACE_BITS)).filter(|_| token == SPACE).unwrap_or(0.0);
                continue;
            };
            sum += match self.staying(letter) {
                None => -FOREIGN,
                Some(_) if id == UNKNOWN_ID => -UNKNOWN,
                Some(staying) => {
                    doubt += DOUBT;
                    let gain = gain(alone).filter(|_| Kind::of(letter) != Kind::Syllable);
                    gain.map_or(KNOWN, |gain| gain - staying)
                }
            };
        }
        sum + MOST_DOUBT.min(doubt)
    }

    /// Unless the letter's script is foreign.
    fn staying(&self, letter: char) -> Option<f64> {
        let wanted = script(letter);
        self.staying.iter().find(|own| own.0 == wanted).map(|own| own.1)
    }
}

/// A model of the letters in a model's words, unless it has no such words.
fn speller(model: &Model, own: &OwnWords) -> Result<Option<Model>> {
    let words = String::from_iter(own.sample.iter().flat_map(|word| [&*word.spelling, " "]));
    if model.description().tokenizer.tokens.are_symbols() || first_letter(&words).is_none() {
        return Ok(None);
    }
    // The text will come as it is, so it must be rewritten as the words were.
    let normalize = model.description().tokenizer.normalize;
    let tokenizer = Tokenizer { tokens: Tokens::Chars, lowercase: true, normalize };
    let options = TrainOptions { order: SPELLING_ORDER, tokenizer, ..TrainOptions::default() };
    let one_thread = Runtime::default().fitting(1, 1);
    Model::train(&Input::text(letters_only(&words)), &options, &one_thread).map(Some)
}

fn first_letter(token: &str) -> Option<char> {
    token.chars().find(|&c| Kind::of(c).is_letter())
}

fn letters_only(text: &str) -> String {
    text.chars().map(|c| if Kind::of(c).is_letter() { c } else { ' ' }).collect()
}
