//! Draws sentences from a model.

use std::num::NonZero;

use rand::RngExt;

use super::successors::Successors;
use super::{Predictor, Source, State};
use crate::lm::{END_ID, MAX_ORDER, UNKNOWN_ID};
use crate::stats::{Generator, Seed};
use crate::text::{SPACE, Tokens};
use crate::{Result, Runtime, Unit};

const MOST_SENTENCES_PER_TASK: u64 = 256;
/// A short run is mostly the building of the index, so even a few sentences are shared out.
const FEWEST_TASKS: u64 = 64;
const TOGETHER: usize = 8;
/// After so many rejected draws, the words are listed instead.
const MOST_TRIES: usize = 64;
/// Words that weigh less than this beside the most probable cannot be drawn with 53 random bits.
const NEGLIGIBLE: f64 = 1e-20;

/// Which sentences to draw.
#[derive(Clone, Debug)]
pub struct SampleOptions {
    /// How many. 1 by default.
    pub count: u64,
    /// The words that each begins with.
    pub prompt: String,
    /// Decides the draws. A smaller count gives the first of the same sentences.
    pub seed: u64,
    /// Draws each token from only so many of the most probable.
    pub top_k: Option<NonZero<usize>>,
    /// Cuts a sentence off after so many drawn tokens. 10,000 by default.
    pub max_tokens: usize,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { count: 1, prompt: String::new(), seed: 0, top_k: None, max_tokens: 10_000 }
    }
}

/// A sentence that is being drawn.
struct Draft {
    text: String,
    state: State,
    generator: Generator,
    /// The most tokens that it may still get.
    left: usize,
}

impl Predictor {
    /// Draws sentences, and gives them to `write` in order, as whole lines. `<unk>` is never drawn:
    /// the other words share its probability.
    pub fn sample(
        &self,
        options: &SampleOptions,
        runtime: &Runtime,
        mut write: impl FnMut(&str) -> Result<()> + Send,
    ) -> Result<()> {
        let prompt = self.prompt_tokens(&options.prompt);
        let start = self.after(&prompt)?;
        let mut opening = String::new();
        prompt.iter().for_each(|token| self.append(token, &mut opening));
        let per_task = (options.count / FEWEST_TASKS).clamp(1, MOST_SENTENCES_PER_TASK);
        let work = |(): &mut (), first: u64, lines: &mut String| {
            let draft = |number| {
                let mut generator = Seed::from(options.seed).skip(number).generator();
                let left =
                    self.tokens_to_draw(prompt.len(), &mut generator).min(options.max_tokens);
                Draft { text: opening.clone(), state: start, generator, left }
            };
            let mut drafts =
                Vec::from_iter((first..options.count).take(per_task as usize).map(draft));
            self.complete(&mut drafts, options.top_k, runtime)?;
            lines.clear();
            lines.extend(drafts.iter().flat_map(|draft| [&*draft.text, "\n"]));
            runtime.advance(drafts.len() as u64);
            Ok(())
        };
        runtime.start("Sampling", Some(options.count), Unit::Items("sentences"));
        let limited = runtime.fitting(options.count.div_ceil(per_task), 1);
        limited
            .for_each((0..options.count).step_by(per_task as usize), work, |lines| write(lines))
            .map(drop)
    }

    /// Several sentences move forward together, so that their cache misses overlap.
    fn complete(
        &self,
        drafts: &mut [Draft],
        top_k: Option<NonZero<usize>>,
        runtime: &Runtime,
    ) -> Result<()> {
        let (mut waiting, mut active, mut sources) =
            (drafts.iter_mut().filter(|draft| draft.left > 0), Vec::new(), Vec::new());
        loop {
            runtime.check_interrupted()?;
            active.extend(waiting.by_ref().take(TOGETHER - active.len()));
            if active.is_empty() {
                return Ok(());
            }
            active.iter().try_for_each(|draft| {
                self.for_each_context(&draft.state, Successors::prefetch_start)
            })?;
            active.iter().try_for_each(|draft| {
                self.for_each_context(&draft.state, Successors::prefetch_bucket)
            })?;
            for Draft { text, state, generator, left } in
                active.iter_mut().map(|draft| &mut **draft)
            {
                self.find_sources(state, &mut sources)?;
                match self.draw(state, &sources, top_k, generator) {
                    None | Some(END_ID) => *left = 0,
                    Some(word) => {
                        self.append(&self.spelling(word), text);
                        *left -= 1;
                    }
                }
            }
            active.retain(|draft| draft.left > 0);
        }
    }

    fn append(&self, token: &str, text: &mut String) {
        if self.has_symbols() {
            return text.push_str(if token == SPACE { " " } else { token });
        }
        if let Tokens::SentencePiece(_) = self.model.description().tokenizer.tokens {
            let spelled = token.replace(SPACE, " ");
            return text.push_str(if text.is_empty() { spelled.trim_start() } else { &spelled });
        }
        text.extend([if text.is_empty() { "" } else { " " }, token]);
    }

    /// For a model that predicts the length: that, given that it is at least the prompt's.
    fn tokens_to_draw(&self, prompt: usize, generator: &mut Generator) -> usize {
        let Some(lengths) = &self.model.description().lengths else { return usize::MAX };
        lengths.sample_beyond(prompt as u64, generator.random(), generator.random()) as usize
    }

    /// Draws a source by its whole mass and a word from it, and draws again if that word is taken
    /// from a longer context. This is exact for any back-off weights. There is no word if only
    /// `<unk>` is possible. The state moves past the word.
    fn draw(
        &self,
        state: &mut State,
        sources: &[Source],
        top_k: Option<NonZero<usize>>,
        generator: &mut Generator,
    ) -> Option<u32> {
        if let Some(top_k) = top_k {
            return self.draw_listed(state, sources, top_k.get(), generator);
        }
        let highest =
            sources.iter().map(|source| source.log10_prob(0)).fold(f32::NEG_INFINITY, f32::max);
        let mut masses = [(0.0, 0.0); MAX_ORDER];
        for ((scale, mass), source @ Source { list, is_even, .. }) in masses.iter_mut().zip(sources)
        {
            if source.log10_prob(0) > f32::NEG_INFINITY {
                let all =
                    if *is_even { list.entries.len() as f64 } else { list.total(self.tempering) };
                *scale = self.tempering.weight(source.log10_prob(0), highest);
                *mass = *scale * all;
            }
        }
        let total: f64 = masses[..sources.len()].iter().map(|(_, mass)| mass).sum();
        for _ in 0..MOST_TRIES {
            let mut point = total * generator.random::<f64>();
            for (source, &(scale, mass)) in sources.iter().zip(&masses) {
                if point < mass {
                    let (entries, point) = (source.list.entries, point / scale);
                    let word = match source.is_even {
                        true => entries[(point as usize).min(entries.len() - 1)].word,
                        false => source.list.word_at(point, self.tempering),
                    };
                    let taken = self.taken_from(source, state, word);
                    if let Some((_, next)) = taken.filter(|_| word != UNKNOWN_ID) {
                        *state = next;
                        return Some(word);
                    }
                    break;
                }
                point -= mass;
            }
        }
        self.draw_listed(state, sources, usize::MAX, generator)
    }

    /// Draws among the `top` most probable words, each taking over the choice by its weight so far.
    fn draw_listed(
        &self,
        state: &mut State,
        sources: &[Source],
        top: usize,
        generator: &mut Generator,
    ) -> Option<u32> {
        let mut words =
            self.best_first(state, sources).filter(|&(word, _)| word != UNKNOWN_ID).take(top);
        let ((mut chosen, highest), mut total) = (words.next()?, 1.0);
        let weighted =
            words.map(|(word, log10_prob)| (word, self.tempering.weight(log10_prob, highest)));
        for (word, weight) in weighted.take_while(|&(_, weight)| weight > NEGLIGIBLE) {
            total += weight;
            chosen = if generator.random::<f64>() * total < weight { word } else { chosen };
        }
        self.model.advance(state, chosen);
        Some(chosen)
    }
}
