//! Mixing, classifying and pruning.

use std::collections::{HashMap, HashSet};

use rand::prelude::*;
use tallygram::Runtime;
use tallygram::input::Input;
use tallygram::lm::{
    Classifier, Estimator, Length, Mixture, Model, ModelFormat, PruneTo, Smoothing, State,
    TrainOptions,
};
use tallygram::text::Tokenizer;

use crate::naive::Table;
use crate::support::*;

/// Text with other frequent words, and some words of its own.
fn other_domain(rng: &mut StdRng, tokens: usize, words: usize) -> String {
    corpus(rng, tokens, words, 10).replace("w2", "x2").replace("w1 ", "w9 ")
}

fn prob_of(model: &Model, ngram: &[&str]) -> (f64, bool) {
    let mut state = State::<7>::default();
    let score =
        ngram.iter().map(|word| model.advance(&mut state, model.word_id(word))).last().unwrap();
    (10f64.powf(score.log10_prob.into()), score.is_oov)
}

#[test]
fn a_mixture_lists_every_ngram_with_its_weighted_probability() {
    let (rng, runtime) = (&mut StdRng::seed_from_u64(1), &Runtime::default());
    let text = corpus(rng, 200_000, 200, 10);
    let gapped = open(crate::arpa::with_gaps(rng, &text[..20_000], 5)).unwrap();
    let models = [
        model(&text, 3),
        model(&other_domain(rng, 30_000, 400), 4),
        gapped,
        model("z", 1),
        estimated(&text[..9000], 2, Smoothing::Mle),
    ];
    let weights = [0.4, 0.3, 0.15, 0.1, 0.05];
    let mixture = Mixture::new(&models, runtime).unwrap();
    let arpa = arpa_of(&mixture.mix(&weights, runtime).unwrap());
    assert!(arpa == arpa_of(&mixture.mix(&weights, &limited(1, 1 << 20)).unwrap()));

    let mixed = Table::parse(&arpa);
    let joint =
        HashSet::<_>::from_iter(models.iter().flat_map(|model| model.vocabulary().words())).len();
    for (ngram, &(prob, _)) in mixed.entries.iter().filter(|(ngram, _)| ngram.len() > 1) {
        let part = |(model, weight): (&Model, f64)| match prob_of(model, ngram) {
            (prob, true) => weight * prob / (joint - model.vocabulary().len() + 1) as f64,
            (prob, false) => weight * prob,
        };
        assert!(
            (prob - models.iter().zip(weights).map(part).sum::<f64>().log10()).abs() < 1e-5,
            "{ngram:?}"
        );
    }
    for model in &models[..4] {
        let own = arpa_of(&model.clone().into());
        assert!(Table::parse(&own).entries.keys().all(|ngram| mixed.entries.contains_key(ngram)));
    }
}

#[test]
fn tuned_weights_beat_each_model_and_any_other_weights() {
    let (rng, runtime) = (&mut StdRng::seed_from_u64(2), &Runtime::default());
    let (first, second) =
        (split(&corpus(rng, 30_000, 200, 10)), split(&other_domain(rng, 15_000, 300)));
    let (models, dev) = ([model(&first.0, 3), model(&second.0, 3)], first.1 + "\n" + &second.1);
    let mixture = Mixture::new(&models, runtime).unwrap();
    let tuned = mixture.tune(&Input::text(&*dev), runtime).unwrap();
    let perplexity = |first: f64| {
        mixture
            .mix(&[first, 1.0 - first], runtime)
            .unwrap()
            .into_model(runtime)
            .unwrap()
            .score(&dev)
            .perplexity()
    };
    let best = perplexity(tuned.weights[0]);
    assert!(
        tuned.perplexities.iter().all(|&alone| best < alone)
            && (best / tuned.perplexity - 1.0).abs() < 0.05,
        "{best} {tuned:?}"
    );
    assert!(
        [-0.2, 0.2].iter().all(|shift| best < perplexity(tuned.weights[0] + shift)),
        "{tuned:?}"
    );
}

#[test]
fn unigrams_are_weighted_sums_unless_a_model_lists_unk_in_context() {
    let runtime = &Runtime::default();
    let (text, held_out) = split(&corpus(&mut StdRng::seed_from_u64(8), 60_000, 3000, 10));
    for count_unknown in [false, true] {
        let options = TrainOptions { vocabulary_size: Some(30), count_unknown, ..of_order(3) };
        let models = [train(&text, &options).into_model(runtime).unwrap(), model(&text, 1)];
        let mixture = Mixture::new(&models, runtime).unwrap();
        let mixed = mixture.mix(&[0.9, 0.1], runtime).unwrap().into_model(runtime).unwrap();
        assert_sums_to_one(&mixed, &held_out);
        let lacking = (models[1].vocabulary().len() - models[0].vocabulary().len() + 1) as f64;
        let [limited, whole] = models.each_ref().map(|model| prob_of(model, &["w101"]).0);
        let ratio = prob_of(&mixed, &["w101"]).0 / (0.9 * limited / lacking + 0.1 * whole);
        assert!(if count_unknown { ratio > 2.0 } else { (ratio - 1.0).abs() < 1e-5 }, "{ratio}");
    }
}

#[test]
fn models_that_cannot_be_compared_are_refused() {
    let (plain, runtime) = (model("a b", 2), &Runtime::default());
    let lower = plain.clone().with_tokenizer(Tokenizer { lowercase: true, ..Tokenizer::default() });
    let direct = train("a b", &TrainOptions { length: Length::Direct, ..of_order(2) })
        .into_model(runtime)
        .unwrap();
    let stupid = estimated("a b", 2, Smoothing::StupidBackoff);
    for (other, expected) in
        [(&lower, "lower case"), (&stupid, "not probabilities"), (&direct, "direct")]
    {
        let models = vec![plain.clone(), other.clone()];
        assert!(Mixture::new(&models, runtime).err().unwrap().to_string().contains(expected));
        assert_eq!(Classifier::new(models, &[]).is_ok(), expected == "direct");
    }
    let mixture = Mixture::new(&[plain.clone(), plain], runtime).unwrap();
    assert!(
        [&[1.0][..], &[0.5, 0.6], &[1.5, -0.5], &[f64::NAN, 1.0]]
            .iter()
            .all(|weights| mixture.mix(weights, runtime).is_err())
    );
}

#[test]
fn classifying_is_bayes_rule_and_a_small_vocabulary_gains_nothing() {
    let text = corpus(&mut StdRng::seed_from_u64(3), 20_000, 500, 10);
    let ignorant = train(
        &text,
        &TrainOptions { vocabulary_size: Some(1), count_unknown: true, ..of_order(2) },
    )
    .into_model(&Runtime::default())
    .unwrap();
    let (knowing, line) = (model(&text, 2), "w3 w4 w2 w11");
    assert!(ignorant.score(line).log10_prob > knowing.score(line).log10_prob);

    let lacking = (knowing.vocabulary().len() - 4 + 1) as f64;
    let odds = 10f64.powf(knowing.score(line).log10_prob - ignorant.score(line).log10_prob)
        * lacking.powi(4)
        / 3.0;
    let posterior =
        Classifier::new(vec![knowing, ignorant], &[1.0, 3.0]).unwrap().classify(line).unwrap();
    assert!(posterior[0] > 0.99 && (posterior[0] / posterior[1] / odds - 1.0).abs() < 1e-9);
    assert_eq!(
        Classifier::new(vec![estimated("a", 1, Smoothing::Mle)], &[]).unwrap().classify("b"),
        None
    );
}

#[test]
fn a_text_without_words_gets_no_label_alone_or_in_a_batch() {
    let classifier = Classifier::new(vec![model("a b", 2), model("c", 2)], &[]).unwrap();
    let rows = classifier.classify_batch(&[" ", "a"], &Runtime::default()).unwrap();
    assert!(classifier.classify(" ").is_none() && rows[..2].iter().all(|prob| prob.is_nan()));
    assert_eq!(rows[2..], classifier.classify("a").unwrap());
}

#[test]
fn pruning_removes_what_changes_the_entropy_least() {
    [Smoothing::KneserNey, Smoothing::Katz].into_iter().for_each(assert_prunes_by_divergence);
}

fn assert_prunes_by_divergence(smoothing: Smoothing) {
    let (text, runtime, threshold) =
        (corpus(&mut StdRng::seed_from_u64(4), 3000, 40, 10), &Runtime::default(), 1e-3f64);
    let whole = estimated(&text, 3, smoothing);
    let arpas = [
        arpa_of(&whole.clone().into()),
        arpa_of(&whole.prune(PruneTo::Threshold(threshold), runtime).unwrap().0),
    ];
    let [before, after] = arpas.each_ref().map(|arpa| Table::parse(arpa));
    let words = Vec::from_iter(
        before
            .entries
            .keys()
            .filter(|ngram| ngram.len() == 1 && ngram[0] != "<s>")
            .map(|ngram| ngram[0]),
    );
    let prob = |context: &[&str], word: &str| prob_of(&whole, &[context, &[word]].concat()).0;

    // How often each pair of words is the history, by running the model as a Markov chain.
    let mut histories = HashMap::from([(vec!["<s>"], 1.0)]);
    for _ in 0..25 {
        let mut next = HashMap::new();
        for ((history, share), &word) in
            histories.iter().flat_map(|history| words.iter().map(move |word| (history, word)))
        {
            let after =
                if word == "</s>" { vec!["<s>"] } else { vec![history[history.len() - 1], word] };
            *next.entry(after).or_default() += share * prob(history, word);
        }
        histories = next;
    }

    // The divergence, word by word, of the model without one n-gram.
    let cost = |ngram: &[&str]| {
        let (gone, context) = ngram.split_last().unwrap();
        let backs_off = |word: &&&str| {
            *word == gone || !before.entries.contains_key(&[context, &[**word]].concat())
        };
        let mass =
            |context| words.iter().filter(backs_off).map(|word| prob(context, word)).sum::<f64>();
        let backoff = mass(context) / mass(&context[1..]);
        let term = |word: &&str| {
            prob(context, word) * (prob(context, word) / (backoff * prob(&context[1..], word))).ln()
        };
        let marginal: f64 = histories
            .iter()
            .filter(|(history, _)| history.ends_with(context))
            .map(|(_, share)| share)
            .sum();
        marginal * words.iter().filter(backs_off).map(term).sum::<f64>()
    };
    let needed = HashSet::<_>::from_iter(
        after.entries.keys().flat_map(|ngram| [&ngram[1..], &ngram[..ngram.len() - 1]]),
    );
    for (ngram, weights) in before.entries.iter().filter(|(ngram, _)| ngram.len() > 1) {
        let cost = cost(ngram) / threshold.ln_1p();
        match after.entries.get(ngram) {
            Some(kept) => assert!(
                kept.0 == weights.0 && (cost > 0.99 || needed.contains(&ngram[..])),
                "{ngram:?}"
            ),
            None => assert!(cost < 1.01, "{ngram:?} {cost}"),
        }
    }
    assert!(
        (before.entries.len() / 10..before.entries.len() / 2).contains(&after.entries.len()),
        "{}",
        after.entries.len()
    );
}

#[test]
fn pruning_nothing_keeps_even_a_tiny_back_off_weight() {
    let estimator = Estimator { alpha: Some(1e-9), ..Smoothing::PosteriorMean.into() };
    let (whole, runtime) = (estimated("a b\na c\nb c", 2, estimator), &Runtime::default());
    let pruned =
        whole.prune(PruneTo::Threshold(0.0), runtime).unwrap().0.into_model(runtime).unwrap();
    assert_eq!(pruned.score("c a a"), whole.score("c a a"));
}

#[test]
fn a_probability_for_the_start_marker_takes_no_mass_from_a_mixture() {
    let arpa = "\\data\\\nngram 1=3\nngram 2=2\n\\1-grams:\n-99 <s> -1\n-0.30103 a\n-0.30103 </s>\n\\2-grams:\n-0.5 <s> <s>\n-0.5 <s> a\n\\end\\";
    let runtime = &Runtime::default();
    let mixture = Mixture::new(&[open(arpa).unwrap(), model("a b", 2)], runtime).unwrap();
    assert_sums_to_one(
        &mixture.mix(&[0.5, 0.5], runtime).unwrap().into_model(runtime).unwrap(),
        "a b",
    );
}

#[test]
fn pruning_to_a_size_nearly_fills_it() {
    let (whole, runtime) =
        (model(&corpus(&mut StdRng::seed_from_u64(5), 300_000, 2000, 12), 4), &Runtime::default());
    for (bytes, format) in
        [(400_000, ModelFormat::Tgm), (400_000, ModelFormat::CompactTgm), (900_000, ARPA)]
    {
        let pruned = whole.prune(PruneTo::Size { bytes, format }, runtime).unwrap().0;
        let size = saved(&pruned, format, runtime).unwrap().len() as u64;
        assert!((bytes * 95 / 100..=bytes).contains(&size), "{size} in {format:?}");
    }
    let to = |bytes| whole.prune(PruneTo::Size { bytes, format: ModelFormat::Tgm }, runtime);
    assert_eq!(to(1 << 40).unwrap().0.description().ngrams, whole.description().ngrams);
    assert!(to(1000).err().unwrap().to_string().contains("words alone"));
}
