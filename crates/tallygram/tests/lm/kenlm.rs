//! KenLM's binaries. `checks/` holds them to KenLM's own programs.

use std::collections::HashSet;

use rand::prelude::*;
use tallygram::lm::kenlm::{BinaryOptions, Builder, Quantization, QueryOptions, Structure, query};
use tallygram::lm::{END_ID, Model, ModelFormat, ModelProblem, START_ID, State, TrainOptions};
use tallygram::store::FileProblem;
use tallygram::store::Output;
use tallygram::{Error, Problem, Result, Runtime};

use crate::naive::Table;
use crate::support::*;

const PROBING: Structure = Structure::Probing { rest_costs: false };
const TRIE: Structure = trie(None, None);
/// With more codes than the tests' models have weights, so that rounding changes nothing.
const EVERY_KIND: [Structure; 5] =
    [PROBING, TRIE, trie(None, Some(255)), trie(Some(15), None), trie(Some(16), Some(3))];

const fn trie(bits: Option<u8>, pointer_bits: Option<u8>) -> Structure {
    let quantization = match bits {
        Some(bits) => Some(Quantization { prob_bits: bits, backoff_bits: bits - 1 }),
        None => None,
    };
    Structure::Trie { quantization, pointer_bits }
}

fn of(structure: Structure) -> BinaryOptions {
    BinaryOptions { structure, ..BinaryOptions::default() }
}

/// What `work` writes, given a file of `input`.
fn through_files(
    input: &[u8],
    work: impl FnOnce(&std::path::Path, Output) -> Result<()>,
) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let [from, to] = ["from", "to"].map(|name| folder.path().join(name));
    std::fs::write(&from, input).unwrap();
    work(&from, Output::create(&to, [])?).map(|()| std::fs::read(to).unwrap())
}

fn build_with(model: &[u8], options: BinaryOptions, runtime: &Runtime) -> Result<Vec<u8>> {
    through_files(model, |model, out| Builder::read(model, options, runtime)?.write(out, runtime))
}

fn build(model: impl AsRef<[u8]>, options: BinaryOptions) -> Result<Vec<u8>> {
    build_with(model.as_ref(), options, &Runtime::default())
}

fn problem<T>(result: Result<T>) -> Problem {
    match result.map(drop) {
        Err(Error::Data { problem, .. }) => problem,
        other => panic!("{other:?}"),
    }
}

fn small_arpa() -> (String, String) {
    let text = corpus(&mut StdRng::seed_from_u64(1), 120, 25, 8);
    (arpa_of(&train(&text, &of_order(4))), text)
}

#[test]
fn every_kind_scores_by_the_back_off_rule_and_keeps_only_contexts() {
    let rng = &mut StdRng::seed_from_u64(1);
    for (order, prune) in [(2, vec![]), (3, vec![]), (5, vec![0, 0, 1]), (9, vec![0, 1])] {
        let text = corpus(rng, 4000, 200, 12);
        let arpa = arpa_of(&train(&text, &TrainOptions { prune, ..of_order(order) }));
        let (table, held_out) = (Table::parse(&arpa), corpus(rng, 3000, 300, 12) + "\n" + &text);
        let contexts = HashSet::<&[_]>::from_iter(table.entries.keys().map(|n| &n[..n.len() - 1]));
        for (structure, store_words) in EVERY_KIND.into_iter().zip([true, false].repeat(3)) {
            let model = open(build(&arpa, BinaryOptions { store_words, ..of(structure) }).unwrap());
            let model = model.unwrap();
            table.assert_scores(&model, &held_out, &format!("order {order}, {structure:?}"));
            for sentence in crate::naive::sentences(&text).take(60) {
                let mut state: State<8> = model.start().unwrap();
                for end in 2..=sentence.len() {
                    model.advance(&mut state, model.word_id(sentence[end - 1]));
                    let start = (0..=end).find(|&start| contexts.contains(&sentence[start..end]));
                    let kept = sentence[start.unwrap()..end].iter().rev();
                    assert_eq!(state.words(), Vec::from_iter(kept.map(|word| model.word_id(word))));
                }
            }
        }
    }
}

#[test]
fn a_model_of_many_shards_gives_the_same_bytes_within_any_limits() {
    let rng = &mut StdRng::seed_from_u64(2);
    let (text, held_out) = (corpus(rng, 500_000, 20_000, 15), corpus(rng, 20_000, 20_000, 15));
    let ngrams = train(&text, &of_order(4));
    let tgm = saved(&ngrams, ModelFormat::Tgm, &Runtime::default()).unwrap();
    let exact = open(&tgm).unwrap();
    let crowded = BinaryOptions { multiplier: 1.02, ..of(PROBING) };
    for options in [of(PROBING), crowded, of(trie(None, Some(22)))] {
        let bytes = build_with(&tgm, options, &limited(3, 1 << 30)).unwrap();
        assert!(bytes == build_with(&tgm, options, &limited(1, 1 << 20)).unwrap());
        let model = open(bytes).unwrap();
        assert_eq!(model.score(&text), exact.score(&text));
        assert!(model.score_tokens(&held_out) == exact.score_tokens(&held_out));
        if options.structure != PROBING {
            let back = saved(&model.into(), ModelFormat::Tgm, &Runtime::default()).unwrap();
            assert_eq!(open(back).unwrap().score(&text), exact.score(&text));
        }
    }
    let rounded = open(build(&tgm, of(trie(Some(8), None))).unwrap()).unwrap();
    let ratio = rounded.score(&held_out).perplexity() / exact.score(&held_out).perplexity();
    assert!(rounded.description().quantized && ratio != 1.0 && (ratio - 1.0).abs() < 0.01);
}

#[test]
fn a_trie_gives_back_its_ngrams_and_the_rest_say_why_not() {
    let (arpa, _) = small_arpa();
    for structure in &EVERY_KIND[1..] {
        let ngrams = read(build(&arpa, of(*structure)).unwrap()).unwrap();
        assert_eq!(ngrams.as_model().and_then(Model::kenlm_structure), Some(*structure));
        assert_eq!(sorted_lines(&arpa_of(&ngrams)), sorted_lines(&arpa));
    }
    let (runtime, probing) = (Runtime::default(), build(&arpa, of(PROBING)).unwrap());
    assert!(matches!(
        problem(build(&probing, of(TRIE))),
        Problem::Model(ModelProblem::KenlmProbing)
    ));
    let model = open(probing).unwrap();
    assert!((0..).zip(model.vocabulary().words()).all(|(id, word)| model.word_id(word) == id));
    assert_eq!(model.vocabulary().len() as u64, model.description().ngrams[0]);
    assert!(matches!(
        problem(model.verify(&runtime)),
        Problem::Model(ModelProblem::KenlmUnverifiable)
    ));

    let model = open(build(&arpa, BinaryOptions { store_words: false, ..of(TRIE) }).unwrap());
    let model = model.unwrap();
    assert!(matches!(
        problem(model.check_vocabulary()),
        Problem::Model(ModelProblem::KenlmWithoutWords)
    ));
    assert!(matches!(
        problem(saved(&model.into(), ARPA, &runtime)),
        Problem::Model(ModelProblem::KenlmWithoutWords)
    ));
}

#[test]
fn faults_of_an_arpa_file_are_put_up_with_only_on_request() {
    let arpa = "\\data\\\nngram 1=2\nngram 2=1\n\\1-grams:\n-1 a -0.5\n-2 b\n\\2-grams:\n0.5 a b\n\\end\\\n";
    for structure in [PROBING, TRIE] {
        assert!(matches!(
            problem(build(arpa, of(structure))),
            Problem::Model(ModelProblem::ArpaSyntax { .. })
        ));
        let options = BinaryOptions { allow_positive: true, ..of(structure) };
        assert!(matches!(
            problem(build(arpa, options)),
            Problem::Model(ModelProblem::MissingMarker("<s>"))
        ));
        let options =
            BinaryOptions { allow_missing_markers: true, unknown_log10_prob: -9.0, ..options };
        let model = open(build(arpa, options).unwrap()).unwrap();
        assert_eq!(["<s>", "</s>"].map(|marker| model.word_id(marker)), [START_ID, END_ID]);
        let probs = model.score_tokens("<s> a b a z </s>").into_iter().map(|(_, s)| s.log10_prob);
        assert_eq!(Vec::from_iter(probs), [-1.0, 0.0, -1.0, -9.5, -9.0]);
        let used = build(arpa.replace("a b\n", "<s> b\n"), options);
        assert!(matches!(problem(used), Problem::Model(ModelProblem::ArpaUnknownWord(_))));
    }
}

#[test]
fn a_truncated_binary_is_refused_and_a_damaged_one_is_harmless() {
    let ((arpa, text), rng) = (small_arpa(), &mut StdRng::seed_from_u64(3));
    let runtime = limited(1, 1 << 30);
    for structure in [PROBING, TRIE, trie(Some(4), Some(255))] {
        let bytes = build(&arpa, BinaryOptions { store_words: false, ..of(structure) }).unwrap();
        for length in (8..bytes.len()).step_by(13).chain([bytes.len() - 1]) {
            assert!(
                matches!(problem(open(&bytes[..length])), Problem::File(FileProblem::Truncated)),
                "{length}"
            );
        }
        let (bytes, mut opened) = (build(&arpa, of(structure)).unwrap(), 0);
        for at in (80..200).chain((200..bytes.len()).step_by(bytes.len() / 300)) {
            let mut damaged = bytes.clone();
            let length = [1, 1, 8, 4000][rng.random_range(0..4)]
                .min(bytes.len() - 8 - at.min(bytes.len() - 8));
            match rng.random_range(0..4) {
                0 => damaged[at..at + length].fill(0),
                1 => damaged[at..at + length].fill(0xff),
                _ => rng.fill(&mut damaged[at..at + length]),
            }
            let Ok(model) = open(damaged) else { continue };
            let mut state: State<31> = model.start().unwrap();
            model.word_ids(&text).into_iter().for_each(|word| _ = model.advance(&mut state, word));
            assert_eq!(model.score_tokens(&text).len(), model.word_ids(&text).len());
            if let Ok(converted) = saved(&model.into(), ModelFormat::Tgm, &runtime) {
                open(converted).unwrap().score(&text);
            }
            opened += 1;
        }
        assert!(opened > 100);
    }
}

#[test]
fn query_agrees_with_stepping_wherever_markers_stand() {
    let rng = &mut StdRng::seed_from_u64(4);
    let arpa = arpa_of(&train(&corpus(rng, 3000, 20, 6), &of_order(4)));
    let text = corpus(rng, 3000, 25, 6).replace("w3 ", "<s> ").replace("w4 ", "</s> ") + "\n\n";
    for file in [arpa.clone().into_bytes(), build(&arpa, of(TRIE)).unwrap()] {
        let (ngrams, model) = (read(&file).unwrap(), open(&file).unwrap());
        for add_markers in [true, false] {
            let options =
                QueryOptions { add_markers, words: false, summary: false, ..Default::default() };
            let runtime = Runtime::default();
            let report = through_files(text.as_bytes(), |text, out| {
                query(ngrams.clone(), text, options, out, &runtime)
            });
            let expected = text.lines().map(|line| {
                let mut state: State =
                    if add_markers { model.start().unwrap() } else { State::default() };
                let words = line.split_whitespace().chain(add_markers.then_some("</s>"));
                let scores = words.map(|word| model.advance(&mut state, model.word_id(word)));
                scores
                    .fold((0.0, 0), |(sum, oov), s| (sum + s.log10_prob, oov + u32::from(s.is_oov)))
            });
            let report = String::from_utf8(report.unwrap()).unwrap();
            let totals = report.lines().map(|line| {
                let (sum, oov) =
                    line.strip_prefix("Total: ").unwrap().split_once(" OOV: ").unwrap();
                (sum.parse::<f32>().unwrap(), oov.parse().unwrap())
            });
            assert!(totals.eq(expected));
        }
    }
}
