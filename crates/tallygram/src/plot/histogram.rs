//! Counts of values in narrow bins, for any number of values in constant memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const BINS_PER_UNIT: f64 = 64.0;
/// The most bars that are drawn. Neighbouring bins are joined to keep to that.
const MOST_BARS: i32 = 80;

/// How many values fell in each sixty-fourth of a unit, from -512 to 512. That suits logarithms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram(BTreeMap<i16, u64>);

impl Histogram {
    /// Counts a value, if it is finite.
    pub fn add(&mut self, value: f64) {
        if value.is_finite() {
            *self.0.entry((value * BINS_PER_UNIT).floor() as i16).or_default() += 1;
        }
    }

    /// Counts all the values of another.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&bin, count)| *self.0.entry(bin).or_default() += count);
    }

    /// The corners of its bars from left to right, for a [`Mark::Area`](super::Mark::Area).
    pub fn outline(&self) -> Vec<(f64, f64)> {
        let Some((&first, &last)) = self.0.keys().next().zip(self.0.keys().next_back()) else {
            return Vec::new();
        };
        let width = (i32::from(last) - i32::from(first)) / MOST_BARS + 1;
        let bar_of = |bin: i16| ((i32::from(bin) - i32::from(first)) / width) as usize;
        let mut bars = vec![0; bar_of(last) + 1];
        self.0.iter().for_each(|(&bin, count)| bars[bar_of(bin)] += count);
        let heights = Vec::from_iter([0].into_iter().chain(bars).chain([0]));
        let corners = (0..).zip(heights.array_windows()).flat_map(|(edge, &[before, after])| {
            let x = f64::from(i32::from(first) + edge * width) / BINS_PER_UNIT;
            [(x, before as f64), (x, after as f64)]
        });
        corners.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_hold_every_finite_value() {
        let mut histogram = Histogram::default();
        (0..1000).for_each(|step| histogram.add(f64::from(step) / 50.0 - 3.0));
        histogram.add(f64::INFINITY);
        let outline = histogram.outline();
        assert_eq!(outline[0], (-3.0, 0.0));
        assert!(outline.len() <= 2 * 81 && outline[outline.len() - 1].0 > 16.98);
        assert_eq!(outline.iter().step_by(2).map(|corner| corner.1).sum::<f64>(), 1000.0);
    }
}
