//! Goes through the sources of an input, block by block.

use std::io::Cursor;
use std::path::Path;

use super::InputProblem;
use super::json::{self, FieldSearch};
use super::parquet::ParquetRows;
use super::small_files::SmallFiles;
use super::steady::SteadyFile;
use super::table::TableRows;
use super::{
    Block, Compression, Format, Input, Keeps, Lines, MAX_LINE_BYTES, Request, Shape, Skipped,
    Source, count_lines,
};
use crate::{Error, Result, Runtime, Unit};

pub(super) const SHORT_BLOCK_BYTES: usize = 32 << 10;

pub(crate) struct Reader<'a> {
    sources: std::slice::Iter<'a, Source>,
    small_files: SmallFiles,
    current: Option<(&'a Path, Format, OpenSource)>,
    request: Request<'a>,
    runtime: &'a Runtime,
    sniffs_compression: bool,
    takes_whole_files: bool,
    /// Whether small text files may share a block, which then has the path of the first.
    joins_files: bool,
    /// Whether the current source is taken for text only because nothing says what it is.
    assumes_text: bool,
    records_read: u64,
    /// Whether every file is read as plain lines, whatever its format.
    pub(super) takes_lines: bool,
}

enum OpenSource {
    Lines(Box<Lines>, FieldSearch),
    Table(Box<TableRows>),
    /// With the file, unless the rows come from a copy of it.
    Parquet(Box<ParquetRows>, Option<SteadyFile>),
}

impl<'a> Reader<'a> {
    /// Starts to read the input's text, as the stage of progress with the given name.
    pub(crate) fn new(input: &'a Input, runtime: &'a Runtime, stage: &'static str) -> Self {
        runtime.start(stage, input.size(), Unit::Bytes);
        Self::within_stage(input, runtime)
    }

    /// Starts to read a part of what the current stage of progress reads.
    pub(crate) fn within_stage(input: &'a Input, runtime: &'a Runtime) -> Self {
        Self {
            sources: input.sources.iter(),
            small_files: SmallFiles::default(),
            current: None,
            request: Request::new(&input.options),
            records_read: 0,
            runtime,
            sniffs_compression: input.sniffs_compression,
            takes_whole_files: false,
            joins_files: false,
            assumes_text: false,
            takes_lines: false,
        }
    }

    /// Makes blocks know their records. If `added_fields` names any, records keep their own
    /// fields too, and one that already has an added field is an error.
    pub(crate) fn with_records(mut self, added_fields: &'a [String]) -> Self {
        self.request.added_fields = Some(added_fields);
        self.keeping(Keeps { json: !added_fields.is_empty(), own: false })
    }

    /// Says in which forms records keep their own fields.
    pub(crate) fn keeping(mut self, keeps: Keeps) -> Self {
        self.request.keeps = keeps;
        self
    }

    /// As [`keeping`](Self::keeping), for records that will be written out and not parsed.
    pub(crate) fn copying(mut self, keeps: Keeps) -> Self {
        self.request.is_copying = true;
        self.keeping(keeps)
    }

    /// Makes records know their ids, which are in the given field.
    pub(crate) fn with_ids(mut self, field: Option<&'a str>) -> Self {
        self.request.id_field = field;
        self
    }

    /// Makes each text file one block, even if it is empty.
    pub(crate) fn with_whole_files(self, takes_whole_files: bool) -> Self {
        Self { takes_whole_files, ..self }
    }

    /// Runs `work` on each decoded block, on all threads, and then `finish` in the blocks' order.
    /// States and results are reused, as in [`Runtime::pipeline`]. Small text files may share a block.
    pub(crate) fn for_each_block<S: Default + Send, R: Default + Send>(
        mut self,
        work: impl Fn(&mut S, &Block, &mut R) -> Result<()> + Sync,
        mut finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Skipped> {
        self.joins_files = !self.takes_whole_files && !self.sniffs_compression;
        let (request, mut total) = (self.request, Skipped::default());
        self.runtime.pipeline(
            |(block, _): &mut (Block, S)| self.read(block),
            |(block, state), (), (result, skipped): &mut (R, Skipped)| {
                *skipped = block.decode(&request)?.skipped;
                work(state, block, result)
            },
            |(result, skipped)| {
                total += *skipped;
                finish(result)
            },
        )?;
        Ok(total)
    }

    pub(crate) fn request(&self) -> Request<'a> {
        self.request
    }

    /// Replaces `block` by the next one, if there is one.
    pub(crate) fn read(&mut self, block: &mut Block) -> Result<Option<()>> {
        let found = self.fill(block)?;
        if found.is_some() && self.request.added_fields.is_some() {
            block.first_record = self.records_read;
            self.records_read += match block.format {
                Format::Text if !block.is_decoded => count_lines(&block.raw),
                Format::JsonLines if !block.is_decoded => {
                    json::records_of(&block.raw, 0).count() as u64
                }
                _ => block.decoded.records().len() as u64,
            };
        }
        Ok(found)
    }

    fn fill(&mut self, block: &mut Block) -> Result<Option<()>> {
        block.decoded.clear();
        block.is_decoded = false;
        let mut is_first = false;
        loop {
            if let Some((path, format, open)) = &mut self.current {
                block.format = *format;
                (*path).clone_into(&mut block.path);
                if let OpenSource::Lines(lines, _) = open {
                    block.encoding = lines.encoding();
                }
                match open {
                    OpenSource::Lines(lines, _) if self.takes_whole_files && block.is_text() => {
                        read_whole(lines, block)?;
                        self.current = None;
                        return Ok(Some(()));
                    }
                    OpenSource::Lines(lines, search) => {
                        let first_line = lines.read(&mut block.raw)?;
                        block.first_line = first_line.unwrap_or_default();
                        block.decoded.shape = Shape::Text;
                        if std::mem::take(&mut self.assumes_text)
                            && first_line.is_some()
                            && json::starts_with_record(&block.raw, &self.request)
                        {
                            return Err(InputProblem::UnnamedJsonLines.in_file(path));
                        }
                        if *format == Format::JsonLines {
                            block.decoded.shape = Shape::JsonLines;
                            search.advance(first_line.and(Some(block)), path, &self.request)?;
                        }
                        if first_line.is_some() {
                            // The writer of a short block may be waiting for its answer. If the
                            // block is bad, the run must end before another thread waits for more.
                            if self.request.added_fields.is_some()
                                && block.raw.len() < SHORT_BLOCK_BYTES
                            {
                                block.decode(&self.request)?;
                            }
                            return Ok(Some(()));
                        }
                    }
                    OpenSource::Table(rows) => rows.read(block, &self.request)?,
                    OpenSource::Parquet(rows, file) => {
                        let read = rows.read(block, &self.request, self.runtime);
                        file.as_ref().map_or(Ok(()), SteadyFile::check).and(read)?;
                    }
                }
                // A table without rows still has columns to be copied.
                let is_table = !matches!(open, OpenSource::Lines(..));
                if !block.decoded.is_empty() || (is_first && is_table && self.request.keeps.own) {
                    return Ok(Some(()));
                }
            }
            self.small_files.fetch(self.sources.as_slice(), self.request.options, self.runtime)?;
            if self.joins_files && self.join_small_files(block) {
                return Ok(Some(()));
            }
            let fetched = self.small_files.take();
            let Some(source) = self.sources.next() else { return Ok(None) };
            (self.current, is_first) = (Some(self.open(source, fetched)?), true);
            self.assumes_text = !self.takes_lines
                && self.request.options.format.is_none()
                && source.path().is_some_and(|path| Format::named_by(path).is_none());
        }
    }

    /// Fills the block with the next few files, if they are small and plain and have any lines.
    fn join_small_files(&mut self, block: &mut Block) -> bool {
        let count = self.small_files.take_plain(&mut block.raw, self.runtime);
        let (joined, rest) = self.sources.as_slice().split_at(count);
        (self.sources, self.current) = (rest.iter(), None);
        if let Some(first) = joined.first() {
            first.name().clone_into(&mut block.path);
        }
        (block.format, block.first_line, block.decoded.shape) = (Format::Text, 1, Shape::Text);
        !block.raw.is_empty()
    }

    fn open(
        &self,
        source: &'a Source,
        mut fetched: Option<Vec<u8>>,
    ) -> Result<(&'a Path, Format, OpenSource)> {
        let (options, name) = (self.request.options, source.name());
        let (format, compression) = (options.format_of(source), options.compression_of(source));
        let format = if self.takes_lines { Format::Text } else { format };
        let length = fetched.as_ref().map(Vec::len).filter(|_| compression == Compression::None);
        let mut bytes = || {
            let stream = match fetched.take() {
                Some(bytes) => source.stream(Box::new(Cursor::new(bytes)), self.runtime),
                None => source.open(self.runtime)?,
            };
            if self.sniffs_compression {
                stream.decompressed_by_content()
            } else {
                stream.decompressed(compression)
            }
        };
        // Only a file has a byte-order mark. In a string, U+FEFF is a character wherever it is.
        let mut text = || match source.path() {
            Some(_) => bytes()?.decoded(options.encoding),
            None => bytes(),
        };
        let open = match (format, source) {
            (Format::Text | Format::JsonLines, _) => {
                let lines = Lines::new(text()?).expecting(length);
                OpenSource::Lines(Box::new(lines), FieldSearch::default())
            }
            (Format::Csv | Format::Tsv, _) => {
                OpenSource::Table(Box::new(TableRows::open(text()?, format, &self.request)?))
            }
            (Format::Parquet, Source::File(path, version))
                if compression == Compression::None && source.size().is_some() =>
            {
                let steady = SteadyFile::open(path, *version)?;
                let file = steady.file.try_clone().map_err(Error::io("read", path))?;
                let rows = ParquetRows::open(file, false, name, &self.request);
                OpenSource::Parquet(Box::new(steady.check().and(rows)?), Some(steady))
            }
            (Format::Parquet, _) => {
                let file = bytes()?.spooled()?;
                let rows = ParquetRows::open(file, true, name, &self.request)?;
                OpenSource::Parquet(Box::new(rows), None)
            }
        };
        Ok((name, format, open))
    }
}

fn read_whole(lines: &mut Lines, block: &mut Block) -> Result<()> {
    let mut more = Vec::new();
    block.first_line = 1;
    lines.read(&mut block.raw)?;
    while lines.read(&mut more)?.is_some() {
        block.raw.extend_from_slice(&more);
        if block.raw.len() > MAX_LINE_BYTES {
            return Err(InputProblem::DocumentTooLong(MAX_LINE_BYTES).in_file(&block.path));
        }
    }
    Ok(())
}
