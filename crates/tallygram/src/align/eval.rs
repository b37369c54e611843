//! Measures links against those that people made (Och and Ney 2003).

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::links::find;
use super::{Link, Links, Pairs, SOURCE};
use crate::{Problem, Result};

/// The least frequency of each class of source words.
const FREQUENCIES: [u64; 7] = [1, 2, 3, 6, 21, 101, 1001];

/// Reference links, some sure and some only possible, for some of the pairs of a corpus.
#[derive(Clone, Debug)]
pub struct Gold {
    pub(super) sure: Links,
    /// With the sure ones.
    pub(super) possible: Links,
}

/// Which pairs of a corpus the gold links describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    /// The last ones, as when the gold text is appended to the training text.
    #[default]
    Last,
    /// The first ones.
    First,
}

/// Counts of links, summed over the pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accuracy {
    /// Those that were proposed.
    pub links: u64,
    /// The gold links that are sure.
    pub sure: u64,
    /// The proposed ones that are sure.
    pub sure_found: u64,
    /// The proposed ones that are sure or possible.
    pub possible_found: u64,
}

impl Accuracy {
    /// The share of the proposed links that are sure or possible. NaN if there are none.
    pub fn precision(&self) -> f64 {
        self.possible_found as f64 / self.links as f64
    }

    /// The share of the sure links that were proposed. NaN if there are none.
    pub fn recall(&self) -> f64 {
        self.sure_found as f64 / self.sure as f64
    }

    /// The alignment error rate, from 0 to 1.
    pub fn aer(&self) -> f64 {
        1.0 - (self.sure_found + self.possible_found) as f64 / (self.links + self.sure) as f64
    }
}

/// The links of the source words that are about as frequent as each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrequencyClass {
    /// How often such a word occurs in the whole corpus.
    pub frequency: RangeInclusive<u64>,
    /// How often they occur in the gold pairs.
    pub occurrences: u64,
    /// The counts of their links.
    pub accuracy: Accuracy,
}

impl Gold {
    /// From each pair's sure links and its possible ones. `name` is for messages.
    pub fn new(sure: Links, possible: &Links, name: &Path) -> Result<Self> {
        let (mut all, mut row) =
            (Links { file: Some(name.to_owned()), ..Links::default() }, Vec::new());
        if possible.len() > sure.len() {
            return Err(sure.out_of_step(possible));
        }
        if sure.count() + possible.count() == 0 {
            return Err(Problem::NoLinks.in_file(name));
        }
        for (pair, sure) in sure.iter().enumerate() {
            row.extend(sure.iter().chain(if pair < possible.len() {
                possible.get(pair)
            } else {
                &[]
            }));
            all.push(&mut row);
        }
        let is_at_start = |link: &Link| link.source == 0 || link.target == 0;
        if all.filled() >= 10 && !all.iter().flatten().any(is_at_start) && all.count() >= 100 {
            return Err(Problem::GoldFromOne.in_file(name));
        }
        Ok(Self { sure, possible: all })
    }

    /// Which of `links` it describes. Given the pairs themselves, it checks that every gold link
    /// lies within its sentences. It is an error if it plainly describes others.
    pub fn locate(
        &self,
        links: &Links,
        pairs: Option<&Pairs>,
        placement: Placement,
    ) -> Result<Range<usize>> {
        let (all, filled) = (self.possible.len(), self.possible.filled());
        let Some(last) = links.len().checked_sub(filled) else {
            let problem = Problem::TooMuchGold { gold: filled, pairs: links.len() };
            return Err(problem.in_file(self.possible.name()));
        };
        let from =
            |first: usize| first..first + if first + all == links.len() { all } else { filled };
        let found = |&first: &usize| self.accuracy_of(links, from(first)).possible_found;
        // A blank line at the end of either file may be a pair without links, or an editor's doing.
        // Under the wrong reading, next to no links match. The last of equals wins.
        let earliest = last.saturating_sub(links.blank_at_end() + self.possible.blank_at_end());
        let readings = (earliest..=last).chain(links.len().checked_sub(all));
        let first = if placement == Placement::First {
            0
        } else {
            readings.max_by_key(found).unwrap_or(last)
        };
        let mut others = (first.saturating_sub(3)..=last.min(first + 3)).chain([0, last]);
        let plainly_more = 2 * found(&first) + 50;
        if let Some(better) = others.find(|other| found(other) > plainly_more) {
            let problem = Problem::GoldMisplaced { taken: first + 1, better: better + 1 };
            return Err(problem.in_file(self.possible.name()));
        }
        pairs.map_or(Ok(()), |pairs| self.possible.check_within(pairs, first))?;
        Ok(from(first))
    }

    /// How well `links` match. The pairs, if given, must be those that they link.
    pub fn accuracy(
        &self,
        links: &Links,
        pairs: Option<&Pairs>,
        placement: Placement,
    ) -> Result<Accuracy> {
        Ok(self.accuracy_of(links, self.locate(links, pairs, placement)?))
    }

    /// The same, by how often the source word occurs in `corpus`, from the rarest words up.
    /// `links` are those of the whole corpus, or of the gold pairs alone.
    pub fn by_frequency(
        &self,
        links: &Links,
        corpus: &Pairs,
        placement: Placement,
    ) -> Result<Vec<FrequencyClass>> {
        let start = links.locate(corpus, placement)?;
        let described = self.locate(links, None, placement)?;
        let first = described.start;
        self.possible.check_within(corpus, start + first)?;
        let mut counts = vec![0; corpus.types()[SOURCE]];
        corpus.sentences[SOURCE].items.iter().for_each(|&word| counts[word as usize] += 1);
        let class_of =
            |word: u32| FREQUENCIES.partition_point(|&least| least <= counts[word as usize]) - 1;
        let (mut occurrences, mut accuracies) =
            ([0; FREQUENCIES.len()], [Accuracy::default(); FREQUENCIES.len()]);
        for pair in 0..described.len().min(corpus.len() - start - first) {
            let words = corpus.sentences[SOURCE].row(start + first + pair);
            words.iter().for_each(|&word| occurrences[class_of(word)] += 1);
            let class = |link: &Link| class_of(words[usize::from(link.source)]);
            self.tally(pair, links.get(first + pair), &mut accuracies, class);
        }
        let class = |index: usize| FrequencyClass {
            frequency: FREQUENCIES[index]
                ..=FREQUENCIES.get(index + 1).map_or(u64::MAX, |next| next - 1),
            occurrences: occurrences[index],
            accuracy: accuracies[index],
        };
        Ok((0..FREQUENCIES.len()).filter(|&index| occurrences[index] > 0).map(class).collect())
    }

    fn accuracy_of(&self, links: &Links, described: Range<usize>) -> Accuracy {
        let mut total = [Accuracy::default()];
        for (pair, links) in described.map(|pair| links.get(pair)).enumerate() {
            self.tally(pair, links, &mut total, |_| 0);
        }
        total[0]
    }

    fn tally(
        &self,
        pair: usize,
        links: &[Link],
        classes: &mut [Accuracy],
        class: impl Fn(&Link) -> usize,
    ) {
        let (sure, possible) = (self.sure.get(pair), self.possible.get(pair));
        sure.iter().for_each(|link| classes[class(link)].sure += 1);
        for link in links {
            let accuracy = &mut classes[class(link)];
            accuracy.links += 1;
            accuracy.sure_found += u64::from(find(sure, link.cell()).is_some());
            accuracy.possible_found += u64::from(find(possible, link.cell()).is_some());
        }
    }
}

impl Links {
    /// The index among `pairs` of the first that these links describe, all within their sentences.
    pub fn locate(&self, pairs: &Pairs, placement: Placement) -> Result<usize> {
        let Some(last) = pairs.len().checked_sub(self.filled()) else {
            let (lines, other_lines) = (self.len() as u64, pairs.len() as u64);
            return Err(Problem::LengthsDiffer { lines, other: "the text".into(), other_lines }
                .in_file(self.name()));
        };
        if placement == Placement::First {
            return self.check_within(pairs, 0).map(|()| 0);
        }
        // Blank lines at the end of either file leave a few places, of which one fits.
        let empty = (0..pairs.len()).rev().take_while(|&pair| pairs.cells(pair) == 0).count();
        let mut places = last.saturating_sub(empty + self.blank_at_end())..=last;
        let likeliest = pairs.len().saturating_sub(self.len());
        self.check_within(pairs, likeliest).map(|()| likeliest).or_else(|error| {
            places.find(|&first| self.check_within(pairs, first).is_ok()).ok_or(error)
        })
    }
}
