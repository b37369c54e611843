//! Goes through the files of an input block by block, several at once where that is faster.

use std::mem::take;
use std::sync::Mutex;

use super::lane::{Lane, lanes_of};
use super::omissions::Omissions;
use super::open::Manner;
use super::{BLOCK_BYTES, Block, Compression, Format, Input, Keeps, Request, Skipped, Source};
use crate::runtime::{Overlap, Place};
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
    pub(crate) omissions: Omissions,
    /// Whether it tells the user what it has left out.
    pub(crate) notes: bool,
    /// Whether `skip_invalid` lets it go on after a damaged file, whose lines are then unnumbered.
    pub(super) passes_damage: bool,
    decodes: bool,
    /// All that is left to read. The lock is never taken: it lets threads share the reader.
    rest: Mutex<Lane<'a>>,
    block: Block,
    /// Whether that block has only been looked at.
    has_peeked: bool,
    /// The files to read, each apart, and whether they are finished in one order.
    chosen: Option<(Vec<usize>, bool)>,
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
            has_peeked: false,
            chosen: None,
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

    /// Makes [`run`](Self::run) read these files only. Their results are in order within each file,
    /// and across them if `is_one_order`.
    pub(crate) fn of_files(self, files: Vec<usize>, is_one_order: bool) -> Self {
        let all: u64 = self.sizes.iter().flatten().sum();
        self.runtime.advance(all - files.iter().filter_map(|&file| self.sizes[file]).sum::<u64>());
        Self { chosen: Some((files, is_one_order)), ..self.keeping_files_apart() }
    }

    /// Leaves the blocks [undecoded](Block::undecoded), if that is asked for.
    pub(crate) fn undecoded(self, is_undecoded: bool) -> Self {
        Self { decodes: !is_undecoded, ..self }
    }

    /// The next block, read and decoded on this thread.
    pub(crate) fn next(&mut self) -> Result<Option<&Block>> {
        if self.peek()?.is_none() {
            self.give_notes();
            return Ok(None);
        }
        self.has_peeked = false;
        self.omissions.add(self.block.file, self.block.skipped());
        Ok(Some(&self.block))
    }

    /// The block that [`next`](Self::next) gave last.
    pub(crate) fn current(&self) -> &Block {
        &self.block
    }

    /// The next block, which is still to be read.
    pub(crate) fn peek(&mut self) -> Result<Option<&Block>> {
        self.runtime.check_interrupted()?;
        let (mut rest, mut block) = (take(self.rest()), take(&mut self.block));
        self.has_peeked = self.has_peeked || rest.read(&mut block, self)?;
        (*self.rest(), self.block) = (rest, block);
        if !self.has_peeked {
            return Ok(None);
        }
        self.block.decode(&self.request)?;
        Ok(Some(&self.block))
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
        let finish = Mutex::new(finish);
        self.run(
            |state, block, result| work(state, block, result),
            |_, result, _| result.map_or(Ok(()), &mut *finish.lock().unwrap()),
        )
    }

    /// As [`fold_blocks`](Self::fold_blocks), for work that has no result.
    #[track_caller]
    pub(crate) fn for_each_unordered<S: Default + Send>(
        self,
        work: impl Fn(&mut S, &mut Block) -> Result<()> + Sync,
    ) -> Result<(Vec<S>, Skipped)> {
        self.run(|state, block, (): &mut ()| work(state, block), |_, _, _| Ok(()))
    }

    /// As [`fold_blocks`](Self::fold_blocks), but `finish` gets a file's index with each of its
    /// results and then with `None`. Small files count as the first of them unless they are
    /// [chosen](Self::of_files).
    #[track_caller]
    pub(crate) fn run<S: Default + Send, R: Default + Send>(
        mut self,
        work: impl Fn(&mut S, &mut Block, &mut R) -> Result<()> + Sync,
        finish: impl Fn(usize, Option<&mut R>, &Omissions) -> Result<()> + Sync,
    ) -> Result<(Vec<S>, Skipped)> {
        let peeked = self.has_peeked.then(|| take(&mut self.block).into());
        let (lanes, is_one_order) = match self.chosen.take() {
            Some((files, is_one_order)) => {
                (files.into_iter().map(|file| Lane::of(file..file + 1)).collect(), is_one_order)
            }
            None => (lanes_of(take(self.rest()), peeked, &self.sizes), true),
        };
        let files = Vec::from_iter(lanes.iter().map(|lane| lane.files.start));
        let states = self.runtime.lanes(
            lanes,
            self.overlap(is_one_order),
            |lane| lane.split(&self),
            |lane, ((part, piece), step): Place, (block, _): &mut (Block, S)| {
                let has_block = lane.read(block, &self)?;
                block.order =
                    (part as u128) << 96 | u128::from(piece) << 64 | u128::from(step) << 32;
                Ok(has_block.then(|| ((), weight_of_result::<R>(block))))
            },
            |(block, state), (), result| {
                if self.decodes {
                    let skipped = block.decode(&self.request)?.skipped;
                    self.omissions.add(block.file, skipped);
                }
                work(state, block, result)
            },
            |lane, result| finish(files[lane], result, &self.omissions),
        )?;
        Ok((states.into_iter().map(|(_, state)| state).collect(), self.give_notes()))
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

/// About how many bytes a block's result takes. One that owns memory grows with its block.
fn weight_of_result<R>(block: &Block) -> u64 {
    let bytes = match block.format {
        _ if !std::mem::needs_drop::<R>() => 0,
        Format::Text | Format::JsonLines | Format::Csv | Format::Tsv => 2 * block.raw.len(),
        _ => 8 * BLOCK_BYTES,
    };
    bytes as u64 + 256
}
