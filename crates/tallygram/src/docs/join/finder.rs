//! Finds the indexed rows that reach a cosine with a given one.

use super::groups::Goal;
use super::neighbours::Neighbours;
use super::prefixes::{Prefixes, Products};
use crate::docs::space::{Hit, Scorer, Space, rounded};
use crate::{Result, Runtime};

/// An index of some rows. They come and go at the end.
pub(super) struct Finder<'a> {
    space: &'a Space,
    threshold: f64,
    is_taken_out: Vec<bool>,
    neighbours: Neighbours,
    /// Of the rows that have been set aside.
    prefixes: Prefixes<'a>,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Probe {
    products: Products,
    candidates: Vec<usize>,
    scorer: Scorer,
}

impl<'a> Finder<'a> {
    /// Only `rows` may be added or asked about. Those that are set aside are not yet in it.
    pub(super) fn new(
        goal: Goal<'a>,
        rows: impl Iterator<Item = usize> + Clone,
        runtime: &Runtime,
    ) -> Result<Self> {
        let neighbours = Neighbours::among(rows.clone(), goal, runtime)?;
        let aside = Vec::from_iter(rows.filter(|&row| neighbours.is_aside(row)));
        Ok(Self {
            space: goal.space,
            threshold: rounded(goal.threshold),
            is_taken_out: vec![false; goal.space.len()],
            neighbours,
            prefixes: Prefixes::new(goal, &aside, runtime)?,
        })
    }

    pub(super) fn is_aside(&self, row: usize) -> bool {
        self.neighbours.is_aside(row)
    }

    /// Whether a row is known to be like no other.
    pub(super) fn is_alone(&self, row: usize) -> bool {
        !self.is_aside(row) && self.neighbours.of(row).next().is_none()
    }

    /// Adds a row that comes after all the others.
    pub(super) fn push(&mut self, row: usize) {
        self.is_taken_out[row] = false;
        if self.neighbours.is_aside(row) {
            self.prefixes.push(row);
        }
    }

    /// Takes out a row. The later ones must be taken out too, in any order.
    pub(super) fn pop(&mut self, row: usize) {
        self.is_taken_out[row] = true;
        if self.neighbours.is_aside(row) {
            self.prefixes.pop(row);
        }
    }

    /// Appends the indexed rows before `limit` that are similar enough to `row`.
    pub(super) fn find(&self, row: usize, limit: usize, probe: &mut Probe, hits: &mut Vec<Hit>) {
        let Probe { products, candidates, scorer } = probe;
        candidates.clear();
        if self.neighbours.is_aside(row) {
            self.prefixes.find(row, limit, products, candidates);
        }
        let others = self.neighbours.of(row).chain([row]);
        candidates.extend(others.filter(|&other| other < limit && !self.is_taken_out[other]));
        if !candidates.is_empty() {
            candidates.sort_unstable();
            candidates.dedup();
            self.space.prefetch(candidates.iter().copied().take(32));
            scorer.load(self.space, self.space.weights(row));
            let scored = candidates.iter().map(|&other| scorer.hit(self.space, other));
            hits.extend(scored.filter(|hit| hit.score >= self.threshold && hit.score > 0.0));
        }
    }
}
