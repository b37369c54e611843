use std::collections::BTreeSet;

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::align::{
    Gold, Lexicon, LinkedPairs, Links, Pairs, Placement, Smoothing, Symmetrization,
};
use tallygram::input::Input;
use tallygram::stats::Estimator;

use crate::support::{Cell, cells, links_of};

/// Koehn's heuristics, going through the links in order.
fn naive(
    method: Symmetrization,
    forward: &BTreeSet<Cell>,
    reverse: &BTreeSet<Cell>,
) -> BTreeSet<Cell> {
    let (mut chosen, union) = (forward & reverse, forward | reverse);
    let unlinked = |chosen: &BTreeSet<Cell>, (i, j): Cell| {
        usize::from(chosen.iter().all(|link| link.0 != i))
            + usize::from(chosen.iter().all(|link| link.1 != j))
    };
    let final_ends = match method {
        Symmetrization::Intersect => return chosen,
        Symmetrization::Union => return union,
        Symmetrization::GrowDiag => 3,
        Symmetrization::GrowDiagFinal => 1,
        Symmetrization::GrowDiagFinalAnd => 2,
    };
    for &(i, j) in union.iter().cycle().take(union.len().pow(2)) {
        if unlinked(&chosen, (i, j)) > 0
            && chosen.iter().any(|link| link.0.abs_diff(i) <= 1 && link.1.abs_diff(j) <= 1)
        {
            chosen.insert((i, j));
        }
    }
    for &link in forward.iter().chain(reverse) {
        if unlinked(&chosen, link) >= final_ends {
            chosen.insert(link);
        }
    }
    chosen
}

#[test]
fn symmetrising_agrees_with_the_naive_way() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut random = |_| {
        BTreeSet::from_iter(
            (0..rng.random_range(0..12)).map(|_| (rng.random_range(0..7), rng.random_range(0..6))),
        )
    };
    let [forward, reverse] = [(); 2].map(|()| Vec::from_iter((0..400).map(&mut random)));
    for method in Symmetrization::ALL {
        let combined =
            method.apply(&links_of(forward.clone()), &links_of(reverse.clone())).unwrap();
        for (pair, links) in combined.iter().enumerate() {
            assert_eq!(
                cells(links),
                Vec::from_iter(naive(method, &forward[pair], &reverse[pair])),
                "{method}"
            );
        }
    }
}

fn measure(links: &str, gold: &str, placement: Placement) -> [f64; 3] {
    let (links, gold) = (
        Links::read(&Input::text(links), &Runtime::default()),
        Gold::read(&Input::text(gold), None, &Runtime::default()),
    );
    let accuracy = gold.unwrap().compare(&links.unwrap(), placement).unwrap().accuracy();
    [accuracy.precision(), accuracy.recall(), accuracy.aer()]
}

#[test]
fn every_form_of_gold_gives_the_worked_figures() {
    // Of 4 links, 2 are sure and 1 possible, and there are 3 sure ones.
    let (links, expected) = ("0-0 1-2 2-2\n0-1\n", [3.0 / 4.0, 2.0 / 3.0, 1.0 - 5.0 / 7.0]);
    for gold in [
        "0-0 1-1 1?2\n0-1 3?3\n",
        "1p2 0-0 1-1 0-0\r\n0-1 3p3",
        "0002 1 2 S\n0001 1 1\n1 2 2 S\n\n1 2 3 P 0.5\n2 4 4 P\n2 0 3 S\n",
        "0-0 1-1 1?2\n0-1\n\n",
    ] {
        assert_eq!(measure(links, gold, Placement::Last), expected, "{gold}");
        assert_eq!(
            measure(&format!("5-5\n\n7-7\n{links}"), gold, Placement::Last),
            expected,
            "{gold}"
        );
        assert_eq!(
            measure(&format!("5-5\n6-6\n{links}\n\n"), gold, Placement::Last),
            expected,
            "{gold}"
        );
        assert_eq!(
            measure(&format!("{links}5-5\n6-6\n"), gold, Placement::First),
            expected,
            "{gold}"
        );
    }
    // Here the last pair is a real one, for which no link was found.
    assert_eq!(measure("5-5\n0-0\n\n", "0-0\n1-1\n", Placement::Last)[..2], [1.0, 0.5]);
    // And here one without gold links.
    assert_eq!(measure("5-5\n0-0\n0-0 1-1 2-2\n", "0-0\n\n", Placement::Last)[..2], [0.25, 1.0]);
}

#[test]
fn gold_that_is_out_of_place_is_refused() {
    let rows = Vec::from_iter((0..40).map(|pair| Vec::from_iter((0..5).map(|at| (at, pair + at)))));
    let gold =
        |rows: &[Vec<Cell>]| Gold::new(links_of(rows.to_vec()), &Links::default(), "gold".as_ref());
    for (described, placement, expected) in
        [(10..39, Placement::Last, 11), (10..40, Placement::First, 11), (0..30, Placement::Last, 1)]
    {
        let error = gold(&rows[described])
            .unwrap()
            .compare(&links_of(rows.clone()), placement)
            .unwrap_err();
        assert!(
            error.to_string().contains(&format!("far better from line {expected}.")),
            "{error}"
        );
    }
}

#[test]
fn gold_may_count_from_one() {
    let runtime = Runtime::default();
    let aer = |pairs: usize, gold: &str, first| {
        let gold = Gold::read(&Input::text(gold.repeat(pairs)), first, &runtime)?;
        let links = links_of(vec![[(0, 0), (2, 1)]; pairs]);
        gold.compare(&links, Placement::Last).map(|both| both.accuracy().aer())
    };
    assert_eq!(aer(50, "1-1 3-2\n", None).unwrap(), 0.0);
    assert_eq!(aer(50, "1-1 3-2\n", Some(0)).unwrap(), 1.0);
    assert_eq!(aer(2, "1-1 3-2\n", None).unwrap(), 1.0);
    assert_eq!(aer(2, "1-1 3-2\n", Some(1)).unwrap(), 0.0);
    assert!(aer(2, "0-0\n", Some(1)).unwrap_err().to_string().contains("has a position 0"));
}

#[test]
fn a_sentence_number_far_beyond_the_file_is_refused() {
    let error = Links::read(&Input::text("10000000 1 1 S"), &Runtime::default()).unwrap_err();
    assert!(error.to_string().contains("sentence 10000000 is too high"), "{error}");
}

#[test]
fn errors_are_split_by_the_source_words_frequency() {
    let pairs =
        Pairs::of_texts([("a a b", "x"), ("a rare", "x y z")], &Default::default()).unwrap();
    let gold = Gold::new(links_of([[(0, 0), (1, 1)]]), &Links::default(), "gold".as_ref()).unwrap();
    let links = links_of([vec![], vec![(1, 0), (1, 1), (1, 2)]]);
    let classes = gold.compare(&links, Placement::Last).unwrap().by_frequency(&pairs).unwrap();
    let rows = classes.iter().map(|class| {
        (
            class.frequency.clone(),
            class.occurrences,
            class.accuracy.links,
            class.accuracy.sure_found,
        )
    });
    assert_eq!(Vec::from_iter(rows), [(1..=1, 1, 3, 1), (3..=5, 1, 0, 0)]);
}

#[test]
fn model_0_is_a_count_table() {
    let pairs =
        Pairs::of_texts([("a b", "x y"), ("a", "x z"), ("a", "y w")], &Default::default()).unwrap();
    let links = links_of([vec![(0, 0), (1, 1)], vec![(0, 0)], vec![(0, 0)]]);
    let linked = LinkedPairs { pairs: &pairs, links: &links, placement: Placement::Last };
    // There are four target words, and `a` is linked to x twice and to y once.
    for (estimator, expected) in [
        (Estimator::Mle, [2.0 / 3.0, 1.0 / 3.0, 1.0]),
        (Estimator::AddOne, [3.0 / 7.0, 2.0 / 7.0, 2.0 / 5.0]),
        (Estimator::PosteriorMean, [5.0 / 15.0, 4.0 / 15.0, 4.0 / 13.0]),
        (Estimator::Map, [4.0 / 11.0, 3.0 / 11.0, 3.0 / 9.0]),
        (Estimator::HeldOut, [2.0 / 3.0, 1.0 / 3.0, 1.0]),
    ] {
        let smoothing = Smoothing {
            estimator: Some(estimator),
            alpha: matches!(estimator, Estimator::PosteriorMean | Estimator::Map).then_some(3.0),
            dev: (estimator == Estimator::HeldOut).then_some(linked),
        };
        let lexicon = Lexicon::of_links(linked, smoothing, Default::default()).unwrap();
        let entries = lexicon
            .entries()
            .map(|entry| ((entry.word.unwrap(), entry.translation), entry.probability));
        assert!(
            entries.eq([("a", "x"), ("a", "y"), ("b", "y")].into_iter().zip(expected)),
            "{estimator}"
        );
    }
}
