use std::collections::HashMap;

use rand::prelude::*;
use tallygram::docs::{Documents, Join, Pair, Settings};

use crate::naive::{Naive, assert_same, best, collection, dot, settings, unit};
use crate::{borrowed, threads};

type Found = Vec<((usize, usize), f64)>;

fn plain(pairs: &[Pair]) -> Found {
    pairs.iter().map(|pair| ((pair.left, pair.right), pair.similarity)).collect()
}

fn cosines(texts: &[&str], settings: &Settings) -> Vec<Vec<f64>> {
    let naive = Naive::of(texts, settings);
    let all = Vec::from_iter(texts.iter().map(|text| (text.trim(), unit(naive.vector(text)))));
    let row = |(text, vector): &(&str, _)| {
        let is_same = |other: &str| !text.is_empty() && *text == other;
        all.iter().map(|other| if is_same(other.0) { 1.0 } else { dot(vector, &other.1) }).collect()
    };
    all.iter().map(row).collect()
}

/// Mostly short, and in some rounds so long that they are set aside.
fn texts_of(round: usize, rng: &mut StdRng) -> Vec<String> {
    if round >= 15 {
        return from_a_template(rng, [12, 60][round % 2]);
    }
    let longest = if round % 6 == 1 { 90 } else { 9 };
    collection(rng, if longest > 9 { 250 } else { 400 }, [25, 2000][round % 2], longest)
}

/// Each has words of its own, and one that a few others have.
fn from_a_template(rng: &mut StdRng, words: usize) -> Vec<String> {
    let template = String::from_iter((0..words).map(|word| format!("t{word} ")));
    let text = |row| {
        let own = String::from_iter((0..rng.random_range(1..3)).map(|n| format!("u{row}x{n} ")));
        format!("{template}{own}s{}", rng.random_range(0..150))
    };
    let texts = Vec::from_iter((0..300).map(text));
    [&texts[..], &texts[..3]].concat()
}

/// Some round ones, and some that a pair has exactly.
fn thresholds(cosines: &[Vec<f64>], rng: &mut StdRng) -> Vec<f64> {
    let met = Vec::from_iter(cosines.iter().flatten().filter(|c| (0.3..0.999).contains(*c)));
    met.sample(rng, 3).map(|&&cosine| cosine).chain([0.01, 0.5, 0.8, 1.0]).collect()
}

#[test]
fn pairs_and_duplicates_equal_brute_force() {
    for round in 0..20 {
        let mut rng = StdRng::seed_from_u64(round as u64);
        let (texts, settings) = (texts_of(round, &mut rng), settings(round));
        let (texts, runtime) = (borrowed(&texts), threads(1 + round % 3));
        let join = Join::within(Documents::texts(&texts), &settings, &runtime).unwrap();
        let cosines = cosines(&texts, &settings);
        for threshold in thresholds(&cosines, &mut rng) {
            let (mut pairs, mut duplicates, mut is_kept) = (Found::new(), Found::new(), Vec::new());
            for (row, cosines) in cosines.iter().enumerate() {
                let mut similar = best(cosines[..row].iter().copied(), usize::MAX, threshold);
                let repeated = similar.iter().find(|(other, _)| is_kept[*other]);
                duplicates.extend(repeated.map(|&(other, cosine)| ((other, row), cosine)));
                is_kept.push(repeated.is_none());
                similar.sort_by_key(|&(other, _)| other);
                pairs.extend(similar.iter().map(|&(other, cosine)| ((other, row), cosine)));
            }
            let mut found = Vec::new();
            let take = |pairs: &[Pair]| {
                found.extend(plain(pairs));
                Ok(())
            };
            join.pairs(threshold, &runtime, take).unwrap();
            assert!(!duplicates.is_empty());
            assert_same(&found, &pairs);
            assert_same(&plain(&join.duplicates(threshold, &runtime).unwrap()), &duplicates);
        }
    }
}

#[test]
fn matches_equal_brute_force() {
    for round in 0..20 {
        let mut rng = StdRng::seed_from_u64(100 + round as u64);
        let (texts, settings) = (texts_of(round, &mut rng), settings(round));
        let (texts, runtime) = (borrowed(&texts), threads(1 + round % 3));
        let (left, right) = texts.split_at(150);
        let join =
            Join::between(Documents::texts(left), Documents::texts(right), &settings, &runtime);
        let (join, cosines) = (join.unwrap(), cosines(&texts, &settings));
        for threshold in thresholds(&cosines, &mut rng).into_iter().chain([0.0]) {
            let (top, mut expected) =
                (*[1, 2, 7, usize::MAX].choose(&mut rng).unwrap(), Found::new());
            for (row, cosines) in cosines[..150].iter().enumerate() {
                let best = best(cosines[150..].iter().copied(), top, threshold);
                expected.extend(best.into_iter().map(|(other, cosine)| ((row, other), cosine)));
            }
            assert!(!expected.is_empty());
            assert_same(&plain(&join.matches(top, threshold, &runtime).unwrap()), &expected);
        }
    }
}

/// Anything quadratic would take minutes.
#[test]
fn a_crowd_is_one_group() {
    let (settings, runtime) = (Settings::for_names(), threads(2));
    let same = vec!["Acme Holdings Ltd"; 60_000];
    let alike = Vec::from_iter((0..60_000).map(|n| format!("Acme Holdings International {n}")));
    let by_words = Settings { weighting: "count".parse().unwrap(), ..Settings::default() };
    for (names, settings, least) in [(&same, &settings, 1.0), (&borrowed(&alike), &by_words, 0.7)] {
        let join = Join::within(Documents::texts(names), settings, &runtime).unwrap();
        let duplicates = join.duplicates(least, &runtime).unwrap();
        assert!(
            duplicates.iter().map(|pair| (pair.left, pair.right)).eq((1..60_000).map(|n| (0, n)))
        );
    }
    let names = Documents::texts(&same);
    let join = Join::between(names, names, &settings, &runtime).unwrap();
    for threshold in [0.0, 0.8] {
        let matches = join.matches(2, threshold, &runtime).unwrap();
        assert!(matches.iter().map(|pair| pair.right).eq([0, 1].repeat(60_000)));
    }
}

/// Twelve fields of three values each make groups so large that they are split. Under `count`,
/// the cosine of two records is the share of the fields in which they agree.
#[test]
fn records_of_few_values_pair_with_their_variants() {
    let mut rng = StdRng::seed_from_u64(5);
    let codes = Vec::from_iter(rand::seq::index::sample(&mut rng, 3usize.pow(12), 20_000));
    let places = || (0..12).map(|field| 3usize.pow(field));
    let text =
        |code: &usize| String::from_iter(places().map(|p| format!("f{p}v{} ", code / p % 3)));
    let texts = Vec::from_iter(codes.iter().map(text));
    let rows = HashMap::<usize, usize>::from_iter(codes.iter().copied().zip(0..));
    let mut expected = Found::new();
    for (right, &code) in codes.iter().enumerate() {
        let variants = places().flat_map(|p| (0..3).map(move |v| code - code / p % 3 * p + v * p));
        let mut lefts = Vec::from_iter(variants.filter_map(|code| rows.get(&code).copied()));
        lefts.sort_unstable();
        expected.extend(lefts.iter().filter(|&&l| l < right).map(|&l| ((l, right), 11.0 / 12.0)));
    }
    let (texts, runtime, mut found) = (borrowed(&texts), threads(2), Found::new());
    let settings = Settings { weighting: "count".parse().unwrap(), ..Settings::default() };
    let join = Join::within(Documents::texts(&texts), &settings, &runtime).unwrap();
    let take = |pairs: &[Pair]| {
        found.extend(plain(pairs));
        Ok(())
    };
    join.pairs(11.0 / 12.0, &runtime, take).unwrap();
    assert!(expected.len() > 5000);
    assert_same(&found, &expected);

    let [early, late] = [&texts[..10_000], &texts[10_000..]].map(Documents::texts);
    let join = Join::between(late, early, &settings, &runtime).unwrap();
    expected.retain(|&((left, right), _)| left < 10_000 && right >= 10_000);
    expected.iter_mut().for_each(|(pair, _)| *pair = (pair.1 - 10_000, pair.0));
    assert_same(&plain(&join.matches(usize::MAX, 11.0 / 12.0, &runtime).unwrap()), &expected);
}

/// Every pair has a cosine of 0.74. Comparing them all would take minutes.
#[test]
fn a_shared_template_costs_no_comparisons() {
    let template = String::from_iter((0..300).map(|word| format!("t{word} ")));
    let texts = Vec::from_iter((0..20_000).chain([7]).map(|n| format!("{template}u{n}")));
    let (texts, runtime) = (borrowed(&texts), threads(2));
    let join = Join::within(Documents::texts(&texts), &Settings::default(), &runtime).unwrap();
    for least in [0.8, 1.0] {
        assert_eq!(plain(&join.duplicates(least, &runtime).unwrap()), [((7, 20_000), 1.0)]);
    }
}
