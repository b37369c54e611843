//! One pair with its links, for people to look at.

use super::links::find;
use super::{AlignProblem, Gold, Link, Links, Pairs, Placement};
use crate::plot::{CellGrid, CellMark, Figure};
use crate::{Error, Result, Summary};

/// A pair's words, its links, and its gold links if it has any.
#[derive(Clone, Debug)]
pub struct LinkGrid<'a> {
    /// The pair's index in its corpus.
    pub pair: usize,
    /// The source words and the target words.
    pub words: [Vec<&'a str>; 2],
    /// Its links.
    pub links: &'a [Link],
    /// Its gold links.
    pub gold: Option<&'a [Link]>,
}

impl<'a> LinkGrid<'a> {
    /// What the signs mean where there are gold links.
    pub const LEGEND: &'static str =
        "● sure link  ◐ possible link  × wrong link  ○ sure, but missed  ∘ possible, not linked";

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
        let gold = gold.map(|gold| gold.0.get(pair - first));
        Ok(Self { pair, words: pairs.words(pair), links: links.get(pair - start), gold })
    }

    /// The sign for what joins the two positions, as [`LEGEND`](Self::LEGEND) explains.
    pub fn sign(&self, source: usize, target: usize) -> char {
        let cell = (source as u16, target as u16);
        let is_sure = self.gold.and_then(|gold| find(gold, cell)).map(Link::is_sure);
        match (find(self.links, cell).is_some(), is_sure) {
            (true, Some(false)) => '◐',
            (true, None) if self.gold.is_some() => '×',
            (true, _) => '●',
            (false, Some(true)) => '○',
            (false, Some(false)) => '∘',
            (false, None) => '·',
        }
    }

    /// Its `line`, the words of its `source` and `target`, and its `links`, `sure` and `possible`.
    pub fn summary(&self) -> Summary {
        let lists =
            |cells: Vec<(usize, usize)>| Vec::from_iter(cells.into_iter().map(|(i, j)| vec![i, j]));
        let mut summary = Summary::default();
        summary.fact("line", self.pair + 1);
        summary.fact("source", &*self.words[0]).fact("target", &*self.words[1]);
        summary.fact("links", lists(cells(self.links, false)));
        for (key, only_sure) in [("sure", true), ("possible", false)] {
            summary.fact(key, self.gold.map(|gold| lists(cells(gold, only_sure))));
        }
        summary
    }

    /// As a plot: a dot for each link, on a shade for each gold link.
    pub fn figure(&self) -> Result<Figure> {
        let mut layers = Vec::new();
        if let Some(gold) = self.gold {
            layers.push(("possible".to_owned(), CellMark::LightShade, cells(gold, false)));
            layers.push(("sure".to_owned(), CellMark::DarkShade, cells(gold, true)));
        }
        layers.push(("link".to_owned(), CellMark::Dot, cells(self.links, false)));
        let [rows, columns] =
            self.words.each_ref().map(|words| words.iter().map(|&word| word.to_owned()).collect());
        CellGrid { rows, columns, layers }.draw()
    }
}

fn cells(links: &[Link], only_sure: bool) -> Vec<(usize, usize)> {
    let chosen = links.iter().filter(|link| !only_sure || link.is_sure());
    chosen.map(|link| (link.source.into(), link.target.into())).collect()
}
