//! A dictionary: for each word, its translations and their probabilities.

use foldhash::HashMap;

use super::aligner::Model;
use super::pairs::{spelling, spellings};
use super::{Aligner, Direction, Links, Pairs, Placement, SOURCE, WordCount};
use crate::ragged::Ragged;
use crate::records::{Cell, Column, Listing, Style};
use crate::stats::{Conditional, CountTable, Estimator, Labels, estimate};
use crate::text::Vocabulary;
use crate::{Error, Result};

/// One entry of a [`Lexicon`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Translation<'a> {
    /// The word that is translated. None stands for NULL, which generates the unlinked words.
    pub word: Option<&'a str>,
    /// Its translation.
    pub translation: &'a str,
    /// t(translation | word)
    pub probability: f64,
    /// How many links join the two, or are expected to.
    pub count: f64,
}

/// Which entries a [`Lexicon`] has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LexiconOptions {
    /// `Reverse` translates target words. By default it is source words, unless the model has only
    /// the reverse direction.
    pub direction: Option<Direction>,
    /// The most translations of one word.
    pub top: Option<usize>,
    /// Leaves out the translations that are less probable.
    pub min_probability: f64,
    /// Leaves out those with fewer links.
    pub min_count: f64,
}

impl LexiconOptions {
    /// The side whose words are translated, by a model that has the given directions.
    fn side(&self, trained: Direction) -> Result<usize> {
        if !(0.0..=1.0).contains(&self.min_probability) {
            return Err(Error::option("min-probability", "it must be from 0 to 1"));
        }
        match self.direction.unwrap_or(trained) {
            Direction::Both if self.direction.is_some() => {
                Err(Error::option("direction", "choose forward or reverse"))
            }
            chosen if trained == Direction::Both || chosen == trained => Ok(chosen.given()[0]),
            _ => Err(Error::option(
                "direction",
                format!("the model was trained only in the {trained} one"),
            )),
        }
    }
}

/// Pairs with links that were made elsewhere.
#[derive(Clone, Copy)]
pub struct LinkedPairs<'a> {
    /// The text.
    pub pairs: &'a Pairs,
    /// The links of all the pairs, or of some.
    pub links: &'a Links,
    /// Which pairs those are.
    pub placement: Placement,
}

impl LinkedPairs<'_> {
    /// How often each word of a side is linked to each of the other. Rows and columns go by id.
    fn table(&self, side: usize) -> Result<CountTable> {
        let (first, mut counts) =
            (self.links.locate(self.pairs, self.placement)?, HashMap::<_, f64>::default());
        for (pair, links) in (first..self.pairs.len()).zip(self.links.iter()) {
            let [source, target] = self.pairs.get(pair);
            for link in links {
                *counts
                    .entry([source[usize::from(link.source)], target[usize::from(link.target)]])
                    .or_default() += 1.0;
            }
        }
        let labels =
            |side: usize| Labels::distinct(spellings(self.pairs.vocabularies[side].view()));
        let cell = |(words, n): ([u32; 2], _)| (words[side] as usize, words[1 - side] as usize, n);
        Ok(CountTable::of_cells(
            labels(side),
            labels(1 - side),
            counts.into_iter().map(cell).collect(),
        ))
    }
}

/// How counted links become probabilities.
#[derive(Clone, Copy, Default)]
pub struct Smoothing<'a> {
    /// By default the maximum-likelihood estimate, or what `alpha` or `dev` suggests.
    pub estimator: Option<Estimator>,
    /// The pseudo-count of the estimators with a prior, 1 by default.
    pub alpha: Option<f64>,
    /// Other pairs, for the held-out estimator.
    pub dev: Option<LinkedPairs<'a>>,
}

impl Smoothing<'_> {
    fn estimator(&self) -> Result<Estimator> {
        let (has_alpha, has_dev) = (self.alpha.is_some(), self.dev.is_some());
        let estimator = self.estimator.unwrap_or(Estimator::suggested(has_alpha, has_dev));
        if has_alpha && !matches!(estimator, Estimator::PosteriorMean | Estimator::Map) {
            return Err(Error::option("alpha", "it is for posterior-mean and map"));
        }
        if has_dev != (estimator == Estimator::HeldOut) {
            return Err(Error::option("dev", "held-out needs it, and nothing else does"));
        }
        Ok(estimator)
    }
}

/// The pairs of words that were linked at all.
pub struct Lexicon<'a> {
    /// The words that are translated, and their translations.
    vocabularies: [Vocabulary<'a>; 2],
    /// By word, each translation with its probability. A row past the words is NULL's.
    rows: Ragged<(WordCount, f64)>,
    options: LexiconOptions,
}

impl<'a> Lexicon<'a> {
    /// That of a trained model. The HMMs' is in lower case, and has each word's links in proportion.
    pub fn of_model(aligner: &'a Aligner, options: LexiconOptions) -> Result<Self> {
        let trained = if matches!(aligner.model, Model::Hmm(_)) {
            Direction::Both
        } else {
            aligner.options.direction
        };
        let side = options.side(trained)?;
        let vocabularies = [side, 1 - side].map(|side| aligner.vocabularies()[side]);
        let words = vocabularies[0].len() + 2;
        let rows = match &aligner.model {
            Model::Classic(model) => {
                let entries = model.directions[side].iter().flat_map(|model| {
                    let rows = model.rows.iter().zip(0..);
                    rows.flat_map(move |(row, word)| {
                        row.iter().map(move |&entry| {
                            (entry.word, (WordCount { word, ..entry }, model.probability(entry)))
                        })
                    })
                });
                Ragged::grouped(words, entries)
            }
            Model::Hmm(model) => {
                let entries = model.evidence.links.rows().zip(0..).flat_map(|(row, source)| {
                    row.iter().map(move |&entry| match side {
                        SOURCE => (source, (entry, 0.0)),
                        _ => (entry.word, (WordCount { word: source, ..entry }, 0.0)),
                    })
                });
                let mut rows = Ragged::grouped(words, entries);
                rows.for_each_row_mut(|row| {
                    let total = row.iter().map(|(entry, _)| f64::from(entry.count)).sum();
                    row.iter_mut().for_each(|(entry, share)| {
                        *share = estimate::mle(entry.count.into(), total)
                    });
                });
                rows
            }
        };
        Ok(Self { vocabularies, rows, options })
    }

    /// Model 0: the links are given, so each word's translations are a row of a count table.
    pub fn of_links(
        linked: LinkedPairs<'a>,
        smoothing: Smoothing,
        options: LexiconOptions,
    ) -> Result<Self> {
        let side = options.side(Direction::Both)?;
        let (estimator, alpha) = (smoothing.estimator()?, smoothing.alpha.unwrap_or(1.0));
        let vocabularies = [side, 1 - side].map(|side| linked.pairs.vocabularies[side].view());
        let mut table = linked.table(side)?;
        let held_out = smoothing
            .dev
            .map(|linked| linked.table(side))
            .transpose()?
            .map(|other| table.align(&other));
        let conditional = Conditional::new(&table, estimator, alpha, held_out.as_ref())?;
        let entry = |(row, column, count): (usize, usize, f64)| {
            let entry = WordCount { word: column as u32, count: count as f32 };
            Some((row as u32, (entry, conditional.of_count(row, count)?)))
        };
        let entries = Vec::from_iter(table.cells().filter_map(entry));
        Ok(Self {
            vocabularies,
            rows: Ragged::grouped(vocabularies[0].len(), entries.iter().copied()),
            options,
        })
    }

    /// Word by word in the order of their bytes, with NULL first, and the likeliest translation first.
    pub fn entries(&self) -> impl Iterator<Item = Translation<'a>> {
        self.order().into_iter().flat_map(|id| self.row(id))
    }

    /// A row for each of the [`entries`](Self::entries).
    pub fn listing(&self) -> Listing<'_> {
        let (texts, numbers) = (["word", "translation"], ["probability", "count"]);
        let columns = texts.map(Column::text).into_iter().chain(numbers.map(Column::number));
        let order = self.order();
        let listing = Listing::new(columns, order.len(), move |at, rows| {
            for Translation { word, translation, probability, count } in self.row(order[at]) {
                let word = word.map_or(Cell::Null, Cell::Text);
                rows.push([
                    word,
                    Cell::Text(translation),
                    Cell::Number(probability),
                    Cell::Amount(count),
                ]);
            }
        });
        listing.styled(Style::Tabs).rows_each(self.rows.items.len() / self.rows.len().max(1))
    }

    fn word(&self, id: usize) -> Option<&'a str> {
        (id < self.vocabularies[0].len()).then(|| spelling(self.vocabularies[0], id as u32))
    }

    fn order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.rows.len());
        order.sort_by_cached_key(|&id| self.word(id));
        order
    }

    fn row(&self, id: usize) -> Vec<Translation<'a>> {
        let (LexiconOptions { top, min_probability, min_count, .. }, word) =
            (self.options, self.word(id));
        let kept = self.rows.row(id).iter().filter(|(entry, probability)| {
            *probability >= min_probability && f64::from(entry.count) >= min_count
        });
        let mut row = Vec::from_iter(kept.map(|&(entry, probability)| Translation {
            word,
            translation: spelling(self.vocabularies[1], entry.word),
            probability,
            count: entry.count.into(),
        }));
        row.sort_unstable_by(|a, b| {
            b.probability.total_cmp(&a.probability).then(a.translation.cmp(b.translation))
        });
        row.truncate(top.unwrap_or(usize::MAX));
        row
    }
}
