use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tallygram::align::fast_align::{Flags, Table};
use tallygram::align::{Alignments, Columns, Decoding, Link, PairFiles, Pairs};
use tallygram::input::{Format, Input, InputOptions};
use tallygram::store::Output;
use tallygram::text::Tokenizer;
use tallygram::{Error, Result, Runtime};

use super::pair_args::lines;
use super::rows;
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
    #[arg(short, long)]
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
    #[arg(short = 'T', long, value_name = "X")]
    diagonal_tension: Option<f64>,
    /// Add each pair's log probability after `|||`
    #[arg(short = 's')]
    scores: bool,
    /// Write the table of translations
    #[arg(short = 'p', long, value_name = "FILE", conflicts_with = "force_align")]
    conditional_probabilities: Option<PathBuf>,
    /// Keep in it only those whose log probability is at least minus this times the word's highest
    /// [default: -4, and those that the links rest on]
    #[arg(short = 't', long, value_name = "X", allow_negative_numbers = true)]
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
            tension: self.diagonal_tension.or(self.favor_diagonal.then_some(4.0)),
            optimize_tension: self.optimize_tension,
            null: (!self.no_null_word).then_some(self.p0.unwrap_or(0.08)),
            alpha: self.variational_bayes.then_some(self.alpha),
        };
        let text = Input::files(
            [&self.input],
            InputOptions { format: Some(Format::Text), ..InputOptions::default() },
        )?;
        let files = PairFiles::Joined(text, Columns::FirstAndRest);
        let inputs = || files.paths().chain(self.force_align.as_deref());
        check_stdin_once(inputs())?;
        let output = Output::create("-".as_ref(), inputs())?;
        let runtime = session.runtime_for(&output);
        let mut printer = Printer { flags, ratio: 1.0, output, total: 0.0, args: &self };
        if let Some(table) = &self.force_align {
            // Under -o, -T is only where training started.
            let has_tension = self.diagonal_tension.is_some() && !self.optimize_tension;
            let has_null = self.p0.is_some() || self.no_null_word;
            let Table { aligner, reverse, ratio, notes } =
                flags.read_table(&lines(table)?, [has_tension, has_null], &runtime)?;
            printer.flags.reverse = reverse;
            notes.iter().for_each(|note| session.note(note));
            printer.ratio = self.mean_srclen_multiplier.or(ratio).unwrap_or(1.0);
            let unseen = Runtime { progress: None, ..runtime.clone() };
            files.for_each_batch(aligner.tokenizer(), &runtime, |pairs| {
                printer
                    .print(pairs, &aligner.align(pairs, &Decoding::default(), &unseen)?)
                    .map(drop)
            })?;
            session.say(format_args!("TOTAL LOG PROB {}", printer.total as f32));
            return Ok(());
        }
        let table = self
            .conditional_probabilities
            .as_ref()
            .map(|path| Output::create_compressed(path, inputs()))
            .transpose()?;
        let pairs = files.read(&Tokenizer::default(), &runtime)?;
        printer.ratio = flags.length_ratio(&pairs);
        // fast_align's force_align.py looks for this line and the tension's.
        session
            .say(format_args!("expected target length = source length * {}", printer.ratio as f32));
        let aligner = flags.train(&pairs, &runtime)?;
        let aligned = aligner.align(&pairs, &Decoding::default(), &runtime)?;
        if let Some(mut output) = table {
            flags.table(&aligner, (&pairs, &aligned.links), self.beam_threshold, |table| {
                rows::write(table, &mut output, |(word, translation, log), row| {
                    let _ = write!(row, "{word}\t{translation}\t{log}");
                })
            })?;
            output.finish()?;
        }
        let likelihood = printer.print(&pairs, &aligned)?;
        if let Some(tension) = aligner.tensions()[usize::from(self.reverse)] {
            session.say(format_args!("     final tension: {}", tension as f32));
        }
        let bits = -likelihood
            / std::f64::consts::LN_2
            / pairs.tokens()[usize::from(!self.reverse)] as f64;
        session.say(format_args!("  log_e likelihood: {}", likelihood as f32));
        session.say(format_args!("     cross entropy: {}", bits as f32));
        session.say(format_args!("        perplexity: {}", bits.exp2() as f32));
        Ok(())
    }
}

struct Printer<'a> {
    args: &'a FastAlign,
    flags: Flags,
    ratio: f64,
    output: Output,
    /// Of the scores so far.
    total: f64,
}

impl Printer<'_> {
    /// Returns the natural log of the probability of the generated words.
    fn print(&mut self, pairs: &Pairs, aligned: &Alignments) -> Result<f64> {
        let likelihoods = aligned.log_likelihoods.iter().flatten().flatten();
        let is_forced = self.args.force_align.is_some();
        rows::write(
            aligned.links.iter().zip(likelihoods.clone()).enumerate(),
            &mut self.output,
            |(pair, (links, likelihood)), row| {
                if is_forced {
                    let [source, target] = pairs.words(pair).map(|words| words.join(" "));
                    let _ = write!(
                        row,
                        "{source} ||| {target} |||{}",
                        if links.is_empty() { "" } else { " " }
                    );
                }
                let mut links = links.to_vec();
                if !self.flags.reverse {
                    links.sort_unstable_by_key(|link| link.target);
                }
                Link::push_all(&links, row);
                if is_forced || self.args.scores {
                    let score = likelihood + self.flags.length_log_prob(pairs, pair, self.ratio);
                    self.total += if score.is_finite() { score } else { 0.0 };
                    let _ = write!(row, " ||| {}", score as f32);
                }
            },
        )?;
        Ok(likelihoods.sum())
    }
}
