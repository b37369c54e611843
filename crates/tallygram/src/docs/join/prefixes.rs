//! Finds every vector within a cosine of another, by their rarest terms (All-Pairs, L2AP).
//!
//! Terms are numbered from the rarest. A vector's *tail* is as many of its last terms as have a
//! length well below the threshold, and only its *prefix*, the rest, is indexed. Of two vectors,
//! take the one whose tail starts first. Every term that they share is in both prefixes or in that
//! tail, so their cosine is at most the prefixes' product plus that tail's length.

use crate::docs::space::{Hit, Scorer, Space, rounded};
use crate::{Result, Runtime};

/// A tail's greatest length, as a share of the threshold. Shorter tails make longer lists, but
/// leave fewer pairs to be scored exactly.
const TAIL_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Default)]
struct Tail {
    /// How many terms come before it.
    prefix: u32,
    first_term: u32,
    length: f32,
}

/// The prefixes of some rows, by term. Rows come and go at the end.
pub(super) struct Prefixes<'a> {
    space: &'a Space,
    threshold: f64,
    /// The least product of prefixes that any tail could lift to the threshold.
    least_product: f32,
    tails: Vec<Tail>,
    /// Where each term's list starts and ends, with room for every row.
    lists: Vec<(usize, usize)>,
    postings: Vec<(u32, f32)>,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Probe {
    /// By row. All 0 between searches.
    products: Vec<f32>,
    met: Vec<u32>,
    scorer: Scorer,
}

impl<'a> Prefixes<'a> {
    /// With no rows yet, and room for the first `rows`.
    pub(super) fn new(
        space: &'a Space,
        threshold: f64,
        rows: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let longest = TAIL_SHARE * threshold;
        let mut tails = vec![Tail::default(); space.len()];
        let tasks = tails.chunks_mut(1024).zip((0..).step_by(1024));
        runtime.unordered(tasks, |(): &mut (), (tails, first)| {
            tails.iter_mut().zip(first..).for_each(|(t, row)| *t = tail_of(space, row, longest));
            Ok(())
        })?;
        let mut lists = vec![(0, 0); space.idf.len()];
        for (row, tail) in tails[..rows].iter().enumerate() {
            let prefix = &space.row(row)[..tail.prefix as usize];
            prefix.iter().for_each(|entry| lists[entry.term as usize].1 += 1);
        }
        let mut total = 0;
        for list in &mut lists {
            (*list, total) = ((total, total), total + list.1);
        }
        Ok(Self {
            space,
            threshold: rounded(threshold),
            least_product: (threshold - longest) as f32,
            tails,
            lists,
            postings: vec![(0, 0.0); total],
        })
    }

    fn prefix(&self, row: usize) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        let weights = self.space.weights(row).take(self.tails[row].prefix as usize);
        // A product of 0 would look like a row that has not been met.
        weights.map(|(term, weight)| (term as usize, (weight as f32).max(1e-15)))
    }

    /// Adds a row that comes after all the others.
    pub(super) fn push(&mut self, row: usize) {
        for (term, weight) in self.prefix(row) {
            let end = &mut self.lists[term].1;
            self.postings[*end] = (row as u32, weight);
            *end += 1;
        }
    }

    /// Takes out a row. The later ones must be taken out too, in any order.
    pub(super) fn pop(&mut self, row: usize) {
        self.prefix(row).for_each(|(term, _)| self.lists[term].1 -= 1);
    }

    /// Appends, in no order, the indexed rows before `limit` that are similar enough to `row`.
    pub(super) fn find(&self, row: usize, limit: usize, probe: &mut Probe, hits: &mut Vec<Hit>) {
        if probe.products.is_empty() {
            (probe.products, probe.met) =
                (vec![0.0; self.tails.len()], vec![0; self.tails.len() + 1]);
        }
        let (products, met, mut count) = (&mut probe.products[..limit], &mut probe.met[..], 0);
        for (term, weight) in self.prefix(row) {
            let (start, end) = self.lists[term];
            for &(other, other_weight) in &self.postings[start..end] {
                let Some(product) = products.get_mut(other as usize) else { break };
                met[count] = other;
                count += usize::from(product.to_bits() == 0);
                *product += weight * other_weight;
            }
        }
        let tail = self.tails[row];
        let error = 4.0 * f32::EPSILON * (tail.prefix + 4) as f32;
        let mut close = 0;
        for at in 0..count {
            let other = met[at];
            let product = &mut products[other as usize];
            let is_close = *product + error >= self.least_product;
            *product = if is_close { *product } else { 0.0 };
            met[close] = other;
            close += usize::from(is_close);
        }
        let mut left = 0;
        for at in 0..close {
            let other = met[at];
            let (product, theirs) =
                (std::mem::take(&mut products[other as usize]), self.tails[other as usize]);
            let rest =
                if theirs.first_term < tail.first_term { theirs.length } else { tail.length };
            met[left] = other;
            left += usize::from(product + rest + error >= self.threshold as f32);
        }
        if left > 0 {
            let others = met[..left].iter().map(|&other| other as usize);
            self.space.prefetch(others.clone().take(32));
            probe.scorer.load(self.space, self.space.weights(row));
            let scored = others.map(|other| probe.scorer.hit(self.space, other));
            hits.extend(scored.filter(|hit| hit.score >= self.threshold && hit.score > 0.0));
        }
    }
}

fn tail_of(space: &Space, row: usize, longest: f64) -> Tail {
    let (mut prefix, mut first_term, mut squares) = (space.row(row).len() as u32, u32::MAX, 0.0);
    for (term, weight) in space.weights(row).rev() {
        if squares + weight * weight >= longest * longest {
            break;
        }
        (prefix, first_term, squares) = (prefix - 1, term, squares + weight * weight);
    }
    Tail { prefix, first_term, length: squares.sqrt() as f32 }
}
