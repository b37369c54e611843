//! Writes rows as a workbook of one sheet (Office Open XML, `.xlsx`).
//!
//! Its cells have types, so a spreadsheet neither runs a text as a formula nor takes one for a
//! number or a date, and no locale changes what it reads. It is five short parts of XML, for which
//! a library of whole workbooks would add much to every build.

use std::io::{Cursor, Write};

use zip::CompressionMethod::Deflated;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::store::Output;
use crate::{Error, Problem, Result};

const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
const MOST_CHARACTERS: usize = (1 << 15) - 1;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const KINDS: &str = "application/vnd.openxmlformats";

/// A sheet whose first row is its header. It is held in memory until it is written.
#[derive(Default)]
pub struct Workbook {
    xml: String,
    rows: usize,
    columns: usize,
}

impl Workbook {
    /// Adds a cell to the row. An empty text leaves it blank.
    pub fn push_text(&mut self, text: &str) -> Result<(), Problem> {
        if text.len() > MOST_CHARACTERS && text.encode_utf16().count() > MOST_CHARACTERS {
            return Err(Problem::TooMuchForWorkbook("32,767 characters in a cell"));
        }
        if text.is_empty() {
            return self.push_cell("<c/>");
        }
        self.push_cell(r#"<c t="inlineStr"><is><t xml:space="preserve">"#)?;
        for (at, c) in text.char_indices() {
            match c {
                '&' => self.xml += "&amp;",
                '<' => self.xml += "&lt;",
                '>' => self.xml += "&gt;",
                '\r' => self.xml += "&#13;",
                _ if is_beyond_xml(c) || (c == '_' && looks_escaped(&text[at..])) => {
                    self.xml += &format!("_x{:04X}_", c as u32);
                }
                _ => self.xml.push(c),
            }
        }
        self.xml += "</t></is></c>";
        Ok(())
    }

    /// Adds a cell with a finite number.
    pub fn push_number(&mut self, number: f64) -> Result<(), Problem> {
        self.push_cell("<c><v>")?;
        self.xml.extend([zmij::Buffer::new().format(number).trim_end_matches(".0"), "</v></c>"]);
        Ok(())
    }

    /// Ends a row of one or more cells.
    pub fn end_row(&mut self) {
        self.xml += "</row>";
        (self.rows, self.columns) = (self.rows + 1, 0);
    }

    fn push_cell(&mut self, start: &str) -> Result<(), Problem> {
        if self.rows == MOST_ROWS || self.columns == MOST_COLUMNS {
            return Err(Problem::TooMuchForWorkbook("1,048,576 rows and 16,384 columns"));
        }
        self.xml.extend([if self.columns == 0 { "<row>" } else { "" }, start]);
        self.columns += 1;
        Ok(())
    }

    /// Writes the file's bytes.
    pub fn write(self, output: &mut Output) -> Result<()> {
        let main = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main""#);
        let relations = format!("{SCHEMAS}/officeDocument/2006/relationships");
        let link = |kind: &str, target: &str| {
            format!(
                "<Relationships xmlns=\"{SCHEMAS}/package/2006/relationships\">\
                 <Relationship Id=\"rId1\" Type=\"{relations}/{kind}\" Target=\"{target}\"/>\
                 </Relationships>"
            )
        };
        let types = format!(
            "<Types xmlns=\"{SCHEMAS}/package/2006/content-types\">\
             <Default Extension=\"rels\" ContentType=\"{KINDS}-package.relationships+xml\"/>\
             <Override PartName=\"/xl/workbook.xml\" \
             ContentType=\"{KINDS}-officedocument.spreadsheetml.sheet.main+xml\"/>\
             <Override PartName=\"/xl/worksheets/sheet1.xml\" \
             ContentType=\"{KINDS}-officedocument.spreadsheetml.worksheet+xml\"/></Types>"
        );
        let book = format!(
            "<workbook {main} xmlns:r=\"{relations}\">\
             <sheets><sheet name=\"Sheet1\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>"
        );
        let sheet = format!("<worksheet {main}><sheetData>");
        let parts: [(&str, &[&str]); 5] = [
            ("[Content_Types].xml", &[&types]),
            ("_rels/.rels", &[&link("officeDocument", "xl/workbook.xml")]),
            ("xl/workbook.xml", &[&book]),
            ("xl/_rels/workbook.xml.rels", &[&link("worksheet", "worksheets/sheet1.xml")]),
            ("xl/worksheets/sheet1.xml", &[&sheet, &self.xml, "</sheetData></worksheet>"]),
        ];
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::DEFAULT.compression_method(Deflated);
        let zipped = parts.into_iter().try_for_each(|(name, pieces)| {
            zip.start_file(name, options.compression_level(Some(2)))?;
            zip.write_all(br#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#)?;
            pieces.iter().try_for_each(|piece| zip.write_all(piece.as_bytes()))
        });
        let bytes = zipped.and_then(|()| Ok(zip.finish()?.into_inner()));
        let bytes = bytes.map_err(Error::io("write", output.name()))?;
        output.write(&bytes)
    }
}

/// XML cannot hold these at all, so the format has an escape of its own, such as `_x0001_`.
fn is_beyond_xml(c: char) -> bool {
    matches!(c, ..' ' | '\u{fffe}' | '\u{ffff}') && !matches!(c, '\t' | '\n' | '\r')
}

/// Whether it would start with such an escape once it is written. Some readers undo none, so
/// nothing else may gain one.
fn looks_escaped(text: &str) -> bool {
    let parts = text.strip_prefix("_x").and_then(|rest| rest.split_at_checked(4));
    parts.is_some_and(|(digits, rest)| {
        digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            && rest.starts_with(|c| c == '_' || is_beyond_xml(c))
    })
}
