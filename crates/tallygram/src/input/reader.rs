//! Goes through the sources of an input, block by block.

use super::open::{Manner, OpenSource};
use super::small_files::SmallFiles;
use super::{Block, Format, Input, Keeps, Request, Shape, Skipped, Source};
use crate::{Result, Runtime, Unit};

pub(super) const SHORT_BLOCK_BYTES: usize = 32 << 10;

pub(crate) struct Reader<'a> {
    sources: std::slice::Iter<'a, Source>,
    small_files: SmallFiles,
    current: Option<OpenSource<'a>>,
    request: Request<'a>,
    runtime: &'a Runtime,
    manner: Manner,
    /// Whether every file is read as plain lines, whatever its format.
    pub(super) takes_lines: bool,
    /// Whether small text files may share a block, which then has the path of the first.
    joins_files: bool,
    records_read: u64,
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
            manner: Manner { sniffs_compression: input.sniffs_compression, ..Manner::default() },
            takes_lines: false,
            joins_files: false,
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
        Self { manner: Manner { takes_whole_files, ..self.manner }, ..self }
    }

    /// Runs `work` on each decoded block, on all threads, and then `finish` in the blocks' order.
    /// States and results are reused, as in [`Runtime::pipeline`]. Small text files may share a block.
    pub(crate) fn for_each_block<S: Default + Send, R: Default + Send>(
        mut self,
        work: impl Fn(&mut S, &Block, &mut R) -> Result<()> + Sync,
        mut finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Skipped> {
        self.joins_files = !self.manner.takes_whole_files && !self.manner.sniffs_compression;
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
            self.records_read += block.count_records();
        }
        Ok(found)
    }

    fn fill(&mut self, block: &mut Block) -> Result<Option<()>> {
        loop {
            if let Some(open) = &mut self.current
                && open.read(block, &self.request)?
            {
                // The writer of a short block may be waiting for its answer. If the block is bad,
                // the run must end before another thread waits for more.
                let is_awaited = block.raw.len() < SHORT_BLOCK_BYTES
                    && !(self.manner.takes_whole_files && block.is_text());
                if self.request.added_fields.is_some() && is_awaited {
                    block.decode(&self.request)?;
                }
                return Ok(Some(()));
            }
            self.current = None;
            self.small_files.fetch(self.sources.as_slice(), self.request.options, self.runtime)?;
            if self.joins_files && self.join_small_files(block) {
                return Ok(Some(()));
            }
            let fetched = self.small_files.take();
            let Some(source) = self.sources.next() else { return Ok(None) };
            let manner = Manner { takes_lines: self.takes_lines, ..self.manner };
            self.current =
                Some(OpenSource::open(source, fetched, &self.request, manner, self.runtime)?);
        }
    }

    /// Fills the block with the next few files, if they are small and plain and have any lines.
    fn join_small_files(&mut self, block: &mut Block) -> bool {
        let count = self.small_files.take_plain(&mut block.raw, self.runtime);
        let (joined, rest) = self.sources.as_slice().split_at(count);
        self.sources = rest.iter();
        block.decoded.clear();
        block.is_decoded = false;
        if let Some(first) = joined.first() {
            first.name().clone_into(&mut block.path);
        }
        (block.format, block.first_line, block.decoded.shape) = (Format::Text, 1, Shape::Text);
        !block.raw.is_empty()
    }
}
