//! Finds a table's header, and with it the separator.

use std::collections::{HashMap, HashSet};

use csv::ByteRecord;

use super::InputProblem;
use super::table::{builder, without_line_ends};
use super::{Format, Request, Stream, count_lines};
use crate::Result;

/// How far into a file its header is looked for. Spreadsheets may put a title above it.
pub(super) const HEADER_BYTES: u64 = 256 << 10;
const HEADER_ROWS: usize = 10;

/// Opens and closes a table that was copied from Markdown.
pub(super) const FENCE: &str = "```";

/// How a table is written.
#[derive(Default)]
pub(crate) struct TableHead {
    pub(crate) names: Vec<String>,
    /// The header as it was written, without its line end. An empty file has none.
    pub(crate) row: String,
    pub(crate) separator: u8,
    pub(crate) ends_in_crlf: bool,
    /// Whether it had a byte-order mark or another encoding. Excel needs a mark to see UTF-8.
    pub(crate) needs_mark: bool,
    pub(super) text_column: usize,
    pub(super) id_column: Option<usize>,
    /// How many rows come before the records: any title, and the header itself.
    pub(super) rows: usize,
    pub(super) is_fenced: bool,
}

impl TableHead {
    /// From the first row that, under one of the separators, names the column of text.
    pub(super) fn find(
        start: &[u8],
        stream: &Stream,
        format: Format,
        request: &Request,
    ) -> Result<Self> {
        let path = &stream.name;
        let separators = if format == Format::Tsv { b"\t,;" } else { b",;\t" };
        if start.trim_ascii().is_empty() {
            return Ok(Self { separator: separators[0], ..Self::default() });
        }
        let mut readers =
            separators.map(|separator| builder(separator, request).from_reader(start));
        let (mut row, mut above, mut above_row) = (ByteRecord::new(), Vec::new(), 0);
        let is_fenced = start.starts_with(FENCE.as_bytes());
        for rows in 1..=HEADER_ROWS {
            for (reader, &separator) in readers.iter_mut().zip(separators) {
                let from = reader.position().byte() as usize;
                let Ok(true) = reader.read_byte_record(&mut row) else { continue };
                let names =
                    Vec::from_iter(row.iter().map(|name| String::from_utf8_lossy(name).into()));
                let text_column = match request.column_among(&names) {
                    Ok(column) if rows == 1 || is_title(&above, rows - above_row, &names) => column,
                    Err(clash @ InputProblem::FieldClash(_)) if rows == 1 => {
                        return Err(clash.in_file(path));
                    }
                    _ if is_fenced && rows == 1 => continue,
                    _ => {
                        // This may be the same row again, cut by a better separator.
                        let is_better = (rows == above_row && names.len() > above.len())
                            || is_title(&above, 1, &names);
                        if is_better && filled(&above) < 2 && filled(&names) > 0 {
                            (above, above_row) = (names, rows);
                        }
                        continue;
                    }
                };
                let end = reader.position().byte() as usize;
                let written = without_line_ends(&start[from..end]);
                if let Err(problem) = stream.encoding.validate(written)
                    && !request.options.skip_invalid
                {
                    return Err(problem.at(path, 1 + count_lines(start[..end].trim_ascii_end())));
                }
                // The parser may stop between the two.
                let mut line_end = start.windows(2).skip(end.saturating_sub(2)).take(2);
                return Ok(Self {
                    row: String::from_utf8_lossy(written).into_owned(),
                    ends_in_crlf: line_end.any(|pair| pair == b"\r\n"),
                    needs_mark: !stream.is_plain_utf8,
                    id_column: request.id_column_among(&names),
                    is_fenced,
                    names,
                    separator,
                    text_column,
                    rows,
                });
            }
        }
        Err(request.not_among(&above).in_file(path))
    }

    /// Each column's name as a key in JSON, with its colon. As in pandas, a name that is there
    /// twice becomes `name.1` the second time.
    pub(super) fn json_keys(&self) -> Vec<String> {
        let mut taken = HashSet::<String>::from_iter(self.names.iter().cloned());
        let mut repeats = HashMap::new();
        let unique = |name: &String| {
            let Some(number) = repeats.get_mut(name) else {
                repeats.insert(name.clone(), 0);
                return name.clone();
            };
            loop {
                *number += 1;
                if taken.insert(format!("{name}.{number}")) {
                    return format!("{name}.{number}");
                }
            }
        };
        self.names
            .iter()
            .map(unique)
            .map(|name| format!("{}:", serde_json::Value::from(name)))
            .collect()
    }
}

/// Whether a row that lies so many rows above `names` is a title, which fills one cell, or headings
/// over groups of columns. Any other is the real header, and `names` are only data.
fn is_title(above: &[String], distance: usize, names: &[String]) -> bool {
    // A gap before the first heading shows nothing: pandas leaves its index without a name.
    let mut columns = above.iter().zip(names).skip_while(|(heading, _)| !is_filled(heading));
    let spans = columns.any(|(heading, name)| !is_filled(heading) && is_filled(name));
    let is_as_wide = above.len() == names.len();
    let has_number = names.iter().any(|name| name.trim().parse::<f64>().is_ok());
    match filled(above) {
        0 => true,
        1 => filled(names) > 1 && (spans || !is_as_wide),
        count => count < filled(names) && spans && is_as_wide && distance == 1 && !has_number,
    }
}

fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| is_filled(name)).count()
}

fn is_filled(name: &str) -> bool {
    !name.trim().is_empty()
}
