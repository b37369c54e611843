//! Forward-backward for one direction of one pair.
//!
//! The state is the position of the latest link, and a token without a link keeps it. The chain
//! starts before the first position, and its last step jumps past the last one. A short jump has a
//! weight of its own, and any jump may also be taken as a far one, so a step costs a few shifted
//! vectors and one dot product: time grows with the cells, and no faster.

use fearless_simd::{f32x16, prelude::*};

use super::TUNED;
use super::jumps::{CURRENT, FAR, FROM, Jumps, PREVIOUS, REACH, TO};
use super::matrix::{Block, LANES, Lanes, Matrix, check_row, transposed};
use crate::{Result, Runtime};

/// For a block of positions and each lane of jumps, what the given words make of those that arrive
/// there, or of those that leave from there.
type Weights = [Block; LANES];

#[derive(Default)]
pub(super) struct Chain {
    /// The factors of the words at each end of a jump, with an empty block on both sides.
    starts: Vec<Weights>,
    ends: Vec<Weights>,
    arriving: Vec<Weights>,
    leaving: Vec<Weights>,
    /// For each step: what the generated words make of each lane, and the scale that keeps sums at 1.
    steps: Vec<(Lanes, f32)>,
    /// With an empty block at both ends, so that it can be read shifted.
    shiftable: Vec<Block>,
    backward: Vec<Block>,
}

/// One direction's view of a pair.
pub(super) struct Trellis<'a> {
    /// A row for each step, and a column for each position.
    pub(super) odds: &'a Matrix,
    /// For each step, the odds of no link.
    pub(super) nulls: &'a [f32],
    /// Those of the positions, and those of the steps.
    pub(super) contexts: [&'a [u16]; 2],
    pub(super) jumps: &'a Jumps,
    pub(super) runtime: &'a Runtime,
}

impl Chain {
    /// Fills `posteriors`, from row 1, with the probability of each link.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        trellis: &Trellis,
        posteriors: &mut Matrix,
    ) -> Result<()> {
        self.prepare(simd, trellis);
        posteriors.reshape(trellis.odds.rows(), trellis.odds.columns(), trellis.runtime)?;
        self.forward(simd, trellis, posteriors)?;
        self.backward(simd, trellis, posteriors)
    }

    /// For each generated token of the latest pair and then for its end, the natural log of how
    /// many times likelier than chance it is after those before it.
    pub(super) fn log_odds(&self) -> impl Iterator<Item = f32> + Clone {
        self.steps.iter().map(|(_, scale)| -libm::logf(*scale))
    }

    #[inline(always)]
    fn prepare<S: Simd>(
        &mut self,
        simd: S,
        Trellis { odds, contexts: [given, generated], jumps, .. }: &Trellis,
    ) {
        let factor = |role: usize, context: u16| &jumps.factors[role][usize::from(context)];
        for (role, weights) in [(FROM, &mut self.starts), (TO, &mut self.ends)] {
            weights.resize(odds.width() + 2, Weights::default());
            weights[odds.width() + 1] = Weights::default();
            for (weights, contexts) in weights[1..].iter_mut().zip(given.chunks(LANES)) {
                let mut square = [f32x16::splat(simd, 0.0); LANES];
                for (vector, &context) in square.iter_mut().zip(contexts) {
                    *vector = f32x16::from_slice(simd, factor(role, context));
                }
                for (block, vector) in weights.iter_mut().zip(transposed(square)) {
                    block.0 = vector.into();
                }
            }
        }
        self.arriving.resize(odds.width(), Weights::default());
        self.leaving.resize(odds.width(), Weights::default());
        let far_share = TUNED.far_weight / given.len().max(2 * REACH) as f32;
        let sides = self.starts.array_windows::<3>().zip(self.ends.array_windows::<3>());
        for ((arriving, leaving), (starts, ends)) in
            self.arriving.iter_mut().zip(&mut self.leaving).zip(sides)
        {
            let by_lane =
                |near: &[Weights; 3], lane: usize| [near[0][lane], near[1][lane], near[2][lane]];
            for lane in 0..FAR {
                let (starts, ends) = (by_lane(starts, lane), by_lane(ends, lane));
                arriving[lane].0 =
                    (shifted(simd, &starts, origin(lane)) * load(simd, &ends[1])).into();
                leaving[lane].0 =
                    (load(simd, &starts[1]) * shifted(simd, &ends, destination(lane))).into();
            }
            arriving[FAR] = ends[1][FAR];
            leaving[FAR].0 = (load(simd, &starts[1][FAR]) * far_share).into();
        }
        self.steps.clear();
        for words in generated.windows(2) {
            let weights = f32x16::from_slice(simd, &jumps.usual)
                * f32x16::from_slice(simd, factor(PREVIOUS, words[0]))
                * f32x16::from_slice(simd, factor(CURRENT, words[1]));
            self.steps.push(((weights * (1.0 / weights.reduce_sum())).into(), 0.0));
        }
        self.shiftable.clear();
        self.shiftable.resize(odds.width() + 2, Block::default());
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, trellis: &Trellis, linked: &mut Matrix) -> Result<()> {
        let (width, zero) = (trellis.odds.width(), f32x16::splat(simd, 0.0));
        let states = &mut self.shiftable[..];
        states[1].0[0] = 1.0;
        let mut far = self.leaving[0][FAR].0[0];
        for (step, (lanes, scale)) in (1..).zip(&mut self.steps) {
            check_row(step, trellis.runtime)?;
            let (row, mut total) = (linked.row_mut(step), zero);
            let blocks = states.array_windows().zip(&self.arriving).zip(trellis.odds.row(step));
            for (linked, ((near, weights), odds)) in row.iter_mut().zip(blocks) {
                let arrived = jump(simd, near, weights, lanes, far, origin) * load(simd, odds);
                linked.0 = arrived.into();
                total += arrived;
            }
            let null = trellis.nulls[step];
            *scale = 1.0 / (total.reduce_sum() + null);
            let mut leaving_far = zero;
            for ((state, linked), weights) in
                states[1..=width].iter_mut().zip(&*row).zip(&self.leaving)
            {
                let sum = load(simd, linked) + load(simd, state) * null;
                leaving_far += sum * load(simd, &weights[FAR]);
                state.0 = (sum * *scale).into();
            }
            far = leaving_far.reduce_sum() * *scale;
        }
        Ok(())
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        trellis: &Trellis,
        posteriors: &mut Matrix,
    ) -> Result<()> {
        let width = trellis.odds.width();
        self.backward.clear();
        self.backward.resize(width, Block([1.0; LANES]));
        for (index, (lanes, scale)) in self.steps.iter().enumerate().rev() {
            check_row(index, trellis.runtime)?;
            let (step, mut arriving_far) = (index + 1, f32x16::splat(simd, 0.0));
            let blocks = self.backward.iter().zip(trellis.odds.row(step)).zip(&self.arriving);
            let outputs = posteriors.row_mut(step).iter_mut().zip(&mut self.shiftable[1..=width]);
            for ((posterior, onward), ((rest, odds), weights)) in outputs.zip(blocks) {
                let rest = load(simd, rest) * *scale;
                posterior.0 = (load(simd, posterior) * rest).into();
                let linked = rest * load(simd, odds);
                onward.0 = linked.into();
                arriving_far += linked * load(simd, &weights[FAR]);
            }
            let (far, stay) = (arriving_far.reduce_sum(), trellis.nulls[step] * scale);
            for ((rest, near), weights) in
                self.backward.iter_mut().zip(self.shiftable.array_windows()).zip(&self.leaving)
            {
                let onward = jump(simd, near, weights, lanes, far, destination);
                rest.0 = (onward + load(simd, rest) * stay).into();
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::from_slice(simd, &block.0)
}

/// Where, among three blocks, the jumps of a lane start that end in the middle one.
#[inline(always)]
fn origin(lane: usize) -> usize {
    LANES + REACH - lane
}

/// Where those end that start in it.
#[inline(always)]
fn destination(lane: usize) -> usize {
    LANES + lane - REACH
}

#[inline(always)]
fn shifted<S: Simd>(simd: S, near: &[Block; 3], offset: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &bytemuck::cast_ref::<_, [f32; 3 * LANES]>(near)[offset..][..LANES])
}

/// The sum over all jumps to or from the middle one of three blocks. `offset` says where among them
/// a lane's other ends lie. Products are never fused, so that every processor gets the same bits.
#[inline(always)]
fn jump<S: Simd>(
    simd: S,
    near: &[Block; 3],
    weights: &Weights,
    lanes: &Lanes,
    far: f32,
    offset: impl Fn(usize) -> usize,
) -> f32x16<S> {
    // Separate sums do not wait for each other.
    let mut sums = [f32x16::splat(simd, 0.0); 3];
    for lane in 0..FAR {
        sums[lane % 3] +=
            shifted(simd, near, offset(lane)) * (load(simd, &weights[lane]) * lanes[lane]);
    }
    (sums[0] + sums[1]) + (sums[2] + load(simd, &weights[FAR]) * (far * lanes[FAR]))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use rand::prelude::*;

    use super::*;

    /// The weight of a step's jump, straight from its definition.
    fn jump_weight(
        Trellis { contexts: [given, generated], jumps, .. }: &Trellis,
        step: usize,
        from: usize,
        to: usize,
    ) -> f64 {
        let factor = |role: usize, context: u16, lane: usize| {
            f64::from(jumps.factors[role][usize::from(context)][lane])
        };
        let by_step = |lane| {
            f64::from(jumps.usual[lane])
                * factor(PREVIOUS, generated[step - 1], lane)
                * factor(CURRENT, generated[step], lane)
        };
        let weight = |lane| {
            by_step(lane) / (0..LANES).map(by_step).sum::<f64>()
                * factor(FROM, given[from], lane)
                * factor(TO, given[to], lane)
        };
        let near = if from.abs_diff(to) <= REACH { weight(to + REACH - from) } else { 0.0 };
        near + weight(FAR) * f64::from(TUNED.far_weight) / given.len().max(2 * REACH) as f64
    }

    /// Each link's posterior, by trying every alignment.
    fn enumerate(trellis: &Trellis) -> Vec<Vec<f64>> {
        let (steps, positions) = (trellis.odds.rows() - 2, trellis.odds.columns() - 2);
        let (mut sums, mut total) = (vec![vec![0.0; positions + 1]; steps], 0.0);
        for number in 0..(positions + 1).pow(steps as u32) {
            let choices =
                (0..steps).map(|step| number / (positions + 1).pow(step as u32) % (positions + 1));
            let (mut weight, mut from) = (1.0, 0);
            for (step, to) in (1..).zip(choices.clone().chain([positions + 1])) {
                weight *= match to {
                    0 => f64::from(trellis.nulls[step]),
                    _ => {
                        jump_weight(trellis, step, std::mem::replace(&mut from, to), to)
                            * f64::from(trellis.odds.cells(step)[to])
                    }
                };
            }
            choices.zip(&mut sums).for_each(|(to, sums)| sums[to] += weight);
            total += weight;
        }
        sums.into_iter().map(|row| row.into_iter().map(|sum| sum / total).collect()).collect()
    }

    #[test]
    fn agrees_with_trying_every_alignment() {
        let (mut rng, runtime) = (StdRng::seed_from_u64(6), &Runtime::default());
        let (mut chain, mut odds, mut posteriors) =
            (Chain::default(), Matrix::default(), Matrix::default());
        for (steps, positions) in
            [(1, 1), (5, 1), (1, 6), (5, 4), (3, 14), (3, 15), (3, 20), (2, 47), (4, 3)]
        {
            let mut lanes = || std::array::from_fn(|_| rng.random_range(0.1..2.0));
            let jumps = Jumps {
                usual: lanes(),
                factors: [(); 4].map(|()| vec![lanes(), lanes(), lanes()]),
            };
            let contexts = [positions, steps]
                .map(|length| Vec::from_iter((0..length + 2).map(|_| rng.random_range(0..3))));
            let mut nulls = Vec::from_iter((0..steps + 2).map(|_| rng.random_range(0.01..1.0)));
            nulls[steps + 1] = 0.0;
            odds.reshape(steps + 2, positions + 2, runtime).unwrap();
            (0..steps + 2).for_each(|step| odds.cells_mut(step).fill(0.0));
            (1..=steps).for_each(|step| {
                odds.cells_mut(step)[1..=positions]
                    .fill_with(|| rng.random_range(-6.0f32..6.0).exp())
            });
            odds.cells_mut(steps + 1)[positions + 1] = 1.0;
            let trellis = Trellis {
                odds: &odds,
                nulls: &nulls,
                contexts: [&contexts[0], &contexts[1]],
                jumps: &jumps,
                runtime,
            };
            dispatch!(Level::new(), simd => chain.run(simd, &trellis, &mut posteriors)).unwrap();
            for (step, expected) in (1..).zip(enumerate(&trellis)) {
                for (&found, expected) in posteriors.cells(step).iter().zip(expected).skip(1) {
                    assert!(
                        (f64::from(found) - expected).abs() < 1e-5 * expected,
                        "{found} {expected}"
                    );
                }
            }
        }
    }
}
