//! Walker's alias method, with one random number and no branch for each draw.

use rand::Rng;

use super::Generator;

/// Equally likely slots, each shared between its own outcome and one other.
#[derive(Clone, Debug)]
pub(crate) struct Alias(Vec<Slot>);

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// The own outcome's share, in units of 2^-64.
    own: u64,
    other: usize,
}

impl Alias {
    pub(crate) fn new(probabilities: &[f64]) -> Self {
        let outcomes = probabilities.len();
        let mut shares: Vec<f64> = probabilities.iter().map(|p| p * outcomes as f64).collect();
        // Rounding can leave a slot without a partner. It must not go to an impossible outcome.
        let likeliest = (0..outcomes).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
        let mut others = vec![likeliest; outcomes];
        let (mut poor, mut rich) = (Vec::with_capacity(outcomes), Vec::with_capacity(outcomes));
        (0..outcomes).for_each(|k| if shares[k] < 1.0 { poor.push(k) } else { rich.push(k) });
        while let (Some(taker), Some(&giver)) = (poor.pop(), rich.last()) {
            others[taker] = giver;
            shares[giver] -= 1.0 - shares[taker];
            if shares[giver] < 1.0 {
                poor.extend(rich.pop());
            }
        }
        let slot = |(share, other)| Slot { own: (share * 2f64.powi(64)) as u64, other };
        Self(shares.into_iter().zip(others).map(slot).collect())
    }

    #[inline]
    pub(crate) fn draw(&self, generator: &mut Generator) -> usize {
        let scaled = u128::from(generator.next_u64()) * self.0.len() as u128;
        let index = (scaled >> 64) as usize;
        let Slot { own, other } = self.0[index];
        std::hint::select_unpredictable((scaled as u64) < own, index, other)
    }
}
