//! What must hold for any arguments.

use rand::prelude::*;
use tallygram::Result;
use tallygram::stats::{Beta, Categorical, Dirichlet, Estimator, Multinomial, Polya, Rows};

use crate::{assert_close, count_vectors, threads};

fn powers_of_ten(rng: &mut StdRng, count: usize, exponents: std::ops::Range<f64>) -> Vec<f64> {
    (0..count).map(|_| 10f64.powf(rng.random_range(exponents.clone()))).collect()
}

#[test]
fn probabilities_sum_to_one_and_peak_at_the_mode() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    for round in 0..300 {
        let alpha = powers_of_ten(&mut rng, 3, if round % 2 == 0 { -1.0..1.0 } else { -9.0..15.0 });
        let trials = rng.random_range(0..12);
        let multinomial = Multinomial::from(Categorical::from_counts(&alpha[..])?);
        let polya = Polya::new(alpha)?;
        let check = |log_prob: &dyn Fn(&[u64]) -> Result<f64>, mode: Vec<u64>| {
            let all =
                Vec::from_iter(count_vectors(trials).iter().map(|n| log_prob(n).unwrap().exp()));
            let highest = all.iter().copied().fold(0.0, f64::max);
            assert_eq!(mode.iter().sum::<u64>(), trials);
            assert_close(
                &[all.iter().sum(), log_prob(&mode).unwrap().exp()],
                &[1.0, highest],
                1e-10,
            );
        };
        check(&|counts| multinomial.log_prob(counts), multinomial.mode(trials));
        check(&|counts| polya.log_prob(counts), polya.mode(trials));
    }
    Ok(())
}

#[test]
fn single_batch_dense_and_sparse_give_the_same_bits() -> Result<()> {
    const OUTCOMES: usize = 27;
    let mut rng = StdRng::seed_from_u64(2);
    let mut weights = powers_of_ten(&mut rng, OUTCOMES, -2.0..2.0);
    let polya = Polya::new(&weights[..])?;
    weights[5] = 0.0;
    let multinomial = Multinomial::from(Categorical::from_counts(weights)?);
    let (mut dense, mut starts, mut indices, mut counts) = (vec![], vec![0], vec![], vec![]);
    for row in 0..4000 {
        for outcome in 0..OUTCOMES as u32 {
            let count = rng.random_range(-9..9i64).max(0) << [0, 6, 40][row % 3];
            dense.push(count);
            if count > 0 {
                indices.push(outcome);
                counts.push(count);
            }
        }
        starts.push(counts.len());
    }
    let layouts =
        [Rows::dense(&dense, OUTCOMES)?, Rows::sparse(&starts, &indices, &counts, OUTCOMES)?];
    for (rows, runtime) in layouts.into_iter().zip([threads(3), threads(1)]) {
        let (mut of_multinomial, mut of_polya) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
        multinomial.log_prob_batch(rows, &mut of_multinomial, &runtime)?;
        polya.log_prob_batch(rows, &mut of_polya, &runtime)?;
        for (row, all) in dense.chunks(OUTCOMES).enumerate() {
            let part = starts[row]..starts[row + 1];
            let (indices, counts) = (&indices[part.clone()], &counts[part]);
            assert_eq!(
                [multinomial.log_prob(all)?, multinomial.log_prob_sparse(indices, counts)?],
                [of_multinomial[row]; 2]
            );
            assert_eq!(
                [polya.log_prob(all)?, polya.log_prob_sparse(indices, counts)?],
                [of_polya[row]; 2]
            );
            assert_eq!(of_multinomial[row] == f64::NEG_INFINITY, all[5] > 0);
        }
    }
    Ok(())
}

#[test]
fn the_two_ways_to_a_dirichlet_density_agree_at_any_length() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    for outcomes in (1..40).chain([127, 128, 129, 50_000]) {
        let dirichlet = Dirichlet::new(powers_of_ten(&mut rng, outcomes, -0.5..2.0))?;
        let (mut thetas, mut found) = (vec![0.0; 3 * outcomes], [0.0; 3]);
        dirichlet.sample(7, &mut thetas, &threads(2))?;
        dirichlet.log_prob_batch(&thetas, &mut found, &threads(2))?;
        let logs = Vec::from_iter(thetas.iter().map(|theta| theta.ln()));
        let expected = logs.chunks(outcomes).map(|logs| dirichlet.log_prob_of_logs(logs).unwrap());
        assert_close(&found, &Vec::from_iter(expected), 1e-10);
    }
    Ok(())
}

#[test]
fn every_estimate_sums_to_one() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    for outcomes in 1..40 {
        let mut counts = || {
            Vec::from_iter(
                (0..outcomes).map(|k| f64::from(rng.random_range(0..4) + u8::from(k == 0))),
            )
        };
        let (counts, held_out) = (counts(), counts());
        let prior = Dirichlet::new(powers_of_ten(&mut rng, outcomes, 0.0..1.0))?;
        for estimator in Estimator::ALL {
            let theta = estimator.estimate(&counts, &prior, Some(&held_out))?;
            assert_close(&[theta.iter().sum()], &[1.0], 1e-14);
        }
    }
    Ok(())
}

/// Beta(a, 1) has the distribution function xᵃ, and Beta(1, b) its mirror image.
#[test]
fn quantiles_match_closed_forms_at_the_extremes() -> Result<()> {
    for shape in [1e-9, 1e-3, 0.5, 1.0, 30.0, 1e6, 1e15] {
        for level in [1e-9f64, 0.025, 0.5, 0.975] {
            let found =
                [Beta::new(shape, 1.0)?.quantile(level)?, Beta::new(1.0, shape)?.quantile(level)?];
            let expected = [level.powf(shape.recip()), -((-level).ln_1p() / shape).exp_m1()];
            let tolerance = if shape < 1e-6 { 1e-5 } else { 1e-9 };
            assert_close(&found.map(f64::ln), &expected.map(f64::ln), tolerance);
        }
    }
    Ok(())
}

#[test]
fn no_valid_argument_gives_nan() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    for _ in 0..300 {
        let alpha = powers_of_ten(&mut rng, 3, -100.0..99.0);
        let counts = powers_of_ten(&mut rng, 3, -320.0..99.0);
        let theta = Categorical::from_counts(powers_of_ten(&mut rng, 3, -320.0..99.0))?;
        let polya = Polya::new(alpha)?;
        let (low, high) = polya.dirichlet().marginal(0)?.interval(0.9)?;
        assert!(
            0.0 <= low && low <= high * (1.0 + 1e-12) && high <= 1.0,
            "{polya:?}: {low} {high}"
        );
        let values = [
            polya.log_prob(&counts)?,
            polya.dirichlet().log_prob(theta.probabilities())?,
            polya.dirichlet().entropy_bits(),
            Multinomial::from(theta.clone()).log_prob(&counts)?,
        ];
        assert!(
            !values.iter().any(|value| value.is_nan()),
            "{polya:?} {counts:?} {theta:?}: {values:?}"
        );
        assert_eq!(polya.mode(u64::MAX).iter().sum::<u64>(), u64::MAX);
    }
    Ok(())
}
