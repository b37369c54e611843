//! Values that scipy and mpmath worked out. `checks/stats_cases.py` writes them, and
//! `scripts/check` runs this test on many more.

use std::collections::BTreeMap;

use tallygram::Result;
use tallygram::stats::{Beta, Categorical, Dirichlet, Multinomial, Polya, Rows, Symmetry};

use crate::{error, threads};

#[derive(Debug)]
struct Case {
    by: String,
    what: String,
    parameters: Vec<f64>,
    at: Vec<f64>,
    value: Vec<f64>,
}

fn parse(line: &str) -> Case {
    let [by, what, lists @ ..] = <[&str; 5]>::try_from(Vec::from_iter(line.split(','))).unwrap();
    let numbers = |list: &str| list.split_whitespace().map(|x| x.parse().unwrap()).collect();
    let [parameters, at, value] = lists.map(numbers);
    Case { by: by.into(), what: what.into(), parameters, at, value }
}

fn ours(Case { what, parameters, at, .. }: &Case) -> Result<Vec<f64>> {
    let multinomial = || Multinomial::new(&parameters[..]);
    let (dirichlet, polya) = (|| Dirichlet::new(&parameters[..]), || Polya::new(&parameters[..]));
    let trials = at.first().map_or(0, |&trials| trials as u64);
    let symmetry =
        if what.contains("symmetric") { Symmetry::Symmetric } else { Symmetry::Asymmetric };
    let logs = |values: &[f64]| values.iter().map(|value| value.ln()).collect();
    Ok(match what.as_str() {
        "multinomial" => vec![multinomial()?.log_prob(at)?],
        "dirichlet" => vec![dirichlet()?.log_prob(at)?],
        "polya" => vec![polya()?.log_prob(at)?],
        "multinomial moments" => {
            [multinomial()?.mean(trials), multinomial()?.variance(trials)].concat()
        }
        "dirichlet moments" => [dirichlet()?.mean(), dirichlet()?.variance()].concat(),
        "polya moments" => [polya()?.mean(trials), polya()?.variance(trials)].concat(),
        "dirichlet entropy" => vec![dirichlet()?.entropy_bits()],
        "entropy and divergence" => {
            let p = Categorical::new(&parameters[..])?;
            vec![p.entropy_bits(), p.divergence_bits(&Categorical::new(&at[..])?)?]
        }
        "log quantile" => logs(&[Beta::new(parameters[0], parameters[1])?.quantile(at[0])?]),
        "polya fit" | "polya symmetric fit" => {
            logs(Polya::fit(Rows::dense(parameters, 3)?, symmetry, &threads(1))?.alpha())
        }
        "dirichlet fit" | "dirichlet symmetric fit" => {
            logs(Dirichlet::fit(parameters, 3, symmetry, &threads(1))?.alpha())
        }
        other => panic!("unknown kind of case: {other}"),
    })
}

#[test]
fn agrees_with_scipy_and_mpmath() {
    let live =
        std::env::var_os("TALLYGRAM_REFERENCE").map(|path| std::fs::read_to_string(path).unwrap());
    let mut worst = BTreeMap::new();
    for line in live.as_deref().unwrap_or(include_str!("reference.csv")).lines() {
        let case = parse(line);
        let found = ours(&case).unwrap_or_else(|error| panic!("{case:?}: {error}"));
        // An optimiser places a flat maximum to only half the digits.
        let tolerance = if case.what.ends_with("fit") { 1e-5 } else { 1e-9 };
        crate::assert_close(&found, &case.value, f64::INFINITY);
        let error = found.iter().zip(&case.value).map(|(&a, &b)| error(a, b)).fold(0.0, f64::max);
        assert!(error <= tolerance, "{case:?}: found {found:?}");
        let (count, most) = worst.entry((case.by, case.what)).or_insert((0, 0.0));
        (*count, *most) = (*count + 1, error.max(*most));
    }
    assert_eq!(worst.len(), 17);
    for ((by, what), (count, most)) in worst {
        println!("{by}, {what}: {count} cases, worst error {most:.1e}");
    }
}
