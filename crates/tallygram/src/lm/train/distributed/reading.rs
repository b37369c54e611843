//! The tasks that lead to the vocabulary.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::folder::{Folder, share};
use super::words::{MappedWords, WORD_COUNTS, put_words};
use super::{Settled, Stage};
use crate::input::{Input, Skipped};
use crate::lm::ngrams::budget::Budget;
use crate::lm::train::corpus::{self, Seen};
use crate::lm::train::ids::{CorpusIds, Segment, sentence_lengths};
use crate::lm::train::ranking::Words;
use crate::lm::train::trainer::Lexicon;
use crate::lm::{Length, UNKNOWN_ID};
use crate::store::{BundleWriter, Name};
use crate::{Result, Runtime};

const FIGURES: Name = *b"figs";
const IDS: Name = *b"ids\0";
const SEEN_IDS: Name = *b"seen";

/// How many sentences have each number of words. It is empty unless the model predicts that.
type LengthCounts = BTreeMap<u64, u64>;

/// What was seen in some parts of the text, besides their words.
#[derive(Serialize, Deserialize)]
struct Figures {
    segments: usize,
    ids: u64,
    stray_markers: u64,
    skipped: (u64, u64),
    lengths: LengthCounts,
}

pub(super) fn read(
    folder: &Folder,
    text: &Input,
    out: &mut BundleWriter,
    runtime: &Runtime,
) -> Result<()> {
    let options = &folder.options;
    let seen = corpus::read_words(text, "Reading", options, &Budget::new(runtime), runtime)?;
    let lengths = (options.length == Length::Direct).then(|| sentence_lengths(&seen.segments));
    put_seen(&seen, lengths.transpose()?.unwrap_or_default(), out)
}

pub(super) fn merge(
    folder: &Folder,
    group: usize,
    out: &mut BundleWriter,
    runtime: &Runtime,
) -> Result<()> {
    let parts = share(folder.settings.parts, group, folder.task_count(Stage::Merge)?);
    let (seen, lengths) = sum(folder, Stage::Read, parts, runtime)?;
    put_seen(&seen, lengths, out)
}

pub(super) fn settle(folder: &Folder, out: &mut BundleWriter, runtime: &Runtime) -> Result<()> {
    let (seen, lengths) = match folder.task_count(Stage::Merge)? {
        0 => sum(folder, Stage::Read, 0..folder.settings.parts, runtime)?,
        groups => sum(folder, Stage::Merge, 0..groups, runtime)?,
    };
    let corpus =
        corpus::settle(seen, folder.word_lists()?, &folder.text, &folder.options, runtime)?;
    let (lexicon, ids, summary) = Lexicon::of(corpus, &folder.options, |_| Ok(lengths))?;
    Settled::put(folder, lexicon, &ids.word_counts, &summary, out)
}

/// A part of the text, with the way from its own ids to the final ones.
pub(super) fn part(folder: &Folder, part: usize, settled: &Settled) -> Result<CorpusIds> {
    let file = folder.read(Stage::Read, part)?;
    let (figures, own_words) = (file.get_json::<Figures>(FIGURES)?, MappedWords::of(&file)?);
    let tapes = |name| {
        let mut tapes = settled.trainer.budget.scratch.tapes(figures.segments);
        file.lend(name, 0..figures.segments, &mut tapes).map(|()| tapes)
    };
    let segments = tapes(IDS)?.into_iter().zip(tapes(SEEN_IDS)?);
    let words = settled.trainer.lexicon.words.view();
    Ok(CorpusIds {
        segments: segments.map(|(ids, seen_ids)| Arc::new(Segment { ids, seen_ids })).collect(),
        final_ids: words.find_from(own_words.view(), UNKNOWN_ID).into(),
        word_counts: Arc::default(),
        len: figures.ids,
        is_weighted: folder.options.from_counts,
    })
}

fn put_seen(seen: &Seen, lengths: LengthCounts, out: &mut BundleWriter) -> Result<()> {
    put_words(seen.words.words.view(), out)?;
    out.put(WORD_COUNTS, &seen.words.counts)?;
    for (number, segment) in seen.segments.iter().enumerate() {
        out.put_tape(IDS, number, &segment.ids)?;
        out.put_tape(SEEN_IDS, number, &segment.seen_ids)?;
    }
    let figures = Figures {
        segments: seen.segments.len(),
        ids: seen.ids,
        stray_markers: seen.stray_markers,
        skipped: (seen.skipped.invalid, seen.skipped.without_text),
        lengths,
    };
    out.put_json(FIGURES, &figures)
}

/// All that some tasks saw, but for the text itself.
fn sum(
    folder: &Folder,
    stage: Stage,
    tasks: Range<usize>,
    runtime: &Runtime,
) -> Result<(Seen, LengthCounts)> {
    let (mut seen, mut lengths) = (Seen::default(), LengthCounts::new());
    folder.read_each(stage, tasks, runtime, |file| {
        let added = seen.words.add(MappedWords::of(file)?.view(), file.get(WORD_COUNTS)?);
        added.map_err(|problem| folder.text.error(problem))?;
        let figures: Figures = file.get_json(FIGURES)?;
        seen.ids += figures.ids;
        seen.stray_markers += figures.stray_markers;
        seen.skipped += Skipped { invalid: figures.skipped.0, without_text: figures.skipped.1 };
        for (length, sentences) in figures.lengths {
            *lengths.entry(length).or_default() += sentences;
        }
        Ok(())
    })?;
    Ok((seen, lengths))
}
