use std::path::PathBuf;

use clap::{ArgGroup, Args};

use tallygram::Result;

use tallygram::lm::{self, Flaw, Rule, Share};

use super::model_args::OpenArgs;
use super::record_args::RecordArgs;
use crate::args::{parse, reason};
use crate::plot_args::PlotArgs;
use crate::session::Session;

const LIMITS: [&str; 3] = ["min_perplexity", "max_perplexity", "max_difference"];

/// Keep the lines or records that a model finds most probable
///
/// They are written unchanged and in order. A record that is mostly numbers, symbols or repetition
/// is dropped whatever its score. A folder in gives a folder of shards out, and a run that was
/// killed resumes when it is started again. --json is for the summary alone.
#[derive(Args)]
#[command(
    group(ArgGroup::new("rule").args(LIMITS).args(["keep", "buckets", "against"]).required(true).multiple(true)),
    after_help = "Examples:\n  tallygram lm filter good.tgm crawl/ -o kept/ --keep 30% --plot cut.svg\n  \
        tallygram lm filter en.arpa.bin crawl.jsonl.gz -o kept.jsonl.gz --max-perplexity 500 \\\n    \
        --tokens sentencepiece:en.sp.model --normalize ccnet"
)]
pub struct Filter {
    /// A .tgm, ARPA or KenLM model of the text that you want
    model: PathBuf,
    /// Keep this share of all the inputs together, such as 30%, from the lowest perplexity up
    #[arg(long, value_name = "SHARE", value_parser = parse::<Share>, conflicts_with_all = LIMITS)]
    keep: Option<Share>,
    /// Keep the records of at most this perplexity
    #[arg(long, value_name = "X")]
    max_perplexity: Option<f64>,
    /// Keep the records of at least this perplexity. Boilerplate has the lowest
    #[arg(long, value_name = "X")]
    min_perplexity: Option<f64>,
    /// Go by cross-entropy under MODEL less that under this model of general text
    #[arg(long, value_name = "MODEL")]
    against: Option<PathBuf>,
    /// With --against, keep the records of at most this difference, in bits a token [default: 0]
    #[arg(long, value_name = "BITS", requires = "against", allow_negative_numbers = true)]
    max_difference: Option<f64>,
    /// Drop nothing, and add a bucket: head, middle or tail [default cuts: 30%,60%]
    #[arg(
        long, value_name = "CUTS", num_args = 0..=1, require_equals = true,
        default_missing_value = "30%,60%", value_parser = parse_cuts,
        conflicts_with_all = LIMITS, conflicts_with_all = ["keep", "rejected"]
    )]
    buckets: Option<[Share; 2]>,
    /// Overlook these: any of numbers, symbols, repetition and unknown, or all
    #[arg(long, value_name = "FLAWS", value_delimiter = ',', value_parser = parse_flaws)]
    allow: Vec<Vec<Flaw>>,
    /// Keep what has no words, such as the blank lines between documents
    #[arg(long)]
    keep_blank: bool,
    /// Write the records that are dropped to this file or folder
    #[arg(long, value_name = "OUT")]
    rejected: Option<PathBuf>,
    /// Add each record's perplexity and flaw, and with --against its cross_entropy_difference
    #[arg(long)]
    add_scores: bool,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    records: RecordArgs,
    #[command(flatten)]
    open: OpenArgs,
}

fn parse_flaws(name: &str) -> Result<Vec<Flaw>, String> {
    Flaw::named(name).map_err(reason)
}

fn parse_cuts(text: &str) -> Result<[Share; 2], String> {
    let (head, middle) = text.split_once(',').ok_or("give two shares, such as 30%,60%")?;
    Ok([parse(head)?, parse(middle)?])
}

impl Filter {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { min_perplexity, max_perplexity, max_difference, .. } = self;
        let range = Rule::Range { min_perplexity, max_perplexity, max_difference };
        let rule = self.keep.map(Rule::Keep).or(self.buckets.map(Rule::Buckets)).unwrap_or(range);
        rule.check()?;
        let models = Vec::from_iter([&*self.model].into_iter().chain(self.against.as_deref()));
        let destination = self.records.chosen(&models, self.rejected.as_deref(), session)?;

        let plot = self.plot.open(session)?;
        let runtime = self.open.runtime_for(session, &destination)?;
        let open = |path: &PathBuf| self.open.open(path, &runtime);
        let (model, against) = (open(&self.model)?, self.against.as_ref().map(open).transpose()?);
        let filter = lm::Filter::new(model, against, rule)?;
        let filter = filter.allowing(&self.allow.concat()).keeping_blank(self.keep_blank);
        let summary = filter.filter_records(destination, self.add_scores, &runtime)?;
        if self.plot.is_given() && summary.can_plot_or_note(&runtime) {
            plot.draw(|| summary.plot())?;
        }
        session.print(&summary.summary())
    }
}
