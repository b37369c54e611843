use std::collections::HashMap;

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::lm::Smoothing::*;
use tallygram::lm::{Estimator, Length, Model, Predictor, SampleOptions, TrainOptions};
use tallygram::text::{Tokenizer, Tokens};

use crate::support::*;

fn sampled(model: &Model, temperature: f64, options: &SampleOptions, threads: usize) -> String {
    let (runtime, mut text) = (limited(threads, 1 << 30), String::new());
    let write = |lines: &str| {
        text.push_str(lines);
        Ok(())
    };
    Predictor::new(model, temperature, &runtime).unwrap().sample(options, &runtime, write).unwrap();
    text
}

/// One of each way of treating unlisted words.
fn models(text: &str) -> Vec<Model> {
    let backing_off = Estimator { min_context_count: 3, ..AddOne.into() };
    let mut models = Vec::from(
        [KneserNey.into(), Katz.into(), Mle.into(), AddOne.into(), backing_off]
            .map(|e| estimated(text, 3, e)),
    );
    models.push(estimated(text, 3, Estimator { min_context_count: 999_999, ..Mle.into() }));
    models.push(open(crate::arpa::with_gaps(&mut StdRng::seed_from_u64(1), text, 4)).unwrap());
    models
}

/// Pearson's test, with rare outcomes pooled, at about one in a million.
#[track_caller]
fn assert_fits(draws: &[&str], weights: &[(String, f64)]) {
    let mut seen = HashMap::<&str, f64>::new();
    draws.iter().for_each(|draw| *seen.entry(draw).or_default() += 1.0);
    let scale = draws.len() as f64 / weights.iter().map(|(_, weight)| weight).sum::<f64>();
    let (mut cells, mut rare) = (Vec::new(), (0.0, 0.0));
    for (outcome, weight) in weights.iter().filter(|(_, weight)| *weight > 0.0) {
        let cell = (seen.remove(&**outcome).unwrap_or(0.0), weight * scale);
        if cell.1 >= 10.0 { cells.push(cell) } else { rare = (rare.0 + cell.0, rare.1 + cell.1) }
    }
    assert!(seen.is_empty(), "impossible: {seen:?}");
    let statistic: f64 = cells
        .iter()
        .chain([&rare])
        .map(|(seen, expected)| (seen - expected).powi(2) / expected.max(1.0))
        .sum();
    assert!(
        statistic < cells.len() as f64 + 5.0 * (2.0 * cells.len() as f64).sqrt() + 15.0,
        "{statistic} in {} cells",
        cells.len()
    );
}

#[test]
fn the_next_tokens_are_the_most_probable() {
    let rng = &mut StdRng::seed_from_u64(1);
    let (small, large) = (corpus(rng, 3000, 80, 10), sharded_corpus());
    for model in models(&small).into_iter().chain([model(&small, 1), model(&large, 4)]) {
        let predictor = Predictor::new(&model, 1.0, &Runtime::default()).unwrap();
        for context in corpus(rng, 150, 90, 3).lines().chain([""]) {
            let all = distribution(&model, &state_after(&model, context));
            let mut expected =
                Vec::from_iter(all.iter().map(|(_, prob)| *prob).filter(|&prob| prob > 0.0));
            expected.sort_by(|a, b| b.total_cmp(a));
            let (all, found): (HashMap<_, _>, _) =
                (all.into_iter().collect(), predictor.next_tokens(context, 60).unwrap());
            assert_eq!(HashMap::<_, _>::from_iter(found.clone()).len(), expected.len().min(60));
            for ((token, prob), expected) in found.iter().zip(expected) {
                assert!(
                    (prob / expected - 1.0).abs() < 1e-5 && (prob / all[token] - 1.0).abs() < 1e-9,
                    "{context}: {token}"
                );
            }
        }
    }
}

#[test]
fn draws_fit_the_scorer() {
    let text = corpus(&mut StdRng::seed_from_u64(2), 3000, 60, 10);
    for model in models(&text) {
        for (prompt, temperature, top_k) in [
            ("w1 w1", 1.0, 0),
            ("w3 w2", 0.5, 0),
            ("new w4", 2.0, 0),
            ("w1", 0.02, 0),
            ("w2 w1", 1.5, 4),
        ] {
            let predictor = Predictor::new(&model, 1.0, &Runtime::default()).unwrap();
            let mut weights = distribution(&model, &state_after(&model, prompt));
            if top_k > 0 {
                weights = predictor.next_tokens(prompt, 99).unwrap();
            }
            weights.retain(|(word, _)| word != "<unk>");
            weights.truncate(if top_k > 0 { top_k } else { usize::MAX });
            weights.iter_mut().for_each(|(_, weight)| *weight = weight.powf(1.0 / temperature));
            let options = SampleOptions {
                count: 30_000,
                prompt: prompt.into(),
                seed: 1,
                top_k: top_k.try_into().ok(),
                max_tokens: 1,
            };
            let lines = sampled(&model, temperature, &options, 2);
            let draws = lines
                .lines()
                .map(|line| line.strip_prefix(prompt).unwrap().strip_prefix(' ').unwrap_or("</s>"));
            assert_fits(&Vec::from_iter(draws), &weights);
        }
    }
}

#[test]
fn whole_sentences_fit_the_scorer() {
    for length in [Length::EndMarker, Length::Direct] {
        let options = TrainOptions {
            estimator: Estimator { min_context_count: 1, ..Mle.into() },
            length,
            ..of_order(3)
        };
        let model =
            train("a b\nb a a\na\nb b a b", &options).into_model(&Runtime::default()).unwrap();
        let lines =
            sampled(&model, 1.0, &SampleOptions { count: 30_000, ..SampleOptions::default() }, 2);
        let draws =
            Vec::from_iter(lines.lines().map(|line| if line.len() > 7 { "long" } else { line }));
        let spell = |words: u32, bits: u32| {
            Vec::from_iter((0..words).map(|at| ["a", "b"][(bits >> at & 1) as usize])).join(" ")
        };
        let short = (0..=4).flat_map(|words| (0..1 << words).map(move |bits| spell(words, bits)));
        let mut weights = Vec::from_iter(
            short.map(|line| (line.clone(), 10f64.powf(model.score(&line).log10_prob))),
        );
        weights.push(("long".to_owned(), 1.0 - weights.iter().map(|(_, prob)| prob).sum::<f64>()));
        assert_fits(&draws, &weights);
    }
}

#[test]
fn the_seed_alone_decides() {
    let model = model(&corpus(&mut StdRng::seed_from_u64(3), 3000, 60, 10), 3);
    let draw = |count, seed, threads| {
        sampled(&model, 1.0, &SampleOptions { count, seed, ..SampleOptions::default() }, threads)
    };
    assert!(draw(2000, 1, 3).starts_with(&draw(700, 1, 1)));
    assert_ne!(draw(10, 1, 1), draw(10, 2, 1));
}

#[test]
fn sampling_always_ends_and_prints_text() {
    let greedy =
        SampleOptions { top_k: 1.try_into().ok(), max_tokens: 5, ..SampleOptions::default() };
    assert_eq!(sampled(&estimated("a a a a", 2, Mle), 1.0, &greedy, 1), "a a a a a\n");
    assert_eq!(sampled(&estimated("a <unk>", 2, Mle), 1.0, &SampleOptions::default(), 1), "a\n");

    let tokenizer = Tokenizer { tokens: Tokens::Chars, lowercase: true, normalize: None };
    let letters =
        train("to be or not", &TrainOptions { tokenizer, estimator: Mle.into(), ..of_order(4) });
    let options = SampleOptions { prompt: "TO ".into(), ..SampleOptions::default() };
    assert_eq!(
        sampled(&letters.into_model(&Runtime::default()).unwrap(), 1.0, &options, 1),
        "to be or not\n"
    );
    assert!(Predictor::new(&estimated("a", 2, StupidBackoff), 1.0, &Runtime::default()).is_err());
}
