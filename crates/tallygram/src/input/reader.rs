//! Goes through the files of an input block by block, several at once where that is faster.

use std::sync::Mutex;

use super::lane::{Lane, lanes_of};
use super::omissions::{Omissions, Omitted};
use super::open::Manner;
use super::{BLOCK_BYTES, Block, Compression, Format, Input, Keeps, Request, Skipped, Source};
use crate::runtime::{Overlap, Place, Step};
use crate::{Result, Runtime, Unit};

/// More files are not open at once, so that their shards too stay within `ulimit -n`.
const MOST_OPEN: usize = 64;
/// About what a decompressor or a row group takes.
const LANE_BYTES: u64 = 32 << 20;
/// How far files are read ahead of their turn, over the square of the threads: more threads need
/// more files open, and each must get further to be of use.
const AHEAD_BYTES: u64 = 4 << 20;
/// One file of bzip2 keeps about so many threads busy.
const THREADS_PER_BZIP2: usize = 8;

pub(crate) struct Reader<'a> {
    pub(super) input: &'a Input,
    pub(super) runtime: &'a Runtime,
    pub(super) request: Request<'a>,
    pub(super) manner: Manner,
    /// Of each file. A pipe has none.
    pub(super) sizes: Vec<Option<u64>>,
    /// Whether small text files may share a block, which then has the path of the first.
    pub(super) joins_files: bool,
    pub(super) omissions: Omissions,
    /// Whether it tells the user what it has left out.
    pub(super) notes: bool,
    /// Whether `skip_invalid` lets it go on after a damaged file, whose lines are then unnumbered.
    pub(super) passes_damage: bool,
    decodes: bool,
    /// All that is left to read. The lock is never taken: it lets threads share the reader.
    rest: Mutex<Lane<'a>>,
    block: Block,
}

/// What is finished of a file: each block's result, and then the file.
pub(crate) enum Turn<'a, R> {
    Block(&'a mut R),
    End(Omitted),
}

impl<'a> Reader<'a> {
    /// Starts to read the input's text, as the stage of progress with the given name.
    pub(crate) fn new(input: &'a Input, runtime: &'a Runtime, stage: &'static str) -> Self {
        input.note_left_out(runtime);
        let sizes = input.for_each_source(runtime, Source::size);
        runtime.start(stage, sizes.iter().copied().sum(), Unit::Bytes);
        Self {
            input,
            runtime,
            request: Request::new(&input.options),
            manner: Manner { sniffs_compression: input.sniffs_compression, ..Manner::default() },
            joins_files: !input.sniffs_compression,
            omissions: Omissions::default(),
            notes: true,
            passes_damage: input.options.skip_invalid,
            decodes: true,
            rest: Mutex::new(Lane::of(0..sizes.len())),
            block: Block::default(),
            sizes,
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

    /// Makes records know their ids, which are in the given field, and their files.
    pub(crate) fn with_ids(mut self, field: Option<&'a str>) -> Self {
        self.request.id_field = field;
        self.keeping_files_apart()
    }

    /// Makes each text file one block, even if it is empty.
    pub(crate) fn with_whole_files(mut self, takes_whole_files: bool) -> Self {
        self.manner.takes_whole_files = takes_whole_files;
        self.keeping_files_apart()
    }

    /// Keeps small text files from sharing a block, for a job that names files or lines.
    pub(crate) fn keeping_files_apart(self) -> Self {
        Self { joins_files: false, ..self }
    }

    /// Leaves the blocks [undecoded](Block::undecoded), if that is asked for.
    pub(crate) fn undecoded(self, is_undecoded: bool) -> Self {
        Self { decodes: !is_undecoded, ..self }
    }

    /// The next block, read and decoded on this thread.
    pub(crate) fn next(&mut self) -> Result<Option<&Block>> {
        let mut block = std::mem::take(&mut self.block);
        if self.read(&mut block)?.is_none() {
            self.give_notes();
            return Ok(None);
        }
        self.decode(&mut block)?;
        self.block = block;
        Ok(Some(&self.block))
    }

    /// The block that [`next`](Self::next) gave last.
    pub(crate) fn current(&self) -> &Block {
        &self.block
    }

    /// The next block, which is still to be read.
    pub(crate) fn peek(&mut self) -> Result<Option<&Block>> {
        let mut block = Box::default();
        if self.read(&mut block)?.is_some() {
            block.decode(&self.request)?;
            self.rest().peeked = Some(block);
        }
        Ok(self.rest().peeked.as_deref())
    }

    pub(crate) fn request(&self) -> Request<'a> {
        self.request
    }

    pub(crate) fn read(&mut self, block: &mut Block) -> Result<Option<()>> {
        self.runtime.check_interrupted()?;
        let mut rest = std::mem::take(self.rest());
        let has_block = rest.read(block, self)?;
        *self.rest() = rest;
        Ok(has_block.then_some(()))
    }

    /// Runs `work` on each block, on all threads and in any order, and then `finish` in the blocks'
    /// order. States and results are reused, as in [`Runtime::pipeline`].
    #[track_caller]
    pub(crate) fn for_each_block<S: Default + Send, R: Default + Send>(
        self,
        work: impl Fn(&mut S, &Block, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Skipped> {
        self.fold_blocks(work, finish).map(|(_, skipped)| skipped)
    }

    /// As [`for_each_block`](Self::for_each_block), and returns the threads' states.
    #[track_caller]
    pub(crate) fn fold_blocks<S: Default + Send, R: Default + Send>(
        self,
        work: impl Fn(&mut S, &Block, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<(Vec<S>, Skipped)> {
        self.in_order(|state, block, result| work(state, block, result), finish)
    }

    /// As [`fold_blocks`](Self::fold_blocks), for work that has no result.
    #[track_caller]
    pub(crate) fn for_each_unordered<S: Default + Send>(
        self,
        work: impl Fn(&mut S, &mut Block) -> Result<()> + Sync,
    ) -> Result<(Vec<S>, Skipped)> {
        self.in_order(|state, block, (): &mut ()| work(state, block), |()| Ok(()))
    }

    /// As [`for_each_block`](Self::for_each_block) over some of the files, whose results are in
    /// order only within each file, unless `is_one_order`. It leaves the notes to the caller.
    #[track_caller]
    pub(crate) fn for_each_file<S: Default + Send, R: Default + Send>(
        self,
        files: &[usize],
        is_one_order: bool,
        work: impl Fn(&mut S, &Block, &mut R) -> Result<()> + Sync,
        finish: impl Fn(usize, Turn<R>) -> Result<()> + Sync,
    ) -> Result<()> {
        let reader = self.keeping_files_apart();
        let bytes = |file: usize| reader.sizes[file].unwrap_or(0);
        let all: u64 = (0..reader.sizes.len()).map(bytes).sum();
        reader.runtime.advance(all - files.iter().copied().map(bytes).sum::<u64>());
        let lanes = files.iter().map(|&file| Lane::of(file..file + 1)).collect();
        let work = |state: &mut S, block: &mut Block, result: &mut R| work(state, block, result);
        let finish = |lane: usize, result: Option<&mut R>| {
            let end = || Turn::End(reader.omissions.take(files[lane]));
            finish(files[lane], result.map_or_else(end, Turn::Block))
        };
        reader.run(lanes, is_one_order, work, finish).map(drop)
    }

    #[track_caller]
    fn in_order<S: Default + Send, R: Default + Send>(
        mut self,
        work: impl Fn(&mut S, &mut Block, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<(Vec<S>, Skipped)> {
        let (rest, finish) = (std::mem::take(self.rest()), Mutex::new(finish));
        let finish =
            |_, result: Option<&mut R>| result.map_or(Ok(()), &mut *finish.lock().unwrap());
        let states = self.run(lanes_of(rest, &self.sizes), true, work, finish)?;
        Ok((states, self.give_notes()))
    }

    #[track_caller]
    fn run<S: Default + Send, R: Default + Send>(
        &self,
        lanes: Vec<Lane<'a>>,
        is_one_order: bool,
        work: impl Fn(&mut S, &mut Block, &mut R) -> Result<()> + Sync,
        finish: impl Fn(usize, Option<&mut R>) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let take = |lane: &mut Lane<'a>, place, (block, _): &mut (Block, S)| {
            self.take(lane, place, block, std::mem::needs_drop::<R>())
        };
        let work = |(block, state): &mut (Block, S), (), result: &mut R| {
            self.decode(block).and_then(|()| work(state, block, result))
        };
        let states = self.runtime.lanes(lanes, self.overlap(is_one_order), take, work, finish)?;
        Ok(states.into_iter().map(|(_, state)| state).collect())
    }

    /// A result that owns memory is taken to grow with its block.
    fn take(
        &self,
        lane: &mut Lane<'a>,
        ((part, piece), step): Place,
        block: &mut Block,
        result_grows: bool,
    ) -> Result<Step<(), Lane<'a>>> {
        if let Some(rest) = lane.split(self)? {
            return Ok(Step::Split(rest));
        }
        if !lane.read(block, self)? {
            return Ok(Step::End);
        }
        block.order = (part as u128) << 96 | u128::from(piece) << 64 | u128::from(step) << 32;
        let bytes = match block.format {
            _ if !result_grows => 0,
            Format::Text | Format::JsonLines | Format::Csv | Format::Tsv => 2 * block.raw.len(),
            _ => 4 * BLOCK_BYTES,
        };
        Ok(Step::Task((), bytes as u64 + 256))
    }

    fn decode(&self, block: &mut Block) -> Result<()> {
        if self.decodes {
            let skipped = block.decode(&self.request)?.skipped;
            self.omissions.add(block.file, skipped);
        }
        Ok(())
    }

    fn rest(&mut self) -> &mut Lane<'a> {
        self.rest.get_mut().unwrap()
    }

    fn give_notes(&self) -> Skipped {
        self.omissions.note(self.input, self.notes.then_some(self.runtime))
    }

    /// How many files are read at once, and how far ahead.
    fn overlap(&self, is_one_order: bool) -> Overlap {
        let (options, threads) = (self.request.options, self.runtime.thread_count());
        let in_turn = Overlap { is_one_order, most_open: 1, most_ahead: 0 };
        // One program may be filling pipes one after another.
        let files = self.input.sources.iter().zip(&self.sizes);
        let Some((source, &Some(size))) = files.max_by_key(|(_, size)| size.unwrap_or(u64::MAX))
        else {
            return in_turn;
        };
        let (format, compression) = (options.format_of(source), options.compression_of(source));
        if threads == 1 || (self.sizes.len() == 1 && format != Format::Parquet) {
            return in_turn;
        }
        let lane_bytes = match (format, compression) {
            (Format::Workbook, _) => 20 * size,
            (_, Compression::Zstd) => super::compression::zstd_window(source).unwrap_or(0),
            _ => 0,
        };
        let is_split = compression == Compression::Bzip2 && size > 2 << 20;
        let useful = threads.div_ceil(if is_split { THREADS_PER_BZIP2 } else { 1 }).min(MOST_OPEN);
        let budget = self.runtime.memory_limit() / 4;
        Overlap {
            is_one_order,
            most_open: (budget / lane_bytes.max(LANE_BYTES)).clamp(1, useful as u64) as usize,
            most_ahead: budget.min(AHEAD_BYTES * (threads * threads) as u64),
        }
    }
}
