//! The ways of showing a count table: as a grid, as a list of pairs, or as a heat map.

use clap::ValueEnum;
use tallygram::Result;
use tallygram::plot::HeatMap;
use tallygram::stats::{CountTable, Counts};

use crate::listing::{Cell, Listing};
use crate::session::Session;

/// The most columns that are printed side by side.
const MAX_GRID_COLUMNS: usize = 32;
/// A table of more pairs is listed without those that were never seen.
const MAX_LISTED_PAIRS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum View {
    /// The counts themselves
    Counts,
    /// P(row, column)
    Joint,
    /// P(row) and P(column)
    Marginals,
    /// P(column | row)
    GivenRow,
    /// P(row | column), by Bayes' rule
    GivenColumn,
}

/// The part of a table that is shown, and what is shown of each pair.
pub struct Shown<'a> {
    pub table: &'a CountTable,
    pub view: View,
    /// What the rows and the columns are.
    pub names: [&'a str; 2],
    pub value: &'a dyn Fn(usize, usize) -> Option<f64>,
    pub row: Option<usize>,
    pub column: Option<usize>,
}

impl Shown<'_> {
    /// The rows and the columns, in the table's order.
    fn sides(&self, top: Option<usize>) -> [Vec<usize>; 2] {
        [(self.row, self.table.rows()), (self.column, self.table.columns())].map(
            |(only, totals)| {
                let mut chosen = match (only, top) {
                    (Some(only), _) => vec![only],
                    (None, Some(_)) => totals.ranking(),
                    (None, None) => Vec::from_iter(0..totals.values().len()),
                };
                chosen.truncate(top.unwrap_or(usize::MAX));
                chosen.sort_unstable();
                chosen
            },
        )
    }

    pub fn print(&self, top: Option<usize>, session: &Session) -> Result<()> {
        if self.view == View::Marginals {
            return self.print_marginals(top, session);
        }
        let is_slice = self.row.is_some() || self.column.is_some();
        let [rows, columns] = self.sides(top.filter(|_| !is_slice));
        if !is_slice && !session.wants_json() && columns.len() <= MAX_GRID_COLUMNS {
            return self.print_grid(&rows, &columns, session);
        }
        let mut pairs = Vec::new();
        if is_slice || rows.len() * columns.len() <= MAX_LISTED_PAIRS {
            pairs.extend(
                rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column))),
            );
        } else {
            session.note(
                "only the pairs that were seen are listed. See the rest with --row or --column",
            );
            let seen = rows
                .iter()
                .flat_map(|&row| self.table.seen(row).map(move |(column, _)| (row, column)));
            let is_shown = |column: &usize| top.is_none() || columns.binary_search(column).is_ok();
            pairs.extend(seen.filter(|(_, column)| is_shown(column)));
        }
        if is_slice {
            let value = |&(row, column): &_| (self.value)(row, column).unwrap_or(0.0);
            // The bits of numbers from 0 up sort as the numbers do.
            pairs.sort_by_cached_key(|pair| std::cmp::Reverse(value(pair).to_bits()));
            pairs.truncate(top.unwrap_or(usize::MAX));
        }
        let [row_name, column_name] =
            if session.wants_json() { ["row", "column"] } else { self.names };
        let mut headings = vec![row_name, column_name, "count"];
        headings.extend((self.view != View::Counts).then_some("probability"));
        let line = |(row, column): (usize, usize)| {
            let cells = [
                Cell::Text(&self.table.rows().labels()[row]),
                Cell::Text(&self.table.columns().labels()[column]),
                Cell::Count(self.table.count(row, column)),
                (self.value)(row, column).map_or(Cell::Missing, Cell::Number),
            ];
            cells.into_iter().take(headings.len())
        };
        Listing::new(headings.clone(), pairs.into_iter().map(line)).print(session)
    }

    fn print_grid(&self, rows: &[usize], columns: &[usize], session: &Session) -> Result<()> {
        let cell = match self.view {
            View::Counts => Cell::Count,
            _ if columns.len() > 8 => Cell::Brief,
            _ => Cell::Number,
        };
        let line = |&row: &usize| {
            let values =
                columns.iter().map(|&column| (self.value)(row, column).map_or(Cell::Missing, cell));
            Vec::from_iter([Cell::Text(&self.table.rows().labels()[row])].into_iter().chain(values))
        };
        let headings = columns.iter().map(|&column| &self.table.columns().labels()[column]);
        Listing::new([""].into_iter().chain(headings), rows.iter().map(line)).print(session)
    }

    fn print_marginals(&self, top: Option<usize>, session: &Session) -> Result<()> {
        let table = self.table;
        let sides = [
            ("row", table.rows(), table.row_marginal()?),
            ("column", table.columns(), table.column_marginal()?),
        ];
        let lines =
            sides.iter().zip(self.sides(top)).flat_map(|((side, totals, marginal), chosen)| {
                chosen.into_iter().map(move |at| {
                    let (label, count) = (&totals.labels()[at], totals.values()[at]);
                    [
                        Cell::Text(side),
                        Cell::Text(label),
                        Cell::Count(count),
                        Cell::Number(marginal[at]),
                    ]
                })
            });
        Listing::new(["side", "outcome", "count", "probability"], lines).print(session)
    }

    pub fn heat_map(&self, top: usize) -> HeatMap {
        let ([row, column], [rows, columns]) = (self.names, self.sides(Some(top)));
        let mut title = match self.view {
            View::Counts => format!("Counts by {row} and {column}"),
            View::Joint | View::Marginals => format!("P({row}, {column})"),
            View::GivenRow => format!("P({column} | {row})"),
            View::GivenColumn => format!("P({row} | {column})"),
        };
        if self.sides(None).iter().any(|side| side.len() > top) {
            title += &format!(", the {top} most frequent");
        }
        let labels = |totals: &Counts, chosen: &[usize]| {
            chosen.iter().map(|&at| totals.labels()[at].to_owned()).collect()
        };
        let value = |row, column| (self.value)(row, column).unwrap_or(0.0);
        let capitalised = |name: &str| {
            let mut letters = name.chars();
            String::from_iter(
                letters.next().into_iter().flat_map(char::to_uppercase).chain(letters),
            )
        };
        HeatMap {
            title,
            row_axis: capitalised(row),
            column_axis: capitalised(column),
            value_axis: if self.view == View::Counts { "Count" } else { "Probability" }.to_owned(),
            rows: labels(self.table.rows(), &rows),
            columns: labels(self.table.columns(), &columns),
            values: rows
                .iter()
                .flat_map(|&row| columns.iter().map(move |&column| value(row, column)))
                .collect(),
        }
    }
}
