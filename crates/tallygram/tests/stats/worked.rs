//! Small cases whose answers are known by hand.

use tallygram::Result;
use tallygram::input::Input;
use tallygram::stats::{
    Categorical, Conditional, CountTable, Counts, Dirichlet, Estimator, Multinomial, Polya,
    TextTable, Zipf, estimate,
};
use tallygram::text::{Tokenizer, Tokens};

use crate::{assert_close, threads};

const COIN: [f64; 2] = [4.0, 6.0];

#[test]
fn four_heads_and_six_tails() -> Result<()> {
    let prior = Dirichlet::symmetric(2.0, 2)?;
    let estimate = |estimator: Estimator| estimator.estimate(&COIN, &prior, None);
    assert_eq!(estimate(Estimator::Mle)?, [0.4, 0.6]);
    assert_eq!(estimate(Estimator::AddOne)?, [5.0 / 12.0, 7.0 / 12.0]);
    assert_eq!(estimate(Estimator::PosteriorMean)?, [3.0 / 7.0, 4.0 / 7.0]);
    assert_eq!(estimate(Estimator::Map)?, [5.0 / 12.0, 7.0 / 12.0]);

    let likelihood = Multinomial::new([0.4, 0.6])?.log_prob(&COIN)?.exp();
    let evidence = Polya::from(prior.clone()).log_prob(&COIN)?.exp();
    assert_close(&[likelihood, evidence], &[0.250822656, 0.1223776224], 1e-10);

    let posterior = prior.posterior(&COIN)?;
    assert_eq!(posterior.alpha(), [6.0, 8.0]);
    assert_eq!((posterior.mean()[0], posterior.mode()?[0]), (3.0 / 7.0, 5.0 / 12.0));
    let heads = posterior.marginal(0)?;
    assert_close(&[heads.log_prob(0.4)?.exp()], &[2.951394361], 1e-9);
    assert_close(&<[f64; 2]>::from(heads.interval(0.95)?), &[0.19223244, 0.6842224], 1e-8);
    assert_close(&[Polya::from(posterior).log_prob(&[2, 1])?.exp()], &[0.3], 1e-13);
    Ok(())
}

#[test]
fn the_bare_formulas() {
    assert_eq!(estimate::mle(1.0, 2.0), 0.5);
    assert_eq!(estimate::add_one(1.0, 2.0, 5.0), 2.0 / 7.0);
    assert_close(&[estimate::posterior_mean(1.0, 2.0, 5.0, 0.1)], &[11.0 / 25.0], 1e-15);
    assert_eq!(estimate::map(1.0, 2.0, 5.0, 2.0), 2.0 / 7.0);
    assert_eq!(estimate::held_out(3.0, 2.0, 10.0), 0.15);
}

#[test]
fn densities_inside_the_simplex_and_on_its_edges() -> Result<()> {
    let density =
        |alpha: [f64; 3], theta: [f64; 3]| Dirichlet::new(alpha)?.log_prob(&theta).map(f64::exp);
    assert_close(&[density([2.0, 3.0, 4.0], [0.2, 0.3, 0.5])?], &[7.56], 1e-13);
    assert_close(&[density([1.0, 2.0, 1.0], [0.0, 0.5, 0.5])?], &[3.0], 1e-13);
    assert_eq!(density([2.0, 3.0, 4.0], [0.0, 0.5, 0.5])?, 0.0);
    assert_eq!(density([0.5, 3.0, 4.0], [0.0, 0.5, 0.5])?, f64::INFINITY);
    Ok(())
}

#[test]
fn entropy_and_cross_entropy() -> Result<()> {
    let (p, q) = (Categorical::new([0.4, 0.6])?, Categorical::new([0.9, 0.1])?);
    let found = [p.entropy_bits(), p.cross_entropy_bits(&q)?, p.divergence_bits(&q)?];
    assert_close(&found, &[0.9709505945, 2.0539580943, 2.0539580943 - 0.9709505945], 1e-10);
    let certain = Categorical::new([1.0, 0.0])?;
    assert_eq!((certain.entropy_bits(), p.divergence_bits(&p)?), (0.0, 0.0));
    assert_eq!(p.cross_entropy_bits(&certain)?, f64::INFINITY);
    assert_eq!((p.mode(), p.log_prob(0)?), (1, 0.4f64.ln()));
    assert_close(&p.variance(), &[0.24, 0.24], 1e-15);
    Ok(())
}

#[test]
fn the_held_out_estimate() -> Result<()> {
    let count = |text| Counts::of_text(&Input::text(text), &Tokenizer::default(), &threads(1));
    let mut training = count("a a a b b c d")?;
    ["e", "f"].into_iter().try_for_each(|label| training.add(label, 0.0))?;
    let held_out = training.align(&count("a a a b b c c d e a")?);
    let prior = Dirichlet::symmetric(1.0, 6)?;
    let found = Estimator::HeldOut.estimate(training.values(), &prior, Some(&held_out))?;
    assert_eq!(found, [0.4, 0.2, 0.15, 0.15, 0.05, 0.05]);
    Ok(())
}

#[test]
fn huge_counts_and_huge_priors() -> Result<()> {
    let multinomial =
        Multinomial::new([0.5, 0.25, 0.25])?.log_prob(&[1u64 << 47, 1 << 46, 1 << 46])?;
    let polya = Polya::new([1e15, 1e15])?.log_prob(&[2, 1])?;
    assert_close(&[multinomial, polya], &[-33.37607378188686, -0.9808292530117267], 1e-14);
    Ok(())
}

fn student_table(kind: TextTable, tokens: Tokens) -> Result<CountTable> {
    let (text, tokenizer) =
        ("i am a student\ni like this class", Tokenizer { tokens, ..Tokenizer::default() });
    CountTable::of_text(kind, &Input::text(text), &tokenizer, &threads(1))
}

fn pair(table: &CountTable, row: &str, column: &str) -> (usize, usize) {
    (
        table.rows().labels().position(row).unwrap(),
        table.columns().labels().position(column).unwrap(),
    )
}

#[test]
fn which_letter_follows() -> Result<()> {
    let table = student_table(TextTable::Transitions, Tokens::Letters)?;
    assert_eq!(table.total(), 31.0);
    let next = Conditional::new(&table, Estimator::Mle, 1.0, None)?;
    let found = [("<s>", "i"), ("i", "▁"), ("s", "t")].map(|(previous, letter)| {
        let (row, column) = pair(&table, previous, letter);
        next.probability(row, column).unwrap()
    });
    assert_eq!(found, [1.0, 0.5, 1.0 / 3.0]);
    let (i, space) = pair(&table, "i", "▁");
    let smoothed = Conditional::new(&table, Estimator::AddOne, 1.0, None)?;
    assert_eq!(smoothed.probability(i, space), Some(3.0 / 31.0));
    Ok(())
}

#[test]
fn how_long_a_word_is_given_a_letter() -> Result<()> {
    let table = student_table(TextTable::WordLengths, Tokens::Letters)?;
    assert_eq!(table.columns().labels().len(), 26);
    assert_eq!(table.rows(), student_table(TextTable::WordLengths, Tokens::Words)?.rows());
    assert_eq!(Vec::from_iter(table.rows().labels().iter()), ["1", "2", "4", "5", "7"]);
    let letter = Conditional::new(&table, Estimator::Mle, 1.0, None)?;
    let (two, a) = pair(&table, "2", "a");
    assert_eq!(letter.probability(two, a), Some(0.5));
    let length = letter.bayes(None)?;
    let found = Vec::from_iter((0..5).map(|row| length.probability(row, a).unwrap()));
    assert_close(&found, &[10.0 / 17.0, 5.0 / 17.0, 0.0, 2.0 / 17.0, 0.0], 1e-15);
    Ok(())
}

#[test]
fn an_exact_power_law_is_recovered() -> Result<()> {
    let counts = Counts::new(
        (1..=50).rev().map(|rank| (rank.to_string(), 900.0 / f64::from(rank).powf(1.3))),
    )?;
    let line = Zipf::fit(&counts).unwrap();
    assert_close(&[line.exponent, line.scale], &[1.3, 900.0], 1e-12);
    assert_eq!(Zipf::fit(&Counts::new([("a", 3.0), ("b", 0.0)])?), None);
    Ok(())
}
