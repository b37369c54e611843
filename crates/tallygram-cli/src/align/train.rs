use std::path::PathBuf;

use clap::Args;
use tallygram::Summary;
use tallygram::align::{Algorithm, AlignOptions, Aligner, Alignments, MStep, Pairs};
use tallygram::store::Output;
use tallygram::{Error, Result};

use super::decoding_args::DecodingArgs;
use super::pair_args::{PairArgs, read_pairs};
use super::rows;
use crate::args::{TokenArgs, parse};
use crate::session::Session;

/// Learn which words translate which, and print a line of links for each pair
///
/// A link i-j joins source token i to target token j, both from 0. With --json, each link has its
/// probability, and each pair a score that is near 0 or below where it is no translation.
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram align train pairs.txt -o model.tga >links.txt\n  \
    tallygram align train english.txt --target french.txt --json\n  \
    tallygram align train data.parquet --columns translation.en,translation.ja --tokens words")]
pub struct Train {
    /// Lines of `source ||| target` or of TSV; records, with --columns; or - for standard input
    pairs: PathBuf,
    /// Save the model too
    #[arg(long, short, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// hmm, the most accurate; diagonal, which is fast_align's; or model1
    #[arg(long, default_value = "hmm", value_name = "NAME", value_parser = parse::<Algorithm>)]
    algorithm: Algorithm,
    /// The M-step: mle, posterior-mean or variational [default: variational for diagonal; for
    /// model1 mle, or posterior-mean if there is an --alpha]
    #[arg(long, value_name = "NAME", value_parser = parse::<MStep>)]
    smoothing: Option<MStep>,
    /// The prior's pseudo-count for each translation [default: 0.01]
    #[arg(long, allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// How many times the model is estimated [default: 5 for model1, 4 for diagonal, 3 to 6 for hmm]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    #[command(flatten)]
    decoding: DecodingArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Train {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { algorithm, smoothing, alpha, iterations, .. } = self;
        let (decoding, direction) =
            (self.decoding.get(session), self.decoding.direction.unwrap_or_default());
        let options =
            AlignOptions { algorithm, direction, smoothing, alpha, iterations }.resolved()?;
        options.check(&decoding)?;
        let files = self.input.open(&self.pairs, [])?;
        let mut links = Output::create("-".as_ref(), files.paths())?;
        let model = self.output.map(|path| Output::create(&path, files.paths())).transpose()?;
        if model.as_ref().is_some_and(Output::is_stdout) {
            return Err(Error::option(
                "output",
                "the links go to standard output. Give the model a file of its own",
            ));
        }
        let (pairs, runtime) = (read_pairs(&files, &self.tokens, session)?, session.runtime());
        pairs.notes().iter().for_each(|note| session.note(note));
        let aligner = Aligner::train(&pairs, &options, &runtime)?;
        model.map_or(Ok(()), |output| aligner.save(output))?;
        let aligned = aligner.align(&pairs, &decoding, &runtime)?;
        session.runtime_for(&links);
        session.clear_progress();
        rows::write_alignments(&aligned, session.wants_json(), &mut links)?;
        if aligned.links.count() == 0 {
            session.note("no link is likely enough. A model needs more pairs to learn from");
        }
        session.print(&summary(&pairs, &aligner, &aligned))
    }
}

fn summary(pairs: &Pairs, aligner: &Aligner, aligned: &Alignments) -> Summary {
    let mut report = Summary::default();
    report
        .count("pairs", pairs.len() as u64)
        .rare_count("with_empty_side", pairs.with_empty_side() as u64);
    for (side, name) in ["source", "target"].into_iter().enumerate() {
        report
            .count(&format!("{name}_tokens"), pairs.tokens()[side] as u64)
            .count(&format!("{name}_types"), pairs.types()[side] as u64);
    }
    report.count("links", aligned.links.count() as u64);
    for (direction, name) in ["forward", "reverse"].into_iter().enumerate() {
        if let Some(terms) = &aligned.log_likelihoods[direction] {
            report.number(&format!("{name}_log_likelihood"), terms.iter().sum());
        }
        if let Some(tension) = aligner.tensions()[direction] {
            report.number(&format!("{name}_tension"), tension);
        }
    }
    report
}
