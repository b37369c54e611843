use std::collections::{HashMap, HashSet};

use tallygram::Runtime;
use tallygram::align::{
    Algorithm, AlignOptions, Aligner, Direction, Lexicon, MStep, PairFiles, Pairs,
};
use tallygram::input::Input;
use tallygram::internal::align::Flags;

use crate::support::{Parallel, align, threads, train};

type Table<'a> = HashMap<(Option<&'a str>, &'a str), f64>;

/// EM as the papers give it. `prior` is that of position i of I for token j of J, with 0 for NULL.
struct Naive<'a> {
    pairs: Vec<[Vec<&'a str>; 2]>,
    table: Table<'a>,
    prior: fn([f64; 4]) -> f64,
}

impl<'a> Naive<'a> {
    /// `estimate` is given a count, its row's total, how many words the row has, and how many there are.
    fn train(
        pairs: &'a Pairs,
        prior: fn([f64; 4]) -> f64,
        estimate: impl Fn([f64; 4]) -> f64,
    ) -> Self {
        let mut model = Self {
            pairs: (0..pairs.len()).map(|pair| pairs.words(pair)).collect(),
            table: Table::new(),
            prior,
        };
        let types = HashSet::<_>::from_iter(model.pairs.iter().flat_map(|pair| pair[1].clone()))
            .len() as f64;
        for _ in 0..3 {
            let (mut counts, mut totals) = (Table::new(), HashMap::<_, [f64; 2]>::new());
            for pair in &model.pairs {
                for (j, &word) in pair[1].iter().enumerate() {
                    let weights = model.weights(pair, j);
                    for (given, weight) in with_null(&pair[0]).zip(&weights) {
                        *counts.entry((given, word)).or_default() +=
                            weight / weights.iter().sum::<f64>();
                    }
                }
            }
            for ((given, _), count) in &counts {
                let [total, seen] = totals.entry(*given).or_default();
                (*total, *seen) = (*total + count, *seen + 1.0);
            }
            counts.iter_mut().for_each(|((given, _), count)| {
                *count = estimate([*count, totals[given][0], totals[given][1], types])
            });
            model.table = counts;
        }
        model
    }

    fn weights(&self, [source, target]: &[Vec<&'a str>; 2], j: usize) -> Vec<f64> {
        let weight = |(i, given)| {
            let prior = (self.prior)([i, source.len(), j + 1, target.len()].map(|n| n as f64));
            prior * self.table.get(&(given, target[j])).unwrap_or(&1.0)
        };
        with_null(source).enumerate().map(weight).collect()
    }

    fn assert_same(&self, aligner: &Aligner, pairs: &Pairs) {
        let lexicon = Lexicon::of_model(aligner, Default::default()).unwrap();
        assert_eq!(lexicon.entries().count(), self.table.len());
        for entry in lexicon.entries() {
            let expected = self.table[&(entry.word, entry.translation)];
            assert!(
                (entry.probability - expected).abs() <= 1e-3 * expected + 1e-12,
                "{entry:?} {expected}"
            );
        }
        let aligned = align(aligner, pairs);
        for (index, pair) in self.pairs.iter().enumerate() {
            let mut likelihood = 0.0;
            for j in 0..pair[1].len() {
                let weights = self.weights(pair, j);
                let (total, best) =
                    (weights.iter().sum::<f64>(), weights.iter().copied().fold(0.0, f64::max));
                let link =
                    aligned.links.get(index).iter().find(|link| usize::from(link.target) == j);
                assert!(
                    weights[link.map_or(0, |link| usize::from(link.source) + 1)] > 0.999 * best
                );
                assert!(
                    link.is_none_or(
                        |link| (f64::from(link.probability) - best / total).abs() < 1e-3
                    )
                );
                likelihood += total.ln();
            }
            assert!(
                (aligned.log_likelihoods[0].as_ref().unwrap()[index] - likelihood).abs() < 1e-3
            );
        }
    }
}

fn with_null<'a>(words: &[&'a str]) -> impl Iterator<Item = Option<&'a str>> {
    [None].into_iter().chain(words.iter().copied().map(Some))
}

fn digamma(x: f64) -> f64 {
    if x < 30.0 { digamma(x + 1.0) - 1.0 / x } else { x.ln() - 0.5 / x - 1.0 / (12.0 * x * x) }
}

#[test]
fn model_1_is_the_textbooks_under_each_m_step() {
    let pairs = Parallel::of_size(1, 60).pairs();
    for step in MStep::ALL {
        let estimate = |[n, total, _, types]: [f64; 4]| match step {
            MStep::Mle => n / total,
            MStep::PosteriorMean => (n + 0.1) / (total + 0.1 * types),
            MStep::Variational => (digamma(n + 0.1) - digamma(total + 0.1 * types)).exp(),
        };
        let options = AlignOptions {
            algorithm: Algorithm::Model1,
            direction: Direction::Forward,
            smoothing: Some(step),
            alpha: (step != MStep::Mle).then_some(0.1),
            iterations: Some(3),
        };
        Naive::train(&pairs, |[_, length, ..]| 1.0 / (length + 1.0), estimate)
            .assert_same(&train(&pairs, options), &pairs);
    }
}

#[test]
fn a_long_text_with_a_word_too_frequent_for_one_task_is_the_same_on_any_threads() {
    let line = |n: usize| {
        format!(
            "s{} t{} ||| {}w{}\n",
            n % 7,
            n / 90,
            "very-frequent-word ".repeat(9),
            n % 7 + n / 500
        )
    };
    let text = Input::text(String::from_iter((0..4000).map(line)));
    let files = PairFiles::Joined(text, Default::default());
    let options = AlignOptions {
        algorithm: Algorithm::Model1,
        direction: Direction::Forward,
        iterations: Some(3),
        ..AlignOptions::default()
    };
    let [(_, one), (pairs, many)] = [1, 5].map(threads).map(|runtime| {
        let pairs = files.read(&Default::default(), &runtime).unwrap();
        let aligner = Aligner::train(&pairs, &options, &runtime).unwrap();
        (pairs, aligner)
    });
    assert!(one.to_bytes().unwrap() == many.to_bytes().unwrap());
    Naive::train(&pairs, |[_, length, ..]| 1.0 / (length + 1.0), |[n, total, ..]| n / total)
        .assert_same(&many, &pairs);
}

#[test]
fn model_1_links_no_words_that_never_met() {
    let pairs = |texts: &[(&str, &str)]| {
        Pairs::of_texts(texts.iter().copied(), &Default::default()).unwrap()
    };
    let options = AlignOptions {
        algorithm: Algorithm::Model1,
        iterations: Some(200),
        ..AlignOptions::default()
    };
    let aligner = train(&pairs(&[("a", "x z"), ("b", "y z"), ("c", "z")]), options);
    assert_eq!(align(&aligner, &pairs(&[("b new", "x")])).links.count(), 0);
}

#[test]
fn the_diagonal_model_is_the_papers() {
    let pairs = Parallel::of_size(2, 60).pairs();
    let prior = |[i, length, j, generated]: [f64; 4]| {
        let weight = |i: f64| (-6.0 * (i / length - j / generated).abs()).exp();
        if i == 0.0 {
            0.2
        } else {
            0.8 * weight(i) / (1..=length as u32).map(f64::from).map(weight).sum::<f64>()
        }
    };
    let estimate =
        |[n, total, seen, _]: [f64; 4]| (digamma(n + 0.1) - digamma(total + 0.1 * seen)).exp();
    let flags = Flags {
        reverse: false,
        iterations: 4,
        tension: Some(6.0),
        optimize_tension: false,
        null: Some(0.2),
        alpha: Some(0.1),
    };
    Naive::train(&pairs, prior, estimate)
        .assert_same(&flags.train(&pairs, &Runtime::default()).unwrap(), &pairs);
}

#[test]
fn the_reverse_direction_is_the_forward_one_with_the_sides_swapped() {
    let mut parallel = Parallel::of_size(3, 80);
    let options = |direction| AlignOptions {
        algorithm: Algorithm::Diagonal,
        direction,
        ..AlignOptions::default()
    };
    let reverse = align(&train(&parallel.pairs(), options(Direction::Reverse)), &parallel.pairs());
    parallel.texts.iter_mut().for_each(|texts| texts.reverse());
    let forward = align(&train(&parallel.pairs(), options(Direction::Forward)), &parallel.pairs());
    assert_eq!(forward.scores, reverse.scores);
    for (forward, reverse) in forward.links.iter().zip(reverse.links.iter()) {
        let flipped =
            HashSet::<_>::from_iter(forward.iter().map(|link| (link.target, link.source)));
        assert_eq!(flipped, reverse.iter().map(|link| link.cell()).collect());
    }
}
