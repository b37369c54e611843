//! Turns the chosen records of one block into what each output will be given, on any thread.

use std::path::PathBuf;

use super::arrow::{ColumnRows, Encoded, Own};
use super::converted::Census;
use super::layout::Layout;
use super::{Cell, Field};
use crate::input::{Block, Compression, Record, Shape, TableHead};
use crate::{Error, Result};

/// What every record of a run gets.
pub(super) struct Additions {
    pub(super) fields: Vec<Field>,
    /// The name of each in JSON, with its colon.
    keys: Vec<String>,
    /// The same for the field that a line of text goes in, unless it is only answered.
    text_key: Option<String>,
}

impl Additions {
    pub(super) fn new(fields: Vec<Field>, text_field: Option<&str>) -> Self {
        let key = |name: &str| format!("{}:", serde_json::Value::from(name));
        let keys = fields.iter().map(|field| key(&field.name)).collect();
        Self { fields, keys, text_key: text_field.map(key) }
    }
}

/// What one block gives one output.
#[derive(Default)]
pub(super) struct Chunk {
    /// There is none if the output is complete already.
    layout: Option<Layout>,
    compression: Option<Compression>,
    pub(super) shape: Shape,
    pub(super) origin: PathBuf,
    pub(super) bytes: Vec<u8>,
    /// For Parquet and Arrow, in place of bytes.
    columns: Option<ColumnRows>,
    pub(super) encoded: Option<Encoded>,
    pub(super) census: Option<Census>,
}

impl Chunk {
    pub(super) fn start(
        &mut self,
        form: Option<(Layout, Compression)>,
        block: &Block,
        additions: &Additions,
    ) {
        (self.layout, self.compression) = form.unzip();
        self.shape = block.decoded().shape.clone();
        block.path().clone_into(&mut self.origin);
        self.bytes.clear();
        let has_columns = matches!(self.layout, Some(Layout::Columns { .. }));
        self.columns = has_columns.then(|| ColumnRows::new(&additions.fields));
    }

    pub(super) fn finish(&mut self, block: &Block) -> Result<()> {
        if let (Some(Layout::Columns { format, is_copied }), Some(rows)) =
            (self.layout, self.columns.take())
        {
            let batch = block.decoded().batch.as_ref().filter(|_| is_copied);
            self.encoded = Some(rows.encode(format, batch, &self.origin)?);
            return Ok(());
        }
        if self.layout == Some(Layout::Converted) {
            let first = block.decoded().records().find_map(|record| record.fields);
            self.census = Some(Census::of(first, &self.bytes));
            return Ok(());
        }
        let Some(compression) = self.compression.filter(|_| !self.bytes.is_empty()) else {
            return Ok(());
        };
        compression.compress(&mut self.bytes).map_err(Error::io("compress", &self.origin))
    }
}

/// Some records of the input, in order, and the outputs that they can be put in.
pub(crate) struct Rows<'a> {
    pub(super) block: &'a Block,
    pub(super) chunks: &'a mut [Chunk],
    pub(super) additions: &'a Additions,
}

impl<'a> Rows<'a> {
    pub(crate) fn block(&self) -> &'a Block {
        self.block
    }

    /// Whether the first output takes the added fields alone, as lines of text.
    pub(crate) fn takes_answers(&self) -> bool {
        matches!(self.chunks[0].layout, Some(Layout::Answers { .. }))
    }

    /// Puts the block's record of that index in an output, if there is such an output, with a
    /// value for each added field. An output takes its records once each, in order.
    pub(crate) fn put(&mut self, output: usize, index: usize, values: &[Cell]) {
        let Some(chunk) = self.chunks.get_mut(output) else { return };
        let (Some(layout), row) = (chunk.layout, &mut chunk.bytes) else { return };
        let record = self.block.decoded().record(index);
        match (layout, &chunk.shape) {
            (Layout::Answers { is_quoted }, _) => push_answers(values, is_quoted, row),
            (Layout::Columns { is_copied, .. }, _) => {
                let mut own = Own::Row(index);
                if !is_copied {
                    row.clear();
                    self.additions.push_object(record, &[], row);
                    own = Own::Json(str::from_utf8(row).expect("JSON is UTF-8"));
                }
                if let Some(rows) = &mut chunk.columns {
                    rows.push(own, values.iter().copied());
                }
            }
            (Layout::Json | Layout::Converted, _) | (_, Shape::JsonLines) => {
                self.additions.push_object(record, values, row)
            }
            _ if !record.is_valid => {}
            (_, Shape::Text | Shape::Columns) => {
                push_line(record.text.unwrap_or("\n"), values, row)
            }
            (_, Shape::Table(head)) => push_row(record.row, head, values, row),
        }
    }
}

impl Additions {
    /// A record's own fields are copied as they were written.
    fn push_object(&self, record: Record, values: &[Cell], row: &mut Vec<u8>) {
        let start = row.len();
        match (record.fields.and_then(|own| own.strip_suffix('}')), &self.text_key, record.text) {
            (Some(own), ..) if values.is_empty() => row.extend(own.as_bytes()),
            (Some(own), ..) => row.extend(own.trim_end().as_bytes()),
            (None, Some(key), Some(line)) => {
                row.push(b'{');
                row.extend(key.as_bytes());
                Cell::Text(line.trim_end_matches(['\r', '\n'])).push_json(row);
            }
            (None, ..) => row.push(b'{'),
        }
        for (key, value) in self.keys.iter().zip(values) {
            if row.len() > start + 1 {
                row.push(b',');
            }
            row.extend(key.as_bytes());
            value.push_json(row);
        }
        row.extend(b"}\n");
    }
}

/// The values alone, between tabs.
fn push_answers(values: &[Cell], is_quoted: bool, row: &mut Vec<u8>) {
    for &value in values {
        match value {
            Cell::Tabbed(texts) if is_quoted => {
                for text in texts.split('\t') {
                    Cell::Text(text).push_quoted(row);
                    row.push(b'\t');
                }
                continue;
            }
            Cell::Text(_) if is_quoted => _ = value.push_quoted(row),
            _ => value.push_plain(row),
        }
        row.push(b'\t');
    }
    row.pop_if(|last| *last == b'\t');
    row.push(b'\n');
}

/// A line of text as it was, with the values after tabs.
fn push_line(line: &str, values: &[Cell], row: &mut Vec<u8>) {
    let (own, end) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
    row.extend(own.as_bytes());
    for value in values {
        row.push(b'\t');
        value.push_plain(row);
    }
    row.extend(end.as_bytes());
}

pub(super) fn push_row(own: &str, head: &TableHead, values: &[Cell], row: &mut Vec<u8>) {
    row.extend(own.as_bytes());
    for value in values {
        row.push(head.separator);
        value.push_quoted(row);
    }
    row.extend(if head.ends_in_crlf { "\r\n" } else { "\n" }.as_bytes());
}
