//! The options that `train`, `compare` and `count` share.

use std::path::{Path, PathBuf};

use clap::Args;

use tallygram::Result;

use tallygram::input::{Input, InputOptions};

use tallygram::lm::{Estimator, Length, TrainOptions};
use tallygram::text::Tokenizer;

use crate::args::{InputArgs, MemoryArgs, TokenArgs, check_stdin_once, parse};

#[derive(Args)]
pub struct CorpusArgs {
    /// Take the words from this list, or from the first column of a dictionary or table
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// Keep the N most frequent words
    #[arg(long, value_name = "N")]
    vocabulary_size: Option<usize>,
    /// The inputs are counts, as `lm count` writes them, or with --order 1 word-frequency lists
    #[arg(long, overrides_with = "counts")]
    counts: bool,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub memory: MemoryArgs,
}

impl CorpusArgs {
    pub fn open(&self, paths: &[PathBuf]) -> Result<(Input, TrainOptions)> {
        let as_named = InputOptions { format: None, compression: None, ..self.input.options() };
        let list = self.vocabulary.as_ref().map(|path| Input::files([path], as_named));
        let options = TrainOptions {
            tokenizer: self.tokens.over(&Tokenizer::default()),
            vocabulary: list.transpose()?,
            vocabulary_size: self.vocabulary_size,
            from_counts: self.counts,
            ..TrainOptions::default()
        };
        Ok((self.input.open(paths)?, options))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Estimation")]
pub struct EstimationArgs {
    /// The prior's strength for dirichlet: one number, one for each order, or auto
    #[arg(long, value_delimiter = ',', value_name = "A", value_parser = parse_auto, allow_negative_numbers = true)]
    strength: Vec<Auto>,
    /// Make the first five estimators use the longest context that was seen this often
    #[arg(long, default_value_t = 0, value_name = "N")]
    min_context_count: u64,
    /// Tune on this text [default: on a share of the training text]
    #[arg(long, value_name = "TEXT")]
    dev: Option<PathBuf>,
    /// Predict </s> (end-marker), or the sentence's length (direct)
    #[arg(long, default_value = "end-marker", value_name = "HOW", value_parser = parse::<Length>)]
    length: Length,
    /// Leave out n-grams seen this often or less: a count for each order, the last for the rest
    #[arg(long, value_delimiter = ',', value_name = "0,1,1")]
    prune: Vec<u64>,
    /// Count words outside a limited vocabulary as <unk>, instead of leaving their n-grams out
    #[arg(long)]
    count_unknown: bool,
}

impl EstimationArgs {
    pub fn apply(&self, options: TrainOptions, input: &InputArgs) -> Result<TrainOptions> {
        let strength = self.strength.iter().map(|value| value.0).collect::<Option<_>>();
        if strength.is_none() && self.strength.len() > 1 {
            return Err(tallygram::Error::option("strength", "auto is for all orders together"));
        }
        Ok(TrainOptions {
            estimator: Estimator {
                strength: strength.unwrap_or_default(),
                min_context_count: self.min_context_count,
                ..Estimator::default()
            },
            dev: self.dev.as_ref().map(|path| input.open_second(path)).transpose()?,
            length: self.length,
            prune: self.prune.clone(),
            count_unknown: self.count_unknown,
            ..options
        })
    }
}

/// A number, or none for one that is to be tuned.
#[derive(Clone, Copy)]
pub struct Auto(pub Option<f64>);

pub fn parse_auto(text: &str) -> Result<Auto, &'static str> {
    if text == "auto" {
        Ok(Auto(None))
    } else {
        text.parse().map(Some).map(Auto).or(Err("give a number, or auto"))
    }
}

/// Every file that training reads, of which only one may be standard input.
pub fn paths<'a>(
    texts: impl IntoIterator<Item = &'a Input>,
    options: &'a TrainOptions,
) -> Result<Vec<&'a Path>> {
    let paths = Vec::from_iter(texts.into_iter().flat_map(Input::paths).chain(options.paths()));
    check_stdin_once(paths.iter().copied()).map(|()| paths)
}
