//! Reads one sheet of an Excel workbook, with its dates as text.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use calamine::{Cell, Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, XlsOptions};

use super::TableHead;
use super::header::{SAMPLE_ROWS, find_header};
use crate::input::guarded;
use crate::input::open::Blocks;
use crate::input::{Block, InputOptions, InputProblem, Request, Row, Rows};
use crate::{Error, Result, Runtime, Setting, message};

/// A workbook may expand to so many bytes, and to so many times its size besides.
const FREE_BYTES: u64 = 128 << 20;
const MAX_EXPANSION: u64 = 100;

/// Excel's own limit.
const MAX_COLUMNS: usize = 1 << 14;

pub(crate) struct Workbook {
    head: Arc<TableHead>,
    sheet: Sheet,
    next: usize,
}

#[derive(Default)]
struct Sheet {
    rows: Rows,
    /// The row and column of each number and truth value, in order.
    typed: Vec<(u32, u32)>,
}

impl Workbook {
    pub(crate) fn open(
        file: File,
        path: &Path,
        request: &Request,
        runtime: &Runtime,
    ) -> Result<Self> {
        let size = file.metadata().map_err(Error::io("read", path))?.len();
        let file = WorkbookFile { path, limit: FREE_BYTES + MAX_EXPANSION * size, runtime, file };
        let sheet = guarded(|| Ok::<_, String>(file.read(request.options)))
            .map_err(|cause| unreadable(cause, path))??;
        let rows = &sheet.rows;
        // A remark beside the table is in a column without a name.
        let width = rows.iter().map(|row| row.cells().len()).max().unwrap_or(0);
        if (rows.iter().count() * width) as u64 > file.limit {
            return Err(file.too_large());
        }
        let padded = |row: Row| (0..width).map(|at| row.cell(at).to_owned()).collect();
        let sample = Vec::from_iter(rows.iter().take(SAMPLE_ROWS).map(padded));
        let at = find_header(&sample, request);
        let (names, line) = rows.get(at).map(|row| (padded(row), row.line)).unwrap_or_default();
        let head = TableHead::new(names, line, request)
            .map_err(|problem| problem.in_table(request.options).in_file(path))?;
        Ok(Self { head: Arc::new(head), sheet, next: at + usize::from(request.options.header) })
    }
}

impl Blocks for Workbook {
    fn read(&mut self, block: &mut Block, request: &Request, _: &Runtime) -> Result<bool> {
        self.head.describe(block, request);
        let Sheet { rows, typed } = &self.sheet;
        while let Some(row) = rows.get(self.next).filter(|_| !block.decoded.is_full()) {
            let is_typed = |at| typed.binary_search(&((row.line - 1) as u32, at as u32)).is_ok();
            self.head.push(row, is_typed, &mut Vec::new(), &mut block.decoded, request);
            self.next += 1;
        }
        Ok(!block.decoded.is_empty())
    }
}

struct WorkbookFile<'a> {
    file: File,
    path: &'a Path,
    /// How many bytes its parts may hold, and also its cells.
    limit: u64,
    runtime: &'a Runtime,
}

impl WorkbookFile<'_> {
    /// The sheet that is named, or else the first that is visible and has any cells.
    fn read(&self, options: &InputOptions) -> Result<Sheet> {
        let (wanted, setting) = (options.sheet.as_deref(), options.settings.sheet);
        let mut book = self.open()?;
        let sheets = book.sheets_metadata().iter().filter(|sheet| {
            sheet.typ == SheetType::WorkSheet
                && (wanted.is_some() || sheet.visible == SheetVisible::Visible)
        });
        let found = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
        if let Some(wanted) = wanted {
            return match found.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) {
                Some(name) => self.sheet(&mut book, name),
                None => {
                    Err(InputProblem::no_such_field(wanted, &found, setting).in_file(self.path))
                }
            };
        }
        for (index, name) in found.iter().enumerate() {
            let (sheet, others) = (self.sheet(&mut book, name)?, &found[index + 1..]);
            if sheet.rows.get(0).is_some() {
                if !others.is_empty() {
                    self.runtime.note(message!(
                        "{}: reading the sheet {name:?} and not {others:?}. Choose with {}",
                        self.path.display(),
                        Setting::any(setting)
                    ));
                }
                return Ok(sheet);
            }
        }
        Ok(Sheet::default())
    }

    /// Content tells the kind, since programs save any of them under any of the extensions.
    fn open(&self) -> Result<Sheets<BufReader<&File>>> {
        let (mut file, mut start) = (BufReader::new(&self.file), [0; 2]);
        let peeked = file.rewind().and_then(|()| file.read(&mut start)).and_then(|_| file.rewind());
        peeked.map_err(Error::io("read", self.path))?;
        if start == [0xd0, 0xcf] {
            let mut options = XlsOptions::default();
            options.max_cells = self.limit as usize / size_of::<Data>();
            return self.checked(calamine::Xls::new_with_options(file, options)).map(Sheets::Xls);
        }
        let mut zip = self.checked(zip::ZipArchive::new(file))?;
        // The library refuses a part that is larger than it declares.
        let mut bytes = 0_u64;
        for part in 0..zip.len() {
            bytes = bytes.saturating_add(self.checked(zip.by_index_raw(part))?.size());
        }
        let has = |name| zip.index_for_name(name).is_some();
        match (has("xl/workbook.bin"), has("content.xml")) {
            _ if bytes > self.limit => Err(self.too_large()),
            // A few bytes of it can repeat a cell past any memory, before we could see them.
            (_, true) => Err(InputProblem::OpenDocument.in_file(self.path)),
            (true, _) => self.checked(calamine::Xlsb::new(zip.into_inner())).map(Sheets::Xlsb),
            _ => self.checked(calamine::Xlsx::new(zip.into_inner())).map(Sheets::Xlsx),
        }
    }

    /// Cells are taken one by one, because a range would fill the gap before a far one.
    fn sheet(&self, book: &mut Sheets<BufReader<&File>>, name: &str) -> Result<Sheet> {
        let placed = |cell: Cell<calamine::DataRef>, digits| {
            (cell.get_position(), cell.get_value().clone().into(), digits)
        };
        match book {
            Sheets::Xlsx(book) => {
                let mut cells = self.checked(book.worksheet_cells_reader(name))?;
                let digits = Vec::from_iter(cells.styles().iter().map(least_digits));
                self.rows_of(|| {
                    let cell = self.checked(cells.next_cell_with_style_id())?;
                    Ok(cell.map(|(cell, style)| placed(cell, *digits.get(style).unwrap_or(&0))))
                })
            }
            Sheets::Xlsb(book) => {
                let mut cells = self.checked(book.worksheet_cells_reader(name))?;
                self.rows_of(|| Ok(self.checked(cells.next_cell())?.map(|cell| placed(cell, 0))))
            }
            book => {
                let range = self.checked(book.worksheet_range(name))?;
                let (top, left) = range.start().unwrap_or_default();
                let mut cells = range.used_cells().map(|(row, column, value)| {
                    ((top + row as u32, left + column as u32), value.clone(), 0)
                });
                self.rows_of(|| Ok(cells.next()))
            }
        }
    }

    /// The rows that are not blank, from cells with their places and least digits.
    fn rows_of(
        &self,
        mut next: impl FnMut() -> Result<Option<((u32, u32), Data, usize)>>,
    ) -> Result<Sheet> {
        let (mut rows, mut cells, mut current, mut bytes) = (Rows::default(), Vec::new(), 0, 0);
        let mut typed = Vec::new();
        while let Some(((row, column), value, digits)) = next()? {
            // A number that keeps its zeros is a code.
            let is_number = matches!(value, Data::Float(x) if x.is_finite() && digits <= 1);
            if is_number || matches!(value, Data::Int(_) | Data::Bool(_)) {
                typed.push((row, column));
            }
            let text = shown(value, digits);
            if row != current && !cells.is_empty() {
                rows.push(u64::from(current) + 1, cells.drain(..));
                self.runtime.check_interrupted()?;
            }
            let (column, is_filled) = (column as usize, !text.is_empty());
            bytes += text.len();
            if is_filled && (column >= MAX_COLUMNS || bytes.max(rows.bytes()) as u64 > self.limit) {
                return Err(self.too_large());
            } else if is_filled {
                cells.resize(cells.len().max(column + 1), String::new());
                (cells[column], current) = (text, row);
            }
        }
        if !cells.is_empty() {
            rows.push(u64::from(current) + 1, cells);
        }
        typed.sort_unstable();
        Ok(Sheet { rows, typed })
    }

    fn checked<T>(&self, result: Result<T, impl ToString>) -> Result<T> {
        result.map_err(|cause| unreadable(cause.to_string(), self.path))
    }

    fn too_large(&self) -> Error {
        InputProblem::WorkbookTooLarge(self.limit).in_file(self.path)
    }
}

fn unreadable(cause: String, path: &Path) -> Error {
    let cause = format!("{cause}. If it opens in a spreadsheet, save it as .xlsx with no password");
    InputProblem::UnreadableAs { format: "a workbook", cause }.in_file(path)
}

/// How many digits a format such as `00000` shows, as for postal codes.
fn least_digits(style: &calamine::Style) -> usize {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    if code.bytes().all(|byte| byte == b'0') { code.len().min(32) } else { 0 }
}

fn shown(value: Data, least_digits: usize) -> String {
    match value {
        Data::String(text) => text,
        Data::Bool(is_true) => if is_true { "TRUE" } else { "FALSE" }.to_owned(),
        Data::Float(number) if number.fract() == 0.0 => format!("{number:0least_digits$}"),
        // Excel shows 15 digits, so that 0.1 + 0.2 is 0.3.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        Data::DateTime(time) => shown_time(time),
        other => other.to_string(),
    }
}

/// As in ISO 8601, with only the parts that it has.
fn shown_time(time: ExcelDateTime) -> String {
    let clock = |milliseconds: u64| {
        let (seconds, rest) = (milliseconds / 1000, milliseconds % 1000);
        let fraction = if rest == 0 { String::new() } else { format!(".{rest:03}") };
        format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        return sign.to_owned() + &clock((days.abs() * 86_400_000.0).round() as u64);
    }
    let (year, month, day, hours, minutes, seconds, rest) = time.to_ymd_hms_milli();
    let seconds = (u64::from(hours) * 60 + u64::from(minutes)) * 60 + u64::from(seconds);
    match seconds * 1000 + u64::from(rest) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02} {}", clock(time)),
    }
}
