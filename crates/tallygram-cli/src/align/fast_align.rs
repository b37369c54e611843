use std::path::PathBuf;

use clap::Args;
use tallygram::align::{Columns, Decoding, PairFiles};
use tallygram::input::{Format, Input, InputOptions};
use tallygram::internal::align::{Flags, ForcedTable, Printer};
use tallygram::text::Tokenizer;
use tallygram::{Error, Result, Runtime};

use crate::args::check_stdin_once;
use crate::session::Session;

/// Align parallel text in one direction, with the flags and output of fast_align
#[derive(Args)]
#[command(
    args_override_self = true,
    rename_all = "snake_case",
    after_help = "Example:\n  tallygram fast_align -i pairs.txt -d -o -v >forward.links"
)]
pub struct FastAlign {
    /// Lines of `source ||| target`, or - for standard input
    #[arg(short, long, value_name = "FILE")]
    input: PathBuf,
    /// Favour links near the diagonal
    #[arg(short = 'd', long)]
    favor_diagonal: bool,
    /// Learn how strongly
    #[arg(short, long, visible_alias = "optimize-tension")]
    optimize_tension: bool,
    /// Put a Dirichlet prior on the translations
    #[arg(short, long)]
    variational_bayes: bool,
    /// Generate the source from the target. Links still have the source position first
    #[arg(short, long)]
    reverse: bool,
    /// The passes over the text, of which the last only aligns
    #[arg(short = 'I', long, default_value = "5", value_name = "N")]
    iterations: usize,
    /// The probability of NULL under -d [default: 0.08, or under -f the table's]
    #[arg(short = 'q', long, value_name = "P")]
    p0: Option<f64>,
    /// Link every word
    #[arg(short = 'N', long)]
    no_null_word: bool,
    /// The prior's pseudo-count
    #[arg(short, long, default_value = "0.01", allow_negative_numbers = true)]
    alpha: f64,
    /// The tension to start from. It implies -d [default: 4, or under -f the table's]
    #[arg(short = 'T', long, visible_alias = "diagonal-tension", value_name = "X")]
    diagonal_tension: Option<f64>,
    /// Add each pair's log probability after `|||`
    #[arg(short = 's')]
    scores: bool,
    /// Write the table of translations
    #[arg(short = 'p', long, value_name = "FILE", conflicts_with = "force_align")]
    conditional_probabilities: Option<PathBuf>,
    /// Keep in it only those whose log probability is at least minus this times the word's highest
    /// [default: -4, and those that the links rest on]
    #[arg(
        short = 't',
        long,
        visible_alias = "beam-threshold",
        value_name = "X",
        allow_negative_numbers = true
    )]
    beam_threshold: Option<f64>,
    /// Do not train, but align with this table, and print `source ||| target ||| links ||| score`
    #[arg(short, long, value_name = "FILE")]
    force_align: Option<PathBuf>,
    /// Under -f, the expected ratio of the lengths [default: the table's, or 1]
    #[arg(short, long, value_name = "X")]
    mean_srclen_multiplier: Option<f64>,
    /// Has no effect
    #[arg(short = 'b', long = "thread_buffer_size", value_name = "N")]
    _buffer: Option<u64>,
    /// Show no progress and no notes
    // It stands in for the shared option, whose letter fast_align uses.
    #[arg(long)]
    quiet: bool,
}

impl FastAlign {
    pub fn run(self, session: &Session) -> Result<()> {
        if session.wants_json() {
            return Err(Error::option(
                "--json",
                "this command prints what fast_align does. See `tallygram align`",
            ));
        }
        let flags = Flags {
            reverse: self.reverse,
            iterations: self.iterations,
            tension: self.diagonal_tension.or(self.favor_diagonal.then_some(Flags::TENSION)),
            optimize_tension: self.optimize_tension,
            null: (!self.no_null_word).then_some(self.p0.unwrap_or(Flags::NULL)),
            alpha: self.variational_bayes.then_some(self.alpha),
        };
        let as_text = InputOptions { format: Some(Format::Text), ..InputOptions::default() };
        let lines = |path| Input::files([path], as_text.clone());
        let files = PairFiles::Joined(lines(&self.input)?, Columns::FirstAndRest);
        let inputs = || files.paths().chain(self.force_align.as_deref());
        check_stdin_once(inputs())?;
        let mut output = session.create("-", inputs())?;
        let runtime = session.runtime_for(&output);
        if let Some(table) = &self.force_align {
            // Under -o, -T is only where training started.
            let has_tension = self.diagonal_tension.is_some() && !self.optimize_tension;
            let has_null = self.p0.is_some() || self.no_null_word;
            let ForcedTable { aligner, reverse, ratio } =
                flags.read_table(&lines(table)?, [has_tension, has_null], &runtime)?;
            let flags = Flags { reverse, ..flags };
            let ratio = self.mean_srclen_multiplier.or(ratio).unwrap_or(1.0);
            let printer = Printer { flags, ratio, has_text: true, has_score: true };
            let (unseen, mut total) = (Runtime { progress: None, ..runtime.clone() }, 0.0);
            files.for_each_batch(aligner.tokenizer(), &runtime, |pairs| {
                let aligned = aligner.align(pairs, &Decoding::default(), &unseen)?;
                printer.print(pairs, &aligned, &mut output).map(|sum| total += sum)
            })?;
            session.say(format_args!("TOTAL LOG PROB {}", total as f32));
            return Ok(());
        }
        let table = self.conditional_probabilities.as_ref();
        let table = table.map(|path| session.outputs().create(path)).transpose()?;
        let pairs = files.read(&Tokenizer::default(), &runtime)?;
        let ratio = flags.length_ratio(&pairs);
        // fast_align's force_align.py looks for this line and the tension's.
        session.say(format_args!("expected target length = source length * {}", ratio as f32));
        let aligner = flags.train(&pairs, &runtime)?;
        let aligned = aligner.align(&pairs, &Decoding::default(), &runtime)?;
        if let Some(table) = table {
            flags.write_table(&aligner, (&pairs, &aligned.links), self.beam_threshold, table)?;
        }
        let printer = Printer { flags, ratio, has_text: false, has_score: self.scores };
        printer.print(&pairs, &aligned, &mut output)?;
        session.say(flags.final_figures(&aligner, &pairs, &aligned));
        Ok(())
    }
}
