//! The first stage: reads the text once, on all threads.
//!
//! Each thread numbers words in its own way, and writes *segments* of such ids. When its words
//! have outgrown its memory, or the text has ended, it adds them to the one counter.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::TrainOptions;
use super::count_file::CountLines;
use super::ids::{Segment, SegmentWriter};
use crate::input::{Block, Input, InputProblem, Reader, Skipped};
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::sentences::{Dialect, MARKERS, Sentences, marker_vocabulary};
use crate::lm::{END_ID, Length, ModelProblem, UNKNOWN_ID};
use crate::text::{Counter, Order, Ranked, Tokenizer, Vocabulary, WordCounts};
use crate::{Result, Runtime};

/// The least that a reading thread is given for its buffers and its words.
const THREAD_BYTES: u64 = 8 << 20;

/// A text that has been read.
pub(super) struct Seen {
    /// The markers, and then the others by falling count and by spelling.
    pub(super) words: WordCounts,
    /// For each ticket in the segments, the id of its word.
    pub(super) id_by_ticket: Vec<u32>,
    pub(super) segments: Vec<Arc<Segment>>,
    pub(super) totals: Totals,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// How many ids the segments hold, or how many n-grams if they came from counts.
    pub(super) ids: u64,
    pub(super) stray_markers: u64,
    pub(super) skipped: Skipped,
    /// How many sentences have each number of words, if the model predicts that.
    pub(super) lengths: BTreeMap<u64, u64>,
}

impl Totals {
    pub(super) fn add(&mut self, other: &Self) {
        self.ids += other.ids;
        self.stray_markers += other.stray_markers;
        self.skipped += other.skipped;
        other
            .lengths
            .iter()
            .for_each(|(&words, more)| *self.lengths.entry(words).or_default() += more);
    }
}

/// A counter for the words of a model.
pub(super) fn word_counter() -> Result<Counter> {
    let counter = Counter::new(Order::Frequency { after: &MARKERS });
    counter.add(marker_vocabulary(MARKERS.len()).view(), &[]).map(|_| counter)
}

#[derive(Default)]
struct Worker {
    spaced: String,
    sentences: Sentences,
    count_lines: CountLines,
    segment: Option<(WordCounts, SegmentWriter)>,
    ended: Vec<Arc<Segment>>,
    totals: Totals,
}

impl Seen {
    pub(super) fn of(
        counter: Counter,
        segments: Vec<Arc<Segment>>,
        totals: Totals,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (Ranked { words, counts }, id_by_ticket) = counter.finish(runtime)?;
        let words = WordCounts { words: words.indexed(runtime)?, counts };
        Ok(Self { words, id_by_ticket, segments, totals })
    }

    pub(super) fn read(
        input: &Input,
        stage: &'static str,
        options: &TrainOptions,
        budget: &Budget,
        runtime: &Runtime,
    ) -> Result<Self> {
        let runtime = runtime.fitting(budget.for_reading(), THREAD_BYTES);
        // A thread's tables double when they grow.
        let most_bytes = budget.for_reading() / runtime.thread_count() as u64;
        let most_bytes = most_bytes.max(THREAD_BYTES) / 3;
        let mut reader = Reader::new(input, &runtime, stage);
        if options.from_counts {
            reader = reader.keeping_files_apart();
        }
        let counter = word_counter()?;
        let taken_from = Mutex::new(BTreeMap::<PathBuf, usize>::new());
        let work = |worker: &mut Worker, block: &mut Block| {
            let (mut words, mut segment) = worker.segment.take().unwrap_or_else(|| {
                let words = WordCounts { words: marker_vocabulary(1 << 10), counts: Vec::new() };
                (words, SegmentWriter::new(&budget.scratch))
            });
            let ids = if options.from_counts {
                let column = segment.next_column();
                let taken = worker.count_lines.read(block, options.order, &mut words, column)?;
                *taken_from.lock().unwrap().entry(block.path().to_owned()).or_default() += taken;
                taken
            } else {
                worker.read_sentences(input, block, options, &mut words)?;
                segment.put_sentences(&worker.sentences.ids)?;
                worker.sentences.ids.len()
            };
            let (stray_markers, skipped) = (worker.sentences.stray_markers, block.skipped());
            let lengths = BTreeMap::new();
            worker.totals.add(&Totals { ids: ids as u64, stray_markers, skipped, lengths });
            let is_full = words.words.bytes() > most_bytes;
            worker.segment = Some((words, segment));
            if is_full { worker.end_segment(&counter) } else { Ok(()) }
        };
        let is_undecoded = options.lmplz.is_some() && !options.from_counts;
        let (mut workers, _) = reader.undecoded(is_undecoded).for_each_unordered(work)?;
        if let Some((path, _)) = taken_from.into_inner().unwrap().iter().find(|file| *file.1 == 0) {
            return Err(ModelProblem::IncompleteCounts(options.order).in_file(path));
        }
        workers.retain(|worker| worker.segment.is_some() || !worker.ended.is_empty());
        let mut totals = Totals::default();
        workers.iter().for_each(|worker| totals.add(&worker.totals));
        let end = |mut worker: Worker| worker.end_segment(&counter).map(|()| worker.ended);
        let segments = runtime.map(workers, end)?.concat();
        Self::of(counter, segments, totals, &runtime)
    }

    pub(super) fn check_has_sentences(&self, input: &Input, options: &TrainOptions) -> Result<()> {
        match self.words.counts[END_ID as usize] {
            // A list of word frequencies need not say how often sentences end.
            0 if self.totals.ids > 0 && options.order == 1 => Ok(()),
            0 if self.totals.ids > 0 => {
                Err(input.error(ModelProblem::IncompleteCounts(options.order)))
            }
            0 => Err(input.error(InputProblem::NoSentences)),
            _ => Ok(()),
        }
    }
}

impl Worker {
    fn read_sentences(
        &mut self,
        input: &Input,
        block: &mut Block,
        options: &TrainOptions,
        own: &mut WordCounts,
    ) -> Result<()> {
        let sentences = &mut self.sentences;
        let spaced = if let Some(lmplz) = &options.lmplz {
            sentences.dialect = Dialect::Lmplz { drops_unknown: lmplz.drops_unknown };
            let bytes = block.undecoded();
            bytes.iter_mut().for_each(|byte| *byte = if *byte == 0 { b' ' } else { *byte });
            bytes
        } else {
            options.tokenizer.spaced_records(block.decoded(), &mut self.spaced).as_bytes()
        };
        let read =
            sentences.read(spaced, |text, spans, ids| own.words.intern_all(text, spans, ids));
        read.map_err(|problem| input.error(problem))?;
        own.count(&sentences.ids);
        if options.length == Length::Direct {
            for sentence in sentences.ids.split_inclusive(|&id| id == END_ID) {
                *self.totals.lengths.entry(sentence.len() as u64 - 2).or_default() += 1;
            }
        }
        Ok(())
    }

    fn end_segment(&mut self, counter: &Counter) -> Result<()> {
        if let Some((own, segment)) = self.segment.take() {
            self.ended.push(segment.finish(&counter.add(own.words.view(), &own.counts)?)?);
        }
        Ok(())
    }
}

/// A text as sentences of ids in memory.
pub(super) fn read_known(
    text: &Input,
    tokenizer: &Tokenizer,
    vocabulary: Vocabulary,
    runtime: &Runtime,
) -> Result<Vec<u32>> {
    let mut reader = Reader::new(text, runtime, "Reading the dev text");
    let (mut worker, mut ids) = (Worker::default(), Vec::new());
    while let Some(block) = reader.next()? {
        let spaced = tokenizer.spaced_records(block.decoded(), &mut worker.spaced);
        worker.sentences.read(spaced.as_bytes(), |text, spans, ids| {
            vocabulary.find_all(text, spans, UNKNOWN_ID, ids);
            Ok::<_, crate::Error>(())
        })?;
        ids.extend_from_slice(&worker.sentences.ids);
    }
    if ids.is_empty() { Err(text.error(InputProblem::NoSentences)) } else { Ok(ids) }
}
