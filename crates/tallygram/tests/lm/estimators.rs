use rand::prelude::*;
use tallygram::input::{Input, InputOptions};
use tallygram::lm::Smoothing::*;
use tallygram::lm::{
    Comparison, Estimator, Length, Mixture, Model, ModelFormat, ModelProblem, Ngrams, PruneTo,
    Smoothing, TrainOptions, write_counts,
};
use tallygram::store::Output;
use tallygram::{Error, Problem, Runtime};

use crate::naive::sentences;
use crate::naive_estimators::Naive;
use crate::support::*;

fn with(smoothing: Smoothing, setting: f64, min_context_count: u64) -> Estimator {
    let strength = if smoothing == Dirichlet { vec![setting] } else { Vec::new() };
    Estimator {
        smoothing,
        alpha: smoothing.uses_alpha().then_some(setting),
        strength,
        min_context_count,
    }
}

#[test]
fn worked_values() {
    for (estimator, context, word, expected) in [
        (with(Mle, 0.0, 0), "a", "b", 1.0 / 2.0),
        (with(AddOne, 0.0, 0), "a", "b", 2.0 / 7.0),
        (with(PosteriorMean, 0.1, 0), "a", "b", 11.0 / 25.0),
        (with(Map, 2.0, 0), "a", "b", 2.0 / 7.0),
        (with(Mle, 0.0, 3), "a", "b", 2.0 / 9.0),
        (with(AddOne, 0.0, 3), "a", "b", 3.0 / 14.0),
        (with(Mle, 0.0, 3), "", "a", 2.0 / 3.0),
        (with(AddOne, 0.0, 3), "", "a", 3.0 / 8.0),
        (with(Dirichlet, 1.0, 0), "unseen", "b", 11.0 / 50.0),
        (with(Dirichlet, 1.0, 0), "a", "b", 61.0 / 150.0),
    ] {
        let model = estimated("a b\na c\nb c", 2, estimator.clone());
        let found = model.step(&state_after(&model, context), model.word_id(word)).0.log10_prob;
        assert!(
            (f64::from(found) - f64::log10(expected)).abs() < 1e-6,
            "{estimator:?}: {context} {word}"
        );
    }
}

#[test]
fn every_estimator_is_its_definition_and_sums_to_one() {
    let runtime = &limited(1, 1 << 30);
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let smoothing = Smoothing::ALL[seed as usize % 10];
        let setting =
            *if smoothing == Map { [1.0, 1.5, 3.0] } else { [0.01, 1.0, 7.0] }.choose(rng).unwrap();
        let least =
            if smoothing.uses_one_context() { *[0, 0, 1, 3, 9999].choose(rng).unwrap() } else { 0 };
        let (order, words) = (rng.random_range(1..=4), *[2, 9, 30].choose(rng).unwrap());
        let (estimator, length) = (
            with(smoothing, setting, least),
            if rng.random_bool(0.3) { Length::Direct } else { Length::EndMarker },
        );
        let (text, dev) =
            (corpus(rng, 20 + seed as usize, words, 6), corpus(rng, 40, words + 2, 6));
        let test = format!("{}\n{}", corpus(rng, 25, 2 * words, 6), text.lines().next().unwrap());
        let options = TrainOptions {
            estimator: estimator.clone(),
            length,
            dev: Some(Input::text(&*dev)),
            ..of_order(order)
        };
        let ngrams = train(&text, &options);
        let model = ngrams.clone().into_model(runtime).unwrap();

        let naive = Naive::new(&text, &dev, order, estimator, length);
        let mut scores = model.score_tokens(&test).into_iter();
        for sentence in sentences(&test) {
            let mut state = model.start::<3>().unwrap();
            for end in 1..sentence.len() {
                let score = model.advance(&mut state, model.word_id(sentence[end]));
                assert_eq!(score, scores.next().unwrap().1, "seed {seed}");
                if smoothing != KneserNey {
                    let (found, expected) =
                        (f64::from(score.log10_prob), naive.prob(&sentence[..=end]).log10());
                    assert!(
                        found == expected || (found - expected).abs() < 1e-5,
                        "seed {seed}: {found}, not {expected}, for {:?}",
                        &sentence[..=end]
                    );
                }
            }
        }

        // ARPA is exact, or is refused, and that is known beforehand.
        match saved(&ngrams, ARPA, runtime) {
            Ok(arpa) => assert_eq!(
                (open(arpa).unwrap().score(&test), options.check_arpa_form().is_ok()),
                (model.score(&test), true)
            ),
            Err(error) => assert!(
                error.to_string().contains("no exact ARPA form")
                    && options.check_arpa_form().is_err()
            ),
        }
        if smoothing == StupidBackoff {
            assert!(matches!(
                model.evaluate(&Input::text(test), runtime),
                Err(Error::Data { problem: Problem::Model(ModelProblem::NotProbabilities), .. })
            ));
            continue;
        }
        assert_sums_to_one(&model, &test);
        let counted = TrainOptions { prune: [1, 1, 2, 2][..order].to_vec(), ..options };
        assert_sums_to_one(&train(&text, &counted).into_model(runtime).unwrap(), &test);
        let other =
            train(&dev, &TrainOptions { length, ..of_order(3) }).into_model(runtime).unwrap();
        let mixed = Mixture::new(&[model.clone(), other], runtime)
            .unwrap()
            .mix(&[0.6, 0.4], runtime)
            .unwrap();
        for whole in [mixed.into_model(runtime).unwrap(), model] {
            assert_sums_to_one(&whole, &test);
            match whole.prune(PruneTo::Threshold(2e-3), runtime) {
                Ok((pruned, _)) => assert_sums_to_one(&pruned.into_model(runtime).unwrap(), &test),
                Err(error) => assert!(
                    matches!(
                        error,
                        Error::Data { problem: Problem::Model(ModelProblem::NotPrunable), .. }
                    ) && smoothing.uses_one_context()
                ),
            }
        }
    }
}

#[test]
fn shards_change_no_estimator() {
    let (text, test) = (sharded_corpus(), corpus(&mut StdRng::seed_from_u64(2), 150, 4000, 12));
    for (estimator, length) in [
        (with(WittenBell, 0.0, 0), Length::Direct),
        (with(PosteriorMean, 0.01, 5), Length::EndMarker),
    ] {
        let naive = Naive::new(&text, "", 3, estimator.clone(), length);
        let model = train(&text, &TrainOptions { estimator, length, ..of_order(3) })
            .into_model(&Runtime::default())
            .unwrap();
        let expected: f64 = sentences(&test)
            .map(|words| {
                (1..words.len()).map(|end| naive.prob(&words[..=end]).log10()).sum::<f64>()
            })
            .sum();
        assert!((model.score(&test).log10_prob - expected).abs() < 1e-3);
    }
}

#[test]
fn a_tuned_setting_beats_its_neighbours_and_gives_the_same_model_again() {
    let rng = &mut StdRng::seed_from_u64(1);
    let (text, dev) = split(&corpus(rng, 23_000, 300, 10));
    for (smoothing, least) in [(PosteriorMean, 0), (PosteriorMean, 5), (Map, 0), (Dirichlet, 0)] {
        let untuned = Estimator { min_context_count: least, ..smoothing.into() };
        let options =
            TrainOptions { estimator: untuned, dev: Some(Input::text(&*dev)), ..of_order(3) };
        let model = train(&text, &options).into_model(&Runtime::default()).unwrap();
        let (tuned, best) = (model.description().estimator.clone().unwrap(), model.score(&dev));
        assert_eq!(estimated(&text, 3, tuned.clone()).score(&dev), best);
        for (factor, order) in [(0.8, 1), (1.25, 1), (0.8, 2), (1.25, 2)] {
            let (mut moved, offset) = (tuned.clone(), f64::from(smoothing == Map));
            moved.alpha.iter_mut().for_each(|alpha| *alpha = (*alpha - offset) * factor + offset);
            moved.strength.get_mut(order).into_iter().for_each(|strength| *strength *= factor);
            assert!(
                estimated(&text, 3, moved).score(&dev).log10_prob < best.log10_prob,
                "{tuned:?}"
            );
        }
    }
}

#[test]
fn without_dev_text_a_share_is_held_out_and_then_trained_on() {
    let text = corpus(&mut StdRng::seed_from_u64(2), 200_000, 300, 10);
    let reversed = Vec::from_iter(text.lines().rev()).join("\n");
    for smoothing in [PosteriorMean, Dirichlet, HeldOut] {
        let run = |text: &str, runtime| {
            Ngrams::train(
                &Input::text(text),
                &TrainOptions { estimator: smoothing.into(), ..of_order(2) },
                runtime,
            )
            .unwrap()
        };
        let (one, many) = (limited(1, 1 << 30), limited(3, 1 << 30));
        let ((ngrams, summary), bytes) =
            (run(&text, &one), |ngrams| saved(ngrams, ModelFormat::Tgm, &one).unwrap());
        assert!((summary.tokens / 20..summary.tokens / 5).contains(&summary.tuning_tokens));
        assert_eq!(ngrams.description().ngrams, train(&text, &of_order(2)).description().ngrams);
        assert!(bytes(&ngrams) == bytes(&run(&reversed, &many).0));
    }
    let options = TrainOptions { estimator: HeldOut.into(), ..of_order(2) };
    let error =
        Ngrams::train(&Input::text("a b\na b"), &options, &Runtime::default()).err().unwrap();
    assert!(error.to_string().contains("`dev`"));
    assert_sums_to_one(&estimated("a b\na c", 2, HeldOut), "a b c");
}

#[test]
fn comparing_gives_what_training_each_would() {
    let rng = &mut StdRng::seed_from_u64(3);
    let (text, dev, test) =
        (corpus(rng, 300_000, 100, 10), corpus(rng, 3000, 120, 10), corpus(rng, 3000, 120, 10));
    let options = TrainOptions { dev: Some(Input::text(dev)), ..TrainOptions::default() };
    let estimators = [KneserNey, Katz, HeldOut, Dirichlet, PosteriorMean].map(Estimator::from);
    let comparison = Comparison::run(
        &Input::text(&*text),
        &Input::text(&*test),
        &estimators,
        &[1, 2, 3],
        &options,
        &Runtime::default(),
    )
    .unwrap();
    assert_eq!(comparison.candidates.len(), 15);
    for candidate in &comparison.candidates {
        let alone = TrainOptions {
            order: candidate.order,
            estimator: candidate.estimator.smoothing.into(),
            ..options.clone()
        };
        let model = train(&text, &alone).into_model(&Runtime::default()).unwrap();
        assert_eq!(
            (candidate.score, candidate.ngrams),
            (model.score(&test), model.description().ngrams.iter().sum())
        );
    }
    assert!(comparison.figure().unwrap().to_svg().contains("kneser-ney"));
}

#[test]
fn counts_of_parts_train_the_model_of_the_whole() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), &Runtime::default());
    let count = |text: &str, order, name: &str| {
        let path = folder.path().join(name);
        write_counts(
            &Input::text(text),
            &of_order(order),
            Output::create(&path, []).unwrap(),
            runtime,
        )
        .unwrap();
        path
    };
    let small = std::fs::read_to_string(count("a b\na", 2, "small")).unwrap();
    assert_eq!(
        sorted_lines(&small),
        ["</s>\t2", "<s>\t2", "<s> a\t2", "a\t2", "a </s>\t1", "a b\t1", "b\t1", "b </s>\t1"]
    );

    let text = sharded_corpus();
    let (first, second) = text.split_at(text[..text.len() / 3].rfind('\n').unwrap());
    let counts =
        Input::files([count(first, 4, "a.gz"), count(second, 4, "b")], InputOptions::default())
            .unwrap();
    for options in [
        of_order(1),
        TrainOptions { vocabulary_size: Some(50), estimator: Katz.into(), ..of_order(3) },
        of_order(4),
    ] {
        // The text has `<unk>`, so its counts could be those of a limited vocabulary.
        let count_unknown = options.vocabulary_size.is_none();
        let unclear = TrainOptions { from_counts: true, ..options.clone() };
        assert_eq!(Ngrams::train(&counts, &unclear, runtime).is_err(), count_unknown);
        let clear = TrainOptions { count_unknown, ..unclear };
        let from_counts = Ngrams::train(&counts, &clear, runtime).unwrap().0;
        assert!(
            saved(&from_counts, ModelFormat::Tgm, runtime).unwrap()
                == saved(&train(&text, &options), ModelFormat::Tgm, runtime).unwrap()
        );
    }
    for (counts, order, expected) in [
        (small.clone(), 3, "not all the 3-gram counts"),
        (small.replace("a b\t1\n", ""), 2, "not all the 2-gram counts"),
        (small.replace("a b\t1", "a b\t1.5"), 2, "a whole number"),
        (small.clone() + "</s> a\t1\n", 2, "line 9: <s> can only open"),
        (format!("<s> </s>\t{}", u64::MAX), 2, "2^63"),
    ] {
        let error = Model::train(
            &Input::text(counts),
            &TrainOptions { from_counts: true, ..of_order(order) },
            runtime,
        )
        .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
