//! A number for each pair of a count table: as a grid, as a list of pairs, or as a heat map.

use std::cmp::Reverse;
use std::sync::Arc;

use super::invalid::blame;
use super::reports::{amounts, number};
use super::{Bayes, Conditional, CountTable, Counts, Estimator};
use crate::names::named;
use crate::plot::{Figure, HeatMap};
use crate::records::{Cell, Column, Kind, Listing, RowFormat};
use crate::{Error, Result, Runtime, Setting, message};

/// The most columns that are printed side by side, and the most that have room for six places.
const MAX_GRID_COLUMNS: usize = 32;
const MAX_WIDE_COLUMNS: usize = 8;
/// A table of more pairs is listed without those that were never seen.
const MAX_LISTED_PAIRS: usize = 100_000;
/// The most rows, or columns, of a plot, unless more are asked for.
const PLOTTED: usize = 40;

/// What a [`TableView`] shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The counts themselves.
    #[default]
    Counts,
    /// P(row, column).
    Joint,
    /// P(row) and P(column).
    Marginals,
    /// P(column | row).
    GivenRow,
    /// P(row | column), by Bayes' rule.
    GivenColumn,
}

named!(View, "show", [
    Counts: "counts", Joint: "joint", Marginals: "marginals", GivenRow: "given-row",
    GivenColumn: "given-column",
]);

/// What to show of a table, and how its rows become probabilities.
#[derive(Clone, Copy, Debug, Default)]
pub struct ViewOptions<'a> {
    /// What to show.
    pub show: View,
    /// By default, the one that `alpha` and `held_out` [suggest](Estimator::suggested).
    pub smoothing: Option<Estimator>,
    /// The pseudo-count of every pair, by default 1.
    pub alpha: Option<f64>,
    /// More counts from the same source, which may add rows and columns.
    pub held_out: Option<&'a CountTable>,
    /// The rows' probabilities or counts for Bayes' rule, by default the table's own.
    pub prior: Option<&'a Counts>,
}

/// The counts of a table, or its probabilities, each worked out when it is asked for.
#[derive(Clone)]
pub struct TableView {
    /// What the rows and the columns are.
    pub names: [String; 2],
    table: Arc<CountTable>,
    show: View,
    given_row: Option<Conditional<Arc<CountTable>>>,
    given_column: Option<Arc<Bayes<Arc<CountTable>>>>,
    /// The one row, and the one column, to keep to.
    only: [Option<usize>; 2],
}

impl TableView {
    /// A view of the whole table.
    pub fn new(
        mut table: Arc<CountTable>,
        options: ViewOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let ViewOptions { show, smoothing, alpha, held_out, prior } = options;
        let estimator =
            smoothing.unwrap_or(Estimator::suggested(alpha.is_some(), held_out.is_some()));
        let (by_row, by_column) =
            (Setting::to("show", "given-row"), Setting::to("show", "given-column"));
        if prior.is_some() && show != View::GivenColumn {
            return Err(Error::option("prior", message!("it goes with {}", by_column)));
        }
        if estimator != Estimator::Mle && !matches!(show, View::GivenRow | View::GivenColumn) {
            let reason = message!("it goes with {} or given-column", by_row);
            return Err(Error::option("smoothing", reason));
        }
        let held_out = held_out.map(|other| Arc::make_mut(&mut table).align(other));
        let given =
            Conditional::new(table.clone(), estimator, alpha.unwrap_or(1.0), held_out.as_ref())?;
        let rows = table.rows().labels();
        if let Some(left_out) =
            prior.and_then(|it| rows.iter().find(|row| it.labels().find(row).is_none()))
        {
            runtime.note(format!("rows that the prior leaves out, such as {left_out:?}, get 0"));
        }
        let prior =
            prior.map(|prior| prior.distribution_over(rows).map_err(blame("prior"))).transpose()?;
        let (given_row, given_column) = match show {
            View::GivenColumn => (None, Some(Arc::new(given.bayes(prior.as_ref())?))),
            _ => (Some(given), None),
        };
        let names = ["row", "column"].map(String::from);
        Ok(Self { names, table, show, given_row, given_column, only: [None; 2] })
    }

    /// The same, of only the row or the column with that label.
    pub fn only(self, row: Option<&str>, column: Option<&str>) -> Result<Self> {
        let find = |label: Option<&str>, side: &Counts, option| {
            label.map(|label| side.labels().position(label).map_err(blame(option))).transpose()
        };
        let only =
            [find(row, self.table.rows(), "row")?, find(column, self.table.columns(), "column")?];
        Ok(Self { only, ..self })
    }

    /// The counts, with any rows and columns that the held-out ones added.
    pub fn table(&self) -> &CountTable {
        &self.table
    }

    /// The number of a pair, unless that is 0 / 0.
    pub fn value(&self, row: usize, column: usize) -> Option<f64> {
        match self.show {
            View::Counts => Some(self.table.count(row, column)),
            View::Joint | View::Marginals => self.table.joint(row, column),
            View::GivenRow => self.given_row.as_ref()?.probability(row, column),
            View::GivenColumn => self.given_column.as_ref()?.probability(row, column),
        }
    }

    /// What it shows, if it is cut to the `top` most frequent rows and columns.
    pub fn title(&self, top: usize) -> String {
        let [row, column] = &self.names;
        let title = match self.show {
            View::Counts => format!("Counts by {row} and {column}"),
            View::Joint | View::Marginals => format!("P({row}, {column})"),
            View::GivenRow => format!("P({column} | {row})"),
            View::GivenColumn => format!("P({row} | {column})"),
        };
        let is_cut = self.sides(None).iter().any(|side| side.len() > top);
        if is_cut { format!("{title}, the {top} most frequent") } else { title }
    }

    /// The `top` most frequent rows and columns, or the likeliest of one row or column. A small
    /// table in plain text is a grid, and any other a list of pairs.
    pub fn listing(
        &self,
        top: Option<usize>,
        format: RowFormat,
        runtime: &Runtime,
    ) -> Result<Listing<'_>> {
        if self.show == View::Marginals {
            return self.marginals(top);
        }
        let is_slice = self.only != [None; 2];
        let [rows, columns] = self.sides(top.filter(|_| !is_slice));
        if !is_slice && format == RowFormat::Text && columns.len() <= MAX_GRID_COLUMNS {
            let is_wide = columns.len() <= MAX_WIDE_COLUMNS;
            return Ok(self.grid(top, if is_wide { Cell::Number } else { |x| Cell::Rounded(x, 3) }));
        }
        let mut pairs = Vec::new();
        if is_slice || rows.len() * columns.len() <= MAX_LISTED_PAIRS {
            let pair = |row, at| (row, at, self.table.count(row, at));
            pairs.extend(rows.iter().flat_map(|&row| columns.iter().map(move |&at| pair(row, at))));
        } else {
            let [row, column] = ["row", "column"].map(Setting::any);
            runtime.note(message!(
                "only the pairs that were seen are listed. See the rest with {} or {}",
                row,
                column
            ));
            let seen =
                rows.iter().flat_map(|&row| self.table.seen(row).map(move |(at, n)| (row, at, n)));
            pairs.extend(
                seen.filter(|(_, at, _)| top.is_none() || columns.binary_search(at).is_ok()),
            );
        }
        if is_slice {
            // The bits of numbers from 0 up sort as the numbers do.
            pairs.sort_by_cached_key(|&(row, at, _)| {
                Reverse(self.value(row, at).unwrap_or(0.0).to_bits())
            });
            pairs.truncate(top.unwrap_or(usize::MAX));
        }
        let mut columns = vec![
            Column::text("row").headed(&self.names[0]),
            Column::text("column").headed(&self.names[1]),
            amounts("count", &self.table.counts),
        ];
        columns.extend((self.show != View::Counts).then(|| Column::number("probability")));
        Ok(Listing::new(columns, pairs.len(), move |at, rows| {
            let ((row, column, count), table) = (pairs[at], self.table());
            // Most long lists are of these, and need no search for the count.
            let given = self.given_row.as_ref().filter(|_| self.show == View::GivenRow);
            rows.push([
                Cell::Text(&table.rows().labels()[row]),
                Cell::Text(&table.columns().labels()[column]),
                Cell::Amount(count),
                number(given.map_or_else(|| self.value(row, column), |it| it.of_count(row, count))),
            ]);
        }))
    }

    /// The `top` most frequent rows and columns as a grid, with each probability as `cell` has it.
    pub fn grid(&self, top: Option<usize>, cell: fn(f64) -> Cell<'static>) -> Listing<'_> {
        let cell = if self.show == View::Counts { Cell::Amount } else { cell };
        let ([shown, columns], labels) = (self.sides(top), self.table.columns().labels());
        let headings = columns.iter().map(|&at| Column::labelled(&labels[at], Kind::Number));
        let headings = Vec::from_iter([Column::text("")].into_iter().chain(headings));
        Listing::new(headings, shown.len(), move |at, rows| {
            let label = Cell::Text(&self.table.rows().labels()[shown[at]]);
            let value = |&column: &usize| self.value(shown[at], column).map_or(Cell::Null, cell);
            rows.push([label].into_iter().chain(columns.iter().map(value)));
        })
    }

    /// A heat map of the most frequent rows and columns: 40, or the `top`.
    pub fn heat_map(&self, top: Option<usize>) -> Result<Figure> {
        let top = top.unwrap_or(PLOTTED).min(HeatMap::MAX_SIDE);
        let [rows, columns] = self.sides(Some(top));
        let labels = |side: &Counts, chosen: &[usize]| {
            chosen.iter().map(|&at| side.labels()[at].to_owned()).collect()
        };
        let [row_axis, column_axis] = self.names.each_ref().map(|name| {
            let mut letters = name.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
        });
        let of_row =
            |&row: &usize| columns.iter().map(move |&at| self.value(row, at).unwrap_or(0.0));
        HeatMap {
            title: self.title(top),
            row_axis,
            column_axis,
            value_axis: if self.show == View::Counts { "Count" } else { "Probability" }.to_owned(),
            rows: labels(self.table.rows(), &rows),
            columns: labels(self.table.columns(), &columns),
            values: rows.iter().flat_map(of_row).collect(),
        }
        .draw()
    }

    fn marginals(&self, top: Option<usize>) -> Result<Listing<'_>> {
        let (table, chosen) = (self.table(), self.sides(top));
        let sides = [
            ("row", table.rows(), table.row_marginal()?),
            ("column", table.columns(), table.column_marginal()?),
        ];
        let (count, share) = (amounts("count", &table.counts), Column::number("probability"));
        let columns = [Column::text("side"), Column::text("outcome"), count, share];
        Ok(Listing::new(columns, 2, move |side, rows| {
            let (name, totals, shares) = &sides[side];
            for &at in &chosen[side] {
                let [label, count] = totals.cells(at);
                rows.push([Cell::Text(name), label, count, Cell::Number(shares[at])]);
            }
        }))
    }

    /// The rows and the columns that are shown, in the table's order.
    fn sides(&self, top: Option<usize>) -> [Vec<usize>; 2] {
        [0, 1].map(|side| {
            let totals = [self.table.rows(), self.table.columns()][side];
            let mut chosen = self.only[side].map_or_else(|| totals.listed(top), |only| vec![only]);
            chosen.sort_unstable();
            chosen
        })
    }
}
