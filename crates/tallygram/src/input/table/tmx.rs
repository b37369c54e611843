//! Reads a translation memory as a table, with a row for each unit and a column for each language.

use std::collections::VecDeque;
use std::io::{BufReader, Read, Take};
use std::path::PathBuf;
use std::sync::Arc;

use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::TableHead;
use crate::input::content::check_is_text;
use crate::input::open::Blocks;
use crate::input::{
    BLOCK_BYTES, Block, Encoding, InputProblem, MAX_LINE_BYTES, Request, Rows, Stream, count_lines,
};
use crate::{Error, Result, Runtime};

/// The languages are those of so many units, or of fewer that are long.
const FIRST_UNITS: usize = 1000;
const MAX_LANGUAGES: usize = 1000;

/// The column of the units' `tuid`.
const ID: &str = "id";

/// Within a segment, these hold the markup of the original document, which is not text.
const CODES: [&str; 5] = ["bpt", "ept", "it", "ph", "ut"];

pub(crate) struct Tmx {
    units: Units,
    first: VecDeque<Unit>,
    columns: Vec<String>,
    head: Arc<TableHead>,
}

struct Unit {
    line: u64,
    /// Each with its language.
    texts: Vec<(String, String)>,
}

impl Tmx {
    pub(crate) fn open(mut stream: Stream, encoding: Encoding, request: &Request) -> Result<Self> {
        let start = stream.peek(512)?;
        let declared = declared_encoding(&start).unwrap_or(encoding);
        let mut stream = stream.decoded(declared)?;
        check_is_text(&stream.peek(512)?, request.options)
            .map_err(|problem| problem.in_file(&stream.name))?;
        let (mut units, mut first, mut columns) = (Units::new(stream), VecDeque::new(), Vec::new());
        while first.len() < FIRST_UNITS
            && units.xml.buffer_position() < 16 * BLOCK_BYTES as u64
            && let Some(unit) = units.next(request)?
        {
            for (language, _) in &unit.texts {
                if column_of(language, &columns).is_none() && columns.len() < MAX_LANGUAGES {
                    columns.push(language.clone());
                }
            }
            first.push_back(unit);
        }
        let head = TableHead::new(columns.clone(), 1, request)
            .map_err(|problem| problem.in_file(&units.path))?;
        Ok(Self { units, first, columns, head: Arc::new(head) })
    }
}

impl Blocks for Tmx {
    fn read(&mut self, block: &mut Block, request: &Request, _: &Runtime) -> Result<bool> {
        self.head.describe(block, request);
        let takes_all = request.keeps.own || request.keeps.json || request.wanted().is_empty();
        let mut rows = Rows::default();
        while !block.decoded.is_full() {
            let unit = match self.first.pop_front() {
                None => self.units.next(request)?,
                first => first,
            };
            let Some(Unit { line, texts }) = unit else { break };
            let (mut cells, mut late) = (vec![""; self.columns.len()], None);
            // Of several texts in one language, the first counts.
            for (language, text) in texts.iter().rev() {
                match column_of(language, &self.columns) {
                    Some(column) => cells[column] = text,
                    None if language != ID => late = Some(language.clone()),
                    None => {}
                }
            }
            if let Some(language) = late.filter(|_| takes_all) {
                let error = InputProblem::LateField(language).at(&block.path, line);
                block.decoded.reject(error, request)?;
                continue;
            }
            rows.clear();
            rows.push(line, cells);
            rows.iter().for_each(|row| {
                self.head.push(row, |_| false, &mut Vec::new(), &mut block.decoded, request)
            });
        }
        Ok(!block.decoded.is_empty())
    }
}

fn column_of(language: &str, columns: &[String]) -> Option<usize> {
    columns.iter().position(|name| name.eq_ignore_ascii_case(language))
}

/// What the start of a file shows or declares. One that was converted may still declare UTF-16.
pub(super) fn declared_encoding(start: &[u8]) -> Option<Encoding> {
    let label = match (start, quick_xml::Reader::from_reader(start).read_event()) {
        ([b'<', 0, ..], _) => return Some(Encoding::UTF_16LE),
        ([0, b'<', ..], _) => return Some(Encoding::UTF_16BE),
        (_, Ok(Event::Decl(declaration))) => declaration.encoding()?.ok()?.into_owned(),
        _ => return None,
    };
    label.parse().ok().filter(|encoding: &Encoding| encoding.is_legacy())
}

/// The units of a file, one after another.
struct Units {
    xml: quick_xml::Reader<BufReader<Take<Box<dyn Read + Send>>>>,
    buffer: Vec<u8>,
    path: PathBuf,
    encoding: Encoding,
    line: u64,
    /// Whether the last tag was the one that ends the document.
    is_complete: bool,
}

impl Units {
    fn new(stream: Stream) -> Self {
        let Stream { bytes, name: path, encoding, .. } = stream;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(bytes.take(0)));
        let config = xml.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
        Self { xml, buffer: Vec::new(), path, encoding, line: 1, is_complete: false }
    }

    fn next(&mut self, request: &Request) -> Result<Option<Unit>> {
        self.xml.get_mut().get_mut().set_limit(MAX_LINE_BYTES as u64);
        self.parse(request).map_err(|error| match error {
            _ if self.xml.get_ref().get_ref().limit() == 0 => {
                InputProblem::RecordTooLong(MAX_LINE_BYTES).at(&self.path, self.line)
            }
            quick_xml::Error::Io(error) => Error::io("read", &self.path)(
                Arc::into_inner(error).unwrap_or_else(|| std::io::ErrorKind::Other.into()),
            ),
            quick_xml::Error::Encoding(_) => {
                request.not_valid(self.encoding).at(&self.path, self.line)
            }
            other => InputProblem::UnreadableAs { format: "TMX", cause: other.to_string() }
                .at(&self.path, self.line),
        })
    }

    fn parse(&mut self, request: &Request) -> quick_xml::Result<Option<Unit>> {
        let mut unit = Unit { line: self.line, texts: Vec::new() };
        let (mut language, mut text, mut in_segment, mut codes) =
            (String::new(), String::new(), false, 0_usize);
        loop {
            self.line += count_lines(&self.buffer);
            self.buffer.clear();
            let is_text = in_segment && codes == 0;
            match self.xml.read_event_into(&mut self.buffer)? {
                Event::Start(tag) => match tag.local_name().as_ref() {
                    "tu" => {
                        (unit.line, self.is_complete) = (self.line, false);
                        let id = attribute(&tag, "tuid")?
                            .filter(|_| request.columns.is_none() || request.keeps.json);
                        unit.texts.extend(id.map(|id| (ID.to_owned(), id)));
                    }
                    "tuv" => language = as_wanted(attribute(&tag, "lang")?, request),
                    "seg" => in_segment = true,
                    name => codes += usize::from(CODES.contains(&name)),
                },
                Event::End(tag) => match tag.local_name().as_ref() {
                    "tu" => return Ok(Some(unit)),
                    "seg" => {
                        unit.texts.push((language.clone(), std::mem::take(&mut text)));
                        in_segment = false;
                    }
                    "tmx" => self.is_complete = true,
                    name => codes = codes.saturating_sub(CODES.contains(&name).into()),
                },
                Event::Text(part) if is_text => text.push_str(&part.xml10_content()),
                Event::CData(part) if is_text => text.push_str(&part.xml10_content()),
                Event::GeneralRef(name) if is_text => push_entity(&name, &mut text)?,
                Event::Eof if self.is_complete => return Ok(None),
                Event::Eof => {
                    let missing = quick_xml::errors::IllFormedError::MissingEndTag("tmx".into());
                    return Err(missing.into());
                }
                _ => {}
            }
        }
    }
}

/// A language under the name that is wanted for it, as `en` is for `en-US`.
fn as_wanted(language: Option<String>, request: &Request) -> String {
    let language = language.unwrap_or_default();
    let main = language.split(['-', '_']).next().unwrap_or_default();
    let wanted = |name: &str| request.wanted().iter().find(|it| it.eq_ignore_ascii_case(name));
    match (wanted(&language), wanted(main)) {
        (None, Some(main)) => main.clone(),
        _ => language,
    }
}

/// Version 1.4 has `xml:lang` where older ones have `lang`.
pub(super) fn attribute(tag: &BytesStart, name: &str) -> quick_xml::Result<Option<String>> {
    for attribute in tag.attributes() {
        let attribute = attribute?;
        if attribute.key.local_name().as_ref() == name {
            return Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()));
        }
    }
    Ok(None)
}

/// Entities that the file defines itself are refused, so nothing can expand without bound.
fn push_entity(name: &BytesRef, text: &mut String) -> quick_xml::Result<()> {
    let unknown = || quick_xml::escape::EscapeError::UnrecognizedEntity(0..0, name.to_string());
    match name.resolve_char_ref()? {
        Some(character) => text.push(character),
        None => text.push_str(resolve_xml_entity(name).ok_or_else(unknown)?),
    }
    Ok(())
}
