use std::ffi::OsString;
use std::num::NonZero;

use clap::{Args, ValueEnum};
use tallygram::stats::{Categorical, Conditional, Counts, Estimator, TextTable};
use tallygram::text::Tokens;
use tallygram::{Error, Result};

use super::data::{SourceArgs, only_for_text, paths};
use super::prior::{blame, check_used};
use super::table_view::{Shown, View};
use crate::args::parse;
use crate::plot_args::PlotArgs;
use crate::session::Session;

/// The most rows, or columns, of a plot, unless more are asked for.
const PLOTTED: usize = 40;

/// Tabulate pairs: joint, marginal and conditional probabilities, and Bayes' rule
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats table text.txt --row q\n  \
    tallygram stats table text.txt --of word-lengths --column a\n  \
    tallygram stats table tests.csv --column positive --prior ill=0.01 well=0.99")]
pub struct Table {
    /// Counts such as ill:positive=9; or CSV or TSV files of counts; or text, by default in letters
    #[arg(required = true, value_name = "COUNTS")]
    data: Vec<OsString>,
    /// What to count in text [default: transitions]
    #[arg(long, value_name = "PAIRS")]
    of: Option<Pairs>,
    /// What to show [default: given-row, or given-column with only --column or with --prior]
    #[arg(long, value_name = "WHAT")]
    show: Option<View>,
    /// Show only this row
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    row: Option<String>,
    /// Show only this column
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    column: Option<String>,
    /// Show only the N most frequent rows and columns, or the N likeliest of one row or column
    #[arg(long, value_name = "N")]
    top: Option<NonZero<usize>>,
    /// The rows' probabilities or counts for Bayes' rule [default: the table's own]
    #[arg(long, num_args = 1.., value_name = "COUNTS")]
    prior: Vec<OsString>,
    /// How a row becomes probabilities: mle, add-one, posterior-mean, map or held-out
    /// [default: mle, or with --alpha posterior-mean, or with --held-out that]
    #[arg(long, value_name = "NAME", value_parser = parse::<Estimator>)]
    smoothing: Option<Estimator>,
    /// The pseudo-count of every pair [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// More counts or text from the same source, for the held-out estimate
    #[arg(long, visible_alias = "dev", num_args = 1.., value_name = "COUNTS")]
    held_out: Vec<OsString>,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Pairs {
    /// A token is a row, and the one after it a column
    Transitions,
    /// A word's length is a row, and one of its letters a column
    WordLengths,
}

impl Table {
    pub fn run(self, session: &Session) -> Result<()> {
        self.source.check(&[&self.data, &self.held_out, &self.prior])?;
        check_used(&[self.estimator()], self.alpha.is_some(), !self.held_out.is_empty())?;
        let inputs = paths(&self.data, &self.held_out).chain(paths(&self.prior, &[]));
        let (view, plot) = (self.view()?, self.plot.create(inputs)?);
        let (kind, text_names) = match self.of {
            Some(Pairs::WordLengths) => (TextTable::WordLengths, ["length", "letter"]),
            _ => (TextTable::Transitions, ["previous", "next"]),
        };
        let read = |data| self.source.table(data, kind, Tokens::Letters, session);
        let (mut table, is_text) = read(&self.data)?;
        if self.of.is_some() && !is_text {
            return Err(only_for_text("of"));
        }
        let held_out = (!self.held_out.is_empty()).then(|| read(&self.held_out)).transpose()?;
        let held_out = held_out.map(|(held_out, _)| table.align(&held_out));
        let likelihood = Conditional::new(
            &table,
            self.estimator(),
            self.alpha.unwrap_or(1.0),
            held_out.as_ref(),
        )?;
        let prior = self.prior(table.rows(), session)?;
        let bayes =
            (view == View::GivenColumn).then(|| likelihood.bayes(prior.as_ref())).transpose()?;

        let find = |label: &Option<String>, among: &Counts, option| {
            label
                .as_ref()
                .map(|label| among.labels().position(label).map_err(blame(option)))
                .transpose()
        };
        let shown = Shown {
            table: &table,
            view,
            names: match &self.source.columns[..] {
                _ if is_text => text_names,
                [row, column, ..] => [row.as_str(), column.as_str()],
                [row] => [row.as_str(), "column"],
                [] => ["row", "column"],
            },
            value: &|row, column| match view {
                View::Counts => Some(table.count(row, column)),
                View::Joint | View::Marginals => table.joint(row, column),
                View::GivenRow => likelihood.probability(row, column),
                View::GivenColumn => bayes.as_ref()?.probability(row, column),
            },
            row: find(&self.row, table.rows(), "row")?,
            column: find(&self.column, table.columns(), "column")?,
        };
        let top = self.top.map(NonZero::get);
        plot.draw(|| shown.heat_map(top.unwrap_or(PLOTTED)).draw())?;
        shown.print(top, session)
    }

    fn view(&self) -> Result<View> {
        let is_turned = !self.prior.is_empty() || (self.column.is_some() && self.row.is_none());
        let view = self.show.unwrap_or(if is_turned { View::GivenColumn } else { View::GivenRow });
        if !self.prior.is_empty() && view != View::GivenColumn {
            return Err(Error::option("prior", "it goes with --show given-column"));
        }
        if self.estimator() != Estimator::Mle && !matches!(view, View::GivenRow | View::GivenColumn)
        {
            return Err(Error::option(
                "smoothing",
                "it goes with --show given-row or given-column",
            ));
        }
        Ok(view)
    }

    fn estimator(&self) -> Estimator {
        self.smoothing
            .unwrap_or(Estimator::suggested(self.alpha.is_some(), !self.held_out.is_empty()))
    }

    /// A row that the prior leaves out gets 0.
    fn prior(&self, rows: &Counts, session: &Session) -> Result<Option<Categorical>> {
        if self.prior.is_empty() {
            return Ok(None);
        }
        let given = self.source.counts_of(rows.labels(), &self.prior, session)?;
        let prior = given.distribution_over(rows.labels()).map_err(blame("prior"))?;
        if let Some(label) = rows.labels().iter().find(|row| given.labels().position(row).is_err())
        {
            session.note(format!("rows that --prior leaves out, such as {label:?}, get 0"));
        }
        Ok(Some(prior))
    }
}
