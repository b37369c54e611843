use std::path::PathBuf;

use clap::Args;
use tallygram::lm::{ClassifiedRecord, Classifier};
use tallygram::{Error, Result};

use super::model_args::OpenArgs;
use super::record_args::RecordArgs;
use crate::row::{push_json, push_number};
use crate::session::Session;

/// Tell which model each line or record is from, such as its language
///
/// Prints one line for each, with the most probable label and its probability between tabs. With
/// --json, records keep their own fields too.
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
        if let Some(twice) = labels
            .iter()
            .enumerate()
            .find_map(|(index, label)| labels[..index].contains(label).then_some(label))
        {
            return Err(Error::option("model", format!("the label {twice} is given twice")));
        }
        let paths = || self.model.iter().map(|(_, path)| &**path);
        let added = &["label", "probability", "probabilities"][..2 + usize::from(self.all)];
        let (input, mut output, fields) = self.records.open(paths(), added, session)?;
        let runtime = self.open.runtime(session, Some(&output))?;
        let models = paths().map(|path| self.open.open(path, &runtime)).collect::<Result<_>>()?;
        let classifier = Classifier::new(models, &priors)?;

        let render = |record: ClassifiedRecord, row: &mut Vec<u8>| {
            let (label, probability) =
                record.best().map(|(index, probability)| (labels[index], probability)).unzip();
            let each = || labels.iter().zip(record.probabilities.unwrap_or_default());
            if fields.is_json() {
                return fields.push_row(record.fields, row, |field, row| match field {
                    0 => push_json(row, label),
                    1 => push_json(row, probability),
                    _ => push_json(
                        row,
                        serde_json::Map::from_iter(
                            each().map(|(&label, &p)| (label.to_owned(), p.into())),
                        ),
                    ),
                });
            }
            let all = labels.iter().enumerate().map(|(index, &label)| {
                (label, record.probabilities.map_or(f64::NAN, |all| all[index]))
            });
            let best = (label.unwrap_or_default(), probability.unwrap_or(f64::NAN));
            for (label, probability) in [best].into_iter().chain(all.filter(|_| self.all)) {
                row.extend(label.bytes().chain([b'\t']));
                push_number(row, probability);
                row.push(b'\t');
            }
            row.pop();
            row.push(b'\n');
        };
        let skipped =
            classifier.classify_records(&input, &fields.names, &runtime, render, |rows| {
                output.write(rows)
            })?;
        session.note_skipped(skipped);
        output.finish()
    }

    fn priors(&self) -> Result<Vec<f64>> {
        let of_label = |(label, _): &(String, _)| {
            self.prior.iter().find(|(other, _)| other == label).map(|(_, weight)| *weight)
        };
        let priors: Vec<_> = self.model.iter().filter_map(of_label).collect();
        if !self.prior.is_empty() && [priors.len(), self.prior.len()] != [self.model.len(); 2] {
            return Err(Error::option(
                "prior",
                "give exactly one for each label of --model, or none",
            ));
        }
        Ok(priors)
    }
}
