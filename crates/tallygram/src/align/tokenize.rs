//! Turns the texts of pairs into word ids, on all threads.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{AlignProblem, MAX_SENTENCE_TOKENS, Pairs, SIDES, SOURCE, TARGET};
use crate::ragged::{Ragged, cut, runs};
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
    /// Each pair's file and line, and where its sides are in the text, unless it could not be read.
    pairs: Vec<(usize, u64, Option<[Range<usize>; 2]>)>,
}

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

    pub(super) fn is_full(&self) -> bool {
        self.bytes() >= BATCH_BYTES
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
    /// Fills pairs that are empty with the texts of each task in turn. Words are numbered in the
    /// order in which they first come.
    pub(super) fn filled<T: Send>(
        mut self,
        mut tasks: impl Iterator<Item = Result<T>> + Send,
        texts_of: impl Fn(T) -> Texts + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let first = Vec::from_iter(tasks.by_ref().take(2));
        let threads = if first.len() < 2 { 1 } else { MOST_THREADS };
        let Self { sentences, unread, tokenizer, skips_invalid, .. } = &mut self;
        let (workers, mut parts) = (AtomicUsize::new(0), Vec::new());
        let mut workers = runtime.fitting(threads, 1).for_each(
            (0..).zip(first.into_iter().chain(tasks)),
            |worker: &mut Worker, (number, task), part: &mut Part| {
                let Texts { files, text, pairs } = texts_of(task?);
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
                sentences
                    .iter_mut()
                    .zip(&mut part.sentences)
                    .for_each(|(all, own)| all.append(own));
                Ok(())
            },
        )?;
        workers.retain(|worker| worker.number.is_some());
        workers.sort_by_key(|worker| worker.number);
        if let [only] = &mut workers[..] {
            self.vocabularies = std::mem::take(&mut only.words).map(|own| own.words);
            return Ok(self);
        }
        let runtime = &runtime.fitting(threads, 1);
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

    /// Fills pairs that are empty with so many, whose texts are at hand and about so long.
    pub(super) fn filled_from<S: AsRef<str>>(
        self,
        count: usize,
        bytes_of: impl Fn(usize) -> usize,
        sides_of: impl Fn(usize) -> Option<[S; 2]> + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let name = self.name().to_owned();
        let texts_of = |task: Range<usize>| {
            let mut texts = Texts::default();
            for pair in task {
                let sides = sides_of(pair);
                let sides = sides.as_ref().map(|sides| sides.each_ref().map(S::as_ref));
                texts.push((&name, pair as u64 + 1), sides);
            }
            texts
        };
        self.filled(runs(count, BATCH_BYTES, bytes_of).into_iter().map(Ok), texts_of, runtime)
    }

    /// As if their text had been read with that tokeniser. Pairs that were cut already stay so.
    pub(super) fn cut(&self, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        if !self.is_raw() || *tokenizer == self.tokenizer {
            return Ok(Cow::Borrowed(self));
        }
        let text_of = |pair| self.unread.binary_search(&pair).is_err().then(|| self.texts(pair));
        self.with_texts(tokenizer, text_of, runtime).map(Cow::Owned)
    }

    /// With other text for each pair that `text_of` gives any for.
    pub(super) fn rewritten(
        &self,
        text_of: impl Fn(usize) -> Option<[String; 2]> + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let text_of = |pair| (self.cells(pair) > 0).then(|| text_of(pair)).flatten();
        let mut other = self.with_texts(&self.tokenizer, text_of, runtime)?;
        let mut all =
            Self { vocabularies: self.vocabularies.clone(), ..self.emptied(&self.tokenizer) };
        for side in SIDES {
            let (words, new) = (other.vocabularies[side].view(), &mut other.sentences[side]);
            let added = all.vocabularies[side].intern_from(words, &mut new.items);
            added.map_err(|problem| problem.in_file(self.name()))?;
        }
        all.unread = self.unread.clone();
        for pair in 0..self.len() {
            let is_unread = other.unread.binary_search(&pair).is_ok();
            let is_kept = is_unread && text_of(pair).is_none();
            all.unread.extend((is_unread && !is_kept).then_some(pair));
            let sides = all.sentences.iter_mut().zip(if is_kept { self } else { &other }.get(pair));
            sides.for_each(|(side, words)| side.push(words.iter().copied()));
        }
        Ok(all)
    }

    /// As many pairs from the same file, with the texts that `text_of` gives, or else unread.
    fn with_texts(
        &self,
        tokenizer: &Tokenizer,
        text_of: impl Fn(usize) -> Option<[String; 2]> + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        const TOKEN_BYTES: usize = 6;
        let bytes_of = |pair| TOKEN_BYTES * self.get(pair).iter().map(|it| it.len()).sum::<usize>();
        self.emptied(tokenizer).filled_from(self.len(), bytes_of, text_of, runtime)
    }

    fn emptied(&self, tokenizer: &Tokenizer) -> Self {
        Self {
            file: self.file.clone(),
            skips_invalid: self.skips_invalid,
            ..Self::empty(tokenizer)
        }
    }
}
