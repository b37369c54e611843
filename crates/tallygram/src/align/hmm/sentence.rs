//! What each token of a sentence brings to its odds, whichever token of the other it is set against.

use prefetch_index::prefetch_index;

use super::matrix::LANES;
use super::translations::Translations;
use super::words::Traits;
use super::{Guess, LEVELS, TUNED};
use crate::stats::estimate;

/// A token at one level.
#[derive(Clone, Copy)]
pub(super) struct Token {
    /// What a link of its class counts for when it is given.
    pub(super) weight: f32,
    /// The same when it is generated.
    pub(super) rarity: f32,
    /// The first position with its class.
    pub(super) first: u16,
}

#[derive(Default)]
pub(super) struct Sentence {
    pub(super) tokens: [Vec<Token>; LEVELS],
    /// What is left for shapes and spellings when a token is given. It fills whole vectors.
    pub(super) remainders: Vec<f32>,
    /// The odds that a token has no link, with a 0 at both ends.
    pub(super) nulls: Vec<f32>,
    /// For each level and first position, the pair's own part in its class's counts.
    own: [Vec<Own>; LEVELS],
    /// For each level and own guess, the one before it with the same class, from 1 up.
    earlier: [Vec<u32>; LEVELS],
}

#[derive(Clone, Copy, Default)]
struct Own {
    tokens: f32,
    links: f32,
    /// Its last guess, from 1 up.
    last: u32,
}

/// By class, a position from 1 up. It is 0 between sentences.
#[derive(Default)]
pub(super) struct Scratch(Vec<u16>);

impl Sentence {
    /// Turns to one side of a pair, whose own `guesses` are left out of the counts.
    pub(super) fn load(
        &mut self,
        side: usize,
        words: &[Traits],
        model: &Translations,
        guesses: &[Guess],
        Scratch(seen_at): &mut Scratch,
    ) {
        self.remainders.clear();
        self.remainders.resize(words.len().next_multiple_of(LANES), 1.0);
        for (level, tokens) in self.tokens.iter_mut().enumerate() {
            let margins = &model.levels[level].margins[side];
            seen_at.resize(seen_at.len().max(margins.len()), 0);
            tokens.clear();
            tokens.extend((1..).zip(words).map(|(position, word)| {
                let class = word.classes[level] as usize;
                prefetch_index(margins, class);
                // Less one, an empty place is the largest number.
                let first = seen_at[class].wrapping_sub(1).min(position - 1);
                seen_at[class] = first + 1;
                Token { weight: 0.0, rarity: 0.0, first }
            }));
            words.iter().for_each(|word| seen_at[word.classes[level] as usize] = 0);
        }
        for (level, strength) in model.strengths.into_iter().enumerate() {
            let (tokens, own, earlier) =
                (&mut self.tokens[level], &mut self.own[level], &mut self.earlier[level]);
            own.clear();
            own.resize(words.len(), Own::default());
            earlier.clear();
            earlier.extend((1..).zip(guesses).map(|(number, guess)| {
                let own = &mut own[usize::from(tokens[usize::from(guess.positions[side])].first)];
                own.links += guess.share();
                std::mem::replace(&mut own.last, number)
            }));
            for ((token, word), remainder) in tokens.iter_mut().zip(words).zip(&mut self.remainders)
            {
                let margin = model.levels[level].margins[side][word.classes[level] as usize];
                let links = (margin.links - own[usize::from(token.first)].links).max(0.0);
                (token.weight, token.rarity) = (*remainder / (links + strength), margin.rarity);
                *remainder = token.weight * strength;
            }
        }
        let (tokens, own) = (&self.tokens[0], &mut self.own[0]);
        if !guesses.is_empty() {
            tokens.iter().for_each(|token| own[usize::from(token.first)].tokens += 1.0);
        }
        let null = |(word, token): (&Traits, &Token)| {
            let (margin, own) = (
                model.levels[0].margins[side][word.classes[0] as usize],
                own[usize::from(token.first)],
            );
            let (tokens, strength) =
                (f64::from(margin.tokens - own.tokens).max(0.0), TUNED.null_strength);
            let unlinked = (tokens - f64::from(margin.links - own.links).max(0.0)).max(0.0);
            let prior = strength * model.unlinked[side][usize::from(word.shape)];
            TUNED.null_weight
                * estimate::with_prior(unlinked, tokens, prior.into(), strength.into()) as f32
        };
        self.nulls.clear();
        self.nulls.extend([0.0].into_iter().chain(words.iter().zip(tokens).map(null)).chain([0.0]));
    }

    /// The indices of the pair's own guesses for the token's class.
    #[inline(always)]
    pub(super) fn own_guesses(
        &self,
        level: usize,
        token: Token,
    ) -> impl Iterator<Item = usize> + Clone {
        let index = |number: u32| (number as usize).checked_sub(1);
        std::iter::successors(index(self.own[level][usize::from(token.first)].last), move |&at| {
            index(self.earlier[level][at])
        })
    }

    /// An earlier position with the same word, if there is one. Unknown words all share a class.
    #[inline(always)]
    pub(super) fn repeats(&self, words: &[Traits], position: usize) -> Option<usize> {
        let first = usize::from(self.tokens[0][position].first);
        (first < position && words[first] == words[position]).then_some(first)
    }
}
