//! Opens a source as whatever format it is in. An open source gives blocks.

use std::fs::File;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use super::json::{self, JsonLines};
use super::steady::SteadyFile;
use super::table::{self, Delimited};
use super::{
    Block, Compression, Encoding, Format, InputProblem, Lines, MAX_LINE_BYTES, Request, Shape,
    Source, Stream, count_lines,
};
use crate::{Error, Result, Runtime, message};

/// What each format implements.
pub(super) trait Blocks: Send {
    /// Puts the next records and their shape in a cleared block, and says whether there were any.
    /// It leaves what it can to [`Block::decode`], which any thread may call.
    fn read(&mut self, block: &mut Block, request: &Request, runtime: &Runtime) -> Result<bool>;

    /// Hands over what can be read apart after the current row group, and the records before that.
    fn split_off(&mut self) -> Option<(Box<dyn Blocks>, u64)> {
        None
    }
}

/// How a job takes its files, besides what the user chose.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    /// Whether content tells the compression.
    pub(super) sniffs_compression: bool,
    /// Whether each text file is one block, even if it is empty.
    pub(super) takes_whole_files: bool,
    /// Whether every file is read as plain lines, whatever its format.
    pub(super) takes_lines: bool,
}

pub(super) struct OpenSource<'a> {
    name: &'a Path,
    format: Format,
    blocks: Box<dyn Blocks>,
    runtime: &'a Runtime,
    is_at_start: bool,
}

impl<'a> OpenSource<'a> {
    /// `fetched` holds the source's bytes, if they have been read already.
    pub(super) fn open(
        source: &'a Source,
        fetched: Option<Vec<u8>>,
        request: &Request,
        manner: Manner,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let (options, name) = (request.options, source.name());
        let format = if manner.takes_lines { Format::Text } else { options.format_of(source) };
        let stored = Stored { source, fetched, request, manner, runtime };
        let blocks: Box<dyn Blocks> = match format {
            Format::Text if manner.takes_whole_files => Box::new(WholeFile(Some(stored.lines()?))),
            Format::Text => {
                let is_unnamed = source.path().is_some_and(|path| Format::named_by(path).is_none());
                let is_assumed = is_unnamed && !manner.takes_lines && options.format.is_none();
                Box::new(TextLines { lines: stored.lines()?, is_assumed })
            }
            Format::JsonLines => {
                let length = stored.length();
                let lines = Lines::new(stored.text()?.json_lines()?).expecting(length);
                Box::new(JsonLines::new(lines, request))
            }
            Format::Csv | Format::Tsv => {
                Box::new(Delimited::open(stored.text()?, format, request)?)
            }
            #[cfg(not(feature = "parquet"))]
            Format::Parquet | Format::Arrow => {
                return Err(InputProblem::NeedsFeature("parquet").in_file(name));
            }
            #[cfg(feature = "parquet")]
            Format::Parquet | Format::Arrow => stored.in_file(|file, is_reported| {
                super::arrow::ColumnBlocks::open(file, is_reported, format, name, request)
            })?,
            #[cfg(feature = "workbooks")]
            Format::Workbook => stored.in_file(|file, is_reported| {
                runtime.advance(source.size().filter(|_| !is_reported).unwrap_or(0));
                table::Workbook::open(file, name, request, runtime)
            })?,
            #[cfg(not(feature = "workbooks"))]
            Format::Workbook => return Err(InputProblem::NeedsFeature("workbooks").in_file(name)),
            #[cfg(feature = "tmx")]
            Format::Tmx => {
                let encoding = stored.encoding()?;
                Box::new(table::Tmx::open(stored.bytes()?, encoding, request)?)
            }
            #[cfg(not(feature = "tmx"))]
            Format::Tmx => return Err(InputProblem::NeedsFeature("tmx").in_file(name)),
        };
        Ok(Self { name, format, blocks, runtime, is_at_start: true })
    }

    /// As [`Blocks::split_off`].
    pub(super) fn split_off(&mut self) -> Option<(Self, u64)> {
        let (blocks, records) = self.blocks.split_off()?;
        Some((Self { blocks, is_at_start: false, ..*self }, records))
    }

    /// Replaces `block` by the next one, and says whether there is one.
    pub(super) fn read(&mut self, block: &mut Block, request: &Request) -> Result<bool> {
        block.decoded.clear();
        (block.is_decoded, block.format) = (false, self.format);
        self.name.clone_into(&mut block.path);
        let has_records = self.blocks.read(block, request, self.runtime)?;
        // A table without rows still has columns.
        let has_columns = !matches!(self.format, Format::Text | Format::JsonLines);
        let is_first = std::mem::take(&mut self.is_at_start);
        Ok(has_records
            || (is_first && has_columns && (request.keeps.own || request.columns.is_some())))
    }
}

impl Block {
    /// Parses what the source of a format of records left to do.
    pub(super) fn decode_records(&mut self, request: &Request) -> Result<()> {
        match (self.format, self.decoded.shape.clone()) {
            (Format::JsonLines, _) => json::decode(self, request),
            (Format::Csv | Format::Tsv, Shape::Table(head)) => table::decode(self, &head, request),
            _ if let Some(batch) = self.decoded.batch.clone() => {
                batch.decode(&mut self.decoded, request)
            }
            _ => Ok(()),
        }
    }

    /// How many records it has, whether or not it is decoded yet.
    pub(super) fn count_records(&self) -> u64 {
        match (self.format, &self.decoded.shape) {
            _ if self.is_decoded => self.decoded.records().len() as u64,
            (Format::Text, _) => count_lines(&self.raw),
            (Format::JsonLines, _) => json::records_of(&self.raw, 0).count() as u64,
            (Format::Csv | Format::Tsv, Shape::Table(head)) => {
                table::count_records(&self.raw, head)
            }
            _ if let Some(batch) = &self.decoded.batch => batch.len() as u64,
            _ => self.decoded.records().len() as u64,
        }
    }
}

/// A source that is about to be opened, in the form that its format needs.
struct Stored<'a> {
    source: &'a Source,
    fetched: Option<Vec<u8>>,
    request: &'a Request<'a>,
    manner: Manner,
    runtime: &'a Runtime,
}

impl Stored<'_> {
    fn compression(&self) -> Compression {
        self.request.options.compression_of(self.source)
    }

    fn bytes(mut self) -> Result<Stream> {
        let stream = match self.fetched.take() {
            Some(bytes) => self.source.stream(Box::new(Cursor::new(bytes)), self.runtime),
            None => self.source.open(self.runtime)?,
        };
        match self.manner.sniffs_compression {
            true => stream.decompressed_by_content(),
            false => stream.decompressed(self.compression()),
        }
    }

    /// One setting serves all of a job's files, and must not garble those that did not need it.
    fn encoding(&self) -> Result<Encoding> {
        let named = self.request.options.encoding;
        if !named.is_legacy() || self.source.size().is_none() {
            return Ok(named);
        }
        let (fetched, quiet) = (self.fetched.clone(), &Runtime::default());
        let again = Stored { fetched, runtime: quiet, ..*self }.bytes()?;
        if !again.shows_utf8_and_not(named, self.runtime)? {
            return Ok(named);
        }
        self.runtime.note(message!("files that are UTF-8 are read as that, not as {}", named.0));
        Ok(Encoding::UTF_8)
    }

    fn text(self) -> Result<Stream> {
        let encoding = self.encoding()?;
        // Only a file has a byte-order mark. In a string, U+FEFF is a character wherever it is.
        match self.source.path() {
            Some(_) => self.bytes()?.decoded(encoding),
            None => self.bytes(),
        }
    }

    /// About how long its text is, if that is known to be short.
    fn length(&self) -> Option<usize> {
        self.fetched.as_ref().map(Vec::len).filter(|_| self.compression() == Compression::None)
    }

    fn lines(self) -> Result<Lines> {
        let length = self.length();
        Ok(Lines::new(self.text()?).expecting(length))
    }

    /// For a format that is not read from start to end. `open` gets the file itself, or else a
    /// copy, and is told whether its bytes have counted as progress already.
    fn in_file<B: Blocks + 'static>(
        self,
        open: impl FnOnce(File, bool) -> Result<B>,
    ) -> Result<Box<dyn Blocks>> {
        match self.source {
            Source::File(path, version)
                if self.compression() == Compression::None && self.source.size().is_some() =>
            {
                let steady = SteadyFile::open(path, *version)?;
                let blocks = open(steady.file.try_clone().map_err(Error::io("read", path))?, false);
                Ok(Box::new(Steady(Box::new(steady.check().and(blocks)?), steady.into())))
            }
            _ => Ok(Box::new(open(self.bytes()?.spooled()?, true)?)),
        }
    }
}

/// The blocks of a file, for as long as it does not change.
struct Steady(Box<dyn Blocks>, Arc<SteadyFile>);

impl Blocks for Steady {
    fn read(&mut self, block: &mut Block, request: &Request, runtime: &Runtime) -> Result<bool> {
        let read = self.0.read(block, request, runtime);
        self.1.check().and(read)
    }

    fn split_off(&mut self) -> Option<(Box<dyn Blocks>, u64)> {
        let (rest, records) = self.0.split_off()?;
        Some((Box::new(Self(rest, self.1.clone())), records))
    }
}

impl Lines {
    /// Puts the next lines in a block, and says whether there were any.
    pub(super) fn fill(&mut self, block: &mut Block, shape: Shape) -> Result<bool> {
        let first_line = self.read(&mut block.raw)?;
        (block.first_line, block.encoding) = (first_line.unwrap_or(1), self.encoding());
        block.decoded.shape = shape;
        Ok(first_line.is_some())
    }
}

struct TextLines {
    lines: Lines,
    /// Whether it is taken for text only because nothing says what it is.
    is_assumed: bool,
}

impl Blocks for TextLines {
    fn read(&mut self, block: &mut Block, request: &Request, _: &Runtime) -> Result<bool> {
        let has_lines = self.lines.fill(block, Shape::Text)?;
        if std::mem::take(&mut self.is_assumed) && json::starts_with_record(&block.raw, request) {
            let (kind, setting) = ("JSON Lines", request.options.settings.format);
            let problem = InputProblem::UnnamedFormat { kind, format: "jsonl", setting };
            return Err(problem.in_file(&block.path));
        }
        Ok(has_lines)
    }
}

struct WholeFile(Option<Lines>);

impl Blocks for WholeFile {
    fn read(&mut self, block: &mut Block, _: &Request, _: &Runtime) -> Result<bool> {
        let Some(mut lines) = self.0.take() else { return Ok(false) };
        let mut more = Vec::new();
        lines.fill(block, Shape::Text)?;
        while lines.read(&mut more)?.is_some() {
            block.raw.extend_from_slice(&more);
            if block.raw.len() > MAX_LINE_BYTES {
                return Err(InputProblem::DocumentTooLong(MAX_LINE_BYTES).in_file(&block.path));
            }
        }
        Ok(true)
    }
}
