//! Count tables against naive versions on hash maps and dense rows.

use std::collections::HashMap;

use rand::prelude::*;
use tallygram::Result;
use tallygram::input::Input;
use tallygram::stats::{
    Categorical, Conditional, CountTable, Counts, Dirichlet, Estimator, TextTable,
};
use tallygram::text::Tokenizer;

use crate::{assert_close, threads};

#[test]
fn text_is_counted_as_a_hash_map_would_on_any_number_of_threads() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut text = String::new();
    for _ in 0..200_000 {
        match rng.random_range(0..300) {
            0..40 => text += "\n",
            40 => text += "<s> ",
            41 => text += "</s> ",
            word => text += &format!("w{word} "),
        }
    }
    let (mut words, mut pairs) = (HashMap::new(), HashMap::new());
    for line in text.lines() {
        let mut previous = "<s>";
        for word in line.split_whitespace().filter(|word| word.starts_with('w')) {
            *words.entry(word).or_insert(0.0) += 1.0;
            *pairs.entry((std::mem::replace(&mut previous, word), word)).or_insert(0.0) += 1.0;
        }
    }
    let (input, tokenizer) = (Input::text(text.clone()), Tokenizer::default());
    let counts = Counts::of_text(&input, &tokenizer, &threads(3))?;
    assert_eq!(
        HashMap::from_iter(counts.labels().iter().zip(counts.values().iter().copied())),
        words
    );
    assert_eq!(counts, Counts::of_text(&input, &tokenizer, &threads(1))?);

    let count =
        |kind, thread_count| CountTable::of_text(kind, &input, &tokenizer, &threads(thread_count));
    let table = count(TextTable::Transitions, 3)?;
    let (rows, columns) = (table.rows().labels(), table.columns().labels());
    assert_eq!(
        HashMap::from_iter(table.cells().map(|(r, c, n)| ((&rows[r], &columns[c]), n))),
        pairs
    );
    for kind in [TextTable::Transitions, TextTable::WordLengths, TextTable::Sentences] {
        assert!(count(kind, 1)? == count(kind, 4)?, "{kind:?}");
    }
    let lengths =
        text.lines().map(|line| line.matches('w').count() as f64).filter(|&length| length > 0.0);
    assert!(lengths.eq(count(TextTable::Sentences, 2)?.rows().values().iter().copied()));
    Ok(())
}

#[test]
fn sparse_conditionals_and_bayes_rule_match_dense_ones() -> Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let mut random_table = |columns: u8| {
        let cells = (0..60)
            .map(|cell| ((cell % 5).to_string(), rng.random_range(0..columns).to_string(), 1.0));
        CountTable::new(cells)
    };
    let mut table = random_table(12)?;
    let held_out = table.align(&random_table(15)?);
    let width = table.columns().labels().len();
    let (dense, dense_held_out) = (table.to_dense(), held_out.to_dense());
    let (alpha, prior) =
        (Dirichlet::symmetric(1.5, width)?, Categorical::new([0.1, 0.0, 0.2, 0.3, 0.4])?);
    for estimator in Estimator::ALL {
        let rows = dense.chunks(width).zip(dense_held_out.chunks(width));
        let rows = Vec::from_iter(
            rows.map(|(row, held)| estimator.estimate(row, &alpha, Some(held)).unwrap()),
        );
        let conditional = Conditional::new(&table, estimator, 1.5, Some(&held_out))?;
        let bayes = conditional.bayes(Some(&prior))?;
        for column in 0..width {
            let joint = Vec::from_iter(
                rows.iter().zip(prior.probabilities()).map(|(row, p)| row[column] * p),
            );
            let evidence: f64 = joint.iter().sum();
            assert_close(&[bayes.evidence()[column]], &[evidence], 1e-14);
            for (row, likelihoods) in rows.iter().enumerate() {
                let found = [conditional.probability(row, column), bayes.probability(row, column)];
                let expected = [
                    likelihoods[column],
                    if evidence > 0.0 { joint[row] / evidence } else { -1.0 },
                ];
                assert_close(&found.map(|found| found.unwrap_or(-1.0)), &expected, 1e-14);
            }
        }
    }
    Ok(())
}

#[test]
fn joint_marginals_and_an_empty_row() -> Result<()> {
    let table =
        CountTable::new([("a", "x", 1.0), ("a", "y", 2.0), ("b", "y", 0.0), ("a", "x", 1.0)])?;
    assert_eq!((table.joint(0, 0), table.joint(1, 0)), (Some(0.5), Some(0.0)));
    assert_eq!((table.row_marginal()?, table.column_marginal()?), (vec![1.0, 0.0], vec![0.5, 0.5]));
    let conditional = Conditional::new(&table, Estimator::Mle, 1.0, None)?;
    assert_eq!(
        [
            conditional.probability(1, 0),
            conditional.probability(0, 2),
            conditional.probability(2, 0)
        ],
        [None; 3]
    );
    assert_eq!(conditional.bayes(None)?.probability(1, 0), Some(0.0));
    let error = conditional.bayes(Some(&Categorical::new([0.5, 0.5])?)).unwrap_err();
    assert!(error.to_string().contains("the row \"b\" has no counts"));
    Ok(())
}
