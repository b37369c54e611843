//! Turns the texts of pairs into word ids, on all threads.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{AlignProblem, MAX_SENTENCE_TOKENS, Pairs, SIDES, SOURCE, TARGET};
use crate::ragged::{Ragged, cut};
use crate::text::{Counter, Order, Separators, Split, Tokenizer, WordCounts};
use crate::{Problem, Result, Runtime};

/// How much text makes a task for a thread.
const BATCH_BYTES: usize = 1 << 18;
/// More threads than this wait for the one that reads, and each has its own words to be merged.
const MOST_THREADS: u64 = 8;

/// The texts of some pairs that follow each other.
#[derive(Default)]
pub(super) struct Texts {
    files: Vec<PathBuf>,
    text: String,
    pairs: Vec<Entry>,
}

/// A pair's file and line, and where its sides are in the text, unless it could not be read.
type Entry = (usize, u64, Option<[Range<usize>; 2]>);

impl Texts {
    pub(super) fn push(&mut self, (path, line): (&Path, u64), sides: Option<[&str; 2]>) {
        if self.files.last().is_none_or(|last| last.as_os_str() != path) {
            self.files.push(path.to_owned());
        }
        let mut keep = |side: &str| {
            self.text.push_str(side);
            self.text.len() - side.len()..self.text.len()
        };
        self.pairs.push((self.files.len() - 1, line, sides.map(|sides| sides.map(&mut keep))));
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.pairs)
    }
}

/// A thread's own words, and its working space.
#[derive(Default)]
struct Worker {
    number: Option<usize>,
    words: [WordCounts; 2],
    spaced: [String; 2],
    splits: [Split; 2],
    ids: Vec<u32>,
}

/// Pairs by the ids of one worker.
#[derive(Default)]
struct Part {
    worker: usize,
    sentences: [Ragged<u32>; 2],
    unread: Vec<usize>,
}

impl Worker {
    /// Adds a pair. One that is too long is not added.
    fn add(
        &mut self,
        texts: [&str; 2],
        tokenizer: &Tokenizer,
        part: &mut Part,
    ) -> Result<(), Problem> {
        let [source, target] = &mut self.spaced;
        let texts =
            [tokenizer.spaced(texts[SOURCE], source), tokenizer.spaced(texts[TARGET], target)];
        for (split, text) in self.splits.iter_mut().zip(texts) {
            split.run(text.as_bytes(), Separators::Text);
            if split.spans().len() > MAX_SENTENCE_TOKENS {
                return Err(AlignProblem::SentenceTooLong(MAX_SENTENCE_TOKENS).into());
            }
        }
        for side in SIDES {
            let spans = self.splits[side].spans();
            self.words[side].words.intern_all(texts[side].as_bytes(), spans, &mut self.ids)?;
            part.sentences[side].push(self.ids.iter().copied());
        }
        Ok(())
    }
}

impl Pairs {
    /// Fills pairs that are empty. `add` is called to add a pair, until it says that it has no
    /// more. Words are numbered in the order in which they first come.
    pub(super) fn filled(
        mut self,
        mut add: impl FnMut(&mut Texts) -> Result<bool> + Send,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut has_more = true;
        let mut next = || {
            let mut texts = Texts::default();
            // An error is the end too.
            while texts.bytes() < BATCH_BYTES && std::mem::take(&mut has_more) {
                has_more = add(&mut texts)?;
            }
            Ok(Some(texts).filter(|texts| !texts.pairs.is_empty()))
        };
        let first = next()?;
        let is_long = first.as_ref().is_some_and(|texts| texts.bytes() >= BATCH_BYTES);
        let runtime = &runtime.fitting(if is_long { MOST_THREADS } else { 1 }, 1);
        let batches = first.map(Ok).into_iter().chain(std::iter::from_fn(|| next().transpose()));
        let Self { sentences, unread, tokenizer, skips_invalid, .. } = &mut self;
        let (workers, mut parts) = (AtomicUsize::new(0), Vec::new());
        let mut workers = runtime.for_each(
            (0..).zip(batches),
            |worker: &mut Worker, (number, texts): (_, Result<_>), part: &mut Part| {
                let Texts { files, text, pairs } = texts?;
                let next_number = || workers.fetch_add(1, Ordering::Relaxed);
                part.worker = *worker.number.get_or_insert_with(next_number);
                for (index, (file, line, sides)) in pairs.into_iter().enumerate() {
                    let add =
                        |sides: [_; 2]| worker.add(sides.map(|at| &text[at]), tokenizer, part);
                    match sides.map(add) {
                        Some(Ok(())) => {}
                        Some(Err(problem)) if !*skips_invalid => {
                            return Err(problem.at(&files[file], line));
                        }
                        _ => {
                            part.unread.push(index);
                            part.sentences.iter_mut().for_each(|side| side.push([]));
                        }
                    }
                }
                worker.words.iter_mut().for_each(|words| words.date(number));
                Ok(())
            },
            |part| {
                unread.extend(part.unread.drain(..).map(|index| sentences[SOURCE].len() + index));
                parts.push((part.worker, SIDES.map(|side| part.sentences[side].items.len())));
                SIDES
                    .into_iter()
                    .for_each(|side| sentences[side].append(&mut part.sentences[side]));
                Ok(())
            },
        )?;
        workers.retain(|worker| worker.number.is_some());
        workers.sort_by_key(|worker| worker.number);
        if let [only] = &mut workers[..] {
            self.vocabularies = std::mem::take(&mut only.words).map(|own| own.words);
            return Ok(self);
        }
        for side in SIDES {
            let own = workers.iter_mut().map(|worker| std::mem::take(&mut worker.words[side]));
            let (ranked, final_ids) = Counter::merge(own.collect(), Order::Arrival, runtime)?;
            self.vocabularies[side] = ranked.words.indexed(runtime)?;
            let ids = cut(&mut self.sentences[side].items, parts.iter().map(|part| part.1[side]));
            runtime.map(ids.into_iter().zip(&parts), |(ids, &(worker, _))| {
                ids.iter_mut().for_each(|id| *id = final_ids[worker][*id as usize]);
                Ok(())
            })?;
        }
        Ok(self)
    }

    /// The same, from each pair's index in its file and its sides, unless it is to be unread.
    pub(super) fn filled_from<S: AsRef<str>>(
        self,
        mut pairs: impl Iterator<Item = (usize, Option<[S; 2]>)> + Send,
        runtime: &Runtime,
    ) -> Result<Self> {
        let name = self.name().to_owned();
        let add = |texts: &mut Texts| {
            let Some((pair, sides)) = pairs.next() else { return Ok(false) };
            let sides = sides.as_ref().map(|sides| sides.each_ref().map(S::as_ref));
            texts.push((&name, pair as u64 + 1), sides);
            Ok(true)
        };
        self.filled(add, runtime)
    }

    /// As if their text had been read with that tokeniser. Pairs that were cut already stay so.
    pub(super) fn cut(&self, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        if !self.is_raw() || *tokenizer == self.tokenizer {
            return Ok(Cow::Borrowed(self));
        }
        let text_of = |pair| self.unread.binary_search(&pair).is_err().then(|| self.texts(pair));
        let texts = (0..self.len()).map(text_of).enumerate();
        self.emptied(tokenizer).filled_from(texts, runtime).map(Cow::Owned)
    }

    /// With other text for each pair that `text_of` gives any for.
    pub(super) fn rewritten(
        &self,
        text_of: impl Fn(usize) -> Option<[String; 2]> + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut changed = Vec::new();
        let texts = (0..self.len()).filter(|&pair| self.cells(pair) > 0);
        let texts = texts.map(|pair| (pair, text_of(pair))).filter(|(_, text)| text.is_some());
        let texts = texts.inspect(|&(pair, _)| changed.push(pair));
        let mut new = self.emptied(&self.tokenizer).filled_from(texts, runtime)?;
        let mut all = self.emptied(&self.tokenizer);
        all.vocabularies = self.vocabularies.clone();
        all.unread =
            self.unread.iter().chain(new.unread.iter().map(|&at| &changed[at])).copied().collect();
        for side in SIDES {
            let (words, new) = (new.vocabularies[side].view(), &mut new.sentences[side]);
            let added = all.vocabularies[side].intern_from(words, &mut new.items);
            added.map_err(|problem| problem.in_file(self.name()))?;
            for (pair, old) in self.sentences[side].rows().enumerate() {
                let words = changed.binary_search(&pair).map_or(old, |at| new.row(at));
                all.sentences[side].push(words.iter().copied());
            }
        }
        Ok(all)
    }

    fn emptied(&self, tokenizer: &Tokenizer) -> Self {
        let (file, skips_invalid) = (self.file.clone(), self.skips_invalid);
        Self { file, skips_invalid, ..Self::empty(tokenizer) }
    }
}
