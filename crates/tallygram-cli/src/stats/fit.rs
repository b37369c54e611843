use std::ffi::OsString;

use clap::Args;
use tallygram::Summary;
use tallygram::stats::{Symmetry, TextTable, figures};
use tallygram::text::Tokens;
use tallygram::{Error, Result};

use super::data::{SourceArgs, TopArgs, paths};
use crate::listing::WithCells;
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

/// Find the prior that best explains many rows of counts, or of probabilities
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats fit 3,7 9,1 5,5 1,9\n  \
    tallygram stats fit documents.txt --tokens words --symmetric")]
pub struct Fit {
    /// Rows such as 3,7 9,1; or CSV or TSV files of rows; or text, where each line is a row
    #[arg(required = true, value_name = "ROWS")]
    data: Vec<OsString>,
    /// Fit one α for all outcomes
    #[arg(long)]
    symmetric: bool,
    #[command(flatten)]
    top: TopArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl Fit {
    pub fn run(self, session: &Session) -> Result<()> {
        self.source.check(&[&self.data])?;
        let plot = self.plot.create(paths(&self.data, &[]))?;
        let (table, _) =
            self.source.table(&self.data, TextTable::Sentences, Tokens::Whitespace, session)?;
        let symmetry = if self.symmetric { Symmetry::Symmetric } else { Symmetry::Asymmetric };
        let (prior, log_likelihood) = table.fit(symmetry, &session.runtime())?;
        let labels = table.columns().labels();
        plot.draw(|| match labels.len() {
            3 => figures::triangle(&prior, labels),
            other => Err(Error::option(
                "plot",
                format!("it shows three outcomes on their triangle, and there are {other}"),
            )),
        })?;

        let mut summary = Summary::default();
        summary
            .cell(
                "fitted_to",
                Cell::Text(if table.holds_probabilities() { "probabilities" } else { "counts" }),
            )
            .count("rows", table.rows().labels().len() as u64)
            .cell("concentration", Cell::Number(prior.concentration()))
            .cell("log_likelihood", Cell::Number(log_likelihood));
        let (alpha, mean) = (prior.alpha(), prior.mean());
        let row =
            |k: usize| [Cell::Text(&labels[k]), Cell::Number(alpha[k]), Cell::Number(mean[k])];
        let rows = self.top.of(table.columns()).into_iter().map(row);
        Listing::new(["outcome", "alpha", "mean"], rows).print_under(
            &mut summary,
            "outcomes",
            session,
        )
    }
}
