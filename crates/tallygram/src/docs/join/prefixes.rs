//! Finds every vector within a cosine of another, by their rarest terms (All-Pairs, L2AP).
//!
//! Terms are numbered from the rarest. A vector's *tail* is as many of its last terms as have a
//! length below the threshold, and only its *prefix*, the rest, is indexed. Of two vectors, take
//! the one whose tail starts first. Every term that they share is in both prefixes or in that tail,
//! so their cosine is at most the prefixes' product plus that tail's length.
//!
//! Long vectors get shorter tails than they need, so that this bound rules most pairs out. Short
//! ones, such as names, get the longest tails, and [sketches](super::sketch) do that instead.
//!
//! At the first term that two vectors share, their cosine is at most the product of their lengths
//! from there on. A list in which no pair can start so need not be read, which keeps texts that
//! only share a template from taking quadratic time.

use super::sketch::{ERROR, Squares, sift};
use crate::docs::space::{Hit, Scorer, Space, rounded};
use crate::{Result, Runtime};

/// The greatest length of a long vector's tail, as a share of the threshold.
const TAIL_SHARE: f64 = 0.75;
/// Sketches rule out too little for more terms than this in the mean row, or below this threshold.
const SKETCHES_PAY: (usize, f64) = (24, 0.65);
/// A list is skipped only if it is this many times as long as the rows that must then be scored.
const SKIPPING_PAYS: usize = 64;

/// A term's postings, with room for every row.
#[derive(Clone, Copy, Default)]
struct List {
    start: usize,
    end: usize,
    /// The highest [`Step::rest`] of any row that has been in it.
    most_rest: f32,
}

/// A term of a prefix.
struct Step {
    term: usize,
    weight: f32,
    /// The square of the row's length from this term on.
    rest: f32,
}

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
    tails: Vec<Tail>,
    lists: Vec<List>,
    /// A row and its weight, or with sketches its [`Step::rest`].
    postings: Vec<(u32, f32)>,
    sketches: Option<Sketches>,
}

/// A row's bits and how many of them it needs: by row, and again by posting.
struct Sketches {
    of_rows: Vec<(u64, u8)>,
    bits: Vec<u64>,
    needed: Vec<u8>,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Probe {
    /// By row. All 0 between searches.
    products: Vec<f32>,
    met: Vec<u32>,
    places: Vec<usize>,
    candidates: Vec<usize>,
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
        let is_short = space.entries.len() <= SKETCHES_PAY.0 * space.len();
        let has_sketches = is_short && threshold >= SKETCHES_PAY.1;
        let longest = threshold * if has_sketches { 1.0 - f64::from(ERROR) } else { TAIL_SHARE };
        let (mut tails, mut of_rows) =
            (vec![Tail::default(); space.len()], vec![(0, 0); space.len()]);
        let tasks = tails.chunks_mut(1024).zip(of_rows.chunks_mut(1024)).zip((0..).step_by(1024));
        runtime.unordered(tasks, |(): &mut (), ((tails, sketches), first)| {
            for ((tail, sketch), row) in tails.iter_mut().zip(sketches).zip(first..) {
                *tail = tail_of(space, row, longest);
                if has_sketches {
                    let squares = Squares::of(space.weights(row));
                    *sketch = (squares.bits, squares.needed(threshold));
                }
            }
            Ok(())
        })?;
        let mut lists = vec![List::default(); space.idf.len()];
        for (row, tail) in tails[..rows].iter().enumerate() {
            let prefix = &space.row(row)[..tail.prefix as usize];
            prefix.iter().for_each(|entry| lists[entry.term as usize].end += 1);
        }
        let mut total = 0;
        for list in &mut lists {
            (list.start, list.end, total) = (total, total, total + list.end);
        }
        let sketches = has_sketches.then(|| Sketches {
            of_rows,
            bits: vec![0; total],
            needed: vec![0; total],
        });
        let (threshold, postings) = (rounded(threshold), vec![(0, 0.0); total]);
        Ok(Self { space, threshold, tails, lists, postings, sketches })
    }

    fn prefix(&self, row: usize) -> impl Iterator<Item = Step> + use<'a> {
        let mut after = 1.0;
        self.space.weights(row).take(self.tails[row].prefix as usize).map(move |(term, weight)| {
            let rest = after as f32;
            after -= weight * weight;
            // A product of 0 would look like a row that has not been met.
            Step { term: term as usize, weight: (weight as f32).max(1e-15), rest }
        })
    }

    /// What the product of two rows' [`Step::rest`] reaches at the first term of a similar pair.
    fn least_rests(&self) -> f32 {
        (self.threshold * self.threshold) as f32 - ERROR
    }

    /// Adds a row that comes after all the others.
    pub(super) fn push(&mut self, row: usize) {
        for Step { term, weight, rest } in self.prefix(row) {
            let List { end, most_rest, .. } = &mut self.lists[term];
            *most_rest = most_rest.max(rest);
            self.postings[*end] = (row as u32, if self.sketches.is_some() { rest } else { weight });
            if let Some(Sketches { of_rows, bits, needed }) = &mut self.sketches {
                (bits[*end], needed[*end]) = of_rows[row];
            }
            *end += 1;
        }
    }

    /// Takes out a row. The later ones must be taken out too, in any order.
    pub(super) fn pop(&mut self, row: usize) {
        self.prefix(row).for_each(|step| self.lists[step.term].end -= 1);
    }

    /// Appends, in no order, the indexed rows before `limit` that are similar enough to `row`.
    pub(super) fn find(&self, row: usize, limit: usize, probe: &mut Probe, hits: &mut Vec<Hit>) {
        probe.candidates.clear();
        match &self.sketches {
            Some(sketches) => self.by_sketches(sketches, row, limit, probe),
            None => self.by_products(row, limit, probe),
        }
        if !probe.candidates.is_empty() {
            self.space.prefetch(probe.candidates.iter().copied().take(32));
            probe.scorer.load(self.space, self.space.weights(row));
            let scored = probe.candidates.iter().map(|&other| probe.scorer.hit(self.space, other));
            hits.extend(scored.filter(|hit| hit.score >= self.threshold && hit.score > 0.0));
        }
    }

    fn by_sketches(&self, sketches: &Sketches, row: usize, limit: usize, probe: &mut Probe) {
        let squares = Squares::of(self.space.weights(row));
        let least = self.least_rests();
        for Step { term, rest, .. } in self.prefix(row) {
            let List { start, mut end, most_rest } = self.lists[term];
            if rest * most_rest < least {
                continue;
            }
            let (postings, is_early) =
                (&self.postings[start..end], |p: &(u32, f32)| (p.0 as usize) < limit);
            if postings.last().is_some_and(|last| !is_early(last)) {
                end = start + postings.partition_point(is_early);
            }
            let (bits, needed) = (&sketches.bits[start..end], &sketches.needed[start..end]);
            sift(sketches.of_rows[row], bits, needed, &mut probe.places);
            probe.candidates.extend(probe.places.iter().filter_map(|&at| {
                let (other, theirs) = postings[at];
                (rest * theirs >= least && squares.under(bits[at]) * theirs >= least)
                    .then_some(other as usize)
            }));
        }
        probe.candidates.sort_unstable();
        probe.candidates.dedup();
    }

    fn by_products(&self, row: usize, limit: usize, probe: &mut Probe) {
        let Probe { products, met, candidates, .. } = probe;
        if products.is_empty() {
            (*products, *met) = (vec![0.0; self.tails.len()], vec![0; self.tails.len() + 1]);
        }
        let (products, met, mut count) = (&mut products[..limit], &mut met[..], 0);
        let (least_rests, mut skipped) = (self.least_rests(), 0.0f64);
        for Step { term, weight, rest } in self.prefix(row) {
            let List { start, end, most_rest } = self.lists[term];
            if end - start > SKIPPING_PAYS * (count + 1) && rest * most_rest < least_rests {
                skipped += f64::from(weight * weight);
                continue;
            }
            for &(other, other_weight) in &self.postings[start..end] {
                let Some(product) = products.get_mut(other as usize) else { break };
                met[count] = other;
                count += usize::from(product.to_bits() == 0);
                *product += weight * other_weight;
            }
        }
        let tail = self.tails[row];
        // The skipped terms add at most their length.
        let error = 4.0 * f32::EPSILON * (tail.prefix + 4) as f32;
        let least = (self.threshold - skipped.sqrt()) as f32 - error;
        // Few products are so large that any tail would do, and only those rows' tails are read.
        let with_any_tail = least - (TAIL_SHARE * self.threshold) as f32;
        for other in met[..count].iter().map(|&other| other as usize) {
            let product = std::mem::take(&mut products[other]);
            if product >= with_any_tail {
                let theirs = self.tails[other];
                let first = if theirs.first_term < tail.first_term { theirs } else { tail };
                candidates.extend((product + first.length >= least).then_some(other));
            }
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
