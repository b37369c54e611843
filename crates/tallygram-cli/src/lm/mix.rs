use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tallygram::Result;
use tallygram::Summary;
use tallygram::input::Input;
use tallygram::internal::figures::rounded;
use tallygram::lm::Mixture;

use super::model_args::{OpenArgs, SaveArgs};
use super::train_args::{listed, report_ngrams};
use crate::args::{InputArgs, check_stdin_once};
use crate::session::Session;

/// Interpolate models into one
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm mix general.arpa.gz medical.tgm --dev notes.txt -o mixed.tgm"
)]
#[command(group(ArgGroup::new("weighing").required(true).args(["weights", "dev"])))]
pub struct Mix {
    /// .tgm, ARPA or KenLM trie models, of any orders and vocabularies
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    #[command(flatten)]
    save: SaveArgs,
    /// One for each model, summing to 1
    #[arg(long, value_delimiter = ',', value_name = "0.7,0.3", allow_hyphen_values = true)]
    weights: Vec<f64>,
    /// Find the weights that make this text most probable
    #[arg(long, value_name = "TEXT")]
    dev: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Mix {
    pub fn run(self, session: &Session) -> Result<()> {
        let dev = self.dev.map(|path| self.input.open([path])).transpose()?;
        let inputs =
            || self.models.iter().map(|path| &**path).chain(dev.iter().flat_map(Input::paths));
        check_stdin_once(inputs())?;
        let destination = self.save.create(inputs())?;
        let runtime = self.open.runtime(session, Some(&destination.output))?;
        let dev = dev.map(|dev| dev.replayable(&runtime)).transpose()?;
        let models = self.models.iter().map(|path| self.open.open(path, &runtime));
        let mixture = Mixture::new(&models.collect::<Result<Vec<_>>>()?, &runtime)?;

        let (mut report, mut weights) = (Summary::default(), self.weights);
        let rounded = |values: &[f64]| listed(&Vec::from_iter(values.iter().copied().map(rounded)));
        if let Some(dev) = &dev {
            let tuned = mixture.tune(dev, &runtime)?;
            session.note_skipped(tuned.skipped);
            report.add(
                "dev_perplexity_of_each",
                tuned.perplexities.clone(),
                rounded(&tuned.perplexities),
            );
            report.number("dev_perplexity_of_sum", tuned.perplexity);
            weights = tuned.weights;
        }
        let mixed = mixture.mix(&weights, &runtime)?;
        drop(mixture);
        report.add("weights", weights.clone(), rounded(&weights));
        report_ngrams(&mut report, &mixed.description().ngrams, &[]);
        let saved = destination.save(mixed, &runtime, &mut report)?;
        if let Some(dev) = dev {
            report.number(
                "dev_perplexity",
                saved.open(&runtime)?.evaluate(&dev, &runtime)?.score.perplexity(),
            );
        }
        session.print(&report)
    }
}
