//! The words of one side, and what each has in common with others.

use std::cmp::Reverse;

use any_ascii::any_ascii_char;
use bytemuck::{Pod, Zeroable};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::spelling::Sketch;
use super::{LEVELS, TUNED};
use crate::align::pairs::spellings;
use crate::align::{Pairs, parallel};
use crate::store::FileProblem;
use crate::text::{Vocabulary, VocabularyBuilder};
use crate::{Problem, Result, Runtime};

const KINDS: usize = 4;
const FREQUENCIES: usize = 12;
const LENGTHS: usize = 4;
/// A word's shape is its kind, and roughly its frequency and its length.
pub(super) const SHAPES: usize = KINDS * FREQUENCIES * LENGTHS;

/// The most words, and the most endings, that have jumps of their own.
const MOST_CONTEXTS: usize = 2000;
/// The contexts that are no word or ending: a sentence's edge, and anything without jumps of its own.
/// No word holds white space.
const FIXED_CONTEXTS: [&str; 2] = [" edge", " other"];
pub(super) const EDGE: u16 = 0;
const OTHER: u16 = 1;

/// How often a word occurred in training.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::align) struct Occurrences {
    all: u64,
    /// With a capital letter, and not first in their sentence.
    capitalized: u64,
}

/// All that the model asks of a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Traits {
    /// The word in lower case, and its prefixes. One that is unknown has the id after the last.
    pub(super) classes: [u32; LEVELS],
    pub(super) shape: u16,
    /// Whose jumps it has.
    pub(super) context: u16,
    pub(super) sketch: Sketch,
}

pub(in crate::align) struct Words {
    levels: [VocabularyBuilder; LEVELS],
    pub(in crate::align) occurrences: Vec<Occurrences>,
    /// The words, and the endings after a space, that have jumps of their own.
    pub(in crate::align) contexts: VocabularyBuilder,
    /// Those of each word.
    pub(super) traits: Vec<Traits>,
}

impl Words {
    /// Those of one side of the pairs that have two, in lower case.
    pub(super) fn of(pairs: &Pairs, side: usize) -> Result<Self, Problem> {
        let (vocabulary, occurrences) = Self::count_all(pairs, side)?;
        let contexts = choose_contexts(vocabulary.view(), &occurrences)?;
        Self::new(vocabulary, occurrences, contexts)
    }

    /// Whether [`of`](Self::of) gives these.
    pub(super) fn are_of(&self, pairs: &Pairs, side: usize) -> bool {
        Self::count_all(pairs, side).is_ok_and(|(vocabulary, occurrences)| {
            occurrences == self.occurrences
                && vocabulary.view().words().eq(self.vocabulary().words())
        })
    }

    fn count_all(
        pairs: &Pairs,
        side: usize,
    ) -> Result<(VocabularyBuilder, Vec<Occurrences>), Problem> {
        let mut vocabulary = VocabularyBuilder::default();
        let fold =
            |word: &str| Ok((vocabulary.intern(folded(word).as_bytes())?, is_capitalized(word)));
        let ids = spellings(pairs.vocabularies[side].view())
            .map(fold)
            .collect::<Result<Vec<_>, Problem>>()?;
        let mut occurrences = vec![Occurrences::default(); vocabulary.len()];
        for pair in (0..pairs.len()).filter(|&pair| pairs.cells(pair) > 0) {
            for (position, &word) in pairs.sentences[side].row(pair).iter().enumerate() {
                let (word, is_capitalized) = ids[word as usize];
                occurrences[word as usize].all += 1;
                occurrences[word as usize].capitalized += u64::from(is_capitalized && position > 0);
            }
        }
        Ok((vocabulary, occurrences))
    }

    pub(in crate::align) fn new(
        vocabulary: VocabularyBuilder,
        occurrences: Vec<Occurrences>,
        contexts: VocabularyBuilder,
    ) -> Result<Self, Problem> {
        if vocabulary.len() != occurrences.len()
            || !(FIXED_CONTEXTS.len()..=u16::MAX.into()).contains(&contexts.len())
        {
            return Err(FileProblem::Damaged("its words do not fit together").into());
        }
        let mut levels: [VocabularyBuilder; LEVELS] = Default::default();
        for word in spellings(vocabulary.view()) {
            for (level, length) in levels[1..].iter_mut().zip(TUNED.prefixes) {
                level.intern(prefix(word, length).as_bytes())?;
            }
        }
        levels[0] = vocabulary;
        let mut words = Self { levels, occurrences, contexts, traits: Vec::new() };
        words.traits =
            spellings(words.vocabulary()).map(|word| words.work_out(word, false)).collect();
        Ok(words)
    }

    pub(in crate::align) fn vocabulary(&self) -> Vocabulary<'_> {
        self.levels[0].view()
    }

    /// How many classes a level has, with the one for unknown words.
    pub(super) fn classes(&self, level: usize) -> usize {
        self.levels[level].len() + 1
    }

    pub(super) fn count(&self, word: usize) -> f64 {
        self.occurrences[word].all as f64
    }

    /// How often a word occurred in training, in any case.
    pub(in crate::align) fn count_of(&self, word: &str) -> f64 {
        self.vocabulary().id(folded(word)).map_or(0.0, |id| self.count(id as usize))
    }

    /// How many words occurred once.
    pub(in crate::align) fn singletons(&self) -> f64 {
        self.occurrences.iter().filter(|word| word.all == 1).count() as f64
    }

    pub(in crate::align) fn tokens(&self) -> f64 {
        self.occurrences.iter().map(|word| word.all as f64).sum()
    }

    /// Those of a word of some text, known or not, in any case.
    fn traits_of(&self, word: &str) -> Traits {
        let lower = folded(word);
        let known = self.vocabulary().id(&lower).map(|id| self.traits[id as usize]);
        known.unwrap_or_else(|| self.work_out(&lower, is_capitalized(word)))
    }

    fn work_out(&self, word: &str, is_capitalized: bool) -> Traits {
        let classes = std::array::from_fn(|level| {
            let name = if level == 0 { word } else { prefix(word, TUNED.prefixes[level - 1]) };
            self.levels[level].view().id(name).unwrap_or(self.levels[level].len() as u32)
        });
        let once = Occurrences { all: 1, capitalized: is_capitalized.into() };
        let occurrences = self.occurrences.get(classes[0] as usize).unwrap_or(&once);
        let contexts = self.contexts.view();
        let context =
            contexts.id(word).or_else(|| contexts.id(ending(word))).map_or(OTHER, |id| id as u16);
        Traits { classes, shape: shape(word, occurrences), context, sketch: Sketch::of(word) }
    }
}

/// For each side, those of the words as the pairs spell them.
pub(super) fn traits_of(
    known: &[Words; 2],
    pairs: &Pairs,
    runtime: &Runtime,
) -> Result<[Vec<Traits>; 2]> {
    parallel::each_side(runtime, |side| {
        let words = spellings(pairs.vocabularies[side].view());
        Ok(words.map(|word| known[side].traits_of(word)).collect())
    })
}

/// In lower case, with accents joined to their letters.
fn folded(word: &str) -> String {
    let lower = word.to_lowercase();
    if is_nfc(&lower) { lower } else { lower.nfc().collect() }
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// How many Latin letters a character is worth: one in an alphabet, and more for a syllable.
fn width(character: char) -> usize {
    if character < '\u{1100}' { 1 } else { any_ascii_char(character).len().clamp(1, 3) }
}

fn prefix(word: &str, length: usize) -> &str {
    let mut taken = 0;
    let is_past = |character| {
        let is_past = taken >= length;
        taken += width(character);
        is_past
    };
    &word[..word.find(is_past).unwrap_or(word.len())]
}

/// The last two letters after a space. They hint at the part of speech.
fn ending(word: &str) -> String {
    let mut letters = word.char_indices().rev().take(2);
    let start =
        letters.find(|&(_, letter)| width(letter) > 1).or_else(|| word.char_indices().nth_back(1));
    format!(" {}", &word[start.map_or(0, |(at, _)| at)..])
}

fn shape(word: &str, occurrences: &Occurrences) -> u16 {
    let kind = match () {
        () if word.contains(char::is_numeric) => 0,
        () if !word.contains(char::is_alphabetic) => 1,
        () if occurrences.capitalized > occurrences.all / 2 => 2,
        () => 3,
    };
    let frequency = (occurrences.all.max(1).ilog2() as usize / 2).min(FREQUENCIES - 1);
    let length =
        (word.chars().take(8).map(width).sum::<usize>().max(1).ilog2() as usize).min(LENGTHS - 1);
    ((kind * FREQUENCIES + frequency) * LENGTHS + length) as u16
}

/// The most frequent words, and the most frequent endings of the rest.
fn choose_contexts(
    words: Vocabulary,
    occurrences: &[Occurrences],
) -> Result<VocabularyBuilder, Problem> {
    let mut contexts = VocabularyBuilder::default();
    FIXED_CONTEXTS.iter().try_for_each(|name| contexts.intern(name.as_bytes()).map(drop))?;
    let counts = Vec::from_iter(occurrences.iter().map(|word| word.all));
    add_frequent(&mut contexts, words, &counts, TUNED.own_jumps)?;
    let (mut endings, mut ending_counts) = (VocabularyBuilder::default(), Vec::new());
    for (word, count) in
        spellings(words).zip(counts).filter(|(word, _)| contexts.view().id(word).is_none())
    {
        let id = endings.intern(ending(word).as_bytes())?;
        ending_counts.resize(endings.len(), 0);
        ending_counts[id as usize] += count;
    }
    add_frequent(&mut contexts, endings.view(), &ending_counts, 5).map(|()| contexts)
}

fn add_frequent(
    chosen: &mut VocabularyBuilder,
    names: Vocabulary,
    counts: &[u64],
    least: u64,
) -> Result<(), Problem> {
    let mut ids =
        Vec::from_iter((0..counts.len() as u32).filter(|&id| counts[id as usize] >= least));
    ids.sort_by_key(|&id| Reverse(counts[id as usize]));
    ids.truncate(MOST_CONTEXTS);
    Ok(chosen.intern_from(names, &mut ids)?)
}
