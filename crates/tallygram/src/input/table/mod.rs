//! Reads tables: CSV, TSV, workbooks and translation memories.

mod delimited;
mod formula;
mod header;
#[cfg(feature = "tmx")]
mod tmx;
#[cfg(all(feature = "tmx", feature = "align"))]
mod tmx_copy;
#[cfg(feature = "workbooks")]
mod workbook;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(super) use delimited::{Delimited, count_records, decode};
pub(crate) use formula::needs_guard;
#[cfg(feature = "tmx")]
pub(super) use tmx::Tmx;
#[cfg(all(feature = "tmx", feature = "align"))]
pub(crate) use tmx_copy::copy_units;
#[cfg(feature = "workbooks")]
pub(super) use workbook::Workbook;

use super::{Block, Decoded, InputOptions, InputProblem, Request, Row, Shape};

/// A table's columns, and how it is written if it is text.
#[derive(Default)]
pub(crate) struct TableHead {
    /// An empty file has none.
    pub(crate) names: Vec<String>,
    /// The header as it was written, without its line end. It is empty if there is no header.
    pub(crate) row: String,
    /// The header's line.
    pub(crate) line: u64,
    pub(crate) separator: u8,
    pub(crate) ends_in_crlf: bool,
    /// Whether it had a byte-order mark or another encoding. Excel needs a mark to see UTF-8.
    pub(crate) needs_mark: bool,
    syntax: delimited::Syntax,
    /// The columns that are wanted, or else that of the text alone.
    chosen: Vec<usize>,
    id_column: Option<usize>,
    json_keys: Vec<String>,
}

impl TableHead {
    /// The head of a table whose header, or else whose first row, has these cells.
    fn new(mut names: Vec<String>, line: u64, request: &Request) -> Result<Self, InputProblem> {
        let InputOptions { header, field, .. } = request.options;
        if !header {
            names = Vec::from_iter((1..=names.len()).map(|number| number.to_string()));
        }
        let is_only_text = !header && names.len() == 1 && *field == InputOptions::default().field;
        let chosen = match request.columns_among(&names) {
            Err(_) if names.is_empty() => Vec::new(),
            Err(_) if is_only_text && request.columns.is_none() => vec![0],
            chosen => chosen?,
        };
        Ok(Self {
            id_column: request.id_column_among(&names),
            json_keys: if request.keeps.json { json_keys(&names) } else { Vec::new() },
            chosen,
            names,
            line,
            ..Self::default()
        })
    }

    /// Says what a block's records have in common.
    fn describe(self: &Arc<Self>, block: &mut Block, request: &Request) {
        block.decoded.shape = Shape::Table(self.clone());
        if request.columns.is_some() {
            block.decoded.cells.names =
                Vec::from_iter(self.chosen.iter().map(|&column| self.names[column].clone()));
        }
    }

    /// Adds a row as a record. `is_typed` tells the columns whose cell is a number or a truth
    /// value, and `json` is scratch.
    fn push(
        &self,
        row: Row,
        is_typed: impl Fn(usize) -> bool,
        json: &mut Vec<u8>,
        decoded: &mut Decoded,
        request: &Request,
    ) {
        let push_value = |cell: &str, column, json: &mut Vec<u8>| match is_typed(column) {
            true => json.extend(cell.bytes().map(|byte| byte.to_ascii_lowercase())),
            false => serde_json::to_writer(json, cell).expect("memory can be written to"),
        };
        json.clear();
        if request.keeps.json {
            json.push(b'{');
            for (column, (key, cell)) in self.json_keys.iter().zip(row.cells()).enumerate() {
                if !(self.names[column].is_empty() && cell.is_empty()) {
                    json.extend((json.len() > 1).then_some(b','));
                    json.extend(key.as_bytes());
                    push_value(cell, column, json);
                }
            }
            json.push(b'}');
        }
        if request.columns.is_some() {
            decoded.push_cells(row.line, self.chosen.iter().map(|&at| row.cell(at)), as_text(json));
        } else {
            let text = self.chosen.first().filter(|&&column| column < row.cells().len());
            decoded.push(text.map(|&column| row.cell(column)), as_text(json));
        }
        let is_blank = row.cells().all(|cell| cell.trim_start().is_empty());
        (decoded.last().line, decoded.last().is_blank) = (row.line, is_blank);
        if let Some(column) = self.id_column.filter(|_| !is_blank) {
            json.clear();
            push_value(row.cell(column).trim(), column, json);
            decoded.name_last(as_text(json));
        }
    }
}

/// Each column's name as a key in JSON, with its colon. As in pandas, a name that is there twice
/// becomes `name.1` the second time.
fn json_keys(names: &[String]) -> Vec<String> {
    let mut taken = HashSet::<String>::from_iter(names.iter().cloned());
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
    names.iter().map(unique).map(|name| format!("{}:", serde_json::Value::from(name))).collect()
}

fn as_text(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).expect("it differs from valid text only in ASCII")
}
