//! Finds the labels and the counts among the columns of a CSV or TSV file.

use std::collections::HashSet;

use super::{TextTable, ngrams};
use crate::input::InputProblem;
use crate::input::{Input, InputOptions, Sheet, SheetRow, Skipped};
use crate::stats::CountProblem;
use crate::stats::{CountTable, Counts, MAX_VALUE};
use crate::text::Tokenizer;
use crate::{Error, Problem, Result, Runtime};

/// What a column of counts is called, from the surest name down.
const COUNT_NAMES: [&str; 8] =
    ["count", "counts", "n", "frequency", "freq", "weight", "probability", "p"];
/// What a spreadsheet's sums are called.
const TOTAL_NAMES: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// Whether the input is tables of counts, rather than text to be counted: it is CSV or TSV, no
/// field of text was chosen, and it has no column `text`, or has a column `count` beside it.
pub fn holds_counts(input: &Input) -> bool {
    input.field() == InputOptions::default().field
        && input.column_names().is_some_and(|names| {
            let has = |wanted| names.iter().any(|name| is_among(name, &[wanted]));
            !has(input.field()) || has("count")
        })
}

impl Counts {
    /// Reads CSV or TSV with a column of labels and one of counts, or with a row of each.
    ///
    /// `columns` may name the labels' column and then the counts'. With the first alone, each row
    /// counts once.
    pub fn read(input: &Input, columns: &[String], runtime: &Runtime) -> Result<(Self, Skipped)> {
        if let Some(lines) = ngrams::misnamed(input, runtime).filter(|_| columns.is_empty()) {
            return Self::of_text(&lines, &Tokenizer::default(), runtime);
        }
        let mut counts = Self::default();
        let skipped = read(input, columns, runtime, |[label], count| counts.add(label, count))?;
        Ok((counts, skipped))
    }
}

impl CountTable {
    /// Reads CSV or TSV with two columns of labels and perhaps one of counts, or with a grid of
    /// counts under the columns' labels, where the first column may hold the rows' labels.
    ///
    /// `columns` may name the two columns of labels and then the counts'. Without that one, each
    /// row counts once. A lone name is that of the rows' labels in a grid.
    pub fn read(input: &Input, columns: &[String], runtime: &Runtime) -> Result<(Self, Skipped)> {
        if let Some(lines) = ngrams::misnamed(input, runtime).filter(|_| columns.is_empty()) {
            return Self::of_text(TextTable::Transitions, &lines, &Tokenizer::default(), runtime);
        }
        let mut cells = Vec::new();
        let skipped = read(input, columns, runtime, |[row, column], count| {
            cells.push((row.to_owned(), column.to_owned(), count));
            Ok(())
        })?;
        Ok((Self::new(cells)?, skipped))
    }
}

/// Gives `add` every count with its `N` labels.
fn read<const N: usize>(
    input: &Input,
    columns: &[String],
    runtime: &Runtime,
    mut add: impl FnMut([&str; N], f64) -> Result<()>,
) -> Result<Skipped> {
    if columns.len() > N + 1 {
        let forms = if N == 1 { "LABEL or LABEL" } else { "ROW, ROW,COLUMN or ROW,COLUMN" };
        return Err(Error::option("columns", format!("give {forms},COUNT")));
    }
    let (mut skipped, mut grid_rows) = (Skipped::default(), 0);
    for sheet in input.sheets(runtime) {
        let sheet = sheet?;
        skipped += sheet.skipped;
        let table = Table::new::<N>(&sheet, !columns.is_empty())
            .map_err(|problem| problem.in_file(&sheet.path))?;
        let layout =
            if columns.is_empty() { table.infer_layout() } else { table.named_layout(columns) };
        skipped.invalid += match layout.map_err(|problem| problem.in_file(&sheet.path))? {
            Layout::List { labels, count } => table.read_list(labels, count, &mut add)?,
            Layout::Grid { label, counts } => {
                table.read_grid(label, &counts, &mut grid_rows, &mut add)?
            }
        };
    }
    Ok(skipped)
}

enum Layout<const N: usize> {
    /// A count on each row, or else 1.
    List { labels: [usize; N], count: Option<usize> },
    /// A count in each of several columns, and perhaps a label for the row.
    Grid { label: Option<usize>, counts: Vec<usize> },
}

struct Table<'a> {
    sheet: &'a Sheet,
    /// From the header, or else the columns' numbers.
    names: Vec<String>,
    rows: &'a [SheetRow],
}

impl<'a> Table<'a> {
    fn new<const N: usize>(sheet: &'a Sheet, has_header: bool) -> Result<Self, Problem> {
        let (first, rest) = sheet.rows.split_first().ok_or(CountProblem::NoCounts)?;
        let width = first.width;
        let is_number = |column| is_number(sheet, sheet.cell(first, column));
        // A grid's labels may be numbers, so a label before several numbers opens a header too.
        let is_grid_header = width > 2 && !is_number(0) && (1..width).all(is_number);
        // So may those in a row of labels over a row of counts, such as the faces of a die.
        let is_across = N == 1 && width > 2 && rest.len() == 1 && (0..width).all(is_number);
        let has_header = has_header || !is_number(width - 1) || is_grid_header || is_across;
        let name = |at| {
            if has_header { sheet.cell(first, at).trim().to_owned() } else { (at + 1).to_string() }
        };
        let rows = if has_header { rest } else { &sheet.rows };
        if rows.is_empty() {
            return Err(CountProblem::NoCounts.into());
        }
        Ok(Self { sheet, names: (0..width).map(name).collect(), rows })
    }

    fn named_layout<const N: usize>(&self, columns: &[String]) -> Result<Layout<N>, Problem> {
        let find = |wanted: &String| {
            let alike = || self.names.iter().position(|name| is_among(name, &[wanted]));
            self.names.iter().position(|name| name == wanted).or_else(alike).ok_or_else(|| {
                InputProblem::NoSuchColumn { wanted: wanted.clone(), found: self.some_names() }
            })
        };
        let found = columns.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        if found.len() < N {
            let is_count = |&column: &usize| column != found[0] && !self.names[column].is_empty();
            let counts = Vec::from_iter((0..self.names.len()).filter(is_count));
            if counts.is_empty() {
                return Err(CountProblem::NoCounts.into());
            }
            return Ok(Layout::Grid { label: Some(found[0]), counts });
        }
        Ok(Layout::List {
            labels: std::array::from_fn(|at| found[at]),
            count: found.get(N).copied(),
        })
    }

    fn infer_layout<const N: usize>(&self) -> Result<Layout<N>, Problem> {
        // By most of its cells, so that a slip in one is reported as such.
        let is_numeric = |&column: &usize| {
            let cells = self
                .rows
                .iter()
                .map(|row| self.sheet.cell(row, column))
                .filter(|cell| !cell.is_empty());
            cells.map(|cell| if is_number(self.sheet, cell) { 1 } else { -1 }).sum::<i64>() >= 0
        };
        let is_used = |&column: &usize| {
            self.rows.iter().any(|row| !self.sheet.cell(row, column).trim().is_empty())
        };
        let used = Vec::from_iter((0..self.names.len()).filter(is_used));
        let (numeric, textual): (Vec<_>, Vec<_>) = used.iter().copied().partition(is_numeric);
        let list =
            |labels: &[usize], count| Some(Layout::List { labels: labels.try_into().ok()?, count });
        let beside = |count: usize| {
            let others = Vec::from_iter(used.iter().copied().filter(|&column| column != count));
            let before = &textual[..textual.partition_point(|&column| column < count)];
            // Text after the counts is a remark, if the labels came before them.
            [&others[..], &textual, before].into_iter().find_map(|labels| list(labels, Some(count)))
        };
        let grid = |label: Option<usize>| {
            let is_count = |&column: &usize| {
                Some(column) != label
                    && !textual.contains(&column)
                    && !self.names[column].is_empty()
            };
            let counts = Vec::from_iter((0..self.names.len()).filter(is_count));
            // Labels that repeat belong to a list, whose other labels are numbers.
            let mut seen = HashSet::new();
            let repeats =
                |column| !self.rows.iter().all(|row| seen.insert(self.sheet.cell(row, column)));
            (!counts.is_empty() && !label.is_some_and(repeats))
                .then_some(Layout::Grid { label, counts })
        };
        // A single letter is as likely to be an outcome, unless it heads the last column.
        let is_called = |wanted: &str, column: usize| {
            is_among(&self.names[column], &[wanted])
                && (wanted.len() > 1 || (used.len() == N + 1 && used[N] == column))
        };
        let count =
            COUNT_NAMES.iter().find_map(|name| used.iter().find(|&&at| is_called(name, at)));
        let layout = match (count, &textual[..], &numeric[..]) {
            (Some(&count), ..) => beside(count),
            (None, [], _) if N == 2 || self.rows.len() == 1 => {
                grid((N == 2 && is_among(&self.names[0], &["", "id"])).then_some(0))
            }
            (None, &[label], [_, ..])
                if N == 2 && [used[0], used[used.len() - 1]].contains(&label) =>
            {
                grid(Some(label))
            }
            (None, &[label, remark], &[first, .., last])
                if N == 2 && label < first && last < remark =>
            {
                grid(Some(label))
            }
            (None, _, []) if N == 2 => list(&textual, None),
            (None, _, &[count]) => beside(count),
            (None, [], &[_, count]) => beside(count),
            _ => None,
        };
        layout.ok_or_else(|| CountProblem::UnclearColumns(self.some_names()).into())
    }

    /// Returns how many rows were left out.
    fn read_list<const N: usize>(
        &self,
        labels: [usize; N],
        count: Option<usize>,
        add: &mut impl FnMut([&str; N], f64) -> Result<()>,
    ) -> Result<u64> {
        let mut entries = Vec::new();
        for row in self.rows {
            let value = count.map_or(Ok(1.0), |column| self.count(row, column));
            let checked = value.and_then(|value| self.check_row(row, &labels).map(|()| value));
            let Some(value) = self.unless_skipped(checked)? else { continue };
            add(labels.map(|column| self.sheet.cell(row, column)), value)?;
            entries.push((row, self.sheet.cell(row, labels[0]), value));
        }
        self.check_no_total(&entries)?;
        Ok((self.rows.len() - entries.len()) as u64)
    }

    /// Returns how many rows were left out.
    fn read_grid<const N: usize>(
        &self,
        label: Option<usize>,
        counts: &[usize],
        rows_read: &mut usize,
        add: &mut impl FnMut([&str; N], f64) -> Result<()>,
    ) -> Result<u64> {
        let mut sums = Vec::new();
        for row in self.rows {
            *rows_read += 1;
            // Pivot tables leave a cell empty for 0, but never a whole row.
            let is_empty = |&column: &usize| self.sheet.cell(row, column).trim().is_empty();
            let has_counts = !counts.iter().all(is_empty);
            let entry = |column: &usize| {
                let value =
                    if has_counts && is_empty(column) { 0.0 } else { self.count(row, *column)? };
                Ok((row, self.names[*column].as_str(), value))
            };
            let entries = self.check_row(row, label.as_slice());
            let entries =
                entries.and_then(|()| counts.iter().map(entry).collect::<Result<Vec<_>>>());
            let Some(entries) = self.unless_skipped(entries)? else { continue };
            self.check_no_total(&entries)?;
            let number = rows_read.to_string();
            let label = label.map(|at| self.sheet.cell(row, at));
            for &(_, name, value) in &entries {
                let label_at = |at| if at + 1 == N { name } else { label.unwrap_or(&number) };
                add(std::array::from_fn(label_at), value)?;
            }
            sums.push((row, label.unwrap_or_default(), entries.iter().map(|entry| entry.2).sum()));
        }
        self.check_no_total(&sums)?;
        Ok((self.rows.len() - sums.len()) as u64)
    }

    fn unless_skipped<T>(&self, row: Result<T>) -> Result<Option<T>> {
        if self.sheet.skips_invalid { Ok(row.ok()) } else { row.map(Some) }
    }

    fn count(&self, row: &SheetRow, column: usize) -> Result<f64> {
        let cell = self.sheet.cell(row, column);
        let count = self.sheet.number(cell).map_err(Problem::from).and_then(|number| {
            let count = number.filter(|count| (0.0..=MAX_VALUE).contains(count));
            count.ok_or_else(|| CountProblem::NotACount(cell.chars().take(60).collect()).into())
        });
        count.map_err(|problem| problem.at(&self.sheet.path, row.line))
    }

    fn check_row(&self, row: &SheetRow, labels: &[usize]) -> Result<()> {
        let (expected, found) = (self.names.len(), row.width);
        let problem = match labels.iter().find(|&&column| self.sheet.cell(row, column).is_empty()) {
            _ if found > expected => Problem::from(InputProblem::TooManyFields { expected, found }),
            Some(&column) => CountProblem::MissingLabel(self.names[column].clone()).into(),
            None => return Ok(()),
        };
        Err(problem.at(&self.sheet.path, row.line))
    }

    /// Refuses a value that is called a total, and is the sum of those before it or of all others.
    fn check_no_total(&self, entries: &[(&SheetRow, &str, f64)]) -> Result<()> {
        let (total, mut before) = (entries.iter().map(|entry| entry.2).sum::<f64>(), 0.0);
        for (index, &(row, label, value)) in entries.iter().enumerate() {
            let is = |sum: f64, terms| terms > 1 && sum > 0.0 && (value - sum).abs() <= 1e-6 * sum;
            let is_of_others = is(total - value, entries.len() - 1);
            // pandas calls its margins "All", which is too common a word to doubt on less.
            if (is_of_others && label == "All")
                || ((is_of_others || is(before, index)) && is_among(label, &TOTAL_NAMES))
            {
                let problem = CountProblem::TotalAmongCounts(label.to_owned());
                return Err(problem.at(&self.sheet.path, row.line));
            }
            before += value;
        }
        Ok(())
    }

    fn some_names(&self) -> Vec<String> {
        self.names.iter().take(40).map(|name| name.chars().take(60).collect()).collect()
    }
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.to_lowercase() == name.to_lowercase())
}

fn is_number(sheet: &Sheet, cell: &str) -> bool {
    sheet.number(cell).map_or(true, |number| number.is_some())
}
