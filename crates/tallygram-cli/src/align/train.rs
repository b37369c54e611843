use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{Algorithm, AlignOptions, Aligner, MStep};

use super::decoding_args::DecodingArgs;
use super::pair_args::{PairArgs, read_pairs};
use crate::args::{TokenArgs, parse};
use crate::session::Session;

/// Learn which words translate which, and print a line of links for each pair
///
/// A link i-j joins source token i to target token j, both from 0. In formats other than plain
/// text, each link has its probability, and each pair a score that is near 0 or below where it is no translation.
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
    /// Write the links here instead of to standard output: text, .csv, .tsv, .jsonl, .parquet or .xlsx
    #[arg(long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    links: PathBuf,
    /// hmm, the most accurate; diagonal, which is fast_align's; or model1
    #[arg(long, default_value_t, value_name = "NAME", value_parser = parse::<Algorithm>)]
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
        let direction = self.decoding.direction.unwrap_or_default();
        let options =
            AlignOptions { algorithm, direction, smoothing, alpha, iterations }.resolved()?;
        let files = self.input.open(&self.pairs, &[], session)?;
        let rows = session.rows(&self.links, files.paths())?;
        let model = self.output.map(|path| session.outputs().create(path)).transpose()?;
        let (decoding, runtime) = (self.decoding.get(&rows), session.runtime());
        options.check(&decoding)?;
        let pairs = read_pairs(&files, &self.tokens, &runtime)?;
        let aligner = Aligner::train(&pairs, &options, &runtime)?;
        model.map_or(Ok(()), |output| aligner.save(output))?;
        let aligned = aligner.align(&pairs, &decoding, &runtime)?;
        session.list(&aligned.listing(), rows)?;
        let summary = aligned.summary(&pairs, &aligner);
        // The end of the process frees its many rows sooner than one thread can.
        std::mem::forget(aligner);
        session.print(&summary)
    }
}
