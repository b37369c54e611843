//! Each bad value gets an error that names it.

use std::fmt::Debug;

use tallygram::Result;
use tallygram::stats::{
    Beta, Categorical, CountTable, Counts, Dirichlet, Estimator, Multinomial, Polya, Rows, Symmetry,
};

use crate::threads;

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn bad_counts() -> Result<()> {
    let (multinomial, polya) = (Multinomial::new([0.5, 0.5])?, Polya::new([1.0, 1.0])?);
    for (count, shown) in [(-3.0, "-3.0"), (f64::NAN, "NaN"), (f64::INFINITY, "inf")] {
        let (counts, expected) = ([1.0, count], &format!("count of outcome 1 is {shown}"));
        assert_refused(multinomial.log_prob(&counts), expected);
        assert_refused(polya.log_prob(&counts), expected);
        assert_refused(polya.dirichlet().posterior(&counts), expected);
        assert_refused(Categorical::from_counts(counts), expected);
        assert_refused(Estimator::AddOne.estimate(&counts, polya.dirichlet(), None), expected);
        assert_refused(
            Polya::fit(Rows::dense(&counts, 2)?, Symmetry::Symmetric, &threads(1)),
            expected,
        );
        assert_refused(Counts::new([("tails", count)]), &format!("\"tails\" is {shown}"));
        assert_refused(CountTable::new([("a", "b", count)]), &format!("\"a:b\" is {shown}"));
    }
    let mut counts = vec![1; 200_000];
    (counts[100_001], counts[199_999]) = (-1, -2);
    let batch =
        polya.log_prob_batch(Rows::dense(&counts, 2)?, &mut vec![0.0; 100_000], &threads(3));
    assert_refused(batch, "row 50000 (from 0): the count of outcome 1 is -1.0");
    Ok(())
}

#[test]
fn bad_parameters() -> Result<()> {
    assert_refused(Dirichlet::new([1.0, 0.0]), "α of outcome 1 is 0.0");
    assert_refused(Polya::new([-2.0, 1.0]), "α of outcome 0 is -2.0");
    assert_refused(Beta::new(f64::NAN, 1.0), "is NaN");
    assert_refused(Dirichlet::new([]), "no outcomes");
    assert_refused(Multinomial::new([0.2, 0.2, 0.2]), "sum to 0.6");
    assert_refused(Categorical::new([-0.5, 1.5]), "probability of outcome 0 is -0.5");
    assert_refused(Categorical::from_counts([0.0, 0.0]), "every count is 0");
    let flat = Dirichlet::symmetric(1.0, 2)?;
    assert_refused(flat.log_prob(&[0.5, 0.25]), "sum to 0.75");
    assert_refused(flat.log_prob(&[f64::NAN, 1.0]), "is NaN");
    assert_refused(flat.log_prob(&[-0.5, 1.5]), "is -0.5");
    assert_refused(flat.marginal(0)?.interval(95.0), "95.0 is not a level");
    Ok(())
}

#[test]
fn bad_shapes() -> Result<()> {
    let (polya, runtime) = (Polya::new([1.0, 1.0])?, threads(1));
    assert_refused(polya.log_prob(&[1, 2, 3]), "expected 2 counts, found 3");
    assert_refused(polya.dirichlet().log_prob(&[1.0]), "expected 2 probabilities, found 1");
    assert_refused(polya.log_prob_sparse(&[1, 1], &[2, 3]), "outcome 1 is repeated");
    assert_refused(polya.log_prob_sparse(&[2], &[1]), "no outcome 2 among the 2");
    assert_refused(
        polya.sample(1, 0, &mut [0; 3], &runtime),
        "3 values do not make whole rows of 2",
    );
    assert_refused(
        polya.log_prob_batch(Rows::dense(&[1; 4], 2)?, &mut [0.0], &runtime),
        "expected 2 places",
    );
    assert_refused(Rows::dense(&[1; 4], 0), "no outcomes");
    assert_refused(Rows::sparse(&[0, 9, 1], &[0], &[1], 2), "starts at 9");
    Ok(())
}

#[test]
fn estimates_that_do_not_exist() -> Result<()> {
    let map =
        |counts, alpha| Estimator::Map.estimate(counts, &Dirichlet::symmetric(alpha, 2)?, None);
    assert_refused(
        map(&[3.0, 0.0], 0.5),
        "0.5 for outcome 1, and below 1 the density has no mode. Use posterior-mean",
    );
    assert_refused(map(&[0.0, 0.0], 1.0), "flat");
    assert_eq!(map(&[3.0, 0.0], 1.0)?, [1.0, 0.0]);

    let fit = |counts: &[u32], outcomes| {
        Polya::fit(Rows::dense(counts, outcomes)?, Symmetry::Asymmetric, &threads(1))
    };
    assert_refused(fit(&[5, 5, 4, 6, 5, 5], 2), "infinite");
    assert_refused(fit(&[3, 7], 2), "infinite");
    assert_refused(fit(&[5, 0, 0, 3], 2), "no row holds two");
    assert_refused(fit(&[5, 1, 0, 1, 9, 0], 3), "outcome 2 never occurs");
    let fit = |thetas| Dirichlet::fit(thetas, 2, Symmetry::Asymmetric, &threads(1));
    assert_refused(fit(&[0.3, 0.7, 0.3, 0.7]), "infinite");
    assert_refused(fit(&[0.3, 0.7, 0.0, 1.0]), "row 1 (from 0): outcome 0 has probability 0");
    Ok(())
}
