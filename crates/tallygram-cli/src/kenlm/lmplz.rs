//! `tallygram lmplz`: KenLM's program of that name, by its flags and its output.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};
use tallygram::input::{Compression, Format, Input, InputOptions};
use tallygram::lm::kenlm::Lmplz as Rules;
use tallygram::lm::{ModelFormat, Ngrams, TrainOptions, TrainSummary};

use tallygram::{Error, Result, Runtime};

use super::lists::Lists;
use super::{folder_of_prefix, parse_sort_size};
use crate::args::check_stdin_once;
use crate::session::Session;

/// Estimate an ARPA model, with the flags of KenLM's lmplz
#[derive(Args)]
#[command(rename_all = "snake_case", infer_long_args = true)]
#[command(after_help = "Example:\n  tallygram lmplz -o 5 --prune 0 1 1 <corpus.txt >model.arpa")]
pub struct Lmplz {
    /// The length of the longest n-grams
    #[arg(short, long)]
    order: usize,
    /// The most memory to use: a number and %, b, K, M, G or T. Without a unit, K
    #[arg(short = 'S', long, value_name = "SIZE", value_parser = parse_sort_size)]
    memory: Option<u64>,
    /// The folder for scratch files, or a prefix in one
    #[arg(short = 'T', long, value_name = "PREFIX")]
    temp_prefix: Option<PathBuf>,
    /// Read this file instead of standard input
    #[arg(long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    text: PathBuf,
    /// Write this file instead of standard output
    #[arg(long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    arpa: PathBuf,
    #[command(flatten)]
    lists: Lists,
    /// Leave out n-grams that have a word which is not in this file
    #[arg(long, value_name = "FILE")]
    limit_vocab_file: Option<PathBuf>,
    /// Drop <unk> from the text. <s> and </s> always are
    #[arg(long)]
    skip_symbols: bool,
    /// With 0, give the unigrams' spare mass to <unk>, as SRILM does
    #[arg(long, num_args = 0..=1, default_value = "1", default_missing_value = "1", action = ArgAction::Set, value_name = "0|1")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    interpolate_unigrams: bool,
    /// Spread that mass over at least this many words
    #[arg(long, default_value_t = 0, value_name = "N")]
    vocab_pad: usize,
    /// Open the file with comments on the text and the smoothing
    #[arg(long)]
    verbose_header: bool,
    /// These size lmplz's buffers, and change no result.
    #[arg(long = "vocab_estimate", aliases = ["minimum_block", "sort_block", "block_count"], hide = true)]
    _buffers: Vec<String>,
}

impl Lmplz {
    pub fn run(self, session: &Session) -> Result<()> {
        super::refuse_json(session)?;
        if let Some(stray) = self.lists.strays.first() {
            let reason =
                format!("{stray} follows no flag. Give the text by --text or on standard input");
            return Err(Error::option("argument", reason));
        }
        if self.vocab_pad > 0 && !self.interpolate_unigrams {
            return Err(Error::option("vocab_pad", "it needs --interpolate_unigrams"));
        }
        let open = |path: &PathBuf| {
            let plain = InputOptions { format: Some(Format::Text), ..InputOptions::default() };
            Input::files([path], plain).map(Input::sniffing_compression)
        };
        let (text, allowed_words) =
            (open(&self.text)?, self.limit_vocab_file.as_ref().map(open).transpose()?);
        let inputs = || text.paths().chain(allowed_words.iter().flat_map(Input::paths));
        check_stdin_once(inputs())?;
        let mut output = session.create(&self.arpa, inputs())?;
        let rules = Rules {
            fallback_discounts: self.fallback_discounts()?,
            interpolates_unigrams: self.interpolate_unigrams,
            vocabulary_pad: self.vocab_pad,
            drops_unknown: self.skip_symbols,
            allowed_words,
        };
        let options = TrainOptions {
            order: self.order,
            prune: numbers("prune", &self.lists.prune)?,
            lmplz: Some(rules),
            ..TrainOptions::default()
        };
        let temp_dir = self.temp_prefix.as_deref().map(folder_of_prefix);
        let runtime = Runtime { memory: self.memory, temp_dir, ..session.runtime_for(&output) };

        let (ngrams, summary) = Ngrams::train(&text, &options, &runtime)?;

        session.say(statistics(&summary));
        if self.verbose_header {
            let input = if self.text == Path::new("-") {
                "/dev/stdin".into()
            } else {
                self.text.to_string_lossy().replace('\n', " ")
            };
            let words = summary.tokens - summary.sentences;
            output.write(format!("# Input file: {input}\n# Token count: {words}\n# Smoothing: Modified Kneser-Ney\n").as_bytes())?;
        }
        ngrams.save(output, ModelFormat::Arpa(Compression::None), &runtime)
    }

    /// The last one given serves for the higher counts.
    fn fallback_discounts(&self) -> Result<[f64; 3]> {
        match numbers("discount_fallback", &self.lists.discount_fallback)?[..] {
            [] => Ok(Rules::default().fallback_discounts),
            [one] => Ok([one; 3]),
            [one, two] => Ok([one, two, two]),
            [one, two, more] => Ok([one, two, more]),
            _ => Err(Error::option("discount_fallback", "give at most three")),
        }
    }
}

fn numbers<T: std::str::FromStr>(option: &'static str, texts: &[String]) -> Result<Vec<T>> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|_| Error::option(option, format!("{text:?} is not a suitable number")))
    };
    texts.iter().map(parse).collect()
}

/// The lines of lmplz's log that people read.
fn statistics(summary @ TrainSummary { ngrams, .. }: &TrainSummary) -> String {
    let types = ngrams[0] + summary.pruned[0];
    let mut log =
        format!("Unigram tokens {} types {types}\nStatistics:", summary.tokens - summary.sentences);
    for (order, ((kept, pruned), discounts)) in
        (1..).zip(ngrams.iter().zip(&summary.pruned).zip(&summary.discounts))
    {
        let counts =
            if *pruned == 0 { kept.to_string() } else { format!("{kept}/{}", kept + pruned) };
        let [one, two, more] = discounts.amounts.map(|amount| amount as f32);
        log += &format!("\n{order} {counts} D1={one} D2={two} D3+={more}");
    }
    log
}
