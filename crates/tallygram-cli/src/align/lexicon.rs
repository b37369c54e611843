use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{self, Aligner, Direction, LexiconOptions, LinkedPairs, Smoothing};
use tallygram::stats::Estimator;

use super::pair_args::{PairArgs, PlacementArgs, read_links, read_pairs, text_options};
use crate::args::{TokenArgs, parse};
use crate::session::{RowArgs, Session};

/// Print a dictionary: that of a model, or one counted from given links (Model 0)
#[derive(Args)]
#[command(group = text_options().requires("links"))]
#[command(after_help = "Examples:\n  tallygram align lexicon model.tga --top 3\n  \
    tallygram align lexicon pairs.txt --links links.txt --alpha 0.01 -o words.csv")]
pub struct Lexicon {
    /// A model, or with --links parallel text
    #[arg(value_name = "MODEL|PAIRS")]
    source: PathBuf,
    #[command(flatten)]
    rows: RowArgs,
    /// The most translations of one word [default: all that were linked]
    #[arg(long, value_name = "K")]
    top: Option<NonZero<usize>>,
    /// Leave out the translations that are less probable
    #[arg(long, default_value = "0", value_name = "P")]
    min_probability: f64,
    /// Leave out those with fewer links
    #[arg(long, default_value = "0", value_name = "N")]
    min_count: f64,
    /// forward translates source words, and reverse target words [default: forward, if the model has it]
    #[arg(long, value_parser = parse::<Direction>)]
    direction: Option<Direction>,
    /// The links of the pairs, or of the last ones
    #[arg(long, help_heading = "Model 0")]
    links: Option<PathBuf>,
    /// mle, add-one, posterior-mean, map or held-out [default: mle, or as --alpha or --dev suggests]
    #[arg(long, value_name = "NAME", value_parser = parse::<Estimator>, requires = "links", help_heading = "Model 0")]
    smoothing: Option<Estimator>,
    /// The pseudo-count for posterior-mean and map [default: 1]
    #[arg(long, allow_negative_numbers = true, requires = "links", help_heading = "Model 0")]
    alpha: Option<f64>,
    /// Other pairs and their links, for held-out
    #[arg(long, num_args = 2, value_names = ["PAIRS", "LINKS"], requires = "links", action = clap::ArgAction::Set, help_heading = "Model 0")]
    dev: Vec<PathBuf>,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Lexicon {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { direction, min_probability, min_count, .. } = self;
        let options = LexiconOptions {
            direction,
            top: self.top.map(NonZero::get),
            min_probability,
            min_count,
        };
        let (runtime, placement) = (session.runtime(), self.placement.get());
        let rows = self.rows.open(session)?;
        let Some(links) = &self.links else {
            session.outputs().protect([&self.source])?;
            let aligner = Aligner::open(&self.source, &runtime)?;
            return session.list(&align::Lexicon::of_model(&aligner, options)?.listing(), rows);
        };
        let others = Vec::from_iter([links].into_iter().chain(&self.dev).map(PathBuf::as_path));
        let files = self.input.open(&self.source, &others, session)?;
        let read = |files, links| -> Result<_> {
            Ok((read_pairs(&files, &self.tokens, &runtime)?, read_links(links, &runtime)?))
        };
        let dev = self
            .dev
            .first_chunk()
            .map(|[pairs, links]| read(self.input.open_joined(pairs)?, links))
            .transpose()?;
        let (pairs, links) = read(files, links)?;
        let dev = dev.as_ref().map(|(pairs, links)| LinkedPairs { pairs, links, placement });
        let linked = LinkedPairs { pairs: &pairs, links: &links, placement };
        let smoothing = Smoothing { estimator: self.smoothing, alpha: self.alpha, dev };
        session.list(&align::Lexicon::of_links(linked, smoothing, options)?.listing(), rows)
    }
}
