use std::ffi::OsString;
use std::num::NonZero;

use clap::Args;
use tallygram::Result;
use tallygram::stats::{Estimator, TableView, TextTable, View, ViewOptions};

use super::data::{SourceArgs, only_for_text};
use crate::args::parse;
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Tabulate pairs: joint, marginal and conditional probabilities, and Bayes' rule
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats table text.txt --row q\n  \
    tallygram stats table text.txt --of word-lengths --column a\n  \
    tallygram stats table tests.csv --column positive --prior ill=0.01 well=0.99")]
pub struct Table {
    /// Counts such as ill:positive=9; or tables of counts; or text, by default in letters
    #[arg(required = true, value_name = "COUNTS")]
    data: Vec<OsString>,
    /// What to count in text: transitions from a token to the next, the letters in word-lengths, or
    /// the tokens in sentences [default: transitions]
    #[arg(long, value_name = "PAIRS", value_parser = parse::<TextTable>)]
    of: Option<TextTable>,
    /// counts, joint, marginals, given-row, or given-column by Bayes' rule [default: given-row, or
    /// given-column with only --column or with --prior]
    #[arg(long, value_name = "WHAT", value_parser = parse::<View>)]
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
    output: RowArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    source: SourceArgs,
}

impl Table {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { smoothing, alpha, source, .. } = &self;
        let (has_alpha, has_held_out) = (alpha.is_some(), !self.held_out.is_empty());
        let smoothing = smoothing.unwrap_or(Estimator::suggested(has_alpha, has_held_out));
        Estimator::check_used(&[smoothing], has_alpha, has_held_out)?;
        let (rows, plot) = (self.output.open(session)?, self.plot.open(session)?);
        source.check(&[&self.data, &self.held_out, &self.prior], session)?;
        let kind = self.of.unwrap_or(TextTable::Transitions);
        let (table, is_text) = source.table(&self.data, kind, session)?;
        if self.of.is_some() && !is_text {
            return Err(only_for_text("of"));
        }
        let held_out =
            has_held_out.then(|| source.table(&self.held_out, kind, session)).transpose()?;
        let prior = || source.counts_of(table.rows().labels(), &self.prior, session);
        let prior = (!self.prior.is_empty()).then(prior).transpose()?;
        let is_turned = prior.is_some() || (self.column.is_some() && self.row.is_none());
        let options = ViewOptions {
            show: self.show.unwrap_or(if is_turned { View::GivenColumn } else { View::GivenRow }),
            smoothing: Some(smoothing),
            alpha: *alpha,
            held_out: held_out.as_ref().map(|(table, _)| table),
            prior: prior.as_ref(),
        };
        let (top, runtime) = (self.top.map(NonZero::get), session.runtime());
        let mut view = TableView::new(table.into(), options, &runtime)?
            .only(self.row.as_deref(), self.column.as_deref())?;
        let names = if is_text { &kind.names().map(String::from)[..] } else { &source.columns };
        view.names.iter_mut().zip(names).for_each(|(name, given)| name.clone_from(given));
        plot.draw(|| view.heat_map(top))?;
        session.list(&view.listing(top, rows.format(), &runtime)?, rows)
    }
}
