//! Goes through text on all threads, each with word ids of its own, and then joins their words.

use std::sync::Mutex;

use super::ngrams;
use super::text::{TextTable, alphabet};
use crate::input::{Block, Input, Reader};
use crate::stats::CountProblem;
use crate::text::{
    Counter, Order, Ranked, SENTENCE_END, SENTENCE_START, SPACE, Separators, Split, Tokenizer,
    Tokens, WordCounts,
};
use crate::{Result, Runtime};

/// Every thread numbers these first. The first two are dropped wherever the text has them.
const RESERVED: [&str; 3] = [SENTENCE_START, SENTENCE_END, SPACE];
pub(super) const START_ID: u32 = 0;
const END_ID: u32 = 1;
pub(super) const SPACE_ID: u32 = 2;

pub(super) struct Scanned<T> {
    pub(super) tokens: Ranked,
    /// What each thread gathered, and the place among `tokens` of each of its ids.
    pub(super) parts: Vec<(T, Vec<u32>)>,
    /// For each block, in the order of their numbers, its place in the text.
    blocks: Vec<u32>,
}

impl<T> Scanned<T> {
    /// Turns a sentence's number into one that sorts sentences as the text does.
    pub(super) fn place_of(&self, sentence: u64) -> u64 {
        u64::from(self.blocks[(sentence >> 32) as usize]) << 32 | u64::from(sentence as u32)
    }
}

#[derive(Default)]
struct Worker<T> {
    spaced: String,
    split: Split,
    ids: Vec<u32>,
    sentence: Vec<u32>,
    own: WordCounts,
    gathered: T,
    /// The letters of other scripts that [`Tokens::Letters`] has dropped.
    dropped: u64,
}

/// An input whose first block has been looked at, to see what it holds.
pub(super) struct Opened<'a> {
    pub(super) input: &'a Input,
    pub(super) reader: Reader<'a>,
    pub(super) runtime: &'a Runtime,
    pub(super) holds_ngrams: bool,
}

impl<'a> Opened<'a> {
    pub(super) fn new(input: &'a Input, runtime: &'a Runtime) -> Result<Self> {
        let mut reader = Reader::new(input, runtime, "Counting").keeping_files_apart();
        if ngrams::are_columns_of(input) {
            return Ok(Self {
                input,
                reader: reader.with_columns(&[]),
                runtime,
                holds_ngrams: true,
            });
        }
        let first = reader.peek()?;
        let holds_ngrams =
            first.is_some_and(|block| block.is_text() && ngrams::are_in(block.text()));
        Ok(Self { input, reader, runtime, holds_ngrams })
    }
}

/// Counts the tokens, and shows `visit` every sentence as ids, with a number of its own.
pub(super) fn scan<T: Default + Send>(
    Opened { input, mut reader, runtime, .. }: Opened,
    tokenizer: &Tokenizer,
    order: Order,
    visit: impl Fn(&mut T, u64, &[u32]) + Sync,
) -> Result<Scanned<T>> {
    let path = reader.peek()?.map(|block| block.path().to_owned()).unwrap_or_default();
    let blocks = Mutex::new(Vec::new());
    let work = |worker: &mut Worker<T>, block: &mut Block| {
        let Worker { split, ids, sentence, own, .. } = worker;
        ngrams::check_absent(block, &path)?;
        if tokenizer.tokens == Tokens::Letters && !block.text().is_ascii() {
            worker.dropped += block.text().matches(is_of_another_script).count() as u64;
        }
        let too_many = |problem| input.error(problem);
        for token in RESERVED.into_iter().chain(alphabet(TextTable::Transitions, tokenizer)) {
            own.words.intern(token.as_bytes()).map_err(too_many)?;
        }
        let mut number = {
            let mut blocks = blocks.lock().unwrap();
            blocks.push(block.order());
            (blocks.len() as u64 - 1) << 32
        };
        let mut rest = tokenizer.spaced_records(block.decoded(), &mut worker.spaced).as_bytes();
        while !rest.is_empty() {
            let length = split.run_on_start(rest, Separators::Text);
            own.words.intern_all(rest, split.spans(), ids).map_err(too_many)?;
            let mut start = 0;
            for &end in split.line_ends() {
                let line = &ids[std::mem::replace(&mut start, end as usize)..end as usize];
                sentence.extend(line.iter().filter(|&&id| id > END_ID));
                own.count(sentence);
                visit(&mut worker.gathered, number, sentence);
                sentence.clear();
                number += 1;
            }
            sentence.extend(ids[start..].iter().filter(|&&id| id > END_ID));
            rest = &rest[length..];
        }
        Ok(())
    };
    let (workers, _) = reader.for_each_unordered(work)?;
    let dropped: u64 = workers.iter().map(|worker| worker.dropped).sum();
    let (own, gathered): (_, Vec<_>) = workers.into_iter().map(|it| (it.own, it.gathered)).unzip();
    let (tokens, places) = Counter::merge(own, order, runtime)?;
    match tokens.counts.iter().sum::<u64>() {
        total if 4 * dropped > total => return Err(input.error(CountProblem::NotLatin)),
        0 => return Err(input.error(CountProblem::NoCounts)),
        _ => {}
    }
    let unsorted = blocks.into_inner().unwrap();
    let mut sorted = unsorted.clone();
    sorted.sort_unstable();
    let place = |block| sorted.partition_point(|other| other < block) as u32;
    let parts = gathered.into_iter().zip(places).collect();
    Ok(Scanned { tokens, parts, blocks: unsorted.iter().map(place).collect() })
}

fn is_of_another_script(letter: char) -> bool {
    matches!(letter, '\u{370}'..'\u{1d00}' | '\u{1f00}'..'\u{2000}' | '\u{2d00}'..)
        && letter.is_alphabetic()
}
