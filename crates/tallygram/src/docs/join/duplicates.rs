//! Similar documents within one collection.

use std::sync::Mutex;

use super::finder::{Finder, Probe};
use super::groups::Goal;
use super::{Join, Pair, check_threshold};
use crate::docs::Hit;
use crate::docs::duplicates::Sets;
use crate::{Result, Runtime, Unit};

/// The most rows that a thread takes at a time.
const TASK: usize = 64;
/// The fewest and the most rows that are set aside among those that are compared in one round.
const ROUND: [usize; 2] = [8, 4096];

impl Join {
    /// Goes through the rows in order, and keeps each unless a kept one is similar enough. Gives
    /// each row that is not kept, as `right`, with the most similar such row as `left`.
    ///
    /// Of two collections, this looks at the right one.
    pub fn duplicates(&self, threshold: f64, runtime: &Runtime) -> Result<Vec<Pair>> {
        check_threshold(threshold, false)?;
        let (mut index, rows) = self.finder(threshold, runtime)?;
        let (mut duplicates, mut is_kept) = (Vec::new(), vec![true; self.right().len()]);
        let (probes, mut rest, mut size) = (Mutex::default(), &rows[..], TASK);
        // Only kept rows stay in the index after a round, so a crowd of similar ones takes linear
        // time. The rows that are not set aside have few neighbours, and need no rounds.
        while !rest.is_empty() {
            let mut aside =
                (0..rest.len()).filter(|&at| index.is_aside(self.copies.first(rest[at])));
            let round;
            (round, rest) = rest.split_at(aside.nth(size).unwrap_or(rest.len()));
            let firsts = round.iter().copied().filter(|&row| self.copies.is_first(row));
            firsts.clone().for_each(|row| index.push(row));
            let (dropped_before, mut in_vain) = (duplicates.len(), 0);
            self.compare((&index, threshold), round, 1, &probes, runtime, |pairs| {
                for of_row in pairs.chunk_by(|a, b| a.right == b.right) {
                    let kept = of_row.iter().filter(|pair| is_kept[pair.left]);
                    in_vain += of_row.len() - kept.clone().count();
                    // The first of the best.
                    if let Some(&best) = kept.min_by(|a, b| b.similarity.total_cmp(&a.similarity)) {
                        is_kept[best.right] = false;
                        duplicates.push(best);
                    }
                }
                Ok(())
            })?;
            if duplicates.len() > dropped_before && !rest.is_empty() {
                firsts.clone().for_each(|row| index.pop(row));
                firsts.filter(|&row| is_kept[row]).for_each(|row| index.push(row));
            }
            let is_wasteful = in_vain > 4 * round.len();
            size = (if is_wasteful { size / 2 } else { size * 2 }).clamp(ROUND[0], ROUND[1]);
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
        check_threshold(threshold, false)?;
        let (mut index, rows) = self.finder(threshold, runtime)?;
        rows.iter().filter(|&&row| self.copies.is_first(row)).for_each(|&row| index.push(row));
        self.compare((&index, threshold), &rows, usize::MAX, &Mutex::default(), runtime, take)
    }

    /// Also gives the rows that are worth comparing.
    fn finder(&self, least: f64, runtime: &Runtime) -> Result<(Finder<'_>, Vec<usize>)> {
        let (rows, is_first) = (0..self.right().len(), |&row: &usize| self.copies.is_first(row));
        let threshold = if self.sets.is_some() { Sets::least_cosine(least) } else { least };
        let goal = Goal { space: &self.space, threshold, first_left: None };
        let index = Finder::new(goal, rows.clone().filter(is_first), runtime)?;
        let is_alone = |row| self.space.is_zero(row) || index.is_alone(row);
        let rows = Vec::from_iter(rows.filter(|row| !is_first(row) || !is_alone(*row)));
        runtime.start("Comparing", Some(rows.len() as u64), Unit::Items("documents"));
        Ok((index, rows))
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
        rows: &[usize],
        copies: usize,
        probes: &Mutex<Vec<Probe>>,
        runtime: &Runtime,
        mut take: impl FnMut(&[Pair]) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |hits: &mut Vec<Hit>, task: &[usize], pairs: &mut Vec<Pair>| {
            let mut probe = probes.lock().unwrap().pop().unwrap_or_default();
            runtime.advance(task.len() as u64);
            pairs.clear();
            for &right in task {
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
        // A row may have very many pairs, unless copies are left out.
        let most = if copies == 1 { TASK.max(rows.len() / 1024) } else { TASK };
        let tasks = rows.chunks(self.space.rows_with(64 * most).min(most));
        runtime.fitting(tasks.len() as u64, 1).for_each(tasks, work, |pairs| take(pairs)).map(drop)
    }

    /// For a row without terms, which no index finds: the first with its text, before `limit`.
    pub(super) fn same_text(&self, row: usize, limit: usize) -> Option<Hit> {
        let first = self.copies.group(row, limit).next().filter(|&first| self.space.is_zero(first));
        first.map(|document| Hit { document, score: 1.0 })
    }
}
