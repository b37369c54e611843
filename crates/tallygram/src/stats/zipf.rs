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
        // Welford's running means and sums of products, with weights.
        let [mut total, mut mean_x, mut mean_y, mut spread, mut fall] = [0.0; 5];
        let mut rank = 0.0f64;
        for same in seen.chunk_by(|a, b| a == b) {
            let y = same[0].ln();
            for _ in same {
                rank += 1.0;
                let (x, weight) = (rank.ln(), rank.recip());
                total += weight;
                let (step, share) = (x - mean_x, weight / total);
                (mean_x, mean_y) = (mean_x + share * step, mean_y + share * (y - mean_y));
                spread += weight * step * (x - mean_x);
                fall += weight * step * (mean_y - y);
            }
        }
        let exponent = fall / spread;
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
