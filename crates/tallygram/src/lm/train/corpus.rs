//! The first stage: reads the text once, and settles the vocabulary.
//!
//! Each thread numbers words in its own way, and writes *segments* of such ids. The final ids go
//! by falling count and then by spelling, so they do not depend on who read what.

use std::cmp::Reverse;
use std::sync::Mutex;

use super::{TrainOptions, TrainSummary};
use crate::input::{Block, Input, Reader, Skipped};
use crate::lm::budget::Budget;
use crate::lm::sentences::{MARKERS, Sentences, marker_vocabulary};
use crate::lm::{END_ID, START_ID, UNKNOWN_ID};
use crate::store::{Scratch, Tape};
use crate::text::{Tokenizer, VocabularyBuilder};
use crate::{Problem, Result, Runtime};

/// The most ids in one column of a segment.
const COLUMN_IDS: usize = 1 << 16;
/// The least that a reading thread is given for its buffers and its words.
const THREAD_BYTES: u64 = 8 << 20;

pub(super) struct Corpus {
    pub(super) vocabulary: VocabularyBuilder,
    /// How often each word occurs. `<s>` and `</s>` occur once in each sentence.
    pub(super) counts: Vec<u64>,
    pub(super) ids: CorpusIds,
    pub(super) summary: TrainSummary,
}

/// The text, in no particular order of sentences.
pub(super) struct CorpusIds {
    pub(super) segments: Vec<Segment>,
    /// By the id that a word has among all the words that were seen.
    pub(super) final_ids: Vec<u32>,
    pub(super) count: u64,
}

pub(super) struct Segment {
    /// Packed columns of the segment's own ids.
    pub(super) ids: Tape,
    /// One packed column: for each of its own ids, the id among all the words that were seen.
    pub(super) seen_ids: Tape,
}

struct WordCounts {
    words: VocabularyBuilder,
    counts: Vec<u64>,
}

impl Default for WordCounts {
    fn default() -> Self {
        Self { words: marker_vocabulary(1 << 10), counts: vec![0; MARKERS.len()] }
    }
}

/// What all threads have read so far.
#[derive(Default)]
struct Seen {
    words: WordCounts,
    segments: Vec<Segment>,
    stray_markers: u64,
    skipped: Skipped,
}

#[derive(Default)]
struct Worker {
    block: Block,
    spaced: String,
    sentences: Sentences,
    words: WordCounts,
    ids: Option<Tape>,
}

pub(super) fn read(
    text: &Input,
    options: &TrainOptions,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<Corpus> {
    let read = |input, stage| read_words(input, stage, &options.tokenizer, budget, runtime);
    let listed = options.vocabulary.as_ref().map(|list| read(list, "Reading the vocabulary"));
    let listed = listed.transpose()?.map(|seen| seen.words.words);
    let Seen { words: mut seen, segments, stray_markers, skipped } = read(text, "Reading")?;

    let (vocabulary, final_ids) = choose_vocabulary(&mut seen, listed, options.vocabulary_size)
        .map_err(|problem| text.error(problem))?;
    let mut counts = vec![0; vocabulary.len()];
    for (&id, count) in final_ids.iter().zip(seen.counts) {
        counts[id as usize] += count;
    }
    let count = counts.iter().sum();
    let summary = TrainSummary {
        sentences: counts[END_ID as usize],
        tokens: count - counts[START_ID as usize],
        unknown_tokens: counts[UNKNOWN_ID as usize],
        stray_markers,
        skipped,
        ..TrainSummary::default()
    };
    Ok(Corpus { vocabulary, counts, ids: CorpusIds { segments, final_ids, count }, summary })
}

fn read_words(
    input: &Input,
    stage: &'static str,
    tokenizer: &Tokenizer,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<Seen> {
    let runtime = runtime.fitting(budget.for_reading(), THREAD_BYTES);
    // A thread's tables double when they grow.
    let most_bytes = (budget.for_reading() / runtime.thread_count() as u64).max(THREAD_BYTES) / 3;
    let mut reader = Reader::new(input, &runtime, stage);
    let (request, scratch, seen) = (reader.request(), &budget.scratch, Mutex::new(Seen::default()));
    let work = |worker: &mut Worker, (), (): &mut ()| {
        let decoded = worker.block.decode(&request)?;
        let (sentences, WordCounts { words, counts }) = (&mut worker.sentences, &mut worker.words);
        let spaced = tokenizer.spaced(decoded.text(), &mut worker.spaced);
        let read = sentences
            .read(spaced.as_bytes(), |text, spans, ids| words.intern_all(text, spans, ids));
        read.map_err(|problem| input.error(problem))?;
        counts.resize(words.len(), 0);
        sentences.ids.iter().for_each(|&id| counts[id as usize] += 1);
        let tape = worker.ids.get_or_insert_with(|| scratch.tape());
        sentences.ids.chunks(COLUMN_IDS).try_for_each(|column| tape.put_packed(column))?;

        let mut seen = seen.lock().unwrap();
        seen.stray_markers += sentences.stray_markers;
        seen.skipped += decoded.skipped;
        if words.bytes() > most_bytes { seen.end_segment(worker, input, scratch) } else { Ok(()) }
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
    if seen.words.counts[END_ID as usize] == 0 {
        return Err(input.error(Problem::NoSentences));
    }
    Ok(seen)
}

impl Seen {
    /// Takes over a worker's words and ids, and leaves it to start afresh.
    fn end_segment(&mut self, worker: &mut Worker, input: &Input, scratch: &Scratch) -> Result<()> {
        let Some(mut ids) = worker.ids.take() else { return Ok(()) };
        let own = std::mem::take(&mut worker.words);
        let mut id_among_seen = Vec::from_iter(0..own.words.len() as u32);
        if self.segments.is_empty() {
            self.words = own;
        } else {
            let WordCounts { words, counts } = &mut self.words;
            let added = words.intern_from(own.words.view(), &mut id_among_seen);
            added.map_err(|problem| input.error(problem))?;
            counts.resize(words.len(), 0);
            id_among_seen
                .iter()
                .zip(own.counts)
                .for_each(|(&id, count)| counts[id as usize] += count);
        }
        let mut seen_ids = scratch.tape();
        seen_ids.put_packed(&id_among_seen)?;
        seen_ids.close()?;
        ids.close()?;
        self.segments.push(Segment { ids, seen_ids });
        Ok(())
    }
}

/// The model's vocabulary, and the final id of each word that was seen.
fn choose_vocabulary(
    seen: &mut WordCounts,
    listed: Option<VocabularyBuilder>,
    size: Option<usize>,
) -> Result<(VocabularyBuilder, Vec<u32>), Problem> {
    let mut candidates = Vec::from_iter(0..listed.as_ref().unwrap_or(&seen.words).len() as u32);
    if let Some(listed) = listed {
        seen.words.intern_from(listed.view(), &mut candidates)?;
        seen.counts.resize(seen.words.len(), 0);
    }
    let words = seen.words.view();
    let (markers, others) = candidates.split_at(MARKERS.len());
    let mut ranked: Vec<_> = others
        .iter()
        .map(|&id| (Reverse(seen.counts[id as usize]), words.sort_key(id), id))
        .collect();
    ranked.sort_unstable_by(|a, b| {
        (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| words.word(a.2).cmp(&words.word(b.2)))
    });
    ranked.truncate(size.unwrap_or(usize::MAX));
    let chosen: Vec<_> =
        markers.iter().copied().chain(ranked.into_iter().map(|(.., id)| id)).collect();

    let mut final_ids = vec![UNKNOWN_ID; words.len()];
    for (final_id, &id) in (0..).zip(&chosen) {
        final_ids[id as usize] = final_id;
    }
    Ok((VocabularyBuilder::of_chosen(words, chosen)?, final_ids))
}
