//! Limited vocabularies, and the lists that name them.

use std::collections::HashMap;

use rand::prelude::*;
use tallygram::input::Input;
use tallygram::lm::{Length, Model, Smoothing, TrainOptions};
use tallygram::{Result, Runtime};

use crate::naive::{Table, sentences};
use crate::support::*;

fn listed(text: &str, list: &str) -> Result<Model> {
    let options = TrainOptions { vocabulary: Some(Input::text(list)), ..of_order(2) };
    Model::train(&Input::text(text), &options, &Runtime::default())
}

fn words(model: &Model) -> String {
    let mut words = Vec::from_iter(model.vocabulary().words().skip(3).map(String::from_utf8_lossy));
    words.sort();
    words.join(" ")
}

#[test]
fn other_words_are_counted_as_unknown_on_request() {
    let options = TrainOptions { vocabulary_size: Some(2), count_unknown: true, ..of_order(3) };
    assert_eq!(
        arpa_of(&train("a b a c\nd a b e\nb c", &options)),
        arpa_of(&train("a b a <unk>\n<UNK> a b <unk>\nb <unk>", &of_order(3)))
    );
}

#[test]
fn by_default_just_the_ngrams_without_them_are_counted() {
    let (text, estimator) = (sharded_corpus(), Smoothing::Mle.into());
    let options = TrainOptions { vocabulary_size: Some(40), estimator, ..of_order(4) };
    let model = train(&text, &options).into_model(&Runtime::default()).unwrap();
    let (mut counts, mut totals) = (HashMap::<_, f64>::new(), HashMap::<_, f64>::new());
    for sentence in sentences(&text) {
        let ids = Vec::from_iter(sentence.iter().map(|word| model.word_id(word)));
        for ngram in ids.array_windows::<4>().filter(|ngram| !ngram.contains(&0)) {
            *counts.entry(*ngram).or_default() += 1.0;
            *totals.entry([ngram[0], ngram[1], ngram[2]]).or_default() += 1.0;
        }
    }
    assert_eq!(model.description().ngrams[3], counts.len() as u64);
    for (ngram, count) in counts {
        let mut state = tallygram::lm::State::<3>::default();
        let found = ngram.map(|word| model.advance(&mut state, word).log10_prob)[3];
        assert!((f64::from(found) - (count / totals[&ngram[..3]]).log10()).abs() < 1e-5);
    }
}

#[test]
fn every_estimator_sums_to_one_and_puts_an_unknown_word_last() {
    let estimators = Smoothing::ALL.into_iter().filter(|&each| each != Smoothing::StupidBackoff);
    for (seed, smoothing) in (0..90).zip(estimators.cycle()) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (text, held_out) = split(&corpus(rng, 2000, 100, 8));
        let mut options = of_order(rng.random_range(1..5));
        options.estimator = smoothing.into();
        options.length = if rng.random_bool(0.2) { Length::Direct } else { Length::EndMarker };
        options.prune.extend(rng.random_bool(0.2).then_some(1));
        match rng.random() {
            true => options.vocabulary_size = Some(rng.random_range(1..60)),
            false => options.vocabulary = Some(Input::text("w1 w2 w3 w4 w6 w61 unseen")),
        }
        let ngrams = train(&text, &options);
        if options.check_arpa_form().is_ok() {
            let arpa = arpa_of(&ngrams);
            let entries = Table::parse(&arpa).entries;
            for (ngram, weights) in entries.iter().filter(|(ngram, _)| ngram.contains(&"<unk>")) {
                assert_eq!(ngram.len(), 1, "{options:?}");
                let is_above = |other: &Vec<&str>| entries[other].0 > weights.0 + 1.9;
                assert!(
                    entries
                        .keys()
                        .filter(|other| other.len() == 1 && !other[0].starts_with('<'))
                        .all(is_above),
                    "{options:?}"
                );
            }
        }
        assert_sums_to_one(&ngrams.into_model(&Runtime::default()).unwrap(), &held_out);
    }
}

#[test]
fn lists_are_read_as_people_have_them() {
    for list in [
        "ferry\nleaves\nnoon\nthe",
        "ferry leaves noon the",
        "the ferry leaves\nthe noon ferry\nleaves the ferry\n",
        "ferry\r\n\r\nleaves\r\nnoon\r\nthe\r\nthe(2)\r\n",
        "<eps> 0\n<UNK> 1\nferry 2\nleaves 3\nnoon 4\nthe 5\n#0 6\n<s> 7\n</s> 8\n",
        "    120 the\n     31 ferry\n      7 leaves\n      1 noon\n",
        "word,count\nthe,120\n\"ferry\",31\nleaves,7\nnoon,1\n",
        "word, count, tag\nthe, 120, det\nferry, 31, noun\nleaves, 7, verb\nnoon, 1, noun\n",
        "1\tthe\t120\n2\tferry\t31\n3\tleaves\t7\n4\tnoon\t1\n",
        ";;; a comment\nferry  F EH1 R IY0\nleaves  L IY1 V Z\nnoon  N UW1 N\nthe  DH AH0\nthe(2)  DH IY0\n",
        "ferry, leaves, noon,\nthe, noon, ferry,\nleaves\n",
        "ferry [ferry] f eh r iy\nleaves [leaves] l iy v z\nnoon [noon] n uw n\nthe [the] dh ah\n",
        "ferry /ˈfɛɹi/\nleaves /ˈlivz/\nnoon /ˈnun/\nthe /ðə/\n",
        "ferry 1.0 f eh r iy\nleaves 1.0 l iy v z\nnoon 1.0 n uw n\nthe 0.7 dh ah\nthe 0.3 dh iy\n",
        "ferry\t/ˈfɛɹi/\nleaves\t/ˈlivz/\nnoon\t/ˈnun/\nthe\t/ðə/, /ði/\n",
    ] {
        let model = listed("the ferry leaves\nthe boat", list).unwrap();
        assert_eq!(words(&model), "ferry leaves noon the", "{list}");
    }
}

#[test]
fn a_list_that_does_not_fit_the_text_is_an_error() {
    let text = "the ferry leaves the pier at 9\nthe boat waits in the bay";
    let error = |list| listed(text, list).unwrap_err().to_string();
    assert!(error("THE\nFERRY\n9").contains("\"the\" where the vocabulary has \"THE\""));
    assert!(error("die\nFähre\nin\nder\nBucht").contains("only 7.7% of its words, and"));
    assert_eq!(words(&listed(text, "ferry\nboat\nraft").unwrap()), "boat ferry raft");
}
