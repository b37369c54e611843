//! Readies a model and the text for each other. Every way of filtering comes through here.

use std::borrow::Cow;

use super::flaws::Corpus;
use super::{Filtered, Standards, markup};
use crate::align::aligner::Model;
use crate::align::hmm::Hmm;
use crate::align::{AlignOptions, AlignProblem, Aligner, Pairs, SIDES};
use crate::text::{Tokenizer, Tokens};
use crate::{Error, Result, Runtime};

/// A model of pairs that are all unrelated still finds a good score of up to about 0.5 in them.
const LEARNT_SCORE: f32 = 0.75;
/// A side with so many words to a token is written without spaces.
const UNSEGMENTED: usize = 3;

/// Whose knowledge of the two languages the pairs are judged by.
#[derive(Clone, Copy)]
pub enum Judge<'a> {
    /// That of a model.
    Model(&'a Aligner),
    /// That of the corpus itself, cut into tokens in this way. See [`Judge::tokenizer`].
    Corpus(&'a Tokenizer),
}

impl Judge<'_> {
    /// How a corpus is best cut, in any script.
    pub fn tokenizer() -> Tokenizer {
        Tokenizer { tokens: Tokens::Words, ..Tokenizer::default() }
    }

    /// Finds the pairs that are no good translations. They should be cut only at white space, as
    /// by default, so that their markup and signs can still be seen.
    ///
    /// What is usual, in scores, lengths and wording, is taken from the pairs that are judged together.
    pub fn run(self, text: &Pairs, standards: &Standards, runtime: &Runtime) -> Result<Filtered> {
        if standards.min_score.is_some_and(f64::is_nan) {
            return Err(Error::option("min-score", "it must be a number"));
        }
        let by_words = Self::tokenizer();
        let words = text.cut(&by_words, runtime)?;
        let (mut tokenizer, mut model) = match self {
            Self::Corpus(tokenizer) => (tokenizer, None),
            Self::Model(aligner) => {
                if !text.is_raw() {
                    aligner.check_tokens(text)?;
                }
                (aligner.tokenizer(), Some(hmm_of(aligner)?))
            }
        };
        // Tokens between white space are the default because links count them. They are worse for
        // judging, so such a model gives way if it knows no more than these pairs, or cannot read them.
        if let Some(hmm) = model.filter(|_| tokenizer.tokens == Tokens::Whitespace) {
            let is_unsegmented = |side| words.tokens()[side] > UNSEGMENTED * text.tokens()[side];
            if SIDES.into_iter().any(is_unsegmented) || hmm.is_of(&*text.cut(tokenizer, runtime)?) {
                (tokenizer, model) = (&by_words, None);
            }
        }
        let other = (*tokenizer != by_words).then(|| text.cut(tokenizer, runtime)).transpose()?;
        let (tokens, trained) = (other.as_deref().unwrap_or(&words), &mut None);
        let is_self_taught = model.is_none_or(|hmm| hmm.is_of(tokens));
        let model = match model {
            Some(model) => model,
            None => {
                hmm_of(trained.insert(Aligner::train(tokens, &AlignOptions::default(), runtime)?))?
            }
        };
        let has_markup = text.having(|word| text.is_raw() && word.contains(markup::OPENERS));
        let plain = |pair: usize| {
            let sides = has_markup[pair].contains(&true).then(|| text.texts(pair))?;
            Some(markup::stripped(&sides)).filter(|plain| *plain != sides)
        };
        let rewritten = |pairs: Cow<Pairs>| pairs.rewritten(plain, runtime);
        let (words, other) = (rewritten(words)?, other.map(rewritten).transpose()?);
        let tokens = other.as_ref().unwrap_or(&words);
        let known = (!is_self_taught).then_some(&model.evidence.words);
        let corpus =
            Corpus { text, words: &words, tokens, known, fits: model.fits(tokens, runtime)? };
        if is_self_taught && standards.min_score.is_none() && corpus.good_score() < LEARNT_SCORE {
            return Err(AlignProblem::TooFewToJudge.in_file(text.name()));
        }
        let mut judgements =
            Vec::from_iter(corpus.judge(standards, runtime)?.into_iter().map(Some));
        tokens.unread.iter().chain(&words.unread).for_each(|&pair| judgements[pair] = None);
        Ok(Filtered { judgements })
    }
}

fn hmm_of(aligner: &Aligner) -> Result<&Hmm> {
    match &aligner.model {
        Model::Hmm(model) => Ok(model),
        Model::Classic(_) => Err(Error::option("model", "only the algorithm hmm can judge pairs")),
    }
}
