use std::path::PathBuf;

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use tallygram::Result;
use tallygram::input::{Format, Input, InputOptions};
use tallygram::lm::{
    Description, Model, ModelFormat, Ngrams, Smoothing, TrainOptions, TrainSummary,
};
use tallygram::text::Tokenizer;

use super::model_args::SaveArgs;
use crate::args::{InputArgs, MemoryArgs, TokenArgs, check_stdin_once, parse};
use crate::report::{Report, percent};
use crate::session::Session;

/// Estimate a model from text
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm train corpus.txt.gz -o model.tgm --test held-out.txt"
)]
pub struct Train {
    /// Files or folders with one sentence a line, or - for standard input
    #[arg(required = true)]
    text: Vec<PathBuf>,
    #[command(flatten)]
    save: SaveArgs,
    /// The length of the longest n-grams, from 1 to 32
    #[arg(long, default_value_t = 5, value_name = "N")]
    order: usize,
    /// How counts become probabilities
    #[arg(long, default_value = "kneser-ney", value_name = "NAME", value_parser = parse::<Smoothing>)]
    smoothing: Smoothing,
    /// Leave out n-grams seen this often or less: a count for each order, the last for the rest
    #[arg(long, value_delimiter = ',', value_name = "0,1,1")]
    prune: Vec<u64>,
    /// Take the model's words from this list, and count any other as <unk>
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// Keep the N most frequent words, and count any other as <unk>
    #[arg(long, value_name = "N")]
    vocabulary_size: Option<usize>,
    /// Evaluate the finished model on this text
    #[arg(long, value_name = "TEXT")]
    test: Option<PathBuf>,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

impl Train {
    pub fn run(self, session: &Session) -> Result<()> {
        let text = self.input.open(&self.text)?;
        let test = self.test.map(|path| self.input.open([path])).transpose()?;
        let as_list =
            InputOptions { format: Some(Format::Text), compression: None, ..self.input.options() };
        let options = TrainOptions {
            order: self.order,
            estimator: self.smoothing.into(),
            tokenizer: self.tokens.over(&Tokenizer::default()),
            prune: self.prune,
            vocabulary: self.vocabulary.map(|path| Input::files([path], as_list)).transpose()?,
            vocabulary_size: self.vocabulary_size,
        };
        let inputs =
            || [&text].into_iter().chain(&test).chain(&options.vocabulary).flat_map(Input::paths);
        check_stdin_once(inputs())?;
        let (output, format) = self.save.create(inputs())?;
        let (saved_at, takes_stdout) = (output.file_path().map(PathBuf::from), output.is_stdout());
        let runtime = self.memory.apply(session.runtime(), saved_at.as_deref())?;

        let (ngrams, summary) = Ngrams::train(&text, &options, &runtime)?;
        ngrams.save(output, format, &runtime)?;
        note_surprises(session, &summary);
        let mut report = report(&summary, ngrams.description());
        if let Some(size) = saved_at.as_ref().and_then(|path| Some(path.metadata().ok()?.len())) {
            report
                .json("bytes", size)
                .line("wrote", format!("{} ({})", self.save.output.display(), DecimalBytes(size)));
        }
        if let Some(test) = test {
            let model = match saved_at.filter(|_| !matches!(format, ModelFormat::Arpa(_))) {
                Some(path) => Model::open(path)?,
                None => ngrams.to_model(&runtime)?,
            };
            drop(ngrams);
            report.section("test", super::eval::evaluate(&model, &test, &runtime, session)?);
        }
        if takes_stdout {
            session.print_aside(&report);
            return Ok(());
        }
        session.print(&report)
    }
}

fn note_surprises(session: &Session, summary: &TrainSummary) {
    session.note_skipped(summary.skipped);
    let fallbacks = (1..).zip(&summary.discounts).filter(|(_, discounts)| discounts.is_fallback);
    let orders: Vec<_> = fallbacks.map(|(order, _): (u32, _)| order.to_string()).collect();
    if !orders.is_empty() {
        session.note(format!(
            "the counts at order {} give no usable discounts, so those fall back to 0.5, 1 and 1.5",
            orders.join(", ")
        ));
    }
}

fn report(summary: &TrainSummary, description: &Description) -> Report {
    let mut report = Report::default();
    report
        .count("sentences", summary.sentences)
        .count("tokens", summary.tokens)
        .rare_count("unknown_tokens", summary.unknown_tokens)
        .rare_count("dropped_markers", summary.stray_markers)
        .json("skipped_invalid", summary.skipped.invalid)
        .json("records_without_text", summary.skipped.without_text)
        .json("order", description.order())
        .json("ngrams", description.ngrams.clone())
        .json("pruned", summary.pruned.clone())
        .json(
            "discounts",
            Vec::from_iter(summary.discounts.iter().map(|discounts| discounts.amounts.to_vec())),
        );
    for (order, (&kept, &pruned)) in (1..).zip(description.ngrams.iter().zip(&summary.pruned)) {
        let removed = format!(
            " (pruning removed {}, or {})",
            HumanCount(pruned),
            percent(pruned, kept + pruned)
        );
        report.line(
            format!("{order}-grams"),
            format!("{}{}", HumanCount(kept), if pruned > 0 { &removed } else { "" }),
        );
    }
    report.json("scratch_bytes", summary.scratch_bytes);
    if summary.scratch_bytes > 0 {
        report.line("scratch space", DecimalBytes(summary.scratch_bytes));
    }
    report
}
