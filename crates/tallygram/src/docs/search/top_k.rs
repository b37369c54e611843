//! The documents that may yet be among the best, as far as bounds on their scores tell.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::docs::space::{Hit, Scorer, Space, rounded};

/// Its buffers are reused from search to search.
#[derive(Default)]
pub(super) struct TopK {
    top: usize,
    /// The highest lower bounds so far, as bits, which sort as positive numbers do.
    lower_bounds: BinaryHeap<Reverse<u32>>,
    /// Documents, each after its upper bound.
    candidates: Vec<(f32, u32)>,
    /// A document whose upper bound is lower is out.
    pub(super) cutoff: f32,
    /// How far off a sum of `f32`s can be, as a share of it.
    error: f32,
    scorer: Scorer,
}

impl TopK {
    /// For a query of so many terms.
    pub(super) fn start(&mut self, top: usize, terms: usize) {
        self.lower_bounds.clear();
        self.candidates.clear();
        (self.top, self.cutoff) = (top, f32::MIN_POSITIVE);
        self.error = 8.0 * f32::EPSILON * (terms + 4) as f32;
    }

    /// Says that no lower score is wanted, or that enough documents have this one.
    #[inline]
    pub(super) fn require(&mut self, score: f32) {
        self.cutoff = self.cutoff.max(self.lowered(score));
    }

    /// `slack` is how far the bound can be above the score.
    #[inline]
    pub(super) fn offer(&mut self, document: usize, bound: f32, slack: f32) {
        self.candidates.push((bound, document as u32));
        let least = (self.lowered(bound) - slack).max(0.0).to_bits();
        if self.lower_bounds.len() < self.top {
            self.lower_bounds.push(Reverse(least));
        } else if let Some(mut last) = self.lower_bounds.peek_mut().filter(|last| last.0 < least) {
            last.0 = least;
        }
        if let Some(last) = self.lower_bounds.peek().filter(|_| self.lower_bounds.len() == self.top)
        {
            self.require(f32::from_bits(last.0));
        }
    }

    /// The least that a number can come out as, if it should be this one.
    #[inline]
    fn lowered(&self, number: f32) -> f32 {
        number * (1.0 - self.error) - 1e-11
    }

    /// Scores the candidates exactly, from the highest bound down, until the rest cannot win.
    pub(super) fn finish(&mut self, space: &Space, query: &[(u32, f64)], least: f64) -> Vec<Hit> {
        self.candidates.retain(|&(bound, _)| bound >= self.cutoff);
        space.prefetch(self.candidates.iter().take(32).map(|&(_, document)| document as usize));
        self.candidates.sort_unstable_by_key(|&(bound, _)| Reverse(bound.to_bits()));
        self.scorer.load(space, query.iter().copied());
        let (mut best, least) = (BinaryHeap::<Hit>::new(), rounded(least));
        best.reserve_exact(self.lower_bounds.len() + 1);
        for &(bound, document) in &self.candidates {
            let last = best.peek().filter(|_| best.len() == self.top);
            if last.is_some_and(|last| bound < self.lowered(last.score as f32)) {
                break;
            }
            let hit = self.scorer.hit(space, document as usize);
            if hit.score > 0.0 && hit.score >= least {
                best.push(hit);
            }
            if best.len() > self.top {
                best.pop();
            }
        }
        let mut best = best.into_vec();
        best.sort_unstable();
        best
    }
}
