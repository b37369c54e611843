//! Scores lines of bytes by the rules of KenLM's `query`, and writes its report.
//!
//! They differ from ours elsewhere: a blank line is a sentence, `<s>` and `</s>` in the text are
//! words like any other, and a sentence is summed in `f32`.

mod number;

use std::ops::Range;
use std::path::Path;

use number::{push_count, push_float};

use crate::input::{Lines, Source};
use crate::lm::format::kenlm::note_tokenizer;
use crate::lm::format::ngrams::into_kenlm_model;
use crate::lm::query::score::Batch;
use crate::lm::{END_ID, MAX_ORDER, Model, Ngrams, START_ID, State, UNKNOWN_ID};
use crate::store::Output;
use crate::text::{SENTENCE_END, Separators, Span, Split, push_start};
use crate::{Result, Runtime, Unit};

/// How [`query`] reads, and what it reports. By default, everything.
#[derive(Clone, Copy, Debug)]
pub struct QueryOptions {
    /// Whether each line is put between `<s>` and `</s>`.
    pub add_markers: bool,
    /// Whether the text may be compressed. To tell, its first eight bytes are waited for.
    pub decompress: bool,
    /// Each word with its id, the length of the n-gram that matched, and its log10 probability.
    pub words: bool,
    /// Each line's total, and how many of its words are unknown.
    pub sentences: bool,
    /// The perplexities and the counts of the whole text.
    pub summary: bool,
}

impl Default for QueryOptions {
    fn default() -> Self {
        Self { add_markers: true, decompress: true, words: true, sentences: true, summary: true }
    }
}

/// Scores a file, or standard input for `-`, and writes what KenLM's `query` would. Each line is
/// answered as soon as it has been read.
///
/// Words are whatever bytes lie between ASCII white space, whichever tokeniser the model records.
pub fn query(
    ngrams: Ngrams,
    text: &Path,
    options: QueryOptions,
    mut output: Output,
    runtime: &Runtime,
) -> Result<()> {
    note_tokenizer(&ngrams.description().tokenizer, runtime);
    let (shown_ids, model) = (shown_ids(&ngrams), into_kenlm_model(ngrams, runtime)?);
    if options.summary {
        model.check_probabilities()?;
    }
    let job = Job { shown_ids, start: model.start()?, model, options };
    let source = Source::of_path(text);
    runtime.start("Scoring", source.size(), Unit::Bytes);
    let stream = source.open(runtime)?;
    let mut lines =
        Lines::new(if options.decompress { stream.decompressed_by_content()? } else { stream });
    let mut totals = Totals::default();
    runtime.pipeline(
        |worker: &mut Worker| lines.read(&mut worker.block),
        |worker, _, report: &mut Report| {
            worker.score(&job);
            worker.report(&job, report);
            Ok(())
        },
        |report| {
            totals.add(report);
            output.write(&report.text)
        },
    )?;
    if options.summary {
        output.write(&totals.summary())?;
    }
    output.finish()
}

/// KenLM's id for each of ours, unless they are the same or the model is a binary that can tell.
fn shown_ids(ngrams: &Ngrams) -> Option<Vec<u32>> {
    let listed = ngrams.listing()?.ids.iter().filter(|&&word| word != UNKNOWN_ID);
    let mut ids = vec![UNKNOWN_ID; ngrams.vocabulary().len()];
    // A repeated word uses up an id, and keeps its first.
    for (id, &word) in (1..).zip(listed) {
        if ids[word as usize] == UNKNOWN_ID {
            ids[word as usize] = id;
        }
    }
    Some(ids)
}

struct Job {
    model: Model,
    start: State<{ MAX_ORDER - 1 }>,
    shown_ids: Option<Vec<u32>>,
    options: QueryOptions,
}

impl Job {
    #[inline(always)]
    fn shown_id(&self, id: u32) -> u32 {
        match (self.model.binary(), &self.shown_ids) {
            (Some(binary), _) => binary.ids.to_file(id),
            (None, Some(ids)) => ids[id as usize],
            (None, None) => id,
        }
    }
}

#[derive(Default)]
struct Worker {
    block: Vec<u8>,
    split: Split,
    found: Vec<u32>,
    /// Each line as `<s>`, its words, `</s>`, whether or not the markers count.
    ids: Vec<u32>,
    batch: Batch,
}

#[derive(Default)]
struct Report {
    text: Vec<u8>,
    sentence_probs: Vec<f32>,
    unknown_probs: Vec<f32>,
    tokens: u64,
}

/// For each line, its tokens, and the index of the first of them in [`Worker::ids`].
fn lines_of(split: &Split) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut end = 0;
    split.line_ends().iter().enumerate().map(move |(line, &next_end)| {
        let start = std::mem::replace(&mut end, next_end as usize);
        (start..end, start + 2 * line + 1)
    })
}

impl Worker {
    fn score(&mut self, Job { model, start, options, .. }: &Job) {
        self.split.run(&self.block, Separators::Text);
        model.find_all(&self.block, self.split.spans(), &mut self.found);
        self.ids.clear();
        for (tokens, _) in lines_of(&self.split) {
            self.ids.push(START_ID);
            self.ids.extend_from_slice(&self.found[tokens]);
            self.ids.push(END_ID);
        }
        self.batch.run(model, &self.ids);

        // A batch takes every `<s>` for the start of a sentence, and knows no other start. The
        // words whose context that gets wrong are scored again, one by one.
        let reach =
            if model.description().uses_position() { usize::MAX } else { model.order() - 1 };
        for (tokens, first) in lines_of(&self.split) {
            let ids = &self.ids[first..=first + tokens.len()];
            let count = match ids.iter().rposition(|&id| id == START_ID) {
                Some(last) => reach.saturating_add(last + 1),
                None if options.add_markers => continue,
                None => reach,
            };
            let mut state = if options.add_markers { *start } else { State::default() };
            for (index, &id) in (first..).zip(ids).take(count) {
                let score = model.advance(&mut state, id);
                (self.batch.probs[index], self.batch.lengths[index]) =
                    (score.log10_prob, score.ngram_length);
            }
        }
    }

    fn report(&self, job: &Job, report: &mut Report) {
        let Report { text, sentence_probs, unknown_probs, tokens: token_count } = report;
        text.clear();
        sentence_probs.clear();
        unknown_probs.clear();
        *token_count = 0;
        for (tokens, first) in lines_of(&self.split) {
            let (spans, unknown_before) = (&self.split.spans()[tokens], unknown_probs.len());
            let count = spans.len() + usize::from(job.options.add_markers);
            let mut total = 0.0;
            for index in first..first + count {
                let (id, prob) = (job.shown_id(self.ids[index]), self.batch.probs[index]);
                let span = spans.get(index - first);
                total += prob;
                if id == UNKNOWN_ID && span.is_some() {
                    unknown_probs.push(prob);
                }
                if job.options.words {
                    match span {
                        Some(&span) => push_word(text, &self.block, span),
                        None => text.extend_from_slice(SENTENCE_END.as_bytes()),
                    }
                    push_score(text, id, self.batch.lengths[index], prob);
                }
            }
            if job.options.sentences {
                text.extend_from_slice(b"Total: ");
                push_float(text, total);
                text.extend_from_slice(b" OOV: ");
                push_count(text, (unknown_probs.len() - unknown_before) as u64);
                text.push(b'\n');
            }
            sentence_probs.push(total);
            *token_count += count as u64;
        }
    }
}

#[inline(always)]
fn push_word(text: &mut Vec<u8>, block: &[u8], span: Span) {
    let length = (span.end - span.start) as usize;
    match block[span.start as usize..].first_chunk::<16>() {
        Some(padded) if length <= padded.len() => push_start(text, padded, length),
        _ => text.extend_from_slice(span.of(block)),
    }
}

#[inline(always)]
fn push_score(text: &mut Vec<u8>, id: u32, length: u8, prob: f32) {
    text.push(b'=');
    push_count(text, id.into());
    match length {
        ..10 => text.extend_from_slice(&[b' ', b'0' + length, b' ']),
        _ => text.extend(format!(" {length} ").bytes()),
    }
    push_float(text, prob);
    text.push(b'\t');
}

#[derive(Default)]
struct Totals {
    log10_prob: f64,
    unknown_log10_prob: f64,
    tokens: u64,
    unknown: u64,
}

impl Totals {
    fn add(&mut self, report: &Report) {
        report.sentence_probs.iter().for_each(|&prob| self.log10_prob += f64::from(prob));
        report.unknown_probs.iter().for_each(|&prob| self.unknown_log10_prob += f64::from(prob));
        self.tokens += report.tokens;
        self.unknown += report.unknown_probs.len() as u64;
    }

    fn summary(&self) -> Vec<u8> {
        let known = (self.log10_prob - self.unknown_log10_prob, self.tokens - self.unknown);
        let mut text = Vec::new();
        for (which, (log10_prob, tokens)) in
            [("including", (self.log10_prob, self.tokens)), ("excluding", known)]
        {
            text.extend(format!("Perplexity {which} OOVs:\t").bytes());
            push_float(&mut text, 10f64.powf(-(log10_prob / tokens as f64)));
            text.push(b'\n');
        }
        text.extend(format!("OOVs:\t{}\nTokens:\t{}\n", self.unknown, self.tokens).bytes());
        text
    }
}
