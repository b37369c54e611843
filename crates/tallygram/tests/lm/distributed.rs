//! Training in tasks that meet only through files, against training on one machine.

use std::fs;
use std::path::Path;

use rand::prelude::*;
use tallygram::input::{Compression, Input, InputOptions};
use tallygram::lm::kenlm::Lmplz;
use tallygram::lm::{
    Division, Estimator, Length, ModelFormat, Ngrams, Smoothing, SpreadTraining, Stage,
    TrainOptions, TrainSummary, write_counts,
};
use tallygram::store::Output;
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Error, Result, Runtime};

use crate::support::*;

const TGM: ModelFormat = ModelFormat::Tgm;

fn begin(
    shared: &Path,
    options: &TrainOptions,
    format: ModelFormat,
    (parts, partitions): (usize, usize),
) -> Result<SpreadTraining> {
    let division =
        Division { parts: parts.try_into().unwrap(), partitions: partitions.try_into().unwrap() };
    SpreadTraining::begin(shared, options, format, division, &Runtime::default())
}

/// Runs each stage's tasks backwards, and its first again with other resources.
fn spread(
    parts: &[Input],
    options: &TrainOptions,
    format: ModelFormat,
    partitions: usize,
) -> Result<(Vec<u8>, TrainSummary)> {
    let (shared, runtime, other) =
        (tempfile::tempdir().unwrap(), limited(1, 1 << 30), limited(3, 1 << 20));
    let mut training = begin(shared.path(), options, format, (parts.len(), partitions))?;
    let runs = |tasks| (0..tasks).rev().map(|task| (task, &runtime)).chain([(0, &other)]);
    for (part, runtime) in runs(parts.len()) {
        SpreadTraining::read(training.folder(), part, &parts[part], runtime)?;
    }
    while let Some((stage, tasks)) = training.next_stage(&runtime)? {
        for (task, runtime) in runs(tasks) {
            SpreadTraining::run(training.folder(), stage, task, runtime)?;
        }
        let files = training.folder().read_dir().unwrap().count();
        assert!(files <= 3 + 2 * parts.len() + 3 * partitions, "{files} files after {stage}");
    }
    let path = shared.path().join("model");
    let (_, summary) = training.finish(Output::create(&path, [])?, &Runtime::default())?;
    assert_eq!(shared.path().read_dir().unwrap().count(), 1, "only the model is left");
    Ok((fs::read(path).unwrap(), summary))
}

/// Runs of lines. Some are empty if there are few lines.
fn cut(text: &str, parts: usize) -> Vec<Input> {
    let lines = Vec::from_iter(text.lines());
    let run = |part| &lines[lines.len() * part / parts..lines.len() * (part + 1) / parts];
    (0..parts).map(|part| Input::text(run(part).join("\n"))).collect()
}

#[track_caller]
fn assert_same(
    (whole, parts): (&Input, &[Input]),
    options: &TrainOptions,
    format: ModelFormat,
    partitions: usize,
) {
    let what = format!("{} parts, {partitions} partitions, {format:?}, {options:?}", parts.len());
    let (ngrams, expected) = Ngrams::train(whole, options, &Runtime::default()).unwrap();
    let (bytes, mut summary) = spread(parts, options, format, partitions).unwrap();
    assert!(bytes == saved(&ngrams, format, &Runtime::default()).unwrap(), "{what}");
    assert!(std::mem::replace(&mut summary.scratch_bytes, expected.scratch_bytes) > 0);
    assert_eq!(format!("{summary:?}"), format!("{expected:?}"), "{what}");
}

#[test]
fn any_division_of_many_shards_gives_the_same_bytes() {
    let text = sharded_corpus() + &String::from_iter((0..90_000).map(|n| format!("rare{n} w1\n")));
    let zstd = ModelFormat::Arpa(Compression::Zstd);
    for (order, prune, format, parts, partitions) in [
        (5, &[][..], TGM, 3, 4),
        (4, &[], ARPA, 1, 100),
        (3, &[0, 1], ModelFormat::CompactTgm, 20, 7),
        (4, &[1, 1, 2], zstd, 2, 5),
        (3, &[40], TGM, 2, 100),
        (2, &[], ARPA, 4, 1),
    ] {
        let options = TrainOptions { prune: prune.to_vec(), ..of_order(order) };
        assert_same((&Input::text(&*text), &cut(&text, parts)), &options, format, partitions);
    }
}

#[test]
fn every_option_gives_the_same_bytes() {
    let untuned = Smoothing::ALL.into_iter().filter(|&smoothing| smoothing != Smoothing::HeldOut);
    for (seed, smoothing) in (0..54).zip(untuned.cycle()) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let tokens = if seed < 9 { 150_000 } else { *[1, 40, 3000].choose(rng).unwrap() };
        let text = corpus(rng, tokens, 400, 9) + " A <s> b";
        let estimator = Estimator {
            smoothing,
            alpha: smoothing.uses_alpha().then_some(1.5),
            strength: Vec::from_iter((smoothing == Smoothing::Dirichlet).then_some(3.0)),
            min_context_count: if smoothing.uses_one_context() { seed % 4 } else { 0 },
        };
        let tokens = [Tokens::Whitespace, Tokens::Words].choose(rng).unwrap().clone();
        let options = TrainOptions {
            estimator,
            tokenizer: Tokenizer { tokens, lowercase: rng.random(), ..Tokenizer::default() },
            prune: Vec::from_iter(rng.random_bool(0.3).then_some(1)),
            vocabulary: (rng.random_bool(0.2) && text.len() > 1000)
                .then(|| Input::text("w1 w2 w3\nw9 unseen")),
            vocabulary_size: rng.random_bool(0.2).then_some(30),
            count_unknown: seed % 2 == 0,
            length: if rng.random_bool(0.3) { Length::Direct } else { Length::EndMarker },
            ..of_order(*[1, 2, 3, 4, 9].choose(rng).unwrap())
        };
        let format = if options.check_arpa_form().is_ok() && rng.random() { ARPA } else { TGM };
        let parts = cut(&text, *[1, 3, 18].choose(rng).unwrap());
        assert_same((&Input::text(text), &parts), &options, format, rng.random_range(1..5));
    }
}

#[test]
fn counts_give_the_same_bytes_and_incomplete_ones_are_refused() {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::default());
    let path = folder.path().join("counts");
    let text = Input::text(corpus(&mut StdRng::seed_from_u64(4), 200_000, 300, 12));
    write_counts(&text, &of_order(3), Output::create(&path, []).unwrap(), &runtime).unwrap();
    let options = TrainOptions { from_counts: true, count_unknown: true, ..of_order(3) };
    let counts = fs::read_to_string(&path).unwrap();
    let (whole, halves) = (Input::files([path], InputOptions::default()).unwrap(), cut(&counts, 2));
    assert_same((&whole, &halves), &options, TGM, 3);
    let error = spread(&halves[..1], &options, TGM, 3).unwrap_err();
    assert!(error.to_string().contains("not all the 3-gram counts"), "{error}");
}

#[test]
fn what_cannot_be_spread_is_refused_at_once() {
    let shared = tempfile::tempdir().unwrap();
    let refusal = |options, format| {
        begin(shared.path(), &options, format, (1, 1)).err().expect("it is refused").to_string()
    };
    let smoothed =
        |smoothing: Smoothing| TrainOptions { estimator: smoothing.into(), ..of_order(3) };
    for (smoothing, option) in [
        (Smoothing::HeldOut, "smoothing"),
        (Smoothing::Dirichlet, "strength"),
        (Smoothing::Map, "alpha"),
    ] {
        let message = refusal(smoothed(smoothing), TGM);
        assert!(message.starts_with(&format!("invalid {option}: tuning cannot be spread")));
    }
    let lmplz = TrainOptions { lmplz: Some(Lmplz::default()), ..of_order(3) };
    assert!(refusal(lmplz, TGM).contains("one machine"));
    assert!(refusal(smoothed(Smoothing::Mle), ARPA).contains("no exact ARPA form"));
    assert!(refusal(of_order(0), TGM).starts_with("invalid order"));
    assert_eq!(shared.path().read_dir().unwrap().count(), 0);

    let error = spread(&cut(" \n", 2), &of_order(2), TGM, 2).unwrap_err();
    assert_eq!(error.to_string(), "the input: holds no sentences");
}

#[test]
fn missing_and_damaged_files_are_errors() {
    let (shared, runtime) = (tempfile::tempdir().unwrap(), Runtime::default());
    let mut training = begin(shared.path(), &of_order(2), TGM, (2, 2)).unwrap();
    let folder = training.folder().to_owned();
    let read = |folder, part| SpreadTraining::read(folder, part, &Input::text("a b"), &runtime);
    let elsewhere = shared.path().join("elsewhere");
    assert!(read(&elsewhere, 0).unwrap_err().to_string().contains("all tasks must share"));
    assert!(matches!(read(&folder, 2), Err(Error::InvalidOption { .. })));

    read(&folder, 0).unwrap();
    assert!(training.next_stage(&runtime).unwrap_err().to_string().contains("read-1"));
    read(&folder, 1).unwrap();
    assert_eq!(training.next_stage(&runtime).unwrap(), Some((Stage::Vocabulary, 1)));

    let mut bytes = fs::read(folder.join("read-1")).unwrap();
    bytes[64] ^= 1;
    fs::write(folder.join("read-1"), bytes).unwrap();
    let error = SpreadTraining::run(&folder, Stage::Vocabulary, 0, &runtime).unwrap_err();
    assert!(error.to_string().contains("a checksum does not match"), "{error}");
    assert_eq!(folder.read_dir().unwrap().count(), 3, "the failed task left nothing");

    let path = shared.path().join("model");
    assert!(training.finish(Output::create(&path, []).unwrap(), &runtime).is_err());
    assert_eq!(shared.path().read_dir().unwrap().count(), 0);
}
