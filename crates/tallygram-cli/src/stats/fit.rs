use std::ffi::OsString;

use clap::Args;
use tallygram::stats::{Symmetry, TextTable, figures, reports};
use tallygram::{Error, Result};

use super::data::{SourceArgs, TopArgs};
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Find the prior that best explains many rows of counts, or of probabilities
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats fit 3,7 9,1 5,5 1,9\n  \
    tallygram stats fit documents.txt --tokens words --symmetric")]
pub struct Fit {
    /// Rows such as 3,7 9,1; or tables of rows; or text, where each line is a row
    #[arg(required = true, value_name = "ROWS")]
    data: Vec<OsString>,
    /// Fit one α for all outcomes
    #[arg(long)]
    symmetric: bool,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    top: TopArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl Fit {
    pub fn run(self, session: &Session) -> Result<()> {
        let (rows, plot) = (self.output.open(session)?, self.plot.open(session)?);
        self.source.check(&[&self.data], session)?;
        let (table, _) = self.source.table(&self.data, TextTable::Sentences, session)?;
        let symmetry = if self.symmetric { Symmetry::Symmetric } else { Symmetry::Asymmetric };
        let (fitted, labels) = (table.fit(symmetry, &session.runtime())?, table.columns().labels());
        plot.draw(|| match labels.len() {
            3 => figures::triangle(&fitted.0, labels),
            other => Err(Error::option(
                "plot",
                format!("it shows three outcomes on their triangle, and there are {other}"),
            )),
        })?;
        let report = reports::fitted(&table, fitted, self.top.get());
        session.list_under(&report.summary, report.key, &report.listing, rows)
    }
}
