//! One pair with its links, for people to look at.

use super::links::find;
use super::{AlignProblem, Gold, Link, Links, Pairs, Placement};
use crate::plot::{CellGrid, CellMark, Figure};
use crate::{Error, Result, Summary};

/// What there is between a source word and a target word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Whether the two are linked.
    pub is_linked: bool,
    /// Whether a sure gold link joins them.
    pub is_sure: bool,
    /// Whether a sure or a possible gold link joins them.
    pub is_possible: bool,
}

/// A pair's words, its links, and its gold links if it has any.
#[derive(Clone, Debug)]
pub struct LinkGrid<'a> {
    /// The pair's index in its corpus.
    pub pair: usize,
    /// The source words and the target words.
    pub words: [Vec<&'a str>; 2],
    /// Its links.
    pub links: &'a [Link],
    /// Its sure gold links, and all its gold links.
    pub gold: Option<[&'a [Link]; 2]>,
}

impl<'a> LinkGrid<'a> {
    /// Of the pair with the given index. By default, the first that has gold links, or else links.
    /// Links and gold links for fewer pairs than there are describe those that `placement` says.
    pub fn of(
        pairs: &'a Pairs,
        pair: Option<usize>,
        links: &'a Links,
        gold: Option<&'a Gold>,
        placement: Placement,
    ) -> Result<Self> {
        let (start, described) =
            match gold.map(|gold| gold.compare(links, placement)).transpose()? {
                Some(comparison) => (comparison.locate(pairs)?, comparison.pairs()),
                None => (links.locate(pairs, placement)?, 0..links.len()),
            };
        let (first, end) = (start + described.start, pairs.len().min(start + described.end));
        let pair = pair.unwrap_or(first);
        if first >= end {
            return Err(AlignProblem::NoLinks.in_file(links.name()));
        }
        if !(first..end).contains(&pair) {
            let kind = if gold.is_some() { "gold links" } else { "links" };
            return Err(Error::option(
                "line",
                format!("the {kind} are for lines {} to {end}", first + 1),
            ));
        }
        let gold =
            gold.map(|gold| [&gold.sure, &gold.possible].map(|links| links.get(pair - first)));
        Ok(Self { pair, words: pairs.words(pair), links: links.get(pair - start), gold })
    }

    /// What joins the two positions.
    pub fn verdict(&self, source: usize, target: usize) -> Verdict {
        let has = |links| find(links, (source as u16, target as u16)).is_some();
        let [is_sure, is_possible] = self.gold.unwrap_or_default().map(has);
        Verdict { is_linked: has(self.links), is_sure, is_possible }
    }

    /// Its `line`, the words of its `source` and `target`, and its `links`, `sure` and `possible`.
    pub fn summary(&self) -> Summary {
        let cells = |links: &[Link]| {
            Vec::from_iter(
                links.iter().map(|link| vec![u32::from(link.source), link.target.into()]),
            )
        };
        let mut summary = Summary::default();
        summary.fact("line", self.pair + 1);
        summary.fact("source", &*self.words[0]).fact("target", &*self.words[1]);
        summary.fact("links", cells(self.links));
        for (kind, key) in ["sure", "possible"].into_iter().enumerate() {
            summary.fact(key, self.gold.map(|gold| cells(gold[kind])));
        }
        summary
    }

    /// As a plot: a dot for each link, on a shade for each gold link.
    pub fn figure(&self) -> Result<Figure> {
        let cells = |links: &[Link]| {
            Vec::from_iter(links.iter().map(|l| (l.source.into(), l.target.into())))
        };
        let mut layers = Vec::new();
        if let Some([sure, possible]) = self.gold {
            layers.push(("possible".to_owned(), CellMark::LightShade, cells(possible)));
            layers.push(("sure".to_owned(), CellMark::DarkShade, cells(sure)));
        }
        layers.push(("link".to_owned(), CellMark::Dot, cells(self.links)));
        let [rows, columns] =
            self.words.each_ref().map(|words| words.iter().map(|&word| word.to_owned()).collect());
        CellGrid { rows, columns, layers }.draw()
    }
}
