//! The best matches of one collection in another.

use super::prefixes::{Prefixes, Probe};
use super::{Join, Pair};
use crate::docs::Hit;
use crate::docs::search::{Postings, Ranker};
use crate::{Result, Runtime, Unit};

/// Below this threshold a prefix is most of its vector, and a search for the best is faster.
const PREFIXES_PAY_FROM: f64 = 0.65;
const TASK: usize = 64;

enum Finder<'a> {
    Prefixes(Prefixes<'a>),
    Postings(Postings),
}

#[derive(Default)]
struct Buffers {
    probe: Probe,
    ranker: Ranker,
    weights: Vec<(u32, f64)>,
    groups: Vec<Hit>,
    hits: Vec<Hit>,
}

impl Join {
    /// For each left row in turn, its `top` most similar right rows, best first. They must reach
    /// the threshold, and be above 0.
    pub fn matches(&self, top: usize, threshold: f64, runtime: &Runtime) -> Result<Vec<Pair>> {
        Self::check_threshold(threshold, true)?;
        let (space, lefts, rights) = (&self.space, self.left().len(), self.right().len());
        let is_first = |row| self.copies.is_first(row);
        let finder = if threshold >= PREFIXES_PAY_FROM {
            let mut index = Prefixes::new(space, threshold, rights, runtime)?;
            (0..rights).filter(|&row| is_first(row)).for_each(|row| index.push(row));
            Finder::Prefixes(index)
        } else {
            Finder::Postings(Postings::of(space, rights, is_first, runtime)?)
        };
        runtime.start("Matching", Some(lefts as u64), Unit::Items("documents"));
        let work = |buffers: &mut Buffers, first: usize, pairs: &mut Vec<Pair>| {
            let Buffers { probe, ranker, weights, groups, hits } = buffers;
            let task = first..lefts.min(first + TASK);
            runtime.advance(task.len() as u64);
            for left in task {
                let row = space.len() - lefts + left;
                match &finder {
                    Finder::Prefixes(index) => index.find(row, rights, probe, groups),
                    Finder::Postings(postings) => {
                        weights.clear();
                        weights.extend(space.weights(row));
                        *groups = ranker.best(space, postings, weights, top, threshold);
                    }
                }
                groups.extend(self.same_text(row, rights));
                groups.sort_unstable();
                for group in groups.drain(..).take(top) {
                    let rows = self.copies.group(group.document, rights).take(top);
                    hits.extend(rows.map(|document| Hit { document, ..group }));
                }
                hits.sort_unstable();
                let pair = |hit: Hit| Pair { left, right: hit.document, similarity: hit.score };
                pairs.extend(hits.drain(..).take(top).map(pair));
            }
            Ok(())
        };
        let mut all = Vec::new();
        runtime.for_each((0..lefts).step_by(TASK), work, |pairs| {
            all.append(pairs);
            Ok(())
        })?;
        Ok(all)
    }
}
