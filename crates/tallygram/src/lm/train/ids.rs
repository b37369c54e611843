//! A text as word ids on tapes, and the ways of going through it.

use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::Result;
use crate::lm::{END_ID, START_ID};
use crate::store::{Scratch, Tape};

/// The most ids in one column of a segment.
const COLUMN_IDS: usize = 1 << 16;

/// The share of a text that is held out for tuning, unless that would be too much to keep.
const HELD_OUT_SHARE: f64 = 0.1;
/// In tokens times the order.
const MOST_HELD_OUT: f64 = 4e6;

/// Sentences in no particular order, each from `<s>` to `</s>`. Clones share the tapes.
#[derive(Clone)]
pub(super) struct CorpusIds {
    pub(super) segments: Vec<Arc<Segment>>,
    /// By the ticket that the counter gave a word.
    pub(super) final_ids: Arc<Vec<u32>>,
    /// How often each word occurs. `<s>` and `</s>` occur once in each sentence.
    pub(super) word_counts: Arc<[u64]>,
    /// How many ids there are.
    pub(super) len: u64,
}

pub(super) struct Segment {
    /// Packed columns of the segment's own ids.
    pub(super) ids: Tape,
    /// Where each column starts, and then the ticket of each of its own ids.
    pub(super) legend: Tape,
}

impl Segment {
    /// Its columns in runs of at least so many bytes.
    pub(super) fn runs(&self, least_bytes: u64) -> Result<Vec<Run>> {
        let (mut starts, mut runs) = (Vec::<u64>::new(), Vec::<Run>::new());
        self.legend.reader().get_plain(&mut starts)?;
        starts.push(self.ids.len());
        for (column, &[start, end]) in starts.array_windows().enumerate() {
            match runs.last_mut() {
                Some(run) if start - run.bytes.start < least_bytes => run.bytes.end = end,
                _ => {
                    runs.push(Run { earlier: starts[column.saturating_sub(1)], bytes: start..end })
                }
            }
        }
        Ok(runs)
    }

    /// The final id for each of its own.
    pub(super) fn final_ids(&self, by_ticket: &[u32]) -> Result<Vec<u32>> {
        let (mut reader, mut ids) = (self.legend.reader(), Vec::new());
        reader.skip_plain::<u64>()?;
        reader.get_packed(&mut ids)?;
        ids.iter_mut().for_each(|id| *id = by_ticket[*id as usize]);
        Ok(ids)
    }

    /// Replaces `ids` by those of a run. If it begins within a sentence, so many `context` ids
    /// come before them, and that number is returned.
    pub(super) fn read(
        &self,
        run: Run,
        context: usize,
        (ids, column): (&mut Vec<u32>, &mut Vec<u32>),
    ) -> Result<usize> {
        let mut reader = self.ids.reader();
        reader.seek(run.bytes.start);
        reader.get_packed(ids)?;
        while reader.position() < run.bytes.end {
            reader.get_packed(column)?;
            ids.extend_from_slice(column);
        }
        if ids[0] == START_ID {
            return Ok(0);
        }
        reader.seek(run.earlier);
        reader.get_packed(column)?;
        ids.splice(..0, column[COLUMN_IDS - context..].iter().copied());
        Ok(context)
    }
}

/// Some columns of a segment.
pub(super) struct Run {
    pub(super) bytes: Range<u64>,
    /// Where the column before them starts.
    earlier: u64,
}

pub(super) struct SegmentWriter {
    segment: Segment,
    starts: Vec<u64>,
}

impl SegmentWriter {
    pub(super) fn new(scratch: &Scratch) -> Self {
        Self { segment: Segment { ids: scratch.tape(), legend: scratch.tape() }, starts: vec![] }
    }

    /// The tape, for a column to be put on it.
    pub(super) fn next_column(&mut self) -> &mut Tape {
        self.starts.push(self.segment.ids.len());
        &mut self.segment.ids
    }

    /// Adds whole sentences. So only a full column can end within one.
    pub(super) fn put_sentences(&mut self, ids: &[u32]) -> Result<()> {
        ids.chunks(COLUMN_IDS).try_for_each(|column| self.next_column().put_packed(column))
    }

    pub(super) fn finish(mut self, tickets: &[u32]) -> Result<Arc<Segment>> {
        let Segment { ids, legend } = &mut self.segment;
        legend.put_plain(&self.starts)?;
        legend.put_packed(tickets)?;
        legend.close().and(ids.close()).map(|()| Arc::new(self.segment))
    }
}

impl CorpusIds {
    fn for_each_sentence(&self, mut visit: impl FnMut(&[u32]) -> Result<()>) -> Result<()> {
        let (mut column, mut sentence) = (Vec::new(), Vec::new());
        for segment in &self.segments {
            let (final_ids, mut reader) =
                (segment.final_ids(&self.final_ids)?, segment.ids.reader());
            while reader.remaining() > 0 {
                reader.get_packed(&mut column)?;
                for part in column.split_inclusive(|&id| id == END_ID) {
                    sentence.extend(part.iter().map(|&id| final_ids[id as usize]));
                    if part.ends_with(&[END_ID]) {
                        visit(&sentence)?;
                        sentence.clear();
                    }
                }
            }
        }
        Ok(())
    }

    /// Most of the sentences, and the others as plain ids, unless all are the same. A hash of each
    /// decides, so that their order does not.
    pub(super) fn hold_out(
        &self,
        order: usize,
        scratch: &Scratch,
    ) -> Result<Option<(Self, Vec<u32>)>> {
        let hash = |sentence: &[u32]| xxh3_64(bytemuck::cast_slice(sentence));
        let (mut least, mut most) = (u64::MAX, 0);
        self.for_each_sentence(|sentence| {
            (least, most) = (least.min(hash(sentence)), most.max(hash(sentence)));
            Ok(())
        })?;
        if least == most {
            return Ok(None);
        }
        let share = HELD_OUT_SHARE.min(MOST_HELD_OUT / (self.len * order as u64) as f64);
        let cut = ((share * u64::MAX as f64) as u64).clamp(least, most - 1);

        let mut rest = SegmentWriter::new(scratch);
        let (mut held_out, mut pending) = (Vec::new(), Vec::new());
        let mut flush =
            |pending: &mut Vec<u32>| rest.put_sentences(pending).map(|()| pending.clear());
        self.for_each_sentence(|sentence| {
            if hash(sentence) <= cut {
                held_out.push((hash(sentence), sentence.to_vec()));
            } else {
                pending.extend_from_slice(sentence);
            }
            if pending.len() >= COLUMN_IDS / 2 { flush(&mut pending) } else { Ok(()) }
        })?;
        flush(&mut pending)?;
        held_out.sort_unstable();
        let held_out: Vec<_> = held_out.into_iter().flat_map(|(_, sentence)| sentence).collect();

        let (final_ids, mut word_counts) =
            (Vec::from_iter(0..self.word_counts.len() as u32), self.word_counts.to_vec());
        held_out.iter().for_each(|&id| word_counts[id as usize] -= 1);
        let rest = Self {
            segments: vec![rest.finish(&final_ids)?],
            final_ids: final_ids.into(),
            word_counts: word_counts.into(),
            len: self.len - held_out.len() as u64,
        };
        Ok(Some((rest, held_out)))
    }
}
