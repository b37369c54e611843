use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tallygram::Result;

use tallygram::input::Input;
use tallygram::internal::lm::mix;

use super::model_args::{OpenArgs, SaveArgs};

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
        let destination = self.save.create(session, inputs())?;
        let runtime = self.open.runtime(session, Some(&destination.output))?;
        let models = self.models.iter().map(|path| self.open.open(path, &runtime));
        let save = |mixed, summary: &mut _| destination.save(mixed, summary, session, &runtime);
        session.print(&mix(models.collect::<Result<_>>()?, self.weights, dev, &runtime, save)?.1)
    }
}
