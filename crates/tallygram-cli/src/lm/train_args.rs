//! The options that `train`, `compare` and `count` share, and the summary of what was read.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::HumanCount;
use tallygram::Result;
use tallygram::Summary;
use tallygram::input::{Format, Input, InputOptions};
use tallygram::internal::figures::percent;
use tallygram::lm::{Estimator, Length, TrainOptions, TrainSummary};
use tallygram::text::Tokenizer;

use crate::args::{InputArgs, MemoryArgs, TokenArgs, parse};

#[derive(Args)]
pub struct CorpusArgs {
    /// Take the words from this list, or from the first column of a dictionary or table
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// Keep the N most frequent words
    #[arg(long, value_name = "N")]
    vocabulary_size: Option<usize>,
    /// The inputs are count files, as `lm count` writes them. Their counts are added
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
        let plain = InputOptions { format: Some(Format::Text), ..self.input.options() };
        let as_list = InputOptions { compression: None, ..plain.clone() };
        let options = TrainOptions {
            tokenizer: self.tokens.over(&Tokenizer::default()),
            vocabulary: self
                .vocabulary
                .as_ref()
                .map(|path| Input::files([path], as_list))
                .transpose()?,
            vocabulary_size: self.vocabulary_size,
            from_counts: self.counts,
            ..TrainOptions::default()
        };
        Ok((
            if self.counts { Input::files(paths, plain)? } else { self.input.open(paths)? },
            options,
        ))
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

/// Every file that training reads.
pub fn paths<'a>(
    texts: impl IntoIterator<Item = &'a Input>,
    options: &'a TrainOptions,
) -> Vec<&'a Path> {
    texts
        .into_iter()
        .chain(&options.vocabulary)
        .chain(&options.dev)
        .flat_map(Input::paths)
        .collect()
}

pub fn report_text(summary: &TrainSummary) -> Summary {
    let mut report = Summary::default();
    report
        .count("sentences", summary.sentences)
        .count("tokens", summary.tokens)
        .rare_count("unknown_tokens", summary.unknown_tokens)
        .rare_count("dropped_markers", summary.stray_markers)
        .fact("skipped_invalid", summary.skipped.invalid)
        .fact("records_without_text", summary.skipped.without_text);
    report
}

/// `pruned` may be empty.
pub fn report_ngrams(report: &mut Summary, ngrams: &[u64], pruned: &[u64]) {
    report.fact("order", ngrams.len()).fact("ngrams", ngrams);
    if !pruned.is_empty() {
        report.fact("pruned", pruned);
    }
    for (index, &kept) in ngrams.iter().enumerate() {
        let removed = pruned.get(index).filter(|&&pruned| pruned > 0).map(|&pruned| {
            format!(
                " (pruning removed {}, or {})",
                HumanCount(pruned),
                percent(pruned, kept + pruned)
            )
        });
        report.line(
            format!("{}-grams", index + 1),
            format!("{}{}", HumanCount(kept), removed.unwrap_or_default()),
        );
    }
}

pub fn report_estimator(report: &mut Summary, estimator: &Estimator) {
    report.add("smoothing", estimator.smoothing.name(), estimator.smoothing);
    if let Some(alpha) = estimator.alpha {
        report.add("alpha", alpha, alpha);
    }
    if !estimator.strength.is_empty() {
        report.add("strength", estimator.strength.clone(), listed(&estimator.strength));
    }
    if estimator.min_context_count > 0 {
        report.count("min_context_count", estimator.min_context_count);
    }
}

/// As an option takes them.
pub fn listed(values: &[impl ToString]) -> String {
    Vec::from_iter(values.iter().map(ToString::to_string)).join(",")
}
