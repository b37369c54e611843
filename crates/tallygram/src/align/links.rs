//! Links between the positions of two sentences.

use std::path::{Path, PathBuf};

use super::{AlignProblem, Pairs, SOURCE, TARGET};
use crate::ragged::Ragged;
use crate::{Error, Result};

/// Says that a source token and a target token translate each other.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
pub struct Link {
    /// The source token's position.
    pub source: u16,
    /// The target token's position.
    pub target: u16,
    /// How sure the model is. A link from a file has 1, or 0 if it is marked as only possible.
    pub probability: f32,
}

impl Link {
    /// A link that is certain.
    pub fn new(source: u16, target: u16) -> Self {
        Self { source, target, probability: 1.0 }
    }

    /// A gold link.
    pub(super) fn marked((source, target): (u16, u16), is_sure: bool) -> Self {
        Self { source, target, probability: is_sure.into() }
    }

    /// Whether a gold link is sure, and not only possible.
    pub(super) fn is_sure(&self) -> bool {
        self.probability > 0.0
    }

    /// The two positions, by which links are sorted.
    pub fn cell(&self) -> (u16, u16) {
        (self.source, self.target)
    }

    /// The link that a direction makes from a token that it was given to one that it generated.
    pub(super) fn directed(direction: usize, given: u16, generated: u16, probability: f32) -> Self {
        let (source, target) =
            if direction == SOURCE { (given, generated) } else { (generated, given) };
        Self { source, target, probability }
    }
}

/// Which pairs of a corpus are described by links for only some, such as gold links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    /// The last ones, as when the gold text is appended to the training text.
    #[default]
    Last,
    /// The first ones.
    First,
}

/// The links of each of a run of pairs, sorted by source position and then target position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    pub(super) rows: Ragged<Link>,
    /// That which they were read from.
    pub(super) file: Option<PathBuf>,
}

impl Links {
    /// How many pairs there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many links there are in all.
    pub fn count(&self) -> usize {
        self.rows.items.len()
    }

    /// The links of a pair, which must exist.
    pub fn get(&self, pair: usize) -> &[Link] {
        self.rows.row(pair)
    }

    /// The links of each pair in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Link]> + DoubleEndedIterator {
        self.rows.rows()
    }

    /// Adds a pair. Its links may come in any order, and of two alike the surer counts.
    pub fn push(&mut self, links: &mut Vec<Link>) {
        links.sort_by_key(Link::cell);
        links.dedup_by(|second, first| {
            let is_alike = first.cell() == second.cell();
            first.probability =
                first.probability.max(if is_alike { second.probability } else { 0.0 });
            is_alike
        });
        self.rows.push(links.drain(..));
    }

    /// What messages call them.
    pub(super) fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("the links"))
    }

    /// The error for another file that should have as many lines.
    pub(super) fn out_of_step(&self, other: impl AsRef<Path>, other_lines: usize) -> Error {
        let (lines, other_lines) = (self.len() as u64, other_lines as u64);
        let other = other.as_ref().display().to_string();
        AlignProblem::LengthsDiffer { lines, other, other_lines }.in_file(self.name())
    }

    /// How many pairs there are up to the last that has a link.
    pub(super) fn filled(&self) -> usize {
        self.iter().rposition(|links| !links.is_empty()).map_or(0, |last| last + 1)
    }

    /// Where they may start among so many lines, from the likeliest place on, or nowhere if they
    /// are too many. A blank line at the end of either file may be a pair, or an editor's doing.
    pub(super) fn starts(
        &self,
        lines: usize,
        is_blank: impl Fn(usize) -> bool,
        placement: Placement,
    ) -> Vec<usize> {
        let Some(last) = lines.checked_sub(self.filled()) else { return Vec::new() };
        if placement == Placement::First {
            return vec![0];
        }
        let likeliest = lines.saturating_sub(self.len());
        let blank = (0..lines).rev().take_while(|&line| is_blank(line)).count();
        let others = (likeliest.saturating_sub(blank)..=last).filter(|&start| start != likeliest);
        [likeliest].into_iter().chain(others).collect()
    }

    /// The index among `pairs` of the first that these links describe, all within their sentences.
    pub(super) fn locate(&self, pairs: &Pairs, placement: Placement) -> Result<usize> {
        let starts = self.starts(pairs.len(), |pair| pairs.cells(pair) == 0, placement);
        let mut fits = starts.into_iter().map(|at| self.check_within(pairs, at).map(|()| at));
        let likeliest =
            fits.next().unwrap_or_else(|| Err(self.out_of_step("the text", pairs.len())));
        likeliest.or_else(|error| fits.find_map(Result::ok).ok_or(error))
    }

    /// Checks that the links lie within the pairs from `first` on.
    pub(super) fn check_within(&self, pairs: &Pairs, first: usize) -> Result<()> {
        for (index, links) in self.iter().enumerate().filter(|(_, links)| !links.is_empty()) {
            let pair = first + index;
            let lengths =
                if pair < pairs.len() { pairs.get(pair).map(<[u32]>::len) } else { [0, 0] };
            let is_outside = |link: &&Link| {
                usize::from(link.source) >= lengths[SOURCE]
                    || usize::from(link.target) >= lengths[TARGET]
            };
            if let Some(link) = links.iter().find(is_outside) {
                let problem = AlignProblem::LinkOutside {
                    link: link.cell(),
                    own: index + 1,
                    line: pair + 1,
                    lengths,
                };
                return Err(problem.in_file(self.name()));
            }
        }
        Ok(())
    }
}

/// The link between the two positions, among the sorted links of a pair.
pub(super) fn find(links: &[Link], cell: (u16, u16)) -> Option<&Link> {
    links.binary_search_by_key(&cell, Link::cell).ok().map(|at| &links[at])
}
