use tallygram::Result;
use tallygram::stats::{Dirichlet, Polya, Rows, Symmetry};

use crate::{assert_close, threads};

const ROWS: usize = 4000;

fn ratios(found: &[f64], truth: &[f64]) -> Vec<f64> {
    found.iter().zip(truth).map(|(found, truth)| found / truth).collect()
}

#[test]
fn a_fit_recovers_alpha_and_no_neighbour_is_likelier() -> Result<()> {
    let runtime = threads(2);
    for (alpha, trials) in
        [([0.05, 0.02, 0.1], 20), ([2.0, 5.0, 1.0], 40), ([3e5, 1e5, 2e5], 10u64.pow(8))]
    {
        let (mut counts, mut thetas) = (vec![0; 3 * ROWS], vec![0.0; 3 * ROWS]);
        Polya::new(alpha)?.sample(trials, 1, &mut counts, &runtime)?;
        Dirichlet::new(alpha)?.sample(1, &mut thetas, &runtime)?;
        let rows = Rows::dense(&counts, 3)?;
        let fitted = Polya::fit(rows, Symmetry::Asymmetric, &runtime)?;
        assert_close(&ratios(fitted.alpha(), &alpha), &[1.0; 3], 0.12);
        let of_thetas = Dirichlet::fit(&thetas, 3, Symmetry::Asymmetric, &runtime)?;
        assert_close(&ratios(of_thetas.alpha(), &alpha), &[1.0; 3], 0.06);

        let likelihood = |factors: [f64; 3]| {
            let mut logs = vec![0.0; ROWS];
            let nearby = Polya::new(ratios(fitted.alpha(), &factors)).unwrap();
            nearby.log_prob_batch(rows, &mut logs, &runtime).unwrap();
            logs.iter().sum::<f64>()
        };
        for step in [0.999, 1.001] {
            for factors in [[step, 1.0, 1.0], [1.0, step, 1.0], [1.0, 1.0, step], [step; 3]] {
                assert!(likelihood(factors) < likelihood([1.0; 3]), "{alpha:?} {factors:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn threads_do_not_change_a_fit() -> Result<()> {
    let mut counts = vec![0; 400 * 60];
    Polya::new(vec![0.5; 400])?.sample(500, 2, &mut counts, &threads(1))?;
    let fit = |symmetry, count| Polya::fit(Rows::dense(&counts, 400)?, symmetry, &threads(count));
    assert_eq!(fit(Symmetry::Asymmetric, 1)?.alpha(), fit(Symmetry::Asymmetric, 3)?.alpha());
    assert_close(fit(Symmetry::Symmetric, 1)?.alpha(), &[0.5; 400], 0.02);
    Ok(())
}

#[test]
fn the_highest_of_several_peaks_wins() -> Result<()> {
    let fit =
        |counts: &[u32]| Polya::fit(Rows::dense(counts, 2)?, Symmetry::Asymmetric, &threads(1));
    // A peak at A = 3.9 has ln P = −5.75, and the multinomial −5.26.
    assert!(fit(&[0, 3, 61, 39]).is_err_and(|error| error.to_string().contains("infinite")));
    // The short rows make a peak at a small A, and the long ones a higher one.
    let counts = [0, 5, 5, 0, 0, 5, 5, 0, 470, 530, 530, 470, 475, 525, 525, 475];
    assert!(fit(&counts)?.dirichlet().concentration() > 100.0);
    Ok(())
}

#[test]
fn equal_rows_have_no_best_alpha_at_any_size() -> Result<()> {
    for count in (1..=15).map(|power| 10f64.powi(power)) {
        let counts = [count, 2.0 * count, count, 2.0 * count];
        let fit = Polya::fit(Rows::dense(&counts, 2)?, Symmetry::Asymmetric, &threads(1));
        assert!(fit.is_err_and(|error| error.to_string().contains("infinite")), "{count}");
    }
    Ok(())
}
