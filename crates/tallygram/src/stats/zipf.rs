//! How counts fall with rank.

use super::Counts;

/// The line ln count = ln `scale` − `exponent` × ln rank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zipf {
    /// 1 under Zipf's law.
    pub exponent: f64,
    /// The count that the line gives rank 1.
    pub scale: f64,
}

impl Zipf {
    /// The least-squares line through the outcomes that were seen, if there are two. Each weighs
    /// 1 / rank, so that every decade counts alike and the long tail does not decide alone.
    pub fn fit(counts: &Counts) -> Option<Self> {
        let seen = ranked(counts);
        let points = || (1..).zip(&seen).map(|(rank, count)| (f64::from(rank), count.ln()));
        let total: f64 = points().map(|(rank, _)| rank.recip()).sum();
        let mean = |f: &dyn Fn(f64, f64) -> f64| {
            points().map(|(rank, y)| f(rank.ln(), y) / rank).sum::<f64>() / total
        };
        let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
        let exponent =
            mean(&|x, y| (x - mean_x) * (mean_y - y)) / mean(&|x, _| (x - mean_x).powi(2));
        (seen.len() > 1).then(|| Self { exponent, scale: (mean_y + exponent * mean_x).exp() })
    }

    /// The count on the line at a rank.
    pub fn count(&self, rank: f64) -> f64 {
        self.scale * rank.powf(-self.exponent)
    }
}

/// The counts above 0, from the highest down.
pub(super) fn ranked(counts: &Counts) -> Vec<f64> {
    let mut seen: Vec<_> = counts.values().iter().copied().filter(|&count| count > 0.0).collect();
    seen.sort_unstable_by(|a, b| b.total_cmp(a));
    seen
}
