//! Finds the rows that may reach a cosine with one row, by their rarest terms (All-Pairs, L2AP).
//!
//! Terms are numbered from the rarest. A vector's *tail* is as many of its last terms as have a
//! length below the threshold, and only its *prefix*, the rest, is indexed. Of two vectors, take
//! the one whose tail starts first. Every term that they share is in both prefixes or in that tail,
//! so their cosine is at most the prefixes' product plus that tail's length.
//!
//! Tails are shorter than they need be, so that this bound rules most pairs out.
//!
//! At the first term that two vectors share, their cosine is at most the product of their lengths
//! from there on. A list in which no pair can start so need not be read, which keeps texts that
//! only share a template from taking quadratic time.

use super::groups::Goal;
use crate::docs::space::Space;
use crate::{Result, Runtime};

/// The greatest length of a tail, as a share of the threshold.
const TAIL_SHARE: f64 = 0.75;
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
    goal: Goal<'a>,
    /// By row.
    tails: Vec<Tail>,
    lists: Vec<List>,
    /// A row and its weight.
    postings: Vec<(u32, f32)>,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Products {
    /// By row. All 0 between searches.
    products: Vec<f32>,
    met: Vec<u32>,
}

impl<'a> Prefixes<'a> {
    /// With no rows yet. Only the given ones, which are in order, may be added or asked about.
    pub(super) fn new(goal: Goal<'a>, rows: &[usize], runtime: &Runtime) -> Result<Self> {
        const TASK: usize = 1024;
        let (space, mut next) = (goal.space, rows.iter());
        let mut tails = vec![Tail::default(); rows.last().map_or(0, |last| last + 1)];
        let mut lists = vec![List::default(); if rows.is_empty() { 0 } else { space.idf.len() }];
        let work = |(): &mut (), rows: &[usize], found: &mut Vec<Tail>| {
            found.extend(rows.iter().map(|&row| tail_of(space, row, TAIL_SHARE * goal.threshold)));
            Ok(())
        };
        let threads = runtime.fitting(rows.len() as u64, TASK as u64);
        threads.for_each(rows.chunks(TASK), work, |found| {
            for (tail, &row) in found.drain(..).zip(&mut next) {
                tails[row] = tail;
                if goal.first_left.is_none_or(|first| row < first) {
                    let prefix = &space.row(row)[..tail.prefix as usize];
                    prefix.iter().for_each(|entry| lists[entry.term as usize].end += 1);
                }
            }
            Ok(())
        })?;
        let mut total = 0;
        for list in &mut lists {
            (list.start, list.end, total) = (total, total, total + list.end);
        }
        Ok(Self { goal, tails, lists, postings: vec![(0, 0.0); total] })
    }

    fn prefix(&self, row: usize) -> impl Iterator<Item = Step> + use<'a> {
        let mut after = 1.0;
        self.goal.space.weights(row).take(self.tails[row].prefix as usize).map(
            move |(term, weight)| {
                let rest = after as f32;
                after -= weight * weight;
                // A product of 0 would look like a row that has not been met.
                Step { term: term as usize, weight: (weight as f32).max(1e-15), rest }
            },
        )
    }

    /// Adds a row that comes after all the others.
    pub(super) fn push(&mut self, row: usize) {
        for Step { term, weight, rest } in self.prefix(row) {
            let List { end, most_rest, .. } = &mut self.lists[term];
            *most_rest = most_rest.max(rest);
            self.postings[*end] = (row as u32, weight);
            *end += 1;
        }
    }

    /// Takes out a row. The later ones must be taken out too, in any order.
    pub(super) fn pop(&mut self, row: usize) {
        self.prefix(row).for_each(|step| self.lists[step.term].end -= 1);
    }

    /// Appends the indexed rows before `limit` that may be similar enough to `row`.
    pub(super) fn find(
        &self,
        row: usize,
        limit: usize,
        buffers: &mut Products,
        candidates: &mut Vec<usize>,
    ) {
        let (Products { products, met }, threshold) = (buffers, self.goal.threshold);
        if products.is_empty() {
            (*products, *met) = (vec![0.0; self.tails.len()], vec![0; self.tails.len() + 1]);
        }
        let (products, met, mut count) =
            (&mut products[..limit.min(self.tails.len())], &mut met[..], 0);
        let (least_rests, mut skipped) = (self.goal.least(), 0.0f64);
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
        let least = (threshold - skipped.sqrt()) as f32 - error;
        // Few products are so large that any tail would do, and only those rows' tails are read.
        let with_any_tail = least - (TAIL_SHARE * threshold) as f32;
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
