//! Writes counted rows out, in their final columns.

use std::mem::take;

use super::sort::Sorter;
use super::thread::Part;
use super::{DROPPED, TermCounts};
use crate::docs::parallel::TASK;
use crate::ragged::cut;
use crate::{Result, Runtime, Unit};

/// Rows whose columns have been chosen. They are written out once, and free their memory as they go.
pub struct Selection {
    parts: Vec<Part>,
    /// For each counter, the column of each of its terms.
    columns: Vec<Vec<u32>>,
    starts: Vec<u64>,
}

impl Selection {
    /// Takes the rows out of some counts, whose threads' numbers must stand for columns.
    pub(super) fn of(counts: &mut TermCounts, drops_some: bool, runtime: &Runtime) -> Result<Self> {
        let (parts, columns) = (take(&mut counts.parts), take(&mut counts.numbers));
        let measure = |(): &mut (), part: &Part, lengths: &mut Vec<u32>| {
            let (columns, mut terms) = (&columns[part.counter], part.terms.iter());
            let is_kept = |term: &&u32| columns[**term as usize] != DROPPED;
            lengths.extend(part.lengths.iter().map(|&length| match drops_some {
                false => length,
                true => terms.by_ref().take(length as usize).filter(is_kept).count() as u32,
            }));
            Ok(())
        };
        let rows: usize = parts.iter().map(|part| part.lengths.len()).sum();
        let (mut starts, mut end) = (Vec::with_capacity(rows + 1), 0);
        starts.push(0);
        let threads = runtime.fitting(if drops_some { parts.len() as u64 } else { 1 }, 1);
        threads.for_each(&parts, measure, |lengths| {
            starts.extend(lengths.drain(..).map(|length| {
                end += u64::from(length);
                end
            }));
            Ok(())
        })?;
        Ok(Self { parts, columns, starts })
    }

    /// Where each row starts among the entries, and where the last one ends.
    pub fn starts(&self) -> &[u64] {
        &self.starts
    }

    /// How many entries there are.
    pub fn entries(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// An array with an item for each entry, in the pieces that [`write`](Self::write) takes.
    pub(in crate::docs) fn pieces<'a, T>(&self, array: &'a mut [T]) -> Vec<&'a mut [T]> {
        let mut row = 0;
        let size = |part: &Part| {
            let first = row;
            row += part.lengths.len();
            (self.starts[row] - self.starts[first]) as usize
        };
        cut(array, self.parts.iter().map(size))
    }

    /// Calls `put` with a piece, a row's place in it, and the row's sorted columns and counts.
    pub(in crate::docs) fn write<P: Send>(
        self,
        pieces: impl IntoIterator<Item = P, IntoIter: Send>,
        put: impl Fn(&mut P, usize, &[u32], &[u32]) + Sync,
        runtime: &Runtime,
    ) -> Result<Vec<u64>> {
        runtime.start("Weighing", Some(self.starts.len() as u64 - 1), Unit::Items("documents"));
        let work = |(sorter, counts): &mut (Sorter, Vec<u32>), (mut part, mut piece): (Part, P)| {
            counts.clear();
            counts.extend(part.counts());
            let (columns, terms) = (&self.columns[part.counter][..], &mut part.terms[..]);
            terms.iter_mut().for_each(|term| *term = columns[*term as usize]);
            let drops_some = terms.iter().fold(false, |any, &t| any | (t == DROPPED));
            let (mut start, mut written) = (0, 0);
            for &length in &part.lengths {
                let row = start..start + length as usize;
                start = row.end;
                let (terms, counts) = (&mut terms[row.clone()], &mut counts[row]);
                let kept = if drops_some { close_gaps(terms, counts) } else { terms.len() };
                sorter.sort(&terms[..kept], &counts[..kept]);
                put(&mut piece, written, &sorter.columns, &sorter.counts);
                written += kept;
            }
            runtime.advance(part.lengths.len() as u64);
            Ok(())
        };
        let threads = runtime.fitting(self.entries() as u64, 2 * TASK as u64);
        threads.unordered(self.parts.into_iter().zip(pieces), work)?;
        Ok(self.starts)
    }
}

fn close_gaps(columns: &mut [u32], counts: &mut [u32]) -> usize {
    let mut kept = 0;
    for at in 0..columns.len() {
        (columns[kept], counts[kept]) = (columns[at], counts[at]);
        kept += usize::from(columns[kept] != DROPPED);
    }
    kept
}
