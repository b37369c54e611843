//! Counts tokens, and pairs of things, in text.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::ngrams;
use super::scan::{Opened, SPACE_ID, START_ID, scan};
use crate::input::Input;
use crate::names::named;
use crate::stats::{CountTable, Counts, Labels};
use crate::text::{Order, SENTENCE_START, SPACE, Tokenizer, Tokens};
use crate::{Error, Result, Runtime};

/// A table that can be counted from text. Its columns are tokens, in the order of their spelling.
/// Of [`Tokens::Letters`] they are the whole alphabet, seen or not.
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

named!(TextTable, "of", [
    Transitions: "transitions", WordLengths: "word-lengths", Sentences: "sentences",
]);

impl TextTable {
    /// How text is cut for it by default.
    pub fn tokenizer(self) -> Tokenizer {
        let tokens = if self == Self::Sentences { Tokens::Whitespace } else { Tokens::Letters };
        Tokenizer { tokens, ..Tokenizer::default() }
    }

    /// What its rows and its columns are.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::Transitions => ["previous", "next"],
            Self::WordLengths => ["length", "letter"],
            Self::Sentences => ["sentence", "token"],
        }
    }
}

/// The tokens that are outcomes whether or not a text has them.
pub(super) fn alphabet<'a>(
    kind: TextTable,
    tokenizer: &Tokenizer,
) -> impl Iterator<Item = &'a str> + use<'a> {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
    let (is_closed, space) =
        (tokenizer.tokens == Tokens::Letters, (kind != TextTable::WordLengths).then_some(SPACE));
    (0..LETTERS.len()).map(|at| &LETTERS[at..=at]).chain(space).filter(move |_| is_closed)
}

impl Counts {
    /// The count of each token, from the most frequent down, and then by spelling. Of
    /// [`Tokens::Letters`], all 27 are outcomes. A file of n-gram counts stands for its text.
    pub fn of_text(input: &Input, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Self> {
        let opened = Opened::new(input, runtime)?;
        let read = if opened.holds_ngrams { ngrams::counts } else { Self::of_tokens };
        let mut counts = read(opened, tokenizer)?;
        alphabet(TextTable::Transitions, tokenizer).try_for_each(|token| counts.add(token, 0.0))?;
        Ok(counts)
    }

    fn of_tokens(opened: Opened, tokenizer: &Tokenizer) -> Result<Self> {
        let text = scan(opened, tokenizer, Order::Frequency { after: &[] }, |(), _, _| {})?;
        let mut counts = Self::default();
        counts.values.extend(text.tokens.counts.iter().take_while(|&&n| n > 0).map(|&n| n as f64));
        counts.labels = Labels::distinct(text.tokens.words.texts().take(counts.values.len()));
        Ok(counts)
    }
}

impl CountTable {
    /// Counts a table from text. A file of n-gram counts stands for its text, in its own tokens.
    pub fn of_text(
        kind: TextTable,
        input: &Input,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
    ) -> Result<Self> {
        let opened = Opened::new(input, runtime)?;
        let by_length = |words| letters_by_length(&words, tokenizer);
        match (kind, opened.holds_ngrams) {
            (TextTable::Transitions, true) => return ngrams::transitions(opened, tokenizer),
            (TextTable::WordLengths, true) => {
                return ngrams::words(opened, tokenizer).map(by_length);
            }
            (TextTable::Sentences, true) => {
                let reason = "counts of n-grams have no sentences. Give the text itself";
                return Err(Error::option("rows", reason));
            }
            (TextTable::WordLengths, _)
                if !matches!(tokenizer.tokens, Tokens::Chars | Tokens::Letters) =>
            {
                return Counts::of_tokens(opened, tokenizer).map(by_length);
            }
            _ => {}
        }
        // A row is the id of a token, the length of a word, or the number of a sentence.
        let mut text = scan(
            opened,
            tokenizer,
            Order::Spelling,
            |pairs: &mut HashMap<_, u64>, number, sentence| {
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
                    TextTable::Sentences => sentence.iter().for_each(|&id| add(number, id)),
                }
            },
        )?;
        let mut cells = Vec::new();
        for (pairs, places) in std::mem::take(&mut text.parts) {
            cells.extend(pairs.into_iter().map(|((row, id), count)| {
                let row = match kind {
                    TextTable::Transitions => places[row as usize].into(),
                    TextTable::WordLengths => row,
                    TextTable::Sentences => text.place_of(row),
                };
                (row, places[id as usize] as usize, count)
            }));
        }
        let tokens = Labels::distinct(text.tokens.words.texts());
        Ok(assemble(kind, tokenizer, &tokens, cells))
    }
}

/// Numbers the rows and the columns that can occur. A cell may come once from each thread.
fn assemble(
    kind: TextTable,
    tokenizer: &Tokenizer,
    tokens: &Labels,
    mut cells: Vec<(u64, usize, u64)>,
) -> CountTable {
    cells.sort_unstable();
    let mut occurs = vec![false; tokens.len()];
    cells.iter().for_each(|&(_, token, _)| occurs[token] = true);
    alphabet(kind, tokenizer)
        .flat_map(|token| tokens.position(token))
        .for_each(|at| occurs[at] = true);
    let mut columns = Labels::default();
    let number = |(token, occurs)| {
        if occurs {
            columns.push_distinct(token);
        }
        columns.len().saturating_sub(1)
    };
    let column_of = Vec::from_iter(tokens.iter().zip(occurs).map(number));
    let mut rows = match kind {
        TextTable::Transitions => {
            Labels::distinct([SENTENCE_START].into_iter().chain(columns.iter()))
        }
        _ => Labels::default(),
    };
    let mut numbered = Vec::with_capacity(cells.len());
    for in_row in cells.chunk_by(|a, b| a.0 == b.0) {
        let key = in_row[0].0;
        let mut new_row = |label: Option<u64>| {
            let row = rows.len();
            rows.push_distinct(itoa::Buffer::new().format(label.unwrap_or(row as u64 + 1)));
            row
        };
        let (row, letters) = match kind {
            TextTable::Transitions if tokens[key as usize] == *SENTENCE_START => (0, 1),
            TextTable::Transitions => (1 + column_of[key as usize], 1),
            TextTable::WordLengths => (new_row(Some(key)), key),
            TextTable::Sentences => (new_row(None), 1),
        };
        // Whole counts are added before they are divided, so that threads change no digit.
        numbered.extend(in_row.chunk_by(|a, b| a.1 == b.1).map(|same| {
            let count: u64 = same.iter().map(|cell| cell.2).sum();
            (row, column_of[same[0].1], count as f64 / letters as f64)
        }));
    }
    let mut table = CountTable::of_cells(rows, columns, numbered);
    table.is_of_alphabet = alphabet(kind, tokenizer).next().is_some();
    table
}

fn letters_by_length(words: &Counts, tokenizer: &Tokenizer) -> CountTable {
    let mut counts = HashMap::<_, u64>::default();
    for (word, &count) in words.labels().iter().zip(words.values()) {
        let length = word.chars().count() as u64;
        word.chars()
            .for_each(|letter| *counts.entry((length, letter)).or_default() += count as u64);
    }
    let possible = alphabet(TextTable::WordLengths, tokenizer).flat_map(str::chars);
    let letters = Vec::from_iter(BTreeSet::from_iter(
        counts.keys().map(|&(_, letter)| letter).chain(possible),
    ));
    let place = |letter| letters.partition_point(|&other| other < letter);
    let cells = counts.into_iter().map(|((length, letter), count)| (length, place(letter), count));
    let labels = Labels::distinct(letters.iter().map(char::to_string));
    assemble(TextTable::WordLengths, tokenizer, &labels, cells.collect())
}
