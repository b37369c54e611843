//! The first stage: reads the text once, and settles the vocabulary.
//!
//! Each thread numbers words in its own way, and writes *segments* of such ids. The final ids go
//! by falling count and then by spelling, so they do not depend on who read what.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::count_file::CountLines;
use super::ids::{COLUMN_IDS, CorpusIds, Segment};
use super::ranking::{self, WordCounts};
use super::{TrainOptions, TrainSummary, word_list};
use crate::input::InputProblem;
use crate::input::{Block, Input, Reader, Request, Skipped};
use crate::lm::format::arpa::CAPITAL_UNKNOWN;
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::sentences::{Dialect, MARKERS, Sentences};
use crate::lm::{END_ID, ModelProblem, START_ID, UNKNOWN_ID};
use crate::store::{Scratch, Tape};
use crate::text::{Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime};

/// The least that a reading thread is given for its buffers and its words.
const THREAD_BYTES: u64 = 8 << 20;

pub(super) struct Corpus {
    pub(super) vocabulary: VocabularyBuilder,
    /// The first so many words may be in the model.
    pub(super) allowed_words: usize,
    pub(super) ids: CorpusIds,
    pub(super) summary: TrainSummary,
}

/// The words that the options name.
pub(super) struct WordLists {
    /// Any other becomes `<unk>`.
    pub(super) listed: Option<VocabularyBuilder>,
    /// Any other is pruned.
    pub(super) allowed: Option<VocabularyBuilder>,
}

/// What all threads have read so far.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) words: WordCounts,
    pub(super) segments: Vec<Arc<Segment>>,
    pub(super) ids: u64,
    /// For each count file, how many of its n-grams were taken.
    taken: BTreeMap<PathBuf, usize>,
    pub(super) stray_markers: u64,
    pub(super) skipped: Skipped,
}

#[derive(Default)]
struct Worker {
    block: Block,
    spaced: String,
    sentences: Sentences,
    count_lines: CountLines,
    words: WordCounts,
    ids: Option<Tape>,
}

pub(super) fn read(
    text: &Input,
    options: &TrainOptions,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<Corpus> {
    let lists = WordLists::read(options, budget, runtime)?;
    settle(read_words(text, "Reading", options, budget, runtime)?, lists, text, options, runtime)
}

impl WordLists {
    pub(super) fn read(options: &TrainOptions, budget: &Budget, runtime: &Runtime) -> Result<Self> {
        let as_list = TrainOptions { from_counts: false, ..options.clone() };
        let read_list = |list: &Input, words: &Input| {
            let seen = read_words(words, "Reading the vocabulary", &as_list, budget, runtime)?;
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
    WordLists { listed, allowed }: WordLists,
    text: &Input,
    options: &TrainOptions,
    runtime: &Runtime,
) -> Result<Corpus> {
    seen.check_has_sentences(text, options)?;
    let Seen { words: mut seen, segments, ids, stray_markers, skipped, .. } = seen;
    let in_text = |problem| text.error(problem);
    let is_told = options.count_unknown || options.skips_unknown();
    if options.from_counts && !is_told && seen.counts[UNKNOWN_ID as usize] > 0 {
        return Err(text.error(ModelProblem::UnknownInCounts));
    }
    let mut chosen = ranking::candidates(&mut seen, listed).map_err(in_text)?;
    if options.lmplz.is_none() {
        // Readers of ARPA take the two spellings for one word, so a model must not have both.
        let capital = seen.words.view().id(CAPITAL_UNKNOWN);
        chosen.retain(|&id| Some(id) != capital);
    }
    ranking::rank(&mut chosen[MARKERS.len()..], &seen, runtime)?;
    if options.vocabulary.is_some() {
        word_list::check_fit(&chosen[MARKERS.len()..], &seen)
            .map_err(|problem| text.error(problem))?;
    }
    chosen.truncate(
        options.vocabulary_size.map_or(usize::MAX, |size| size.saturating_add(MARKERS.len())),
    );
    let words = seen.words.view();
    if options.from_counts && options.tokenizer != Tokenizer::default() {
        let is_foreign = |word: &Cow<str>| !options.tokenizer.can_give(word);
        if let Some(word) = words.words().map(String::from_utf8_lossy).find(is_foreign) {
            return Err(in_text(
                ModelProblem::NotAToken {
                    word: word.into(),
                    tokenizer: options.tokenizer.to_string(),
                }
                .into(),
            ));
        }
    }
    let mut allowed_words = chosen.len();
    if let Some(allowed) = allowed {
        let is_banned =
            |id: &u32| words.word(*id).and_then(|word| allowed.view().id(word)).is_none();
        chosen.sort_by_cached_key(is_banned);
        allowed_words = chosen.partition_point(|id| !is_banned(id));
    }
    let mut final_ids = vec![UNKNOWN_ID; words.len()];
    (0..).zip(&chosen).for_each(|(final_id, &id)| final_ids[id as usize] = final_id);
    let vocabulary =
        VocabularyBuilder::of_chosen(words, chosen).map_err(|problem| in_text(problem.into()))?;

    let total = seen.counts.iter().try_fold(0i64, |sum, &count| sum.checked_add_unsigned(count));
    let total = total.ok_or_else(|| in_text(ModelProblem::CountsTooLarge.into()))? as u64;
    let mut counts = vec![0; vocabulary.len()];
    final_ids.iter().zip(seen.counts).for_each(|(&id, count)| counts[id as usize] += count);
    let summary = TrainSummary {
        sentences: counts[END_ID as usize],
        tokens: total - counts[START_ID as usize],
        unknown_tokens: counts[UNKNOWN_ID as usize],
        stray_markers,
        skipped,
        ..TrainSummary::default()
    };
    counts[START_ID as usize] = summary.sentences;
    let ids = CorpusIds {
        segments,
        final_ids: final_ids.into(),
        word_counts: counts.into(),
        len: ids,
        is_weighted: options.from_counts,
    };
    Ok(Corpus { vocabulary, allowed_words, ids, summary })
}

/// A text as sentences of ids in memory.
pub(super) fn read_known(
    text: &Input,
    tokenizer: &Tokenizer,
    vocabulary: Vocabulary,
    runtime: &Runtime,
) -> Result<Vec<u32>> {
    let mut reader = Reader::new(text, runtime, "Reading the dev text");
    let (request, mut worker, mut ids) = (reader.request(), Worker::default(), Vec::new());
    while reader.read(&mut worker.block)?.is_some() {
        let spaced = tokenizer.spaced_records(worker.block.decode(&request)?, &mut worker.spaced);
        worker.sentences.read(spaced.as_bytes(), |text, spans, ids| {
            vocabulary.find_all(text, spans, UNKNOWN_ID, ids);
            Ok::<_, crate::Error>(())
        })?;
        ids.extend_from_slice(&worker.sentences.ids);
    }
    if ids.is_empty() { Err(text.error(InputProblem::NoSentences)) } else { Ok(ids) }
}

pub(super) fn read_words(
    input: &Input,
    stage: &'static str,
    options: &TrainOptions,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<Seen> {
    let runtime = runtime.fitting(budget.for_reading(), THREAD_BYTES);
    // A thread's tables double when they grow.
    let most_bytes = (budget.for_reading() / runtime.thread_count() as u64).max(THREAD_BYTES) / 3;
    let mut reader = Reader::new(input, &runtime, stage);
    let (request, scratch, seen) = (reader.request(), &budget.scratch, Mutex::new(Seen::default()));
    let work = |worker: &mut Worker, (), (): &mut ()| {
        let mut tape = worker.ids.take().unwrap_or_else(|| scratch.tape());
        let ids = if options.from_counts {
            let WordCounts { words, counts } = &mut worker.words;
            worker.count_lines.read(
                &mut worker.block,
                &request,
                options.order,
                (words, counts),
                &mut tape,
            )?
        } else {
            worker.read_sentences(input, &request, options, &mut tape)?
        };
        worker.ids = Some(tape);
        let mut seen = seen.lock().unwrap();
        seen.ids += ids as u64;
        if options.from_counts {
            *seen.taken.entry(worker.block.path().to_owned()).or_default() += ids;
        }
        seen.stray_markers += worker.sentences.stray_markers;
        seen.skipped += worker.block.skipped();
        if worker.words.words.bytes() > most_bytes {
            seen.end_segment(worker, input, scratch)
        } else {
            Ok(())
        }
    };
    let workers = runtime.pipeline(
        |worker: &mut Worker| reader.read(&mut worker.block),
        work,
        |()| Ok(()),
    )?;
    let mut seen = seen.into_inner().unwrap();
    for mut worker in workers {
        seen.end_segment(&mut worker, input, scratch)?;
    }
    match seen.taken.iter().find(|&(_, &taken)| taken == 0) {
        Some((path, _)) => Err(ModelProblem::IncompleteCounts(options.order).in_file(path)),
        None => Ok(seen),
    }
}

impl Worker {
    /// Returns how many ids it wrote.
    fn read_sentences(
        &mut self,
        input: &Input,
        request: &Request,
        options: &TrainOptions,
        tape: &mut Tape,
    ) -> Result<usize> {
        let (sentences, WordCounts { words, counts }) = (&mut self.sentences, &mut self.words);
        let spaced = if let Some(lmplz) = &options.lmplz {
            sentences.dialect = Dialect::Lmplz { drops_unknown: lmplz.drops_unknown };
            let bytes = self.block.undecoded();
            bytes.iter_mut().for_each(|byte| *byte = if *byte == 0 { b' ' } else { *byte });
            bytes
        } else {
            options
                .tokenizer
                .spaced_records(self.block.decode(request)?, &mut self.spaced)
                .as_bytes()
        };
        let read = sentences.read(spaced, |text, spans, ids| words.intern_all(text, spans, ids));
        read.map_err(|problem| input.error(problem))?;
        counts.resize(words.len(), 0);
        sentences.ids.iter().for_each(|&id| counts[id as usize] += 1);
        sentences.ids.chunks(COLUMN_IDS).try_for_each(|column| tape.put_packed(column))?;
        Ok(sentences.ids.len())
    }
}

impl Seen {
    fn check_has_sentences(&self, input: &Input, options: &TrainOptions) -> Result<()> {
        match self.words.counts[END_ID as usize] {
            0 if self.ids > 0 => Err(input.error(ModelProblem::IncompleteCounts(options.order))),
            0 => Err(input.error(InputProblem::NoSentences)),
            _ => Ok(()),
        }
    }

    /// Takes over a worker's words and ids, and leaves it to start afresh.
    fn end_segment(&mut self, worker: &mut Worker, input: &Input, scratch: &Scratch) -> Result<()> {
        let Some(mut ids) = worker.ids.take() else { return Ok(()) };
        let own = std::mem::take(&mut worker.words);
        let id_among_seen = if self.segments.is_empty() {
            self.words = own;
            Vec::from_iter(0..self.words.words.len() as u32)
        } else {
            self.words.add(own.words.view(), &own.counts).map_err(|problem| input.error(problem))?
        };
        let mut seen_ids = scratch.tape();
        seen_ids.put_packed(&id_among_seen)?;
        seen_ids.close()?;
        ids.close()?;
        self.segments.push(Arc::new(Segment { ids, seen_ids }));
        Ok(())
    }
}
