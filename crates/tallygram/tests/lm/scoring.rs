use std::collections::HashMap;

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::input::Input;
use tallygram::lm::{END_ID, State};

use crate::support::*;

#[test]
fn every_way_of_scoring_gives_the_same_numbers() {
    let rng = &mut StdRng::seed_from_u64(1);
    let (model, text) = (model(&corpus(rng, 30_000, 300, 9), 4), corpus(rng, 120_000, 500, 9));
    let lines: Vec<_> = text.lines().collect();
    let one_by_one: Vec<_> = lines.iter().map(|line| model.score(line)).collect();
    assert_eq!(model.score_batch(&lines, &limited(3, 1 << 30)).unwrap(), one_by_one);
    for threads in [1, 3] {
        let total = model.evaluate(&Input::text(&*text), &limited(threads, 1 << 30)).unwrap();
        assert_eq!((total.score, total.sentences), (model.score(&text), lines.len() as u64));
    }
    let tokens = model.score_tokens(&text);
    assert!(
        model.word_ids(&text).into_iter().eq(tokens.iter().map(|(token, _)| model.word_id(token)))
    );
}

#[test]
fn unknown_words_are_reported_with_and_without() {
    let model = model("a b\nb c", 2);
    let (score, tokens) = (model.score("a\0b zebra b"), model.score_tokens("a\0b zebra b"));
    assert_eq!((score.tokens, score.oov), (4, 2));
    let known = f64::from(tokens[2].1.log10_prob) + f64::from(tokens[3].1.log10_prob);
    assert_eq!(score.perplexity_without_oov(), 10f64.powf(-known / 2.0));
    assert!(score.perplexity().is_finite() && score.perplexity() > score.perplexity_without_oov());
    assert!((2f64.powf(score.cross_entropy_bits()) - score.perplexity()).abs() < 1e-9);
}

#[test]
fn a_text_without_words_is_the_empty_sentence() {
    let model = model("a b\nb c", 2);
    let end = model.step::<1>(&model.start().unwrap(), END_ID).0.log10_prob;
    let scores = model.score_batch(&["", " \n ", "a\n\nb"], &Runtime::default()).unwrap();
    assert_eq!((scores[0].log10_prob, scores[0].tokens, scores[1]), (end.into(), 1, scores[0]));
    assert_eq!(scores[2], model.score("a\nb"));
}

#[test]
fn equal_states_score_alike_and_forget_what_cannot_matter() {
    let rng = &mut StdRng::seed_from_u64(2);
    let model = model(&corpus(rng, 2000, 30, 9), 5);
    let mut futures = HashMap::new();
    let mut state: State = model.start().unwrap();
    for word in model.word_ids(&corpus(rng, 3000, 40, 9)) {
        model.prefetch(&state, word);
        model.advance(&mut state, word);
        let future: Vec<_> =
            (0..model.vocabulary().len() as u32).map(|id| model.step(&state, id)).collect();
        assert_eq!(*futures.entry(state).or_insert_with(|| future.clone()), future);
        assert!(word != END_ID || state == State::default());
    }
    assert!(futures.len() < 1500 && size_of::<State>() <= 64);
    assert!(model.start::<3>().is_err());
    assert!(model.step(&state, u32::MAX).0.is_oov);
}
