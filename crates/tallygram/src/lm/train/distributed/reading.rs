//! The tasks that lead to the vocabulary.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::folder::{Folder, share};
use super::words::{MappedWords, WORD_COUNTS, put_words};
use super::{Settled, Stage};
use crate::input::Input;
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::shard::Words;
use crate::lm::train::corpus;
use crate::lm::train::ids::{CorpusIds, Segment};
use crate::lm::train::reading::{Seen, Totals, word_counter};

use crate::lm::UNKNOWN_ID;
use crate::store::{BundleWriter, Name};
use crate::{Result, Runtime};

const FIGURES: Name = *b"figs";
const IDS: Name = *b"ids\0";
const LEGENDS: Name = *b"lgnd";
const ID_BY_TICKET: Name = *b"tckt";

/// What was seen in some parts of the text, besides their words.
#[derive(Serialize, Deserialize)]
struct Figures {
    segments: usize,
    totals: Totals,
}

pub(super) fn read(folder: &Folder, text: &Input, runtime: &Runtime) -> Result<Seen> {
    let text = folder.options.readable(text, runtime)?;
    Seen::read(&text, "Reading", &folder.options, &Budget::new(runtime), runtime)
}

pub(super) fn merge(folder: &Folder, group: usize, runtime: &Runtime) -> Result<Seen> {
    let parts = share(folder.settings.parts, group, folder.task_count(Stage::Merge)?);
    sum(folder, Stage::Read, parts, runtime)
}

pub(super) fn settle(folder: &Folder, out: &mut BundleWriter, runtime: &Runtime) -> Result<()> {
    let seen = match folder.task_count(Stage::Merge)? {
        0 => sum(folder, Stage::Read, 0..folder.settings.parts, runtime)?,
        groups => sum(folder, Stage::Merge, 0..groups, runtime)?,
    };
    let (words, corpus, ids) =
        corpus::settle(seen, folder.word_lists()?, &folder.text, &folder.options)?;
    Settled::put(folder, words.view(), &ids.word_counts, corpus, out)
}

/// A part of the text, with the way from its own ids to the final ones.
pub(super) fn part(settled: &Settled, part: usize) -> Result<CorpusIds> {
    let file = settled.folder.read(Stage::Read, part)?;
    let (figures, own_words) = (file.get_json::<Figures>(FIGURES)?, MappedWords::of(&file)?);
    let tapes = |name| {
        let mut tapes = settled.trainer.budget.scratch.tapes(figures.segments);
        file.lend(name, 0..figures.segments, &mut tapes).map(|()| tapes)
    };
    let segments = tapes(IDS)?.into_iter().zip(tapes(LEGENDS)?);
    let words = settled.trainer.words.view();
    let by_own_id = words.find_from(own_words.view(), UNKNOWN_ID);
    let final_ids = file.get::<u32>(ID_BY_TICKET)?.iter().map(|&id| by_own_id[id as usize]);
    Ok(CorpusIds {
        segments: segments.map(|(ids, legend)| Arc::new(Segment { ids, legend })).collect(),
        final_ids: Vec::from_iter(final_ids).into(),
        word_counts: Arc::default(),
        len: figures.totals.ids,
    })
}

pub(super) fn put_seen(seen: Seen, out: &mut BundleWriter) -> Result<()> {
    put_words(seen.words.words.view(), out)?;
    out.put(WORD_COUNTS, &seen.words.counts)?;
    out.put(ID_BY_TICKET, &seen.id_by_ticket)?;
    for (number, segment) in seen.segments.iter().enumerate() {
        out.put_tape(IDS, number, &segment.ids)?;
        out.put_tape(LEGENDS, number, &segment.legend)?;
    }
    out.put_json(FIGURES, &Figures { segments: seen.segments.len(), totals: seen.totals })
}

/// All that some tasks saw, but for the text itself.
fn sum(folder: &Folder, stage: Stage, tasks: Range<usize>, runtime: &Runtime) -> Result<Seen> {
    let (counter, mut totals) = (word_counter()?, Totals::default());
    folder.read_each(stage, tasks, runtime, |file| {
        counter.add(MappedWords::of(file)?.view(), file.get(WORD_COUNTS)?)?;
        file.get_json(FIGURES).map(|figures: Figures| totals.add(&figures.totals))
    })?;
    Seen::of(counter, Vec::new(), totals, runtime)
}
