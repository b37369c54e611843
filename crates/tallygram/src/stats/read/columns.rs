//! Finds the labels and the counts among the columns of a table, in any format of records.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use super::{TextTable, ngrams};
use crate::input::{
    Block, Format, Input, InputOptions, InputProblem, Reader, Row, Rows, Shape, Skipped,
    column_named, some_of,
};
use crate::stats::{CountProblem, CountTable, Counts, MAX_VALUE};
use crate::{Error, Problem, Result, Runtime, Setting, message};

/// What a column of counts is called, from the surest name down.
const COUNT_NAMES: [&str; 8] =
    ["count", "counts", "n", "frequency", "freq", "weight", "probability", "p"];
/// What a spreadsheet's sums are called. Those of other names are told by their value alone.
const TOTAL_NAMES: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamtergebnis"];

/// Whether the input is tables of counts, rather than text to be counted: it is records, no field
/// of text was chosen, and they have no field `text`. A sheet may also have `count` beside that.
pub fn holds_counts(input: &Input) -> bool {
    let formats = || input.sources().iter().map(|source| input.options().format_of(source));
    if input.field() != InputOptions::default().field || formats().any(|it| it == Format::Text) {
        return false;
    }
    if ngrams::are_columns_of(input) {
        return false;
    }
    let is_sheet = formats().all(|it| matches!(it, Format::Csv | Format::Tsv | Format::Workbook));
    input.column_names().map_or(is_sheet, |names| {
        let has = |wanted| column_named(wanted, &names).is_some();
        !has(input.field()) || (is_sheet && has("count"))
    })
}

impl Counts {
    /// Reads a table with a column of labels and one of counts, or with a row of each.
    ///
    /// `columns` may name the labels' column and then the counts'. With the first alone, each row
    /// counts once.
    pub fn read(
        input: &Input,
        columns: &[String],
        lowercase: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        if let Some((lines, tokenizer)) = ngrams::misnamed(input, columns, lowercase, runtime) {
            return Self::of_text(&lines, &tokenizer, runtime);
        }
        counts_in(Origin::Files(input, columns), lowercase, runtime)
    }
}

impl CountTable {
    /// Reads a table with two columns of labels and perhaps one of counts, or with a grid of
    /// counts under the columns' labels, where the first column may hold the rows' labels.
    ///
    /// `columns` may name the two columns of labels and then the counts'. Without that one, each
    /// row counts once. A lone name is that of the rows' labels in a grid.
    pub fn read(
        input: &Input,
        columns: &[String],
        lowercase: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        if let Some((lines, tokenizer)) = ngrams::misnamed(input, columns, lowercase, runtime) {
            return Self::of_text(TextTable::Transitions, &lines, &tokenizer, runtime);
        }
        table_in(Origin::Files(input, columns), lowercase, runtime)
    }

    /// In a grid of numbers alone, years or doses pass for counts.
    fn rising_column(&self) -> Option<&str> {
        let (rows, columns) = (self.rows().labels(), self.columns().labels());
        let is_numbered = (1..).zip(rows.iter()).all(|(place, label)| label.parse() == Ok(place));
        let rises = (1..rows.len()).all(|row| self.count(row - 1, 0) < self.count(row, 0));
        (is_numbered && rises && rows.len() > 1 && columns.len() > 2).then(|| &columns[0])
    }
}

/// Where a table is.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// With the columns that were named.
    Files(&'a Input, &'a [String]),
    /// A data frame's names, and its cells row after row. A missing one is empty.
    Frame(&'a [String], &'a [&'a str]),
}

/// As [`Counts::read`].
pub fn counts_in(origin: Origin, lowercase: bool, runtime: &Runtime) -> Result<Counts> {
    let mut counts = Counts::default();
    read(origin, runtime, |[label], count| counts.add(&cased(label, lowercase), count))?;
    note_look_alikes(&[&counts], runtime);
    Ok(counts)
}

/// As [`CountTable::read`].
pub fn table_in(origin: Origin, lowercase: bool, runtime: &Runtime) -> Result<CountTable> {
    let mut cells = Vec::new();
    read(origin, runtime, |labels: [&str; 2], count| {
        let [row, column] = labels.map(|label| cased(label, lowercase).into_owned());
        cells.push((row, column, count));
        Ok(())
    })?;
    let table = CountTable::new(cells)?;
    let remedy = match origin {
        Origin::Files(_, []) => Some(message!("name it with {}", Setting::any("columns"))),
        Origin::Files(..) => None,
        Origin::Frame(..) => Some("make it text".into()),
    };
    if let Some((name, remedy)) = table.rising_column().zip(remedy) {
        let doubt = message!("the column {name:?} is taken as counts. If it labels the rows, ");
        runtime.note(doubt.followed_by(&remedy));
    }
    note_look_alikes(&[table.rows(), table.columns()], runtime);
    Ok(table)
}

fn cased(label: &str, lowercase: bool) -> Cow<'_, str> {
    if lowercase { label.to_lowercase().into() } else { label.into() }
}

fn note_look_alikes(sides: &[&Counts], runtime: &Runtime) {
    if let Some([one, other]) = sides.iter().find_map(|side| side.labels().look_alikes()) {
        runtime.note(format!("labels are taken as written, so {one:?} and {other:?} count apart"));
    }
}

/// Gives `add` every count with its `N` labels.
fn read<const N: usize>(
    origin: Origin,
    runtime: &Runtime,
    mut add: impl FnMut([&str; N], f64) -> Result<()>,
) -> Result<()> {
    let (names, cells) = match origin {
        Origin::Files(input, columns) => return read_files(input, columns, runtime, add),
        Origin::Frame(names, cells) => (names, cells),
    };
    let (path, options) = (Path::new("the frame"), InputOptions::default());
    let mut table = Table { names: names.to_vec(), ..Table::new(path, &options) };
    (1..).zip(cells.chunks(names.len().max(1))).for_each(|(line, row)| table.rows.push(line, row));
    let layout = match table.infer_layout() {
        _ if cells.is_empty() => Err(CountProblem::NoCounts),
        layout => layout.ok_or_else(|| CountProblem::UnclearFrame(some_of(names))),
    };
    table.finish(layout.map_err(|problem| problem.in_file(path))?, &mut 0, runtime, &mut add)
}

fn read_files<const N: usize>(
    input: &Input,
    columns: &[String],
    runtime: &Runtime,
    mut add: impl FnMut([&str; N], f64) -> Result<()>,
) -> Result<()> {
    if columns.len() > N + 1 {
        let forms = if N == 1 { "LABEL or LABEL" } else { "ROW, ROW,COLUMN or ROW,COLUMN" };
        return Err(Error::option("columns", format!("give {forms},COUNT")));
    }
    // Where the columns of a list are named, the others are not read, and no row is kept.
    let listed = if columns.len() < N { &[] } else { columns };
    let (labels, count) = (std::array::from_fn(|at| at), Some(N).filter(|_| listed.len() > N));
    let mut reader = Reader::new(input, runtime, "Reading").with_columns(listed);
    let (mut own, mut grid_rows) = (Skipped::default(), 0);
    let mut next = reader.next()?;
    for (file, source) in input.sources().iter().enumerate() {
        let mut table = Table::new(source.name(), input.options());
        while let Some(block) = next.filter(|block| block.file == file) {
            table.extend::<N>(block, columns.is_empty());
            if !listed.is_empty() {
                table.read_list(labels, count, &mut add)?;
            }
            next = reader.next()?;
        }
        let layout = match columns {
            _ if !table.has_rows => Err(CountProblem::NoCounts.into()),
            [] => (table.infer_layout())
                .ok_or_else(|| CountProblem::UnclearColumns(some_of(&table.names)).into()),
            [label] if N == 2 => table.grid_beside(label),
            _ => Ok(Layout::List { labels, count }),
        };
        let layout = layout.map_err(|problem| problem.in_file(table.path))?;
        table.finish(layout, &mut grid_rows, runtime, &mut add)?;
        own.invalid += table.left_out;
    }
    input.note_skipped(own, runtime);
    Ok(())
}

enum Layout<const N: usize> {
    /// A count on each row, or else 1.
    List { labels: [usize; N], count: Option<usize> },
    /// A count in each of several columns, and perhaps a label for the row.
    Grid { label: Option<usize>, counts: Vec<usize> },
}

/// One file.
struct Table<'a> {
    path: &'a Path,
    options: &'a InputOptions,
    /// From the header, or else the columns' numbers.
    names: Vec<String>,
    /// Those that are still to be counted.
    rows: Rows,
    has_rows: bool,
    /// Semicolons are the sign of a country whose thousands are marked by a point.
    has_semicolons: bool,
    totals: Totals,
    left_out: u64,
}

impl<'a> Table<'a> {
    fn new(path: &'a Path, options: &'a InputOptions) -> Self {
        let (names, rows, has_rows, has_semicolons, totals, left_out) = Default::default();
        Self { path, options, names, rows, has_rows, has_semicolons, totals, left_out }
    }

    /// Takes a block's rows. The header may itself be a row, if it `is_doubted`.
    fn extend<const N: usize>(&mut self, block: &Block, is_doubted: bool) {
        let (rows, filled) = (block.decoded().rows(), || {
            let records = block.labelled().enumerate().filter(|(_, record)| record.text.is_some());
            records.filter_map(|(index, _)| block.decoded().rows().get(index))
        });
        if self.names.is_empty() {
            self.names = Vec::from_iter(rows.names().iter().map(|name| name.trim().to_owned()));
            if let Shape::Table(head) = &block.decoded().shape {
                self.has_semicolons = head.separator == b';';
                if is_doubted && self.options.header && self.is_row::<N>(filled().count()) {
                    self.rows.push(head.line, &self.names);
                    self.names = Vec::from_iter((1..=self.width()).map(|at| at.to_string()));
                }
            }
        }
        for row in filled() {
            // A space is a label like any other among characters.
            let cells = row.cells().map(|cell| if is_blank(cell) { cell } else { cell.trim() });
            self.rows.push(row.line, cells);
        }
        self.has_rows |= self.rows.get(0).is_some();
    }

    /// Whether the names are only the first row, given how many rows follow them.
    fn is_row<const N: usize>(&self, rows_after: usize) -> bool {
        let width = width(self.names.iter().map(String::as_str));
        let is_number = |column: usize| self.is_number(&self.names[column]);
        // A grid's labels may be numbers, so a label before several numbers opens a header too.
        // So may those in a row of labels over a row of counts, such as the faces of a die.
        let is_header = width > 2
            && (1..width).all(is_number)
            && (!is_number(0) || (N == 1 && rows_after == 1));
        let has_count_first = N == 1 && width == 2 && is_number(0);
        width > 0 && (is_number(width - 1) || has_count_first) && !is_header
    }

    fn grid_beside<const N: usize>(&self, label: &str) -> Result<Layout<N>, Problem> {
        let missing = || InputProblem::no_such_field(label, &self.names, "columns");
        let label = column_named(label, &self.names).ok_or_else(missing)?;
        let is_count = |&column: &usize| column != label && !self.names[column].is_empty();
        match Vec::from_iter((0..self.names.len()).filter(is_count)) {
            counts if counts.is_empty() => Err(CountProblem::NoCounts.into()),
            counts => Ok(Layout::Grid { label: Some(label), counts }),
        }
    }

    fn infer_layout<const N: usize>(&self) -> Option<Layout<N>> {
        // By most of its cells, so that a slip in one is reported as such.
        let is_numeric = |&column: &usize| {
            let cells =
                self.rows.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
            cells.map(|cell| if self.is_number(cell) { 1 } else { -1 }).sum::<i64>() >= 0
        };
        let is_used = |&column: &usize| self.rows.iter().any(|row| !is_blank(row.cell(column)));
        let used = Vec::from_iter((0..self.width()).filter(is_used));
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
            let repeats = |column| !self.rows.iter().all(|row| seen.insert(row.cell(column)));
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
        match (count, &textual[..], &numeric[..]) {
            (Some(&count), ..) => beside(count),
            (None, [], _) if N == 2 || self.rows.iter().count() == 1 => {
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
        }
    }

    /// Counts the rows that are left, and looks for totals among them all.
    fn finish<const N: usize>(
        &mut self,
        layout: Layout<N>,
        grid_rows: &mut usize,
        runtime: &Runtime,
        add: &mut impl FnMut([&str; N], f64) -> Result<()>,
    ) -> Result<()> {
        let column = match layout {
            Layout::List { labels, count } => self.read_list(labels, count, add).map(|()| None),
            Layout::Grid { label, counts } => self.read_grid(label, &counts, grid_rows, add),
        }?;
        self.totals.check(self.path)?;
        let row = self.totals.ends_in_sum().then_some(("row", &self.totals.last_label));
        for (kind, label) in row.into_iter().chain(column.map(|at| ("column", &self.names[at]))) {
            runtime.note(format!(
                "in {}, the last {kind}, {label:?}, is the sum of the others. It is counted as an \
                 outcome, so remove it if it is a total",
                self.path.display()
            ));
        }
        Ok(())
    }

    /// Counts the rows, and lets them go.
    fn read_list<const N: usize>(
        &mut self,
        labels: [usize; N],
        count: Option<usize>,
        add: &mut impl FnMut([&str; N], f64) -> Result<()>,
    ) -> Result<()> {
        for row in std::mem::take(&mut self.rows).iter() {
            let value = count.map_or(Ok(1.0), |column| self.count(row.cell(column)));
            let checked = value.and_then(|value| self.check_row(row, &labels).map(|()| value));
            let Some(value) = self.unless_skipped(checked, row)? else { continue };
            add(labels.map(|column| row.cell(column)), value)?;
            self.totals.push(row.line, row.cell(labels[0]), value);
        }
        Ok(())
    }

    /// Returns the last column, if in every row it is the sum of the others.
    fn read_grid<const N: usize>(
        &mut self,
        label: Option<usize>,
        counts: &[usize],
        rows_read: &mut usize,
        add: &mut impl FnMut([&str; N], f64) -> Result<()>,
    ) -> Result<Option<usize>> {
        let mut ends_in_sums = true;
        for row in std::mem::take(&mut self.rows).iter() {
            *rows_read += 1;
            // Pivot tables leave a cell empty for 0, but never a whole row.
            let has_counts = !counts.iter().all(|&column| is_blank(row.cell(column)));
            let value = |&column: &usize| match row.cell(column) {
                cell if has_counts && is_blank(cell) => Ok(0.0),
                cell => self.count(cell),
            };
            let checked = self.check_row(row, label.as_slice());
            let values =
                checked.and_then(|()| counts.iter().map(value).collect::<Result<Vec<_>, _>>());
            let Some(values) = self.unless_skipped(values, row)? else { continue };
            let (number, mut across) = (rows_read.to_string(), Totals::default());
            let label = label.map(|at| row.cell(at));
            for (&column, value) in counts.iter().zip(values) {
                let name = self.names[column].as_str();
                let label_at = |at| if at + 1 == N { name } else { label.unwrap_or(&number) };
                add(std::array::from_fn(label_at), value)?;
                across.push(row.line, name, value);
            }
            across.check(self.path)?;
            self.totals.push(row.line, label.unwrap_or_default(), across.sum);
            ends_in_sums &= across.sum == 0.0 || across.ends_in_sum();
        }
        Ok(counts.last().copied().filter(|_| ends_in_sums && self.totals.sum > 0.0))
    }

    fn unless_skipped<T>(&mut self, read: Result<T, Problem>, row: Row) -> Result<Option<T>> {
        self.left_out += u64::from(read.is_err());
        match read {
            Err(problem) if !self.options.skip_invalid => Err(problem.at(self.path, row.line)),
            read => Ok(read.ok()),
        }
    }

    fn width(&self) -> usize {
        width(self.names.iter().map(String::as_str))
    }

    fn check_row(&self, row: Row, labels: &[usize]) -> Result<(), Problem> {
        let (expected, found) = (self.width(), width(row.cells()));
        match labels.iter().find(|&&column| row.cell(column).is_empty()) {
            _ if found > expected => Err(InputProblem::TooManyFields { expected, found }.into()),
            Some(&column) => Err(CountProblem::MissingLabel(self.names[column].clone()).into()),
            None => Ok(()),
        }
    }

    fn count(&self, cell: &str) -> Result<f64, Problem> {
        let count = self.number(cell)?.filter(|count| (0.0..=MAX_VALUE).contains(count));
        count.ok_or_else(|| CountProblem::NotACount(cell.chars().take(60).collect()).into())
    }

    fn is_number(&self, cell: &str) -> bool {
        self.number(cell).map_or(true, |number| number.is_some())
    }

    /// The number in a cell, with a point or a comma before its fraction. Where either could
    /// separate thousands instead, that is an error.
    fn number(&self, cell: &str) -> Result<Option<f64>, InputProblem> {
        let may_group = |mark| {
            cell.split_once(mark).is_some_and(|(whole, rest): (&str, &str)| {
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit())
            })
        };
        if may_group(',') || (self.has_semicolons && may_group('.')) {
            return Err(InputProblem::AmbiguousNumber(cell.to_owned()));
        }
        Ok(cell.parse().or_else(|_| cell.replacen(',', ".", 1).parse()).ok())
    }
}

/// Watches labelled values for a spreadsheet's sums, which would count everything twice.
#[derive(Default)]
struct Totals {
    sum: f64,
    terms: usize,
    last: f64,
    last_label: String,
    /// The values that are called a total: each with its line and label, and whether it is the sum
    /// of those before it.
    suspects: Vec<(f64, u64, String, bool)>,
}

impl Totals {
    fn push(&mut self, line: u64, label: &str, value: f64) {
        let is_total = is_among(label, &TOTAL_NAMES);
        // pandas calls its margins "All", which is too common a word to doubt on less.
        if (is_total || label == "All") && 2.0 * value > self.sum {
            let is_of_earlier = is_total && is_sum(value, self.sum, self.terms);
            self.suspects.push((value, line, label.to_owned(), is_of_earlier));
        }
        (self.sum, self.terms, self.last) = (self.sum + value, self.terms + 1, value);
        label.clone_into(&mut self.last_label);
    }

    /// Whether the last value, whatever it is called, is the sum of too many others for chance.
    fn ends_in_sum(&self) -> bool {
        self.terms > 3 && is_sum(self.last, self.sum - self.last, self.terms - 1)
    }

    /// Refuses a value that is called a total, and is the sum of those before it or of all others.
    fn check(&self, path: &Path) -> Result<()> {
        let found = self.suspects.iter().find(|&&(value, .., is_of_earlier)| {
            is_of_earlier || is_sum(value, self.sum - value, self.terms - 1)
        });
        found.map_or(Ok(()), |(_, line, label, _)| {
            Err(CountProblem::TotalAmongCounts(label.clone()).at(path, *line))
        })
    }
}

fn is_sum(value: f64, sum: f64, terms: usize) -> bool {
    terms > 1 && sum > 0.0 && (value - sum).abs() <= 1e-6 * sum
}

/// How many cells there are, up to the last that is filled.
fn width<'a>(mut cells: impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator) -> usize {
    cells.rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)
}

fn is_blank(cell: &str) -> bool {
    cell.trim_start().is_empty()
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}
