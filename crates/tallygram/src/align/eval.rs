//! Measures links against those that people made (Och and Ney 2003).

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::links::find;
use super::{AlignProblem, Link, Links, Pairs, Placement, SOURCE};
use crate::records::{Cell, Column, Listing};
use crate::report::figures::grouped;
use crate::{Error, Result, Runtime, Setting, Summary, message};

/// The least frequency of each class of source words.
const FREQUENCIES: [u64; 7] = [1, 2, 3, 6, 21, 101, 1001];
/// If so many links, in so many pairs, have no position 0, they count from 1.
const PLAINLY_FROM_ONE: (usize, usize) = (100, 10);

/// Reference links, some sure and some only possible, for some of the pairs of a corpus.
#[derive(Clone, Debug)]
pub struct Gold(pub(super) Links);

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
    pub(super) const KEYS: [&str; 3] = ["precision", "recall", "aer"];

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

    /// The `precision`, `recall` and `aer`.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for ((key, share), cell) in Self::KEYS.into_iter().zip(self.shares()).zip(self.cells()) {
            summary.add(key, share, cell);
        }
        summary
    }

    fn shares(&self) -> [f64; 3] {
        [self.precision(), self.recall(), self.aer()]
    }

    pub(super) fn cells(&self) -> [Cell<'static>; 3] {
        self.shares().map(|share| if share.is_nan() { Cell::Null } else { Cell::Percent(share) })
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

impl FrequencyClass {
    /// A row for each class.
    pub fn listing(classes: &[Self]) -> Listing<'_> {
        let columns = [
            Column::text("frequency"),
            Column::count("occurrences"),
            Column::count("links"),
            Column::number("links per occurrence"),
        ];
        let columns = columns.into_iter().chain(Accuracy::KEYS.map(Column::number));
        Listing::new(columns, classes.len(), |class, rows| {
            let Self { ref frequency, occurrences, accuracy } = classes[class];
            let name = match frequency.clone().into_inner() {
                (least, u64::MAX) => format!("{least}+"),
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("{least}-{most}"),
            };
            let each = Cell::Rounded(accuracy.links as f64 / occurrences as f64, 3);
            let counts =
                [Cell::Text(&name), Cell::Count(occurrences), Cell::Count(accuracy.links), each];
            rows.push(counts.into_iter().chain(accuracy.cells()));
        })
    }
}

impl Gold {
    /// From each pair's sure links and its possible ones, counted from 0. `name` is for messages.
    pub fn new(sure: Links, possible: &Links, name: &Path) -> Result<Self> {
        if possible.len() > sure.len() {
            return Err(sure.out_of_step(possible.name(), possible.len()));
        }
        let mut all = Links { file: Some(name.to_owned()), ..Links::default() };
        for (sure, possible) in sure.iter().zip(possible.iter().chain(std::iter::repeat(&[][..]))) {
            let sure = sure.iter().map(|link| Link::marked(link.cell(), true));
            let possible = possible.iter().map(|link| Link::marked(link.cell(), false));
            all.push(&mut sure.chain(possible).collect());
        }
        Self::of(all)
    }

    pub(super) fn of(links: Links) -> Result<Self> {
        if links.count() == 0 {
            Err(AlignProblem::NoLinks.in_file(links.name()))
        } else {
            Ok(Self(links))
        }
    }

    /// The same links, whose positions were counted from 0 or from 1. If that is not said, it is 1
    /// where many links have no position 0.
    pub fn counted_from(mut self, first: Option<u16>, runtime: &Runtime) -> Result<Self> {
        let all = &self.0;
        let has_zero = all.iter().flatten().any(|link| link.source == 0 || link.target == 0);
        let is_plain = all.count() >= PLAINLY_FROM_ONE.0 && all.filled() >= PLAINLY_FROM_ONE.1;
        let is_from_one = first.map_or(is_plain && !has_zero, |first| first == 1);
        match first {
            Some(2..) => return Err(Error::option("gold-from", "it must be 0 or 1")),
            Some(1) if has_zero => return Err(AlignProblem::GoldHasZero.in_file(all.name())),
            None if !has_zero => runtime.note(message!(
                "no gold link has a position 0. They are taken to count from {}; if not, use {}",
                u8::from(is_from_one),
                Setting::any("gold_from")
            )),
            _ => {}
        }
        for link in self.0.rows.items.iter_mut().filter(|_| is_from_one) {
            (link.source, link.target) = (link.source - 1, link.target - 1);
        }
        Ok(self)
    }

    /// Finds which of `links` it describes. It is an error if it plainly describes others.
    pub fn compare<'a>(&'a self, links: &'a Links, placement: Placement) -> Result<Comparison<'a>> {
        if links.is_empty() {
            return Err(AlignProblem::NoLinks.in_file(links.name()));
        }
        let (all, filled) = (self.0.len(), self.0.filled());
        let from = |first: usize| {
            let described = first..first + if first + all == links.len() { all } else { filled };
            Comparison { gold: self, links, placement, described }
        };
        let found = |&first: &usize| from(first).accuracy().possible_found;
        // From a wrong start, next to no links match.
        let starts = self.0.starts(links.len(), |pair| links.get(pair).is_empty(), placement);
        let Some(first) = starts.into_iter().min_by_key(|first| Reverse(found(first))) else {
            let problem = AlignProblem::TooMuchGold { gold: filled, pairs: links.len() };
            return Err(problem.in_file(self.0.name()));
        };
        let last = links.len() - filled;
        let mut others = (first.saturating_sub(3)..=last.min(first + 3)).chain([0, last]);
        let plainly_more = 2 * found(&first) + 50;
        if let Some(better) = others.find(|other| found(other) > plainly_more) {
            let problem = AlignProblem::GoldMisplaced { taken: first + 1, better: better + 1 };
            return Err(problem.in_file(self.0.name()));
        }
        Ok(from(first))
    }
}

/// Links, with the gold links of some of their pairs.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    gold: &'a Gold,
    links: &'a Links,
    placement: Placement,
    described: Range<usize>,
}

impl Comparison<'_> {
    /// The pairs that have gold links, by their indices among the links.
    pub fn pairs(&self) -> Range<usize> {
        self.described.clone()
    }

    /// How well the links match.
    pub fn accuracy(&self) -> Accuracy {
        let mut total = [Accuracy::default()];
        (0..self.described.len()).for_each(|pair| self.count(pair, &mut total, |_| 0));
        total[0]
    }

    /// The pairs that were compared, their links, and how well those match.
    pub fn summary(&self) -> Summary {
        let (Range { start, end }, accuracy) = (self.pairs(), self.accuracy());
        let shown = format!("{} (lines {} to {end})", grouped((end - start) as u64), start + 1);
        let mut summary = Summary::default();
        summary.add("pairs", end - start, shown);
        summary.count("links", accuracy.links).count("sure_links", accuracy.sure);
        summary.append(accuracy.summary());
        summary
    }

    /// How well they match, by how often the source word occurs in `corpus`, from the rarest words
    /// up. The links may be those of the whole corpus, or of the gold pairs alone.
    pub fn by_frequency(&self, corpus: &Pairs) -> Result<Vec<FrequencyClass>> {
        let first = self.locate(corpus)? + self.described.start;
        let mut counts = vec![0; corpus.types()[SOURCE]];
        corpus.sentences[SOURCE].items.iter().for_each(|&word| counts[word as usize] += 1);
        let class_of =
            |word: u32| FREQUENCIES.partition_point(|&least| least <= counts[word as usize]) - 1;
        let (mut occurrences, mut accuracies) =
            ([0; FREQUENCIES.len()], [Accuracy::default(); FREQUENCIES.len()]);
        for pair in 0..self.described.len().min(corpus.len() - first) {
            let words = corpus.sentences[SOURCE].row(first + pair);
            words.iter().for_each(|&word| occurrences[class_of(word)] += 1);
            self.count(pair, &mut accuracies, |link| class_of(words[usize::from(link.source)]));
        }
        let class = |index: usize| FrequencyClass {
            frequency: FREQUENCIES[index]
                ..=FREQUENCIES.get(index + 1).map_or(u64::MAX, |next| next - 1),
            occurrences: occurrences[index],
            accuracy: accuracies[index],
        };
        Ok((0..FREQUENCIES.len()).filter(|&index| occurrences[index] > 0).map(class).collect())
    }

    /// As [`Links::locate`], and checks that the gold links lie within their sentences too.
    pub(super) fn locate(&self, corpus: &Pairs) -> Result<usize> {
        let start = self.links.locate(corpus, self.placement)?;
        self.gold.0.check_within(corpus, start + self.described.start).map(|()| start)
    }

    /// Counts the links of the gold pair with the given index, each in its class.
    fn count(&self, pair: usize, classes: &mut [Accuracy], class: impl Fn(&Link) -> usize) {
        let gold = self.gold.0.get(pair);
        gold.iter().for_each(|link| classes[class(link)].sure += u64::from(link.is_sure()));
        for link in self.links.get(self.described.start + pair) {
            let (accuracy, found) = (&mut classes[class(link)], find(gold, link.cell()));
            accuracy.links += 1;
            accuracy.sure_found += u64::from(found.is_some_and(Link::is_sure));
            accuracy.possible_found += u64::from(found.is_some());
        }
    }
}
