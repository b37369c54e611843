//! SRILM's count files: on each line an n-gram, white space, and its count.

use super::counts::{CountLevel, LevelReader};
use super::trainer::Trainer;
use super::{TrainOptions, TrainSummary};
use crate::input::{Block, Compression, Input};
use crate::lm::ngrams::shard::{Level, Shard};
use crate::lm::{END_ID, ModelProblem, START_ID};
use crate::records::{Cell, Column, RowFormat, RowWriter, Style};
use crate::store::{Output, Tape};
use crate::text::{Separators, Span, Split, WordCounts};
use crate::{Error, Result, Runtime, Unit};

/// Writes the count of every n-gram of a text up to the order, and finishes the output.
///
/// An output whose name says a table, such as `.csv` or `.parquet`, gets the columns `ngram` and
/// `count`. Of the options, the order, the tokeniser and the vocabulary apply, and words outside that are
/// written as `<unk>`.
pub fn write_counts(
    text: &Input,
    options: &TrainOptions,
    mut output: Output,
    runtime: &Runtime,
) -> Result<TrainSummary> {
    let (order, TrainOptions { estimator, prune, length, lmplz, .. }) =
        (options.order, TrainOptions::default());
    let options =
        TrainOptions { estimator, prune, length, lmplz, count_unknown: true, ..options.clone() };
    options.check()?;
    // SRILM's lines have a tab between the n-gram and its count already.
    let format = RowFormat::of_path(output.name())?;
    let is_table = !matches!(format, RowFormat::Text | RowFormat::Separated(b'\t'));
    let (trainer, ids) = Trainer::read(text, &options, runtime)?;
    let (word_counts, vocabulary) = (ids.word_counts.clone(), trainer.words.view());
    let counted = trainer.count(ids)?;
    let plan = &counted.plan;
    let compression =
        if is_table { Compression::None } else { Compression::of_path(output.name()) };
    let end_line = |text: &mut Vec<u8>, count: u64| {
        text.pop();
        text.push(b'\t');
        text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        text.push(b'\n');
    };

    // The task without a shard is the unigrams.
    let tasks = [None].into_iter().chain((0..plan.shard_count()).map(Some));
    let work = |(reader, shard): &mut (LevelReader, Shard), task: Option<usize>, text: &mut _| {
        let mut sizes = vec![0; order];
        if let Some(index) = task {
            shard.levels.resize_with(order - 1, Level::default);
            let list = |order: usize, level: &CountLevel| {
                shard.levels[order - 2].words.clone_from(&level.words);
                shard.levels[order - 2].parents.clone_from(&level.parents);
                if order > 2 || plan.holds_bigrams(index) {
                    sizes[order - 1] = level.len() as u64;
                    for (ngram, &count) in level.raw.iter().enumerate() {
                        shard.for_each_word(order, ngram, |id| {
                            vocabulary.append_with_space(id, text)
                        });
                        end_line(text, count);
                    }
                }
                Ok(())
            };
            let (bigrams, higher) = (&counted.bigrams, &counted.higher[index]);
            reader.for_each_level((plan, bigrams), index, higher, order, list)?;
            runtime.advance(1);
        } else {
            for (word, &count) in (0..).zip(&*word_counts).filter(|&(_, &count)| count > 0) {
                vocabulary.append_with_space(word, text);
                end_line(text, count);
                sizes[0] += 1;
            }
        }
        compression.compress(text).map_err(Error::io("compress", "the counts".as_ref()))?;
        Ok(sizes)
    };
    runtime.start("Writing", Some(plan.shard_count() as u64), Unit::Items("shards"));
    // A shard's text is about as large again as the shard.
    let runtime = trainer.limit(3 * counted.largest_shard, 0);
    let sizes = if is_table {
        let mut rows = RowWriter::new(output)?;
        rows.start(&[Column::text("ngram"), Column::count("count")], Style::Bare)?;
        let sizes = runtime.write_each(tasks, work, |text| push_rows(text, &mut rows))?;
        rows.finish().map(|()| sizes)?
    } else {
        let sizes = output.write_each(tasks, work, &runtime)?;
        output.finish().map(|()| sizes)?
    };
    let ngrams = (0..order).map(|level| sizes.iter().map(|sizes| sizes[level]).sum()).collect();
    Ok(TrainSummary {
        ngrams,
        largest_shard: counted.largest_shard,
        ..trainer.corpus.summary.clone()
    })
}

fn push_rows(lines: &[u8], rows: &mut RowWriter) -> Result<()> {
    let lines = String::from_utf8_lossy(lines);
    let mut fields = lines.split_terminator('\n').filter_map(|line| line.rsplit_once('\t'));
    fields.try_for_each(|(ngram, count)| {
        rows.push([Cell::Text(ngram), Cell::Count(count.parse().unwrap_or(0))])
    })
}

/// Reads count files. It takes the n-grams of the top order, and the shorter ones that open a
/// sentence. All others follow from those.
#[derive(Default)]
pub(super) struct CountLines {
    split: Split,
    spans: Vec<Span>,
    found: Vec<u32>,
    /// For each n-gram that is taken, its length and its line in the block.
    origins: Vec<(usize, usize)>,
    weights: Vec<u64>,
    windows: Vec<u32>,
}

impl CountLines {
    /// Appends a block's n-grams to the tape, adds them to the words' counts, and returns how many
    /// there were.
    pub(super) fn read(
        &mut self,
        block: &Block,
        order: usize,
        WordCounts { words, counts }: &mut WordCounts,
        tape: &mut Tape,
    ) -> Result<usize> {
        let text = block.text().as_bytes();
        self.parse(text, order).map_err(|line| block.error(ModelProblem::NotAnNgramCount, line))?;
        words
            .intern_all(text, &self.spans, &mut self.found)
            .map_err(|problem| block.error(problem, 0))?;
        counts.resize(words.len(), 0);
        self.windows.clear();
        let mut rest = &self.found[..];
        for (&(length, line), &weight) in self.origins.iter().zip(&self.weights) {
            let ngram = rest.split_off(..length).expect("each n-gram has its spans");
            if ngram[1..].contains(&START_ID) || ngram[..length - 1].contains(&END_ID) {
                return Err(block.error(ModelProblem::CountAcrossSentences, line));
            }
            self.windows
                .extend(std::iter::repeat_n(START_ID, order - length).chain(ngram.iter().copied()));
            let count = &mut counts[ngram[length - 1] as usize];
            *count = count.saturating_add(weight);
        }
        tape.put_packed(&self.windows)?;
        tape.put_packed_u64(&self.weights, &mut self.found)?;
        Ok(self.weights.len())
    }

    /// Fails with the index of a line that is not an n-gram and a count.
    fn parse(&mut self, text: &[u8], order: usize) -> Result<(), usize> {
        self.split.run(text, Separators::Text);
        self.spans.clear();
        self.origins.clear();
        self.weights.clear();
        for (line, fields) in self.split.lines().enumerate() {
            let Some((count, ngram)) = fields.split_last() else { continue };
            let count = str::from_utf8(count.of(text)).ok().and_then(|count| count.parse().ok());
            let (count, first) = count.zip(ngram.first()).ok_or(line)?;
            let is_taken = match first.of(text) {
                b"<s>" => (2..=order).contains(&ngram.len()),
                _ => ngram.len() == order,
            };
            if is_taken && count > 0 {
                self.spans.extend_from_slice(ngram);
                self.origins.push((ngram.len(), line));
                self.weights.push(count);
            }
        }
        Ok(())
    }
}
