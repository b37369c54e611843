//! Reads the 1-grams of an ARPA file, which settle its vocabulary.

use std::path::Path;

use super::Leniency;
use super::parse::Parser;
use super::sections::Sections;
use crate::lm::ngrams::sentences::{MARKERS, marker_vocabulary};
use crate::lm::ngrams::shard::{GAP, Listing, NO_CONTEXT};
use crate::lm::{END_ID, START_ID, UNKNOWN_ID};
use crate::text::VocabularyBuilder;
use crate::{Problem, Result};

/// The log10 probability of an unknown word in a model without `<unk>`, as in KenLM.
pub(crate) const NO_UNKNOWN: f32 = -100.0;
/// How Kaldi, CMU's toolkit and VariKN spell `<unk>`.
pub(crate) const CAPITAL_UNKNOWN: &[u8] = b"<UNK>";

pub(crate) struct Unigrams {
    /// The markers, and then the other words from the most probable down.
    pub(crate) vocabulary: VocabularyBuilder,
    /// The probability and the back-off weight of each word.
    pub(crate) weights: Vec<[f32; 2]>,
    pub(crate) listing: Listing,
}

pub(super) fn read(sections: &mut Sections, path: &Path, leniency: Leniency) -> Result<Unigrams> {
    let (mut block, mut parser, mut ids) = (Vec::new(), Parser::default(), Vec::new());
    let mut listed = Listed::default();
    while let Some(origin) = sections.read(&mut block, 1)? {
        parser.run(&block, origin, path, leniency)?;
        for span in &parser.words {
            if span.of(&block) == CAPITAL_UNKNOWN {
                block[span.start as usize..span.end as usize].make_ascii_lowercase();
            }
        }
        listed.words.intern_all(&block, &parser.words, &mut ids).map_err(|it| it.in_file(path))?;
        ids.iter().zip(&parser.weights).for_each(|(&id, &weights)| listed.note(id, weights));
    }
    listed.finish(leniency.unknown_log10_prob).map_err(|problem| problem.in_file(path))
}

/// The 1-grams so far, numbered as they came.
pub(crate) struct Listed {
    words: VocabularyBuilder,
    weights: Vec<[f32; 2]>,
    ids: Vec<u32>,
}

impl Default for Listed {
    fn default() -> Self {
        let weights = vec![[GAP, NO_CONTEXT]; MARKERS.len()];
        Self { words: marker_vocabulary(1 << 10), weights, ids: Vec::new() }
    }
}

impl Listed {
    pub(crate) fn add(&mut self, word: &[u8], weights: [f32; 2]) -> Result<(), Problem> {
        Ok(self.words.intern(word).map(|id| self.note(id, weights))?)
    }

    /// As in KenLM, a word keeps its first weights, but `<unk>` takes its last.
    fn note(&mut self, id: u32, new: [f32; 2]) {
        self.weights.resize(self.words.len(), [GAP, NO_CONTEXT]);
        self.ids.push(id);
        if id == UNKNOWN_ID || self.weights[id as usize][0].is_nan() {
            self.weights[id as usize] = new;
        }
    }

    pub(crate) fn finish(self, unknown_log10_prob: f32) -> Result<Unigrams, Problem> {
        let Self { words, mut weights, mut ids } = self;
        let lacks = std::array::from_fn(|marker| weights[marker][0].is_nan());
        let mut order = Vec::from_iter(0..words.len() as u32);
        if lacks[UNKNOWN_ID as usize] {
            // KenLM's states keep such an `<unk>`, and its users compare them.
            weights[UNKNOWN_ID as usize] = [unknown_log10_prob, 0.0];
        }
        // A marker that is not listed is an unknown word.
        for marker in [START_ID, END_ID].into_iter().filter(|&marker| lacks[marker as usize]) {
            weights[marker as usize][0] = weights[UNKNOWN_ID as usize][0];
        }
        order[MARKERS.len()..]
            .sort_by(|&a, &b| weights[b as usize][0].total_cmp(&weights[a as usize][0]));
        let mut renumbered = vec![UNKNOWN_ID; words.len()];
        (0..).zip(&order).for_each(|(new, &old)| renumbered[old as usize] = new);
        ids.iter_mut().for_each(|id| *id = renumbered[*id as usize]);
        Ok(Unigrams {
            weights: order.iter().map(|&id| weights[id as usize]).collect(),
            vocabulary: VocabularyBuilder::of_chosen(words.view(), order)?,
            listing: Listing { ids, lacks },
        })
    }
}
