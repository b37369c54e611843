use rand::prelude::*;
use tallygram::lm::{Model, ModelFormat, Ngrams, State};
use tallygram::store::FileProblem;
use tallygram::{Error, Problem, Runtime};

use crate::support::*;

fn small_file() -> (String, Vec<u8>) {
    let text = corpus(&mut StdRng::seed_from_u64(1), 300, 40, 8);
    let bytes = saved(&train(&text, &of_order(4)), ModelFormat::Tgm, &Runtime::default()).unwrap();
    (text, bytes)
}

fn problem(bytes: &[u8]) -> Problem {
    match open(bytes) {
        Err(Error::Data { problem, .. }) => problem,
        other => panic!("{other:?}"),
    }
}

#[test]
fn truncated_foreign_and_newer_files_are_refused() {
    let (_, bytes) = small_file();
    for length in (8..bytes.len()).step_by(37).chain([bytes.len() - 1]) {
        assert!(
            matches!(problem(&bytes[..length]), Problem::File(FileProblem::Truncated)),
            "{length}"
        );
    }
    let changed = |at: usize| [&bytes[..at], &[bytes[at] + 1], &bytes[at + 1..]].concat();
    assert!(matches!(problem(&changed(8)), Problem::File(FileProblem::ForeignFile(_))));
    assert!(matches!(
        problem(&changed(16)),
        Problem::File(FileProblem::NewerFormat { found: 2, supported: 1 })
    ));
    assert!(matches!(
        problem(b"mmap lm http://kheafield.com/code format version 5\n"),
        Problem::File(FileProblem::Truncated)
    ));
}

#[test]
fn damage_is_found_on_opening_and_is_harmless_to_a_reader_that_skips_the_check() {
    let (text, bytes) = small_file();
    let (rng, runtime) = (&mut StdRng::seed_from_u64(2), limited(1, 1 << 30));
    let (file, mut opened) = (tempfile::NamedTempFile::new().unwrap(), 0);
    for at in (0..bytes.len()).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << rng.random_range(0..8);
        std::fs::write(&file, &damaged).unwrap();
        assert!(Model::open(&file).is_err(), "byte {at}");
        assert!(Model::from_shared(damaged.clone()).is_err(), "byte {at}");
        assert!(Model::from_bytes(damaged).is_err(), "byte {at}");
        let Ok(ngrams) = Ngrams::read_unverified(&file, &runtime) else { continue };
        let model = ngrams.into_model(&runtime).unwrap();
        let mut state: State = model.start().unwrap();
        model.word_ids(&text).into_iter().for_each(|word| _ = model.advance(&mut state, word));
        model.score_tokens(&text);
        assert!(saved(&Ngrams::from(model), ARPA, &runtime).is_err(), "byte {at}");
        opened += 1;
    }
    assert!(opened > 100);
}

#[test]
fn a_compact_model_is_small_and_close() {
    let rng = &mut StdRng::seed_from_u64(3);
    let (ngrams, held_out) =
        (train(&corpus(rng, 400_000, 5000, 15), &of_order(4)), corpus(rng, 20_000, 5000, 15));
    let file = |format| open(saved(&ngrams, format, &Runtime::default()).unwrap()).unwrap();
    let (exact, compact) = (file(ModelFormat::Tgm), file(ModelFormat::CompactTgm));
    assert!(
        compact.description().quantized && compact.size_in_bytes() < exact.size_in_bytes() * 6 / 10
    );
    assert!(
        (compact.score(&held_out).perplexity() / exact.score(&held_out).perplexity() - 1.0).abs()
            < 0.005
    );
    for ((_, rounded), (_, exact)) in
        compact.score_tokens(&held_out).iter().zip(exact.score_tokens(&held_out))
    {
        assert_eq!(rounded.ngram_length, exact.ngram_length);
        assert!((rounded.log10_prob - exact.log10_prob).abs() < 0.1);
    }
    let arpa = arpa_of(&compact.clone().into());
    crate::naive::Table::parse(&arpa).assert_scores(&compact, &held_out, "compact");
}

#[test]
fn an_open_model_outlives_the_replacing_of_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.tgm");
    model("a b\nb c", 2).save(&path).unwrap();
    let old = Model::open(&path).unwrap();
    model("x", 1).save(&path).unwrap();
    assert_eq!(old.score("a b"), model("a b\nb c", 2).score("a b"));
    assert_eq!(Model::open(&path).unwrap().order(), 1);
}
