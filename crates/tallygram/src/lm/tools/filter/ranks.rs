//! Finds exactly where a share of the records ends, in constant memory.
//!
//! Each pass over the figures settles 16 bits of the one at a cut. Once few enough records share
//! those bits, which is usually after the first, a last pass collects them and picks among them.

use serde::{Deserialize, Serialize};

use super::Share;

const DIGIT_BITS: u32 = 16;
/// The most records that the last pass collects for a cut.
const MOST_HELD: u64 = if cfg!(test) { 4 } else { 1 << 18 };

/// The index of a part of the input, and that of a record in it.
pub(super) type Place = (usize, u64);

/// Where a share of the records ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cut(Option<(u64, Place)>);

impl Cut {
    /// After every record with this figure.
    pub(super) fn at(figure: Option<f64>) -> Self {
        Self(figure.map(|figure| (key(figure), (usize::MAX, u64::MAX))))
    }

    /// The figure of the last record within it, unless it has none.
    pub fn figure(&self) -> Option<f64> {
        let unsorted = |key: u64| if key >> 63 == 1 { key ^ 1 << 63 } else { !key };
        self.0.map(|(key, _)| f64::from_bits(unsorted(key)))
    }

    pub(super) fn admits(&self, figure: f64, place: Place) -> bool {
        self.0.is_some_and(|last| (key(figure), place) <= last)
    }
}

/// A number that sorts as the figure does.
fn key(figure: f64) -> u64 {
    let bits = (figure + 0.0).to_bits();
    if bits >> 63 == 0 { bits ^ 1 << 63 } else { !bits }
}

/// The search for one cut.
pub(super) struct Ranks {
    /// The leading bits of its key, and its rank from 1 among the keys that have them.
    prefix: u64,
    rank: u64,
    counts: Vec<u64>,
    held: Vec<(u64, Place)>,
}

impl Ranks {
    /// `scan` shows every figure to its visitor, in order. NaNs do not count. A record without
    /// a figure counts towards a share, but is never within one.
    pub(super) fn cuts<E>(
        shares: &[Share],
        mut scan: impl FnMut(&mut dyn FnMut(Option<f64>, Place)) -> Result<(), E>,
    ) -> Result<Vec<Cut>, E> {
        if shares.is_empty() {
            return Ok(Vec::new());
        }
        let search =
            |_| Self { prefix: 0, rank: 0, counts: vec![0; 1 << DIGIT_BITS], held: Vec::new() };
        let mut searches = Vec::from_iter(shares.iter().map(search));
        let (mut shift, mut most_left) = (u64::BITS, u64::MAX);
        while shift > 0 && most_left > MOST_HELD {
            (shift, most_left) = (shift - DIGIT_BITS, 0);
            let mut unranked = 0;
            scan(&mut |figure, _| {
                let Some(figure) = figure else { return unranked += 1 };
                let leading = key(figure) >> shift;
                for search in
                    searches.iter_mut().filter(|search| search.prefix == leading >> DIGIT_BITS)
                {
                    search.counts[usize::from(leading as u16)] += u64::from(!figure.is_nan());
                }
            })?;
            for (search, share) in searches.iter_mut().zip(shares) {
                if shift == 48 {
                    let ranked = search.counts.iter().sum();
                    search.rank = share.of(ranked + unranked).min(ranked);
                }
                most_left = most_left.max(search.narrow());
            }
        }
        scan(&mut |figure, place| {
            let Some(key) = figure.filter(|figure| !figure.is_nan()).map(key) else { return };
            for search in searches.iter_mut().filter(|search| search.prefix == key >> shift) {
                // Whole keys are ties, which come in their order and may be any number.
                match (shift, search.rank) {
                    (0, 2..) => search.rank -= 1,
                    (0, _) if !search.held.is_empty() => {}
                    _ => search.held.push((key, place)),
                }
            }
        })?;
        Ok(searches.into_iter().map(Self::pick).collect())
    }

    fn pick(mut self) -> Cut {
        let index = (self.rank as usize).checked_sub(1).filter(|&index| index < self.held.len());
        Cut(index.map(|index| *self.held.select_nth_unstable(index).1))
    }

    /// Returns how many records have the longer prefix.
    fn narrow(&mut self) -> u64 {
        let mut digit = 0;
        while self.counts.get(digit).is_some_and(|&count| count < self.rank) {
            (self.rank, digit) = (self.rank - self.counts[digit], digit + 1);
        }
        self.prefix = self.prefix << DIGIT_BITS | digit as u64;
        let left = self.counts.get(digit).copied().unwrap_or(0);
        self.counts.fill(0);
        left
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut rng = StdRng::seed_from_u64(3);
        let odd =
            [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1.0, 1f64.next_up(), -1.0];
        for round in 0..40 {
            let draw = |_| {
                if rng.random() { odd[rng.random_range(0..8)] } else { rng.random_range(-9.0..9.0) }
            };
            let figures = Vec::from_iter((0..round * 3).map(draw));
            let shares = [0.0, 1.0, rng.random()].map(|share| Share::new(share).unwrap());
            let Ok(cuts) = Ranks::cuts(&shares, |visit| {
                (0..).zip(&figures).for_each(|(index, &figure)| visit(Some(figure), (0, index)));
                Ok::<_, std::convert::Infallible>(())
            });
            let mut sorted =
                Vec::from_iter((0..).zip(figures).filter(|(_, figure)| !figure.is_nan()));
            sorted.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap());
            for (share, cut) in shares.iter().zip(cuts) {
                let (kept, dropped) = sorted.split_at(share.of(sorted.len() as u64) as usize);
                assert!(kept.iter().all(|&(index, figure)| cut.admits(figure, (0, index))));
                assert!(!dropped.iter().any(|&(index, figure)| cut.admits(figure, (0, index))));
                assert_eq!(cut.figure(), kept.last().map(|last| last.1));
            }
        }
    }
}
