//! Reads the 1-grams of an ARPA file, which settle its vocabulary.

use std::path::Path;

use super::parse::Parser;
use super::sections::Sections;
use crate::lm::sentences::{MARKERS, marker_vocabulary};
use crate::lm::shard::{GAP, NO_CONTEXT};
use crate::lm::{END_ID, START_ID, UNKNOWN_ID};
use crate::text::VocabularyBuilder;
use crate::{Problem, Result};

/// The log10 probability of an unknown word in a model without `<unk>`, as in KenLM.
const NO_UNKNOWN: f32 = -100.0;
/// How CMU's toolkit and VariKN spell `<unk>`.
pub(super) const CAPITAL_UNKNOWN: &[u8] = b"<UNK>";

pub(super) struct Unigrams {
    /// The markers, and then the other words from the most probable down.
    pub(super) vocabulary: VocabularyBuilder,
    /// The probability and the back-off weight of each word.
    pub(super) weights: Vec<[f32; 2]>,
    /// How many lines there were.
    pub(super) listed: u64,
}

pub(super) fn read(sections: &mut Sections, path: &Path) -> Result<Unigrams> {
    let in_file = |problem: Problem| problem.in_file(path);
    let (mut words, mut weights) =
        (marker_vocabulary(1 << 10), vec![[GAP, NO_CONTEXT]; MARKERS.len()]);
    let (mut block, mut parser, mut ids, mut listed) =
        (Vec::new(), Parser::default(), Vec::new(), 0);
    while let Some(origin) = sections.read(&mut block, 1)? {
        parser.run(&block, origin, path)?;
        words.intern_all(&block, &parser.words, &mut ids).map_err(in_file)?;
        weights.resize(words.len(), [GAP, NO_CONTEXT]);
        for ((&id, new), span) in ids.iter().zip(&parser.weights).zip(&parser.words) {
            let old = std::mem::replace(&mut weights[id as usize], *new);
            if !old[0].is_nan() && old != *new {
                return Err(in_file(Problem::ArpaDuplicate(
                    String::from_utf8_lossy(span.of(&block)).into(),
                )));
            }
        }
        listed += ids.len() as u64;
    }

    let mut order = Vec::from_iter(0..words.len() as u32);
    if weights[UNKNOWN_ID as usize][0].is_nan() {
        weights[UNKNOWN_ID as usize][0] = NO_UNKNOWN;
        if let Some(capital) = words.view().id(CAPITAL_UNKNOWN) {
            weights[UNKNOWN_ID as usize] = weights[order.remove(capital as usize) as usize];
        }
    }
    // A marker that is not listed is an unknown word.
    for marker in [START_ID, END_ID] {
        if weights[marker as usize][0].is_nan() {
            weights[marker as usize][0] = weights[UNKNOWN_ID as usize][0];
        }
    }
    order[MARKERS.len()..]
        .sort_by(|&a, &b| weights[b as usize][0].total_cmp(&weights[a as usize][0]));
    let weights = order.iter().map(|&id| weights[id as usize]).collect();
    Ok(Unigrams {
        vocabulary: VocabularyBuilder::of_chosen(words.view(), order).map_err(in_file)?,
        weights,
        listed,
    })
}
