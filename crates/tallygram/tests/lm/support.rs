//! Random corpora, and models as bytes.

use rand::prelude::*;
use tallygram::input::{Compression, Input};
use tallygram::lm::{Model, ModelFormat, Ngrams, TrainOptions};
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

pub fn of_order(order: usize) -> TrainOptions {
    TrainOptions { order, ..TrainOptions::default() }
}

pub fn train(text: &str, options: &TrainOptions) -> Ngrams {
    Ngrams::train(&Input::text(text), options, &Runtime::default()).unwrap().0
}

pub fn model(text: &str, order: usize) -> Model {
    train(text, &of_order(order)).to_model(&Runtime::default()).unwrap()
}

pub fn saved(ngrams: &Ngrams, format: ModelFormat, runtime: &Runtime) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    ngrams.save(Output::create(&path, [])?, format, runtime)?;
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
    read(bytes)?.to_model(&Runtime::default())
}

pub fn limited(threads: usize, memory: u64) -> Runtime {
    Runtime { threads: threads.try_into().ok(), memory: Some(memory), ..Runtime::default() }
}

pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}
