//! Count files, as `lm count` and SRILM write them: on each line an n-gram, a tab and its count.
//!
//! They have no name of their own and come through pipes too, so they are told by their first block.

use std::path::Path;

use foldhash::HashSet;

use super::scan::Opened;
use crate::input::{Block, Format, Input, InputOptions, Skipped};
use crate::stats::{CountProblem, CountTable, Counts, TextTable};
use crate::text::{SENTENCE_END, SENTENCE_START, SPACE, Tokenizer, Tokens};
use crate::{Error, Result, Runtime};

/// So many lines show what a file is.
const TELLING_LINES: usize = 1000;

/// Whether a text starts as a count file does. With the markers, its lines may be in any order and
/// repeat. Sentences with a label after each lack the markers or all have them, and they repeat or
/// have words with no line of their own.
pub(super) fn are_in(text: &str) -> bool {
    let lines = text.lines().filter(|line| !line.trim_ascii().is_empty()).take(TELLING_LINES);
    let ngram = |line| parse(line).filter(|&(_, count)| count > 0).map(|(ngram, _)| ngram);
    let Some(ngrams) = lines.map(ngram).collect::<Option<Vec<_>>>() else { return false };
    let seen = HashSet::from_iter(ngrams.iter().copied());
    let is_closed =
        || ngrams.iter().flat_map(|ngram| ngram.split(' ')).all(|word| seen.contains(word));
    let is_sentence = |ngram: &&str| ngram.contains(' ') && ngram.ends_with(SENTENCE_END);
    seen.len() > 1
        && ((has_marker(text) && !ngrams.iter().all(is_sentence))
            || (seen.len() == ngrams.len() && is_closed()))
}

/// Refuses counts that come after the text in `first`, since they would be read as its words.
pub(super) fn check_absent(block: &Block, first: &Path) -> Result<()> {
    let text = block.text();
    if block.is_text() && are_in(text) && (block.path() != first || has_marker(text)) {
        let name = block.path().display();
        let reason =
            format!("{name} holds counts of n-grams, but follows text. Give only one kind");
        return Err(Error::option("input", reason));
    }
    Ok(())
}

fn has_marker(text: &str) -> bool {
    [SENTENCE_START, SENTENCE_END].iter().any(|marker| text.contains(&format!("{marker}\t")))
}

fn parse(line: &str) -> Option<(&str, u64)> {
    let (ngram, count) = line.split_once('\t')?;
    Some((ngram, count.trim_ascii_end().parse().ok()?))
}

/// Whether the input is such counts as a table, which `lm count` writes too.
pub(super) fn are_columns_of(input: &Input) -> bool {
    let is_records = |source| input.options().format_of(source) != Format::Text;
    input.sources().iter().all(is_records)
        && input.column_names().is_some_and(|names| names == ["ngram", "count"])
}

/// How the input must be read, if it is counts of n-grams under the name of a table, and no
/// `columns` say otherwise.
pub(super) fn misnamed(
    input: &Input,
    columns: &[String],
    lowercase: bool,
    runtime: &Runtime,
) -> Option<(Input, Tokenizer)> {
    input.size().filter(|_| columns.is_empty())?;
    let tokenizer = Tokenizer { lowercase, ..Tokenizer::default() };
    if are_columns_of(input) {
        return Some((input.clone(), tokenizer));
    }
    let lines =
        input.with_options(InputOptions { format: Some(Format::Text), ..input.options().clone() });
    let mut opened = Opened::new(&lines, runtime).ok()?;
    let is_counts = opened.holds_ngrams && has_marker(opened.reader.peek().ok()??.text());
    drop(opened);
    is_counts.then_some((lines, tokenizer))
}

/// The count of each token, as the text that was counted would give it.
pub(super) fn counts(opened: Opened, tokenizer: &Tokenizer) -> Result<Counts> {
    let mut counts = Counts::default();
    for_each(opened, 1, |word, count| {
        if tokenizer.can_give(word) {
            return counts.add(word, count);
        }
        let tokens = tokenizer.tokenize(word);
        // The spaces between words were not counted.
        if tokens.len() > 1 && !matches!(tokenizer.tokens, Tokens::Whitespace | Tokens::Words) {
            return Err(Error::option("tokens", "these are counts of words. Give the text itself"));
        }
        tokens.iter().try_for_each(|token| counts.add(token, count))
    })?;
    let mut ranked = Vec::from_iter(counts.labels().iter().zip(counts.values().iter().copied()));
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    Counts::new(ranked)
}

/// The bigrams. Their tokens were cut when they were counted.
pub(super) fn transitions(opened: Opened, tokenizer: &Tokenizer) -> Result<CountTable> {
    let (input, mut cells) = (opened.input, Vec::new());
    for_each(opened, 2, |bigram, count| {
        cells.push((
            if tokenizer.lowercase { bigram.to_lowercase() } else { bigram.to_owned() },
            count,
        ));
        Ok(())
    })?;
    let cells = Vec::from_iter(cells.iter().filter_map(|(bigram, count)| {
        bigram.split_once(' ').map(|(previous, next)| (previous, next, *count))
    }));
    if cells.is_empty() {
        return Err(input.error(CountProblem::NoCounts));
    }
    let tokens = cells.iter().flat_map(|&(previous, next, _)| [previous, next]);
    let is_letters = tokens.clone().all(|token| tokenizer.can_give(token));
    let alphabet = super::text::alphabet(TextTable::Transitions, tokenizer).filter(|_| is_letters);
    let mut columns =
        Vec::from_iter(alphabet.chain(tokens).filter(|&token| token != SENTENCE_START));
    columns.sort_unstable();
    columns.dedup();
    // Zeros come first, to give the labels their order.
    let zeros =
        columns.iter().flat_map(|&token| [(SENTENCE_START, token, 0.0), (token, token, 0.0)]);
    CountTable::new(zeros.chain(cells))
}

/// The words, with the spaces taken out that `tokenizer` would put in them.
pub(super) fn words(opened: Opened, tokenizer: &Tokenizer) -> Result<Counts> {
    let is_symbols = matches!(tokenizer.tokens, Tokens::Chars | Tokens::Letters);
    let mut words = Counts::default();
    for_each(opened, 1, |word, count| {
        let tokens = tokenizer.tokenize(word).join(if is_symbols { "" } else { SPACE });
        tokens.split(SPACE).try_for_each(|word| words.add(word, count))
    })?;
    Ok(words)
}

/// Hands over the n-grams of one order that end in a word, and not in a marker.
fn for_each(
    Opened { input, mut reader, runtime, .. }: Opened,
    order: usize,
    mut take: impl FnMut(&str, f64) -> Result<()>,
) -> Result<()> {
    let mut skipped = Skipped::default();
    while let Some(block) = reader.next()? {
        let rows = block.decoded().rows();
        let records = if block.is_text() { 0 } else { block.decoded().records().len() };
        let cells = (0..records).map(|at| rows.get(at).map(|row| (row.cell(0), row.cell(1))));
        let lines = block.text().lines().filter(|_| block.is_text()).map(|line| {
            (!line.trim_ascii().is_empty()).then(|| line.split_once('\t').unwrap_or(("", line)))
        });
        for (index, entry) in cells.chain(lines).enumerate() {
            let Some((ngram, cell)) = entry else { continue };
            match cell.trim_ascii_end().parse::<u64>().ok().filter(|_| !ngram.is_empty()) {
                Some(count) => {
                    let mut words = ngram.rsplit(' ');
                    let is_marker = matches!(words.next(), Some(SENTENCE_START | SENTENCE_END));
                    if !is_marker && words.take(order).count() + 1 == order {
                        take(ngram, count as f64)?;
                    }
                }
                None if input.options().skip_invalid => skipped.invalid += 1,
                None => {
                    let cell = cell.chars().take(60).collect();
                    return Err(block.error(CountProblem::NotACount(cell), index));
                }
            }
        }
    }
    input.note_skipped(skipped, runtime);
    Ok(())
}
