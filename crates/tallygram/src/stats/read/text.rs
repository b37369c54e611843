//! Counts tokens, and pairs of things, in text.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::input::{Block, Input, Reader, Skipped};
use crate::stats::{CountTable, Counts, Labels};
use crate::text::{
    SENTENCE_END, SENTENCE_START, SPACE, Separators, Split, Tokenizer, Tokens, VocabularyBuilder,
};
use crate::{Problem, Result, Runtime};

/// Every thread numbers these first. The first two are dropped wherever the text has them.
const RESERVED: [&str; 3] = [SENTENCE_START, SENTENCE_END, SPACE];
const START_ID: u32 = 0;
const END_ID: u32 = 1;
const SPACE_ID: u32 = 2;

/// A table that can be counted from text. Its columns are tokens, in the order of their spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextTable {
    /// How often the column's token follows the row's. Each sentence opens with `<s>`, and has no
    /// marker at its end.
    Transitions,
    /// Words by their length and their letters. A word weighs 1, which its letters share evenly.
    WordLengths,
    /// A row for each sentence, numbered from 1, with the count of each of its tokens.
    Sentences,
}

impl Counts {
    /// The count of each token, from the most frequent down, and then by spelling.
    pub fn of_text(
        input: &Input,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
    ) -> Result<(Self, Skipped)> {
        let text = scan(input, tokenizer, runtime, |counts: &mut Vec<u64>, _, sentence| {
            for &id in sentence {
                if id as usize >= counts.len() {
                    counts.resize(id as usize + 1, 0);
                }
                counts[id as usize] += 1;
            }
        })?;
        let mut totals = vec![0; text.tokens.len()];
        for (counts, places) in &text.parts {
            places.iter().zip(counts).for_each(|(&place, count)| totals[place] += count);
        }
        let mut seen: Vec<_> =
            text.tokens.into_iter().zip(totals).filter(|&(_, n)| n > 0).collect();
        seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let values = seen.iter().map(|&(_, count)| count as f64).collect();
        Ok((
            Self { labels: seen.into_iter().map(|(token, _)| token).collect(), values },
            text.skipped,
        ))
    }
}

impl CountTable {
    /// Counts a table from text.
    pub fn of_text(
        kind: TextTable,
        input: &Input,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
    ) -> Result<(Self, Skipped)> {
        if kind == TextTable::WordLengths
            && !matches!(tokenizer.tokens, Tokens::Chars | Tokens::Letters)
        {
            let (words, skipped) = Counts::of_text(input, tokenizer, runtime)?;
            return Ok((letters_by_length(&words), skipped));
        }
        // A row is the id of a token, the length of a word, or the place of a sentence.
        let text =
            scan(input, tokenizer, runtime, |pairs: &mut HashMap<_, u64>, place, sentence| {
                let mut add = |row: u64, id: u32| *pairs.entry((row, id)).or_default() += 1;
                match kind {
                    TextTable::Transitions => {
                        let previous = [START_ID].iter().chain(sentence);
                        previous
                            .zip(sentence)
                            .for_each(|(&previous, &id)| add(previous.into(), id));
                    }
                    TextTable::WordLengths => sentence
                        .split(|&id| id == SPACE_ID)
                        .for_each(|word| word.iter().for_each(|&id| add(word.len() as u64, id))),
                    TextTable::Sentences => sentence.iter().for_each(|&id| add(place, id)),
                }
            })?;
        let mut cells = Vec::new();
        for (pairs, places) in text.parts {
            cells.extend(pairs.into_iter().map(|((row, id), count)| {
                let row =
                    if kind == TextTable::Transitions { places[row as usize] as u64 } else { row };
                (row, places[id as usize], count)
            }));
        }
        Ok((assemble(kind, &text.tokens, cells), text.skipped))
    }
}

/// Numbers the rows and the columns that occur. A cell may come once from each thread.
fn assemble(kind: TextTable, tokens: &[String], mut cells: Vec<(u64, usize, u64)>) -> CountTable {
    cells.sort_unstable();
    let mut occurs = vec![false; tokens.len()];
    cells.iter().for_each(|&(_, token, _)| occurs[token] = true);
    let mut columns = Labels::default();
    let column_of =
        |(token, occurs): (&String, bool)| if occurs { columns.intern(token) } else { 0 };
    let column_of: Vec<_> = tokens.iter().zip(occurs).map(column_of).collect();
    let mut rows = match kind {
        TextTable::Transitions => [SENTENCE_START].into_iter().chain(columns.iter()).collect(),
        _ => Labels::default(),
    };
    let mut numbered = Vec::with_capacity(cells.len());
    for in_row in cells.chunk_by(|a, b| a.0 == b.0) {
        let key = in_row[0].0;
        let (row, letters) = match kind {
            TextTable::Transitions => (rows.intern(&tokens[key as usize]), 1),
            TextTable::WordLengths => (rows.intern(&key.to_string()), key),
            TextTable::Sentences => (rows.intern(&(rows.len() + 1).to_string()), 1),
        };
        // Whole counts are added before they are divided, so that threads change no digit.
        numbered.extend(in_row.chunk_by(|a, b| a.1 == b.1).map(|same| {
            let count: u64 = same.iter().map(|cell| cell.2).sum();
            (row, column_of[same[0].1], count as f64 / letters as f64)
        }));
    }
    CountTable::of_cells(rows, columns, numbered)
}

fn letters_by_length(words: &Counts) -> CountTable {
    let letters: BTreeSet<_> = words.labels().iter().flat_map(str::chars).collect();
    let letters = Vec::from_iter(letters);
    let mut cells = Vec::new();
    for (word, &count) in words.labels().iter().zip(words.values()) {
        let length = word.chars().count() as u64;
        let place = |letter| letters.partition_point(|&other| other < letter);
        cells.extend(word.chars().map(|letter| (length, place(letter), count as u64)));
    }
    let letters = Vec::from_iter(letters.iter().map(char::to_string));
    assemble(TextTable::WordLengths, &letters, cells)
}

struct Scanned<T> {
    /// In the order of their spelling.
    tokens: Vec<String>,
    /// What each thread gathered, and the place among `tokens` of each of its ids.
    parts: Vec<(T, Vec<usize>)>,
    skipped: Skipped,
}

#[derive(Default)]
struct Worker<T> {
    block: Block,
    spaced: String,
    split: Split,
    ids: Vec<u32>,
    sentence: Vec<u32>,
    vocabulary: VocabularyBuilder,
    gathered: T,
    sentences: u64,
    skipped: Skipped,
}

/// Shows `visit` every sentence as ids, with a number that sorts sentences as the text does.
fn scan<T: Default + Send>(
    input: &Input,
    tokenizer: &Tokenizer,
    runtime: &Runtime,
    visit: impl Fn(&mut T, u64, &[u32]) + Sync,
) -> Result<Scanned<T>> {
    let mut reader = Reader::new(input, runtime, "counting");
    let (request, mut blocks) = (reader.request(), 0u64..);
    let next = |worker: &mut Worker<T>| Ok(reader.read(&mut worker.block)?.and(blocks.next()));
    let work = |worker: &mut Worker<T>, block: u64, (): &mut ()| {
        let Worker { split, ids, sentence, vocabulary, .. } = worker;
        let decoded = worker.block.decode(&request)?;
        worker.skipped += decoded.skipped;
        let text = tokenizer.spaced_records(decoded, &mut worker.spaced).as_bytes();
        split.run(text, Separators::Text);
        RESERVED
            .iter()
            .try_for_each(|token| vocabulary.intern(token.as_bytes()).map(drop))
            .and_then(|()| vocabulary.intern_all(text, split.spans(), ids))
            .map_err(|problem| input.error(problem))?;
        let mut start = 0;
        for (place, &end) in (block << 32..).zip(split.line_ends()) {
            let line = &ids[std::mem::replace(&mut start, end as usize)..end as usize];
            sentence.clear();
            sentence.extend(line.iter().filter(|&&id| id > END_ID));
            worker.sentences += u64::from(!sentence.is_empty());
            visit(&mut worker.gathered, place, sentence);
        }
        Ok(())
    };
    let workers = runtime.pipeline(next, work, |()| Ok(()))?;
    if workers.iter().all(|worker| worker.sentences == 0) {
        return Err(input.error(Problem::NoSentences));
    }
    Ok(merge(workers))
}

fn merge<T>(workers: Vec<Worker<T>>) -> Scanned<T> {
    let (mut words, mut places) = (Vec::new(), Vec::new());
    for (index, worker) in workers.iter().enumerate() {
        let vocabulary = worker.vocabulary.view();
        let keyed = |(word, id)| (vocabulary.sort_key(id), word, index, id as usize);
        words.extend(vocabulary.words().zip(0..).map(keyed));
        places.push(vec![0; vocabulary.len()]);
    }
    words.sort_unstable();
    let mut tokens = Vec::new();
    for same in words.chunk_by(|a, b| a.1 == b.1) {
        same.iter().for_each(|&(_, _, worker, id)| places[worker][id] = tokens.len());
        tokens.push(String::from_utf8_lossy(same[0].1).into_owned());
    }
    let mut skipped = Skipped::default();
    workers.iter().for_each(|worker| skipped += worker.skipped);
    let parts = workers.into_iter().map(|worker| worker.gathered).zip(places).collect();
    Scanned { tokens, parts, skipped }
}
