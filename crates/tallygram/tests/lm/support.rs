//! Random corpora, and models as bytes.

use rand::prelude::*;
use tallygram::input::{Compression, Input};
use tallygram::lm::{
    END_ID, Estimator, Length, Model, ModelFormat, Ngrams, START_ID, State, TrainOptions,
};
use tallygram::store::Output;
use tallygram::{Result, Runtime};

pub const ARPA: ModelFormat = ModelFormat::Arpa(Compression::None);

/// Words with skewed frequencies. Stretches are repeated, so that long n-grams recur.
pub fn corpus(rng: &mut StdRng, tokens: usize, words: usize, mean_length: usize) -> String {
    let mut ranks: Vec<usize> = Vec::new();
    while ranks.len() < tokens {
        if ranks.len() > 50 && rng.random_bool(0.1) {
            let start = rng.random_range(0..ranks.len() - 40);
            ranks.extend_from_within(start..start + rng.random_range(2..40));
        } else {
            ranks.push((words as f64 + 1.0).powf(rng.random::<f64>().powi(2)) as usize);
        }
    }
    let spell = |rank| match rank {
        7 => "<unk>".to_owned(),
        _ if rank % 5 == 0 => format!("a-word-too-long-to-be-inline-{rank}"),
        _ => format!("w{rank}"),
    };
    let mut gap = || if rng.random_range(0..mean_length) == 0 { "\n" } else { " " };
    ranks.into_iter().map(|rank| spell(rank) + gap()).collect()
}

/// Most of a text, and its last eighth.
pub fn split(text: &str) -> (String, String) {
    let (most, rest) = text.split_at(text[..text.len() / 8 * 7].rfind('\n').unwrap() + 1);
    (most.to_owned(), rest.to_owned())
}

pub fn of_order(order: usize) -> TrainOptions {
    TrainOptions { order, ..TrainOptions::default() }
}

pub fn train(text: &str, options: &TrainOptions) -> Ngrams {
    Ngrams::train(&Input::text(text), options, &Runtime::default()).unwrap().0
}

pub fn model(text: &str, order: usize) -> Model {
    train(text, &of_order(order)).into_model(&Runtime::default()).unwrap()
}

pub fn saved(ngrams: &Ngrams, format: ModelFormat, runtime: &Runtime) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    ngrams.clone().save(Output::create(&path, [])?, format, runtime)?;
    Ok(std::fs::read(path).unwrap())
}

pub fn arpa_of(ngrams: &Ngrams) -> String {
    String::from_utf8(saved(ngrams, ARPA, &Runtime::default()).unwrap()).unwrap()
}

pub fn read_with(bytes: impl AsRef<[u8]>, runtime: &Runtime) -> Result<Ngrams> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Ngrams::read(&file, runtime)
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Ngrams> {
    read_with(bytes, &Runtime::default())
}

pub fn open(bytes: impl AsRef<[u8]>) -> Result<Model> {
    read(bytes)?.into_model(&Runtime::default())
}

pub fn limited(threads: usize, memory: u64) -> Runtime {
    Runtime { threads: threads.try_into().ok(), memory: Some(memory), ..Runtime::default() }
}

pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// Large enough for many shards, with words that are split over several.
pub fn sharded_corpus() -> String {
    corpus(&mut StdRng::seed_from_u64(1), 600_000, 3000, 12)
}

pub fn estimated(text: &str, order: usize, estimator: impl Into<Estimator>) -> Model {
    let options = TrainOptions { estimator: estimator.into(), ..of_order(order) };
    Model::train(&Input::text(text), &options, &Runtime::default()).unwrap()
}

pub fn state_after(model: &Model, words: &str) -> State<31> {
    words
        .split_whitespace()
        .fold(model.start().unwrap(), |state, word| model.step(&state, model.word_id(word)).1)
}

/// Each word that can be predicted, with its probability.
pub fn distribution(model: &Model, state: &State<31>) -> Vec<(String, f64)> {
    let is_predicted =
        |id| id != START_ID && (id != END_ID || model.description().length() == Length::EndMarker);
    let words = (0..).zip(model.vocabulary().words()).filter(|(id, _)| is_predicted(*id));
    words
        .map(|(id, word)| {
            (
                String::from_utf8_lossy(word).into(),
                10f64.powf(model.step(state, id).0.log10_prob.into()),
            )
        })
        .collect()
}

#[track_caller]
pub fn assert_sums_to_one(model: &Model, histories: &str) {
    for line in histories.lines().take(6) {
        let mut state = model.start().unwrap();
        for word in model.word_ids(line).into_iter().take(40) {
            let sum: f64 = distribution(model, &state).iter().map(|(_, prob)| prob).sum();
            assert!(
                (sum - 1.0).abs() < 1e-5,
                "{sum} after {:?} of {line:?} in {model:?}",
                state.words()
            );
            model.advance(&mut state, word);
        }
    }
}
