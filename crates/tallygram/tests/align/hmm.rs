//! The default model, and what all the models promise.

use tallygram::Runtime;
use tallygram::align::{
    Algorithm, AlignOptions, Aligner, Decoding, Gold, Links, MAX_SENTENCE_TOKENS, Pairs, Placement,
};

use crate::support::{Parallel, align, cells, threads, train};

fn error_rate(links: &Links, parallel: &Parallel) -> f64 {
    let gold = Gold::new(parallel.truth.clone(), &Links::default(), "truth".as_ref()).unwrap();
    gold.compare(links, Placement::Last).unwrap().accuracy().aer()
}

fn each_algorithm() -> [AlignOptions; 3] {
    Algorithm::ALL.map(|algorithm| AlignOptions { algorithm, ..AlignOptions::default() })
}

#[test]
fn each_model_is_better_than_the_simpler_one() {
    let parallel = Parallel::of_size(1, 400);
    let [hmm, diagonal, model1] = each_algorithm().map(|options| {
        error_rate(&align(&train(&parallel.pairs(), options), &parallel.pairs()).links, &parallel)
    });
    assert!(hmm < 0.03 && hmm < diagonal && diagonal < model1, "{hmm} {diagonal} {model1}");
}

#[test]
fn neither_threads_nor_the_file_nor_other_pairs_change_anything() {
    let (parallel, mut other) = (Parallel::of_size(2, 1200), Parallel::of_size(3, 50));
    other.texts.push(["never seen Seen".into(), "jamais vu".into()]);
    for options in each_algorithm() {
        let [one, many] = [1, 5]
            .map(|count| Aligner::train(&parallel.pairs(), &options, &threads(count)).unwrap());
        assert!(one.to_bytes().unwrap() == many.to_bytes().unwrap());
        let opened = Aligner::from_bytes(one.to_bytes().unwrap(), &threads(2)).unwrap();
        let decoding = Decoding { scores: true, ..Decoding::default() };
        assert!(
            one.align(&parallel.pairs(), &decoding, &threads(1)).unwrap()
                == opened.align(&parallel.pairs(), &decoding, &threads(5)).unwrap()
        );
        let together = align(&one, &other.pairs());
        for (pair, [source, target]) in other.texts.iter().enumerate().rev().take(5) {
            let alone = align(
                &opened,
                &Pairs::of_texts([(&**source, &**target)], &Default::default()).unwrap(),
            );
            assert_eq!(
                (alone.links.get(0), alone.scores[0]),
                (together.links.get(pair), together.scores[pair])
            );
        }
    }
}

#[test]
fn case_and_empty_pairs_change_nothing() {
    let mut parallel = Parallel::of_size(4, 100);
    let clean = align(&train(&parallel.pairs(), Default::default()), &parallel.pairs());
    for text in parallel.texts.iter_mut().flatten().step_by(3) {
        let (first, rest) = text.split_at(text.ceil_char_boundary(1));
        *text = first.to_uppercase() + rest;
    }
    parallel.texts.splice(
        ..0,
        [["", ""], ["lonely", " "], ["", "seul"]].map(|texts| texts.map(String::from)),
    );
    let changed = align(&train(&parallel.pairs(), Default::default()), &parallel.pairs());
    assert!(changed.links.iter().take(3).all(<[_]>::is_empty) && changed.scores[..3] == [0.0; 3]);
    assert!(changed.links.iter().skip(3).map(cells).eq(clean.links.iter().map(cells)));
}

#[test]
fn unseen_words_are_linked_by_spelling_across_scripts() {
    let aligner = train(&Parallel::of_size(5, 300).pairs(), Default::default());
    let texts = [("Amsterdam 1984 Picasso", "Пикассо Амстердам 1984")];
    let aligned = align(&aligner, &Pairs::of_texts(texts, &Default::default()).unwrap());
    assert_eq!(cells(aligned.links.get(0)), [(0, 1), (1, 2), (2, 0)]);
}

#[test]
fn pairs_that_are_no_translations_score_lowest_even_in_training() {
    let mut parallel = Parallel::new(6, [15; 300]);
    for (texts, other) in parallel.texts.iter_mut().zip(Parallel::new(7, [15; 20]).texts) {
        texts[1].clone_from(&other[1]);
    }
    let scores = align(&train(&parallel.pairs(), Default::default()), &parallel.pairs()).scores;
    assert!(
        scores[..20].iter().all(|&score| score < 0.5)
            && scores[20..].iter().all(|&score| score > 0.5),
        "{scores:?}"
    );
}

#[test]
fn a_few_pairs_are_enough_to_depart_from_word_order() {
    let texts = [("a b", "x y"), ("a c", "x z"), ("b c", "y z")];
    let pairs = Pairs::of_texts(texts, &Default::default()).unwrap();
    let aligned = align(&train(&pairs, Default::default()), &pairs);
    assert!(aligned.links.iter().all(|links| cells(links) == [(0, 0), (1, 1)]));

    let lines = include_str!("../../../../examples/harbour.pairs").lines();
    let texts = lines.map(|line| line.split_once("|||").unwrap());
    let pairs = Pairs::of_texts(texts, &Default::default()).unwrap();
    let aligned = align(&train(&pairs, Default::default()), &pairs);
    assert_eq!(pairs.words(6).map(|words| words[1]), ["white", "bateau"]);
    assert_eq!(cells(aligned.links.get(6))[..3], [(0, 0), (1, 2), (2, 1)]);
}

#[test]
fn a_pair_of_two_thousand_tokens_is_aligned_and_one_past_the_limit_refused() {
    let (mut parallel, long) = (Parallel::of_size(8, 500), Parallel::new(9, [2000]));
    parallel.texts.extend(long.texts.clone());
    let aligner =
        train(&parallel.pairs(), AlignOptions { iterations: Some(2), ..Default::default() });
    assert!(error_rate(&align(&aligner, &long.pairs()).links, &long) < 0.05);
    let text = "a ".repeat(MAX_SENTENCE_TOKENS + 1);
    let error = Pairs::of_texts([("a", "b"), ("a", &*text)], &Default::default()).err().unwrap();
    assert!(error.to_string().contains("line 2: a side has more than the limit"), "{error}");
}

#[test]
fn a_damaged_file_is_refused() {
    let pairs = Parallel::of_size(10, 3).pairs();
    for options in each_algorithm() {
        let bytes = train(&pairs, options).to_bytes().unwrap();
        for at in (64..bytes.len()).step_by(61) {
            let mut damaged = bytes.clone();
            damaged[at] ^= 4;
            assert!(Aligner::from_bytes(damaged, &Runtime::default()).is_err(), "{at}");
            assert!(
                Aligner::from_bytes(bytes[..at].to_vec(), &Runtime::default()).is_err(),
                "{at}"
            );
        }
    }
}
