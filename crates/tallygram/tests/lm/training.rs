use rand::prelude::*;
use tallygram::input::Input;
use tallygram::lm::{Model, ModelFormat, Ngrams, Smoothing, TrainOptions, write_counts};
use tallygram::store::Output;
use tallygram::{Error, Runtime};

use crate::naive::Table;
use crate::support::*;

fn check(text: &str, held_out: &str, order: usize, prune: &[u64]) -> Model {
    let what = format!("order {order}, prune {prune:?}, {} bytes", text.len());
    let ngrams = train(text, &TrainOptions { prune: prune.to_vec(), ..of_order(order) });
    let (expected, arpa) = (Table::kneser_ney(text, order, prune), arpa_of(&ngrams));
    Table::parse(&arpa).assert_close(&expected, &what);
    assert_eq!(
        ngrams.description().ngrams.iter().sum::<u64>(),
        expected.entries.len() as u64,
        "{what}"
    );
    let model = ngrams.into_model(&Runtime::default()).unwrap();
    expected.assert_scores(&model, held_out, &what);
    model
}

#[test]
fn random_corpora_give_the_reference_model() {
    for seed in 0..150 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (tokens, words) =
            (*[1, 6, 40, 300, 2500].choose(rng).unwrap(), *[1, 3, 12, 400].choose(rng).unwrap());
        let order = *[1, 2, 2, 3, 3, 4, 5, 6, 7, 12, 20, 32].choose(rng).unwrap();
        let prune =
            *[&[][..], &[], &[0, 1], &[0, 0, 2], &[1], &[1, 1, 3], &[1111]].choose(rng).unwrap();
        let length = *[1, 4, 50].choose(rng).unwrap();
        let text = corpus(rng, tokens, words, length);
        let held_out = format!("{}\n{text}", corpus(rng, 60, 2 * words, length));
        assert_sums_to_one(
            &check(&text, &held_out, order, &prune[..prune.len().min(order)]),
            &held_out,
        );
    }
}

#[test]
fn shards_together_give_the_reference_model() {
    let (text, held_out) =
        (sharded_corpus(), corpus(&mut StdRng::seed_from_u64(2), 20_000, 4000, 12));
    for (order, prune) in [(2, &[][..]), (3, &[30]), (5, &[0, 0, 0, 1])] {
        assert_sums_to_one(&check(&text, &held_out, order, prune), &held_out);
    }
}

#[test]
fn threads_memory_and_line_order_change_no_byte() {
    let text = sharded_corpus() + &String::from_iter((0..150_000).map(|n| format!("rare{n} w1\n")));
    let reversed = Vec::from_iter(text.lines().rev()).join("\n");
    let files = |text: &str, runtime: Runtime| {
        let (ngrams, summary) = Ngrams::train(&Input::text(text), &of_order(4), &runtime).unwrap();
        let formats = [ModelFormat::Tgm, ModelFormat::CompactTgm, ARPA];
        (formats.map(|format| saved(&ngrams, format, &runtime).unwrap()), summary.scratch_bytes)
    };
    let (expected, spilled) = files(&text, limited(1, 4 << 30));
    assert_eq!(spilled, 0);
    assert!(files(&reversed, limited(5, 4 << 30)).0 == expected);
    let (in_little_memory, spilled) = files(&text, limited(2, 1 << 20));
    assert!(in_little_memory == expected && spilled > 0);
}

#[test]
fn one_huge_line_gives_the_reference_model() {
    let text = corpus(&mut StdRng::seed_from_u64(3), 358_000, 50, usize::MAX);
    let model = check(&text, &text[..text.len() / 20], 3, &[]);
    let sum: f64 =
        model.score_tokens(&text).iter().map(|(_, score)| f64::from(score.log10_prob)).sum();
    assert_eq!(model.score(&text).log10_prob, sum);
}

#[test]
fn tiny_corpora_fall_back_to_fixed_discounts() {
    let (_, summary) =
        Ngrams::train(&Input::text("a b\nb c"), &of_order(2), &Runtime::default()).unwrap();
    assert!(summary.discounts.iter().all(|discounts| discounts.is_fallback));
    // Unigrams a, b, c, </s> have 1, 2, 1, 2 left neighbours: P(b) = 1/6 + 1/2 × 1/5.
    let p_b_after_a = 0.5 + 0.5 * (1.0 / 6.0 + 0.1);
    let scores = check("a b\nb c", "a b c", 2, &[]).score_tokens("a b");
    assert!((10f64.powf(scores[1].1.log10_prob.into()) - p_b_after_a).abs() < 1e-6);
}

#[test]
fn markers_and_white_space_change_nothing() {
    let arpa = |text| arpa_of(&train(text, &of_order(3)));
    let clean = arpa("a b c\nb c\n");
    for text in [
        "a b c\nb c",
        "<s> a b c </s>\n<s> </s>\n<s> b c </s>\n",
        "\n a\x0bb\x0cc \r\n\n\tb c\n \n",
    ] {
        assert_eq!(arpa(text), clean, "{text:?}");
    }
    let (ngrams, summary) =
        Ngrams::train(&Input::text("a <s> b </s> c\nb c"), &of_order(3), &Runtime::default())
            .unwrap();
    assert_eq!((arpa_of(&ngrams), summary.stray_markers), (clean, 2));
}

#[test]
fn bad_settings_and_empty_text_are_errors() {
    let error = |text, options| {
        Ngrams::train(&Input::text(text), &options, &Runtime::default()).err().unwrap()
    };
    let pruned = |prune: &[u64]| TrainOptions { prune: prune.to_vec(), ..of_order(2) };
    for options in [of_order(0), of_order(33), pruned(&[1, 0]), pruned(&[0, 1, 1])] {
        assert!(matches!(error("a b", options), Error::InvalidOption { .. }));
    }
    assert_eq!(error(" \n<s> </s>\n", of_order(2)).to_string(), "the text: holds no sentences");
}

#[test]
fn the_plan_for_trillions_of_tokens_gives_the_same_probabilities() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::default());
    let (path, text) =
        (folder.path().join("counts"), corpus(&mut StdRng::seed_from_u64(5), 20_000, 900, 9));
    write_counts(&Input::text(&*text), &of_order(4), Output::create(&path, []).unwrap(), &runtime)
        .unwrap();
    let counts = std::fs::read_to_string(&path).unwrap().replace('\n', "000000000\n");
    let options = TrainOptions {
        estimator: Smoothing::Mle.into(),
        from_counts: true,
        count_unknown: true,
        ..of_order(4)
    };
    let large = Model::train(&Input::text(counts), &options, &runtime).unwrap();
    let small = estimated(&text, 4, Smoothing::Mle);
    assert!((large.score(&text).log10_prob - small.score(&text).log10_prob).abs() < 1e-3);
}
