//! A stretch of the input that is read in order: a file, a row group, or a run of small files.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use super::content::{check_is_no_table, check_is_text};
use super::omissions::is_damage;
use super::open::OpenSource;
use super::{BLOCK_BYTES, Block, Compression, Encoding, Format, Reader, Shape, Source};
use crate::Result;

pub(super) const SHORT_BLOCK_BYTES: usize = 32 << 10;

/// Opening a file of this size costs about as much as the work on its text.
const SMALL_FILE_BYTES: u64 = 32 << 10;
/// Fewer files are not worth joining.
const LEAST_FILES: usize = 16;
const MOST_FILES_PER_LANE: usize = 64;

#[derive(Default)]
pub(super) struct Lane<'a> {
    /// The files that are still to be opened, and the one before them.
    pub(super) files: Range<usize>,
    open: Option<Box<OpenSource<'a>>>,
    /// The bytes of the next file, if they were fetched and could not be joined.
    fetched: Option<Vec<u8>>,
    /// A block that has been looked at, and is still to be given.
    peeked: Option<Box<Block>>,
    /// Of the open file, before the next block.
    records: u64,
    /// Whether another lane reads a part of the open file.
    is_shared: bool,
}

/// Cuts what is left to read into lanes, given the size of every file. Only small ones share a lane.
pub(super) fn lanes_of<'a>(
    mut rest: Lane<'a>,
    peeked: Option<Box<Block>>,
    sizes: &[Option<u64>],
) -> Vec<Lane<'a>> {
    let (files, mut room) = (rest.files.clone(), 0);
    (rest.files.end, rest.fetched, rest.peeked) = (files.start, None, peeked);
    let mut lanes = Vec::from_iter((files.start > 0).then_some(rest));
    for file in files {
        let size = small_size(file, sizes);
        match (lanes.last_mut(), size) {
            (Some(lane), Some(size)) if size < room && lane.files.len() < MOST_FILES_PER_LANE => {
                lane.files.end += 1;
                room -= size;
            }
            _ => {
                lanes.push(Lane::of(file..file + 1));
                room = size.map_or(0, |size| BLOCK_BYTES as u64 / 2 - size);
            }
        }
    }
    lanes
}

fn small_size(file: usize, sizes: &[Option<u64>]) -> Option<u64> {
    sizes[file].filter(|&size| size <= SMALL_FILE_BYTES && sizes.len() >= LEAST_FILES)
}

impl<'a> Lane<'a> {
    pub(super) fn of(files: Range<usize>) -> Self {
        Self { files, ..Self::default() }
    }

    /// Hands the later row groups of a file that has a lane to itself to another lane.
    pub(super) fn split(&mut self, reader: &Reader<'a>) -> Result<Option<Self>> {
        if self.files.len() == 1 && small_size(self.files.start, &reader.sizes).is_none() {
            self.open_next(reader)?;
        }
        let open = self.open.as_mut().filter(|_| self.files.is_empty());
        let Some((rest, records)) = open.and_then(|open| open.split_off()) else { return Ok(None) };
        self.is_shared = true;
        let (files, open) = (self.files.clone(), Some(Box::new(rest)));
        Ok(Some(Self { open, records, is_shared: true, ..Self::of(files) }))
    }

    /// Replaces `block` by the next one, and says whether there is one.
    pub(super) fn read(&mut self, block: &mut Block, reader: &Reader<'a>) -> Result<bool> {
        if let Some(peeked) = self.peeked.take() {
            *block = *peeked;
            return Ok(true);
        }
        loop {
            if let Some(open) = &mut self.open {
                match open.read(block, &reader.request) {
                    Ok(true) => return self.number(block, reader).map(|()| true),
                    Ok(false) => {}
                    Err(error) => self.pass_over(error, reader)?,
                }
                self.open = None;
            }
            if reader.joins_files && self.join_small_files(block, reader) {
                return Ok(true);
            }
            if self.files.is_empty() {
                return Ok(false);
            }
            self.open_next(reader)?;
        }
    }

    fn number(&mut self, block: &mut Block, reader: &Reader) -> Result<()> {
        (block.file, block.first_record) = (self.files.start - 1, self.records);
        if reader.request.added_fields.is_some() {
            // The writer of a short block may be waiting for its answer. If the block is bad, the
            // run must end before another thread waits for more.
            if reader.sizes[block.file].is_none() && block.raw.len() < SHORT_BLOCK_BYTES {
                block.decode(&reader.request)?;
            }
            self.records += block.count_records();
        }
        Ok(())
    }

    fn open_next(&mut self, reader: &Reader<'a>) -> Result<()> {
        let fetched = self.fetched.take().or_else(|| self.fetch(reader));
        let source = &reader.input.sources[self.files.start];
        (self.files.start, self.records) = (self.files.start + 1, 0);
        match OpenSource::open(source, fetched, &reader.request, reader.manner, reader.runtime) {
            Ok(open) => self.open = Some(Box::new(open)),
            Err(error) => self.pass_over(error, reader)?,
        }
        Ok(())
    }

    /// Leaves out the rest of a file that is cut short or damaged, if the user allows that. A gap
    /// between row groups would put the records after it out of step with their numbers.
    fn pass_over(&self, error: crate::Error, reader: &Reader) -> Result<()> {
        let file = self.files.start - 1;
        let is_file = reader.input.sources[file].path().is_some();
        if !(reader.passes_damage && is_file && !self.is_shared && is_damage(&error)) {
            return Err(error);
        }
        reader.omissions.add_damage(file, &error);
        Ok(())
    }

    /// The next file's bytes, if it is small. One that cannot be read gives its error when it is
    /// opened in the usual way.
    fn fetch(&self, reader: &Reader) -> Option<Vec<u8>> {
        let index = self.files.clone().next()?;
        let size = small_size(index, &reader.sizes)?;
        let Source::File(path, version) = &reader.input.sources[index] else { return None };
        let (file, mut bytes) = (File::open(path).ok()?, Vec::with_capacity(size as usize + 1));
        (&file).take(size + 1).read_to_end(&mut bytes).ok()?;
        version.map_or(Ok(()), |version| version.check(file.metadata(), path)).ok()?;
        (bytes.len() as u64 == size).then_some(bytes)
    }

    /// Fills the block with the next files that are small and plain, if those have any lines.
    fn join_small_files(&mut self, block: &mut Block, reader: &Reader) -> bool {
        let (first, mut is_empty) = (self.files.start, true);
        while let Some(bytes) = self.fetched.take().or_else(|| self.fetch(reader)) {
            if !is_plain(&bytes, &reader.input.sources[self.files.start], reader) {
                self.fetched = Some(bytes);
                break;
            }
            if is_empty {
                block.raw.clear();
            }
            block.raw.extend(&bytes);
            block.raw.extend(bytes.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            is_empty &= bytes.is_empty();
            self.files.start += 1;
        }
        if !is_empty {
            reader.runtime.advance(reader.sizes[first..self.files.start].iter().flatten().sum());
            block.decoded.clear();
            reader.input.sources[first].name().clone_into(&mut block.path);
            (block.file, block.first_record, block.first_line) = (first, 0, 1);
            (block.format, block.decoded.shape) = (Format::Text, Shape::Text);
            (block.encoding, block.is_decoded) = (Encoding::default(), false);
        }
        !is_empty
    }
}

/// Whether a file is lines of text as it stands, with nothing to convert or to refuse.
fn is_plain(bytes: &[u8], source: &Source, reader: &Reader) -> bool {
    let options = reader.request.options;
    options.format_of(source) == Format::Text
        && options.compression_of(source) == Compression::None
        && options.encoding == Encoding::default()
        && check_is_text(bytes, options).and(check_is_no_table(bytes, options)).is_ok()
        && simdutf8::basic::from_utf8(bytes).is_ok_and(|text| {
            // It may have a byte-order mark, be JSON, or have the line ends of old Macs.
            !text.trim_ascii_start().starts_with(['\u{feff}', '{'])
                && (text.contains('\n') || !text.contains('\r'))
        })
}
