//! Goes through text on all threads, each with word ids of its own, and then joins their words.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use prefetch_index::prefetch_index;

use super::ngrams;
use super::text::{TextTable, alphabet};
use crate::input::{Block, Input, Reader, Skipped};
use crate::stats::CountProblem;
use crate::stats::Labels;
use crate::text::{
    SENTENCE_END, SENTENCE_START, SPACE, Separators, Split, Tokenizer, Tokens, Vocabulary,
    VocabularyBuilder,
};
use crate::{Result, Runtime};

/// Every thread numbers these first. The first two are dropped wherever the text has them.
const RESERVED: [&str; 3] = [SENTENCE_START, SENTENCE_END, SPACE];
pub(super) const START_ID: u32 = 0;
const END_ID: u32 = 1;
pub(super) const SPACE_ID: u32 = 2;

/// Text is split in pieces of about this size, so that a huge line needs no huge buffers.
const PIECE_BYTES: usize = 16 << 10;
/// How many words ahead a spelling is fetched.
const AHEAD: usize = 16;

pub(super) struct Scanned<T> {
    /// In the order of their spelling.
    pub(super) tokens: Labels,
    /// What each thread gathered, and the place among `tokens` of each of its ids.
    pub(super) parts: Vec<(T, Vec<usize>)>,
    pub(super) skipped: Skipped,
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
    tokens: u64,
    /// The letters of other scripts that [`Tokens::Letters`] has dropped.
    dropped: u64,
    skipped: Skipped,
}

/// An input whose first block has been read, to see what it holds.
pub(super) struct Opened<'a> {
    pub(super) input: &'a Input,
    pub(super) reader: Reader<'a>,
    pub(super) first: Option<Block>,
}

impl<'a> Opened<'a> {
    pub(super) fn new(input: &'a Input, runtime: &'a Runtime) -> Result<Self> {
        let (mut reader, mut block) = (Reader::new(input, runtime, "Counting"), Block::default());
        let mut first = reader.read(&mut block)?.map(|()| block);
        first.as_mut().map(|block| block.decode(&reader.request())).transpose()?;
        Ok(Self { input, reader, first })
    }

    pub(super) fn start(&self) -> &str {
        self.first.as_ref().map_or("", Block::text)
    }

    pub(super) fn holds_ngrams(&self) -> bool {
        self.first.as_ref().is_some_and(Block::is_text) && ngrams::are_in(self.start())
    }
}

/// Shows `visit` every sentence as ids, with a number that sorts sentences as the text does.
pub(super) fn scan<T: Default + Send>(
    Opened { input, mut reader, mut first }: Opened,
    tokenizer: &Tokenizer,
    runtime: &Runtime,
    visit: impl Fn(&mut T, u64, &[u32]) + Sync,
) -> Result<Scanned<T>> {
    let (request, mut blocks) = (reader.request(), 0u64..);
    let path = first.as_ref().map(|block| block.path().to_owned()).unwrap_or_default();
    let next = |worker: &mut Worker<T>| {
        let first = first.take().map(|block| worker.block = block);
        Ok(if first.is_some() { first } else { reader.read(&mut worker.block)? }.and(blocks.next()))
    };
    let work = |worker: &mut Worker<T>, block: u64, (): &mut ()| {
        let Worker { split, ids, sentence, vocabulary, .. } = worker;
        worker.block.decode(&request)?;
        ngrams::check_absent(&worker.block, &path)?;
        let decoded = worker.block.decoded();
        worker.skipped += decoded.skipped;
        if tokenizer.tokens == Tokens::Letters && !decoded.text().is_ascii() {
            worker.dropped += decoded.text().matches(is_of_another_script).count() as u64;
        }
        let mut rest = tokenizer.spaced_records(decoded, &mut worker.spaced).as_bytes();
        let too_many = |problem| input.error(problem);
        for token in RESERVED.into_iter().chain(alphabet(TextTable::Transitions, tokenizer)) {
            vocabulary.intern(token.as_bytes()).map_err(too_many)?;
        }
        let mut place = block << 32;
        while !rest.is_empty() {
            let gap = rest.iter().skip(PIECE_BYTES).position(u8::is_ascii_whitespace);
            let length = gap.map_or(rest.len(), |gap| PIECE_BYTES + gap + 1);
            split.run(&rest[..length], Separators::Text);
            vocabulary.intern_all(rest, split.spans(), ids).map_err(too_many)?;
            let mut start = 0;
            for &end in split.line_ends() {
                let line = &ids[std::mem::replace(&mut start, end as usize)..end as usize];
                sentence.extend(line.iter().filter(|&&id| id > END_ID));
                worker.tokens += sentence.len() as u64;
                visit(&mut worker.gathered, place, sentence);
                sentence.clear();
                place += 1;
            }
            sentence.extend(ids[start..].iter().filter(|&&id| id > END_ID));
            rest = &rest[length..];
        }
        Ok(())
    };
    let (mut tokens, mut dropped, mut skipped) = (0, 0, Skipped::default());
    let (mut vocabularies, mut gathered) = (Vec::new(), Vec::new());
    for worker in runtime.pipeline(next, work, |()| Ok(()))? {
        (tokens, dropped) = (tokens + worker.tokens, dropped + worker.dropped);
        skipped += worker.skipped;
        vocabularies.push(worker.vocabulary);
        gathered.push(worker.gathered);
    }
    if 4 * dropped > tokens {
        return Err(input.error(CountProblem::NotLatin));
    }
    if tokens == 0 {
        return Err(input.error(CountProblem::NoCounts));
    }
    let mut lists = Vec::new();
    runtime.for_each(
        vocabularies,
        |(), vocabulary, list| {
            *list = sorted(vocabulary.view());
            Ok(())
        },
        |list| {
            lists.push(std::mem::take(list));
            Ok(())
        },
    )?;
    let (tokens, places) = merge(&lists);
    Ok(Scanned { tokens, parts: gathered.into_iter().zip(places).collect(), skipped })
}

fn is_of_another_script(letter: char) -> bool {
    matches!(letter, '\u{370}'..'\u{1d00}' | '\u{1f00}'..'\u{2000}' | '\u{2d00}'..)
        && letter.is_alphabetic()
}

/// The words in the order of their spelling, and the id of each.
fn sorted(vocabulary: Vocabulary) -> (Labels, Vec<u32>) {
    let word = |id| vocabulary.word(id).unwrap_or_default();
    // Twelve bytes and the id make one number, so that few comparisons need the words.
    let keyed = |id: u32| {
        let (mut key, length) = ([0; 16], word(id).len().min(12));
        key[..length].copy_from_slice(&word(id)[..length]);
        u128::from_be_bytes(key) | u128::from(id)
    };
    let mut keys = Vec::from_iter((0..vocabulary.len() as u32).map(keyed));
    keys.sort_unstable();
    let mut words = Vec::new();
    let mut labels = Labels::default();
    let mut ids = Vec::with_capacity(keys.len());
    for same in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
        for &key in keys.iter().skip(ids.len() + AHEAD).take(same.len().min(AHEAD)) {
            prefetch_index(vocabulary.spellings, key as u32 as usize);
        }
        words.extend(same.iter().map(|&key| (word(key as u32), key as u32)));
        words.sort_unstable();
        for (word, id) in words.drain(..) {
            labels.push_distinct(&String::from_utf8_lossy(word));
            ids.push(id);
        }
    }
    (labels, ids)
}

/// The words of all the sorted lists, and for each list the place among them of each id.
fn merge(lists: &[(Labels, Vec<u32>)]) -> (Labels, Vec<Vec<usize>>) {
    let mut places = Vec::from_iter(lists.iter().map(|(_, ids)| vec![0; ids.len()]));
    let head = |list: usize, at: usize| Some(Reverse((lists[list].0.get(at)?, list, at)));
    let mut heads = BinaryHeap::from_iter((0..lists.len()).filter_map(|list| head(list, 0)));
    let (mut tokens, mut latest) = (Labels::default(), None);
    while let Some(mut first) = heads.peek_mut() {
        let Reverse((word, list, at)) = *first;
        if latest.replace(word) != Some(word) {
            tokens.push_distinct(word);
        }
        places[list][lists[list].1[at] as usize] = tokens.len() - 1;
        match head(list, at + 1) {
            Some(next) => *first = next,
            None => _ = PeekMut::pop(first),
        }
    }
    (tokens, places)
}
