use std::path::PathBuf;

use clap::Args;
use tallygram::lm::Classifier;
use tallygram::{Error, Result};

use super::model_args::OpenArgs;
use super::record_args::RecordArgs;
use crate::session::Session;

/// Tell which model each line or record is from, such as its language
///
/// Prints one line for each, with the most probable label and its probability between tabs. A text
/// that fits no model gets no label. With --json, records keep their own fields too.
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm classify --model en=en.tgm --model de=de.tgm --prior en=3 --prior de=1 lines.txt"
)]
pub struct Classify {
    /// A label and its model. Give one for each label
    #[arg(long, required = true, value_name = "LABEL=MODEL", value_parser = labelled::<PathBuf>)]
    model: Vec<(String, PathBuf)>,
    /// A label and its prior weight. Give one for each label, or none for equal ones
    #[arg(long, value_delimiter = ',', value_name = "LABEL=WEIGHT", value_parser = labelled::<f64>)]
    prior: Vec<(String, f64)>,
    /// Add the probability of every label
    #[arg(long)]
    all: bool,
    /// Give the nearest label even to a text that fits no model
    #[arg(long)]
    always_label: bool,
    #[command(flatten)]
    records: RecordArgs,
    #[command(flatten)]
    open: OpenArgs,
}

fn labelled<T: std::str::FromStr>(text: &str) -> Result<(String, T), &'static str> {
    let parts = text
        .split_once('=')
        .filter(|(label, _)| !label.is_empty() && !label.contains(char::is_control));
    parts
        .and_then(|(label, value)| Some((label.to_owned(), value.parse().ok()?)))
        .ok_or("give a label, =, and its value")
}

impl Classify {
    pub fn run(self, session: &Session) -> Result<()> {
        let (labels, priors) =
            (Vec::from_iter(self.model.iter().map(|(label, _)| &**label)), self.priors()?);
        let paths = Vec::from_iter(self.model.iter().map(|(_, path)| &**path));
        let destination = self.records.answers(&paths, session)?;
        let runtime = self.open.runtime_for(session, &destination)?;
        let models =
            paths.iter().map(|path| self.open.open(path, &runtime)).collect::<Result<_>>()?;
        let new = if self.always_label { Classifier::always_labelling } else { Classifier::new };
        new(models, &priors)?.classify_records(destination, &labels, self.all, &runtime).map(drop)
    }

    fn priors(&self) -> Result<Vec<f64>> {
        let of_label = |(label, _): &(String, _)| {
            self.prior.iter().find(|(other, _)| other == label).map(|(_, weight)| *weight)
        };
        let priors: Vec<_> = self.model.iter().filter_map(of_label).collect();
        if !self.prior.is_empty() && [priors.len(), self.prior.len()] != [self.model.len(); 2] {
            let reason = "give exactly one for each label of --model, or none";
            return Err(Error::option("prior", reason));
        }
        Ok(priors)
    }
}
