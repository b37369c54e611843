//! Similar documents within one collection.

use std::ops::Range;
use std::sync::Mutex;

use super::finder::{Finder, Probe};
use super::groups::Goal;
use super::{Join, Pair};
use crate::docs::Hit;
use crate::docs::duplicates::Sets;
use crate::{Result, Runtime, Unit};

/// The rows that a thread takes at a time.
const TASK: usize = 64;
/// The fewest and the most rows that are compared before any of them is dropped.
const ROUND: [usize; 2] = [8, 4096];

impl Join {
    /// Goes through the rows in order, and keeps each unless a kept one is similar enough. Gives
    /// each row that is not kept, as `right`, with the most similar such row as `left`.
    ///
    /// Of two collections, this looks at the right one.
    pub fn duplicates(&self, threshold: f64, runtime: &Runtime) -> Result<Vec<Pair>> {
        Self::check_threshold(threshold, false)?;
        let rows = self.right().len();
        let mut index = self.finder(threshold, runtime)?;
        runtime.start("Comparing", Some(rows as u64), Unit::Items("documents"));
        let (mut duplicates, mut is_kept) = (Vec::new(), vec![true; rows]);
        let (probes, mut pairs) = (Mutex::default(), Vec::new());
        let (mut start, mut size) = (0, TASK);
        // Only kept rows stay in the index, so a crowd of similar ones takes linear time.
        while start < rows {
            let round = start..rows.min(start + size);
            let hopefuls = round.clone().filter(|&row| self.copies.is_first(row));
            hopefuls.clone().for_each(|row| index.push(row));
            let threads = runtime.fitting(round.len() as u64, TASK as u64);
            self.compare((&index, threshold), round.clone(), 1, &probes, &threads, |found| {
                pairs.extend_from_slice(found);
                Ok(())
            })?;
            let dropped_before = duplicates.len();
            for of_row in pairs.chunk_by(|a: &Pair, b| a.right == b.right) {
                let kept = of_row.iter().filter(|pair| is_kept[pair.left]);
                // The first of the best.
                if let Some(&best) = kept.min_by(|a, b| b.similarity.total_cmp(&a.similarity)) {
                    is_kept[best.right] = false;
                    duplicates.push(best);
                }
            }
            if duplicates.len() > dropped_before {
                hopefuls.clone().for_each(|row| index.pop(row));
                hopefuls.filter(|&row| is_kept[row]).for_each(|row| index.push(row));
            }
            let in_vain = pairs.drain(..).filter(|pair| !is_kept[pair.left]).count();
            size = (if in_vain > 4 * size { size / 2 } else { size * 2 }).clamp(ROUND[0], ROUND[1]);
            start = round.end;
        }
        Ok(duplicates)
    }

    /// Gives `take` every pair that is similar enough, a few at a time, by `right` and then `left`.
    ///
    /// Of two collections, this looks at the right one.
    pub fn pairs(
        &self,
        threshold: f64,
        runtime: &Runtime,
        take: impl FnMut(&[Pair]) -> Result<()> + Send,
    ) -> Result<()> {
        Self::check_threshold(threshold, false)?;
        let rows = self.right().len();
        let mut index = self.finder(threshold, runtime)?;
        (0..rows).filter(|&row| self.copies.is_first(row)).for_each(|row| index.push(row));
        runtime.start("Comparing", Some(rows as u64), Unit::Items("documents"));
        self.compare((&index, threshold), 0..rows, usize::MAX, &Mutex::default(), runtime, take)
    }

    fn finder(&self, least: f64, runtime: &Runtime) -> Result<Finder<'_>> {
        let rows = (0..self.right().len()).filter(|&row| self.copies.is_first(row));
        let cosine = if self.sets.is_some() { Sets::least_cosine(least) } else { least };
        Finder::new(Goal { space: &self.space, threshold: cosine, first_left: None }, rows, runtime)
    }

    /// Turns the cosines of a set into similarities, and keeps those that reach the threshold.
    fn rescore(&self, row: usize, threshold: f64, hits: &mut Vec<Hit>) {
        let Some(sets) = &self.sets else { return };
        hits.retain_mut(|Hit { document, score }| {
            sets.similarity([row, *document], *score, threshold)
                .map(|found| *score = found)
                .is_some()
        });
    }

    /// Pairs each row with the earlier ones in the index, and with up to so many of each group.
    fn compare(
        &self,
        (index, threshold): (&Finder, f64),
        rows: Range<usize>,
        copies: usize,
        probes: &Mutex<Vec<Probe>>,
        runtime: &Runtime,
        mut take: impl FnMut(&[Pair]) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |hits: &mut Vec<Hit>, first: usize, pairs: &mut Vec<Pair>| {
            let mut probe = probes.lock().unwrap().pop().unwrap_or_default();
            let task = first..rows.end.min(first + TASK);
            runtime.advance(task.len() as u64);
            pairs.clear();
            for right in task {
                index.find(self.copies.first(right), right, &mut probe, hits);
                self.rescore(self.copies.first(right), threshold, hits);
                hits.extend(self.same_text(right, right));
                let start = pairs.len();
                for Hit { document, score: similarity } in hits.drain(..) {
                    let group = self.copies.group(document, right).take(copies);
                    pairs.extend(group.map(|left| Pair { left, right, similarity }));
                }
                pairs[start..].sort_unstable_by_key(|pair| pair.left);
            }
            probes.lock().unwrap().push(probe);
            Ok(())
        };
        runtime.for_each(rows.clone().step_by(TASK), work, |pairs| take(pairs)).map(drop)
    }

    /// For a row without terms, which no index finds: the first with its text, before `limit`.
    pub(super) fn same_text(&self, row: usize, limit: usize) -> Option<Hit> {
        let first = self.copies.group(row, limit).next().filter(|&first| self.space.is_zero(first));
        first.map(|document| Hit { document, score: 1.0 })
    }
}
