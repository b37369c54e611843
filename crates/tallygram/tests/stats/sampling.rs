//! Seeded goodness-of-fit tests.

use tallygram::Result;
use tallygram::stats::{Categorical, Dirichlet, Multinomial, Polya, Seed};

use crate::{assert_close, count_vectors, threads};

const DRAWS: usize = 40_000;

/// Pearson's test, with rare cells pooled. A right sampler fails it for about one seed in 10,000.
#[track_caller]
fn assert_fits(cells: impl IntoIterator<Item = usize>, probabilities: &[f64]) {
    let mut observed = vec![0.0; probabilities.len()];
    cells.into_iter().for_each(|cell| observed[cell] += 1.0);
    let total: f64 = observed.iter().sum();
    let (mut pairs, mut rare) = (Vec::new(), (0.0, 0.0));
    for (&seen, expected) in observed.iter().zip(probabilities.iter().map(|p| p * total)) {
        assert!(expected > 0.0 || seen == 0.0, "an impossible draw");
        if expected < 10.0 {
            rare = (rare.0 + seen, rare.1 + expected)
        } else {
            pairs.push((seen, expected))
        }
    }
    pairs.extend(Some(rare).filter(|rare| rare.1 > 0.0));
    let statistic: f64 =
        pairs.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    // Wilson and Hilferty's cube root makes the statistic normal.
    let freedom = pairs.len() as f64 - 1.0;
    let variance = 2.0 / (9.0 * freedom);
    let z = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    assert!(z < 3.7, "χ² = {statistic} with {freedom} degrees of freedom");
}

#[track_caller]
fn assert_counts_fit(draws: &[u64], trials: u64, log_prob: impl Fn(&[u64]) -> Result<f64>) {
    let vectors = count_vectors(trials);
    let cells = draws.as_chunks().0.iter().map(|draw| vectors.binary_search(draw).unwrap());
    assert_fits(
        cells,
        &Vec::from_iter(vectors.iter().map(|counts| log_prob(counts).unwrap().exp())),
    );
}

#[test]
fn categorical_draws_fit() -> Result<()> {
    let categorical =
        Categorical::from_counts(Vec::from_iter((0..50).map(|k| f64::from(k % 7).powi(2))))?;
    let (mut draws, mut logs) = (vec![0; 5 * DRAWS], vec![0.0; 5 * DRAWS]);
    categorical.sample(1, &mut draws, &threads(2))?;
    categorical.log_prob_batch(&draws, &mut logs, &threads(2))?;
    let mean_bits = -logs.iter().sum::<f64>() / logs.len() as f64 / 2f64.ln();
    assert_close(&[mean_bits], &[categorical.entropy_bits()], 2e-3);
    assert_fits(draws, categorical.probabilities());
    Ok(())
}

#[test]
fn multinomial_and_polya_draws_fit() -> Result<()> {
    let mut draws = vec![0; 3 * DRAWS];
    for trials in [1, 9, 200] {
        for theta in [[0.2, 0.5, 0.3], [0.9, 0.1, 0.0]] {
            let multinomial = Multinomial::new(theta)?;
            multinomial.sample(trials, 2, &mut draws, &threads(2))?;
            assert_counts_fit(&draws, trials, |counts| multinomial.log_prob(counts));
        }
        for alpha in [[2.0, 0.5, 7.0], [1e-4, 2e-4, 1e-4]] {
            let polya = Polya::new(alpha)?;
            polya.sample(trials, 3, &mut draws, &threads(2))?;
            assert_counts_fit(&draws, trials, |counts| polya.log_prob(counts));
        }
    }
    Ok(())
}

#[test]
fn a_rare_outcome_in_huge_trials_is_poisson() -> Result<()> {
    let (trials, mut draws) = (10u64.pow(16), vec![0; 3 * DRAWS]);
    Multinomial::new([0.5, 1.5e-16, 0.5])?.sample(trials, 4, &mut draws, &threads(2))?;
    let poisson = (0..20)
        .scan((-1.5f64).exp(), |p, n| Some(std::mem::replace(p, *p * 1.5 / f64::from(n + 1))));
    assert_fits(draws.chunks(3).map(|draw| draw[1] as usize), &Vec::from_iter(poisson));
    // The common outcomes are normal: within one deviation, or beyond it on either side.
    let deviations = draws.chunks(3).map(|draw| (draw[0] as f64 - 5e15) / 5e7);
    assert_fits(
        deviations.map(|z| usize::from(z > -1.0) + usize::from(z > 1.0)),
        &[0.158655, 0.68269, 0.158655],
    );
    assert!(draws.chunks(3).all(|draw| draw.iter().sum::<u64>() == trials));
    Ok(())
}

#[test]
fn dirichlet_draws_fit_their_marginals() -> Result<()> {
    let mut draws = vec![0.0; 3 * DRAWS];
    for alpha in [[2.0, 3.0, 4.0], [0.3, 1.0, 20.0], [0.15, 0.15, 0.15], [1e15, 2e15, 1e13]] {
        let dirichlet = Dirichlet::new(alpha)?;
        dirichlet.sample(5, &mut draws, &threads(2))?;
        for outcome in 0..3 {
            let marginal = dirichlet.marginal(outcome)?;
            let edges =
                Vec::from_iter((1..20).map(|i| marginal.quantile(f64::from(i) / 20.0).unwrap()));
            let cells =
                draws.chunks(3).map(|draw| edges.partition_point(|&edge| edge < draw[outcome]));
            assert_fits(cells, &[0.05; 20]);
        }
    }
    Ok(())
}

#[test]
fn tiny_alpha_gives_valid_rows_and_logs_with_a_density() -> Result<()> {
    let (mut draws, mut logs) = (vec![0.0; 3 * 5000], vec![0.0; 3 * 5000]);
    for alpha in [1e-4, 1e-9, 1e-100] {
        let dirichlet = Dirichlet::symmetric(alpha, 3)?;
        dirichlet.sample(6, &mut draws, &threads(1))?;
        dirichlet.sample_logs(6, &mut logs, &threads(1))?;
        assert_close(&draws, &Vec::from_iter(logs.iter().map(|log| log.exp())), 1e-15);
        for (draw, logs) in draws.chunks(3).zip(logs.chunks(3)) {
            assert_close(&[draw.iter().sum()], &[1.0], 1e-14);
            // As α falls, the normaliser tends to α² / 3.
            let expected = (alpha * alpha / 3.0).ln() + (alpha - 1.0) * logs.iter().sum::<f64>();
            assert_close(&[dirichlet.log_prob_of_logs(logs)?], &[expected], 1e-7);
        }
        // One outcome in three takes all, and for the others θ^α is uniform.
        let cells = logs
            .chunks(3)
            .map(|logs| if logs[0] > -0.7 { 4 } else { (4.0 * (alpha * logs[0]).exp()) as usize });
        assert_fits(cells, &[1.0 / 6.0, 1.0 / 6.0, 1.0 / 6.0, 1.0 / 6.0, 1.0 / 3.0]);
    }
    Ok(())
}

#[test]
fn only_the_seed_decides_the_draws() -> Result<()> {
    let polya = Polya::new([0.5, 2.0, 9.0])?;
    let draw = |seed: Seed, draws: usize, thread_count| {
        let mut out = vec![0; 3 * draws];
        polya.sample(100, seed, &mut out, &threads(thread_count)).map(|()| out)
    };
    let all = draw(1.into(), DRAWS, 1)?;
    assert_eq!(all, draw(1.into(), DRAWS, 4)?);
    assert_eq!(all[3 * 777..3 * 787], draw(Seed::from(1).skip(777), 10, 1)?);
    assert_ne!(all[..30], draw(2.into(), 10, 1)?);
    Ok(())
}
