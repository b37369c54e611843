//! Links between the positions of two sentences.

use std::path::{Path, PathBuf};

use super::ragged::Ragged;
use super::{AlignProblem, Pairs, SOURCE, TARGET};
use crate::{Error, Result};

/// Says that a source token and a target token translate each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The source token's position.
    pub source: u16,
    /// The target token's position.
    pub target: u16,
    /// How sure the model is. A link that was read from a file has 1.
    pub probability: f32,
}

impl Link {
    /// A link that is certain.
    pub fn new(source: u16, target: u16) -> Self {
        Self { source, target, probability: 1.0 }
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

    /// Appends links as `0-0 1-2`.
    #[doc(hidden)]
    pub fn push_all(links: &[Self], text: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        for (index, link) in links.iter().enumerate() {
            text.extend_from_slice(if index > 0 { b" " } else { b"" });
            text.extend_from_slice(digits.format(link.source).as_bytes());
            text.push(b'-');
            text.extend_from_slice(digits.format(link.target).as_bytes());
        }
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

    /// Adds a pair. Its links may come in any order, and one that comes twice counts once.
    pub fn push(&mut self, links: &mut Vec<Link>) {
        links.sort_by_key(Link::cell);
        links.dedup_by_key(|link| link.cell());
        self.rows.push(links.drain(..));
    }

    /// What messages call them.
    pub(super) fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("the links"))
    }

    /// The error for other links that should be for as many pairs.
    pub(super) fn out_of_step(&self, other: &Self) -> Error {
        let (lines, other_lines) = (self.len() as u64, other.len() as u64);
        AlignProblem::LengthsDiffer {
            lines,
            other: other.name().display().to_string(),
            other_lines,
        }
        .in_file(self.name())
    }

    /// How many pairs there are up to the last that has a link.
    pub(super) fn filled(&self) -> usize {
        self.len() - self.blank_at_end()
    }

    /// How many pairs at the end have no links.
    pub(super) fn blank_at_end(&self) -> usize {
        self.iter().rev().take_while(|links| links.is_empty()).count()
    }

    /// Where they may start among so many lines, the last `blank` of which are, from the likeliest
    /// place on. A blank line at the end of either file may be a pair, or an editor's doing.
    pub(super) fn starts(
        &self,
        lines: usize,
        blank: usize,
        placement: Placement,
    ) -> impl Iterator<Item = usize> {
        let last = lines.saturating_sub(self.filled());
        let (likeliest, others) = match placement {
            Placement::First => (0, 0..0),
            Placement::Last => (
                lines.saturating_sub(self.len()),
                last.saturating_sub(blank + self.blank_at_end())..last + 1,
            ),
        };
        [likeliest].into_iter().chain(others.filter(move |&start| start != likeliest))
    }

    /// The index among `pairs` of the first that these links describe, all within their sentences.
    pub(super) fn locate(&self, pairs: &Pairs, placement: Placement) -> Result<usize> {
        if self.filled() > pairs.len() {
            let (lines, other_lines) = (self.len() as u64, pairs.len() as u64);
            let problem =
                AlignProblem::LengthsDiffer { lines, other: "the text".into(), other_lines };
            return Err(problem.in_file(self.name()));
        }
        let blank = (0..pairs.len()).rev().take_while(|&pair| pairs.cells(pair) == 0).count();
        let fit = |first| self.check_within(pairs, first).map(|()| first);
        let mut fits = self.starts(pairs.len(), blank, placement).map(fit);
        let likeliest = fits.next().expect("there is a likeliest start");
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
