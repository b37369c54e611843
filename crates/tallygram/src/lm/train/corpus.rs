//! Settles the vocabulary of a text that has been read: which words stay, and with which ids.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::ids::CorpusIds;
use super::reading::{Seen, Totals};
use super::{TrainOptions, TrainSummary, word_list};
use crate::input::Input;
use crate::lm::format::arpa::CAPITAL_UNKNOWN;
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::length::Lengths;
use crate::lm::ngrams::sentences::MARKERS;
use crate::lm::{END_ID, Length, ModelProblem, START_ID, UNKNOWN_ID};
use crate::text::{Tokenizer, VocabularyBuilder, WordCounts};
use crate::{Problem, Result, Runtime};

/// What is settled with the vocabulary.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Corpus {
    /// The words that survive pruning, which are the first ones.
    pub(super) kept_words: usize,
    pub(super) lengths: Option<Lengths>,
    /// What reading saw.
    pub(super) summary: TrainSummary,
}

/// The words that the options name.
pub(super) struct WordLists {
    /// Any other becomes `<unk>`.
    pub(super) listed: Option<VocabularyBuilder>,
    /// Any other is pruned.
    pub(super) allowed: Option<VocabularyBuilder>,
}

impl WordLists {
    pub(super) fn read(options: &TrainOptions, budget: &Budget, runtime: &Runtime) -> Result<Self> {
        let as_list = TrainOptions { from_counts: false, ..options.clone() };
        let read_list = |list: &Input, words: &Input| {
            let seen = Seen::read(words, "Reading the vocabulary", &as_list, budget, runtime)?;
            seen.check_has_sentences(list, &as_list).map(|()| seen.words.words)
        };
        let read_listed = |list| read_list(list, &word_list::words_of(list, runtime)?);
        let allowed = options.lmplz.as_ref().and_then(|lmplz| lmplz.allowed_words.as_ref());
        Ok(Self {
            listed: options.vocabulary.as_ref().map(read_listed).transpose()?,
            allowed: allowed.map(|list| read_list(list, list)).transpose()?,
        })
    }
}

/// Gives the words their final ids, once all the text has been seen.
pub(super) fn settle(
    seen: Seen,
    lists: WordLists,
    text: &Input,
    options: &TrainOptions,
) -> Result<(VocabularyBuilder, Corpus, CorpusIds)> {
    seen.check_has_sentences(text, options)?;
    let Seen { words: mut seen, id_by_ticket: mut final_ids, segments, totals } = seen;
    let in_text = |problem: Problem| text.error(problem);
    let total = seen.counts.iter().try_fold(0i64, |sum, &count| sum.checked_add_unsigned(count));
    let total = total.ok_or_else(|| text.error(ModelProblem::CountsTooLarge))? as u64;
    let (chosen, allowed_words) = choose(&mut seen, lists, options).map_err(in_text)?;
    if !chosen.iter().copied().eq(0..seen.words.len() as u32) {
        let mut new_ids = vec![UNKNOWN_ID; seen.words.len()];
        (0..).zip(&chosen).for_each(|(new_id, &id)| new_ids[id as usize] = new_id);
        final_ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
        let mut counts = vec![0; chosen.len()];
        new_ids.iter().zip(&seen.counts).for_each(|(&id, count)| counts[id as usize] += count);
        let words = VocabularyBuilder::of_chosen(seen.words.view(), chosen);
        seen = WordCounts { words: words.map_err(|problem| text.error(problem))?, counts };
    }
    let WordCounts { words: vocabulary, mut counts } = seen;
    let Totals { ids, stray_markers, skipped, lengths } = totals;
    let summary = TrainSummary {
        sentences: counts[END_ID as usize],
        tokens: total - counts[START_ID as usize],
        unknown_tokens: counts[UNKNOWN_ID as usize],
        stray_markers,
        skipped,
        ..TrainSummary::default()
    };
    counts[START_ID as usize] = summary.sentences;
    let (threshold, allowed) = (options.prune_threshold(1), &counts[MARKERS.len()..allowed_words]);
    let kept_words =
        MARKERS.len() + allowed.partition_point(|&it| it > threshold || threshold == 0);
    let lengths = (options.length == Length::Direct).then(|| Lengths::estimate(&lengths));
    let ids =
        CorpusIds { segments, final_ids: final_ids.into(), word_counts: counts.into(), len: ids };
    Ok((vocabulary, Corpus { kept_words, lengths, summary }, ids))
}

/// The ids of the words that keep one, in their final order, and how many of the first may be in
/// the model. A listed word that was not seen is added.
fn choose(
    seen: &mut WordCounts,
    WordLists { listed, allowed }: WordLists,
    options: &TrainOptions,
) -> Result<(Vec<u32>, usize), Problem> {
    let is_told = options.count_unknown || options.skips_unknown();
    if options.from_counts && !is_told && seen.counts[UNKNOWN_ID as usize] > 0 {
        return Err(ModelProblem::UnknownInCounts.into());
    }
    let mut chosen = Vec::from_iter(0..listed.as_ref().unwrap_or(&seen.words).len() as u32);
    if let Some(listed) = listed {
        seen.words.intern_from(listed.view(), &mut chosen)?;
        seen.counts.resize(seen.words.len(), 0);
        let (words, others) = (seen.words.view(), &mut chosen[MARKERS.len()..]);
        others.sort_unstable();
        let used = others.partition_point(|&id| seen.counts[id as usize] > 0);
        others[used..].sort_unstable_by_key(|&id| words.word(id));
    }
    let words = seen.words.view();
    // Readers of ARPA take the two spellings for one word, so a model must not have both.
    if let Some(capital) = words.id(CAPITAL_UNKNOWN).filter(|_| options.lmplz.is_none()) {
        chosen.retain(|&id| id != capital);
    }
    if options.vocabulary.is_some() {
        word_list::check_fit(&chosen[MARKERS.len()..], seen)?;
    }
    chosen.truncate(options.vocabulary_size.unwrap_or(usize::MAX).saturating_add(MARKERS.len()));
    if options.from_counts && options.tokenizer != Tokenizer::default() {
        let is_foreign = |word: &Cow<str>| !options.tokenizer.can_give(word);
        if let Some(word) = words.words().map(String::from_utf8_lossy).find(is_foreign) {
            let (word, tokenizer) = (word.into(), options.tokenizer.to_string());
            return Err(ModelProblem::NotAToken { word, tokenizer }.into());
        }
    }
    let mut allowed_words = chosen.len();
    if let Some(allowed) = allowed {
        let is_banned =
            |id: &u32| words.word(*id).and_then(|word| allowed.view().id(word)).is_none();
        chosen.sort_by_cached_key(is_banned);
        allowed_words = chosen.partition_point(|id| !is_banned(id));
    }
    Ok((chosen, allowed_words))
}
