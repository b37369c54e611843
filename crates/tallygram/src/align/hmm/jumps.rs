//! How far the link of one token lies from that of the token before it.
//!
//! That depends on four words: those at both ends of the jump, and the two that are generated.
//! Each has a factor that says how its jumps differ from all jumps.

use super::matrix::{LANES, Lanes};
use super::{Guess, TUNED};
use crate::stats::estimate;

/// Jumps up to this far either way each have a lane, and all the longer ones share the last.
pub(super) const REACH: usize = 7;
pub(super) const FAR: usize = 2 * REACH + 1;

/// The words that a jump depends on. The first two are given, and the others generated.
pub(super) const FROM: usize = 0;
pub(super) const TO: usize = 1;
pub(super) const PREVIOUS: usize = 2;
pub(super) const CURRENT: usize = 3;

/// For one direction: by role, context and lane, the weight of its jumps, of [`Guess::WHOLE`].
#[derive(Clone, Default)]
pub(in crate::align) struct JumpCounts(pub(in crate::align) [Vec<[u64; LANES]>; 4]);

impl JumpCounts {
    /// For so many contexts of the given side and of the generated side.
    pub(in crate::align) fn sizes([given, generated]: [usize; 2]) -> [usize; 4] {
        [given, given, generated, generated]
    }

    pub(super) fn new(contexts: [usize; 2]) -> Self {
        Self(Self::sizes(contexts).map(|size| vec![[0; LANES]; size]))
    }

    /// Adds the jumps between a pair's guesses, which are in the order of the generated side.
    /// `contexts` are the given and the generated sentence's, with both ends. `trail` is scratch.
    pub(super) fn add(
        &mut self,
        given: usize,
        contexts: [&[u16]; 2],
        mut guesses: &[Guess],
        trail: &mut Vec<(usize, f32)>,
    ) {
        let (last, end) = (contexts[1].len() - 1, contexts[0].len() - 1);
        let closing = [Guess { positions: [end as u16 - 1; 2], weight: Guess::WHOLE as u16 }];
        // Where the latest linked token may have been linked.
        trail.clear();
        trail.push((0, 1.0));
        for step in 1..=last {
            let count = guesses
                .iter()
                .take_while(|guess| usize::from(guess.positions[1 - given]) + 1 == step)
                .count();
            let here = if step == last {
                &closing
            } else {
                guesses.split_off(..count).unwrap_or_default()
            };
            let arrivals =
                here.iter().map(|guess| (usize::from(guess.positions[given]) + 1, guess.share()));
            let mut unlinked = 1.0;
            for (to, share) in arrivals.clone() {
                unlinked -= share;
                for &(from, earlier) in &*trail {
                    let lane = (to + REACH).wrapping_sub(from).min(FAR);
                    let weight = u64::from((share * earlier * Guess::WHOLE) as u32);
                    let roles = [
                        contexts[0][from],
                        contexts[0][to],
                        contexts[1][step - 1],
                        contexts[1][step],
                    ];
                    self.0
                        .iter_mut()
                        .zip(roles)
                        .for_each(|(counts, context)| counts[usize::from(context)][lane] += weight);
                }
            }
            trail.retain_mut(|(_, earlier)| {
                *earlier *= unlinked;
                *earlier >= TUNED.least_jump_weight
            });
            trail.extend(arrivals);
        }
    }

    /// The other may have fewer contexts.
    pub(super) fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            ours.as_flattened_mut()
                .iter_mut()
                .zip(theirs.as_flattened())
                .for_each(|(sum, count)| *sum += count);
        }
    }
}

fn sum(counts: &[[u64; LANES]]) -> [u64; LANES] {
    counts.iter().fold([0; LANES], |sums, row| {
        std::array::from_fn(|lane| sums[lane].saturating_add(row[lane]))
    })
}

pub(super) struct Jumps {
    pub(super) usual: Lanes,
    /// By role and context.
    pub(super) factors: [Vec<Lanes>; 4],
}

impl Jumps {
    pub(super) fn of(counts: &JumpCounts) -> Self {
        let links = |row: &[u64; LANES]| row.map(|weight| weight as f64 / f64::from(Guess::WHOLE));
        let all = links(&sum(&counts.0[FROM]));
        // With little text to go by, words are taken to keep their order.
        let prior: [f64; LANES] =
            std::array::from_fn(|lane| 0.1 + 4.0 / f64::from(1 << lane.abs_diff(REACH + 1)));
        let (total, prior_total) = (all.iter().sum(), prior.iter().sum());
        let shares: [f64; LANES] = std::array::from_fn(|lane| {
            estimate::with_prior(all[lane], total, prior[lane], prior_total)
        });
        let factor = |row: &[u64; LANES]| {
            let (row, strength) = (links(row), f64::from(TUNED.jump_strength));
            let total = row.iter().sum();
            // The four words tell much the same, so each counts for half.
            std::array::from_fn(|lane| {
                (estimate::with_prior(row[lane] / shares[lane], total, strength, strength) as f32)
                    .sqrt()
            })
        };
        Self {
            usual: shares.map(|share| libm::powf(share as f32, TUNED.jump_power)),
            factors: counts.0.each_ref().map(|rows| rows.iter().map(factor).collect()),
        }
    }
}
