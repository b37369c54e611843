//! Working storage that lives in memory up to a budget, and on disk beyond it.
//!
//! Algorithms write [`Tape`]s and read them back, and never learn where the pages were. The file
//! has no name, so nothing is left behind however the process ends. A tape can also be one that
//! other processes wrote, and lie in their [bundles](super::bundle).

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use bytes::Bytes;
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};

use super::FileProblem;
use super::frames::{Frame, Frames, ZONES};
use crate::{Error, Problem, Result};

#[derive(Clone)]
pub(crate) struct Scratch(Arc<Shared>);

struct Shared {
    page_bytes: usize,
    folder: PathBuf,
    file: OnceLock<RandomAccessFile>,
    pages: Mutex<Pages>,
}

struct Pages {
    frames: Frames,
    budget: u64,
    /// The offsets in the file that can be used again.
    free_offsets: Vec<u64>,
    file_length: u64,
}

type Pool<'a> = MutexGuard<'a, Pages>;

enum Page {
    Memory(Frame),
    Disk { offset: u64 },
}

impl Scratch {
    /// Storage for a job with `memory` bytes in all, of which it may hold `budget`.
    pub(crate) fn new(folder: PathBuf, memory: u64, budget: u64) -> Self {
        // Each open tape holds a page, and thousands can be open.
        let page_bytes = (memory >> 15).next_power_of_two().clamp(4 << 10, 32 << 10) as usize;
        let frames = Frames::new(page_bytes);
        let pages = Mutex::new(Pages { frames, budget, free_offsets: Vec::new(), file_length: 0 });
        Self(Arc::new(Shared { page_bytes, folder, file: OnceLock::new(), pages }))
    }

    /// Sets the budget, out of which `open_tapes` tapes will be written at once.
    pub(crate) fn set_budget(&self, budget: u64, open_tapes: usize) {
        self.pages().budget = budget.saturating_sub((open_tapes * self.0.page_bytes) as u64);
    }

    /// The most disk space that was in use at once.
    pub(crate) fn peak_disk_bytes(&self) -> u64 {
        self.pages().file_length
    }

    pub(crate) fn tape(&self) -> Tape {
        self.tape_in(0)
    }

    fn tape_in(&self, zone: usize) -> Tape {
        Tape {
            scratch: self.clone(),
            zone,
            pages: RwLock::default(),
            stored: Vec::new(),
            length: 0,
        }
    }

    /// Tapes whose pages lie near those of their neighbours, for [`Tape::discard`].
    pub(crate) fn tapes(&self, count: usize) -> Vec<Tape> {
        (0..count).map(|index| self.tape_in(index * ZONES / count)).collect()
    }

    /// Tapes that several threads write to.
    pub(crate) fn shared_tapes(&self, count: usize) -> Vec<Mutex<Tape>> {
        self.tapes(count).into_iter().map(Mutex::new).collect()
    }

    fn pages(&self) -> Pool<'_> {
        self.0.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error + '_ {
        |cause| {
            let remedied =
                io::Error::new(cause.kind(), Problem::from(FileProblem::NoScratch(cause)));
            Error::io("use scratch space in", &self.0.folder)(remedied)
        }
    }

    /// Moves a page that is no longer being written to disk, if memory is over budget.
    /// Other threads have the pool meanwhile.
    fn settle<'a>(&'a self, page: &mut Page, mut pages: Pool<'a>) -> io::Result<Pool<'a>> {
        let Page::Memory(frame) = page else { return Ok(pages) };
        if pages.frames.bytes_in_use() <= pages.budget {
            return Ok(pages);
        }
        if self.0.file.get().is_none() {
            let file = RandomAccessFile::try_new(tempfile::tempfile_in(&self.0.folder)?)?;
            self.0.file.get_or_init(|| file);
        }
        let offset = pages.free_offsets.pop().unwrap_or(pages.file_length);
        pages.file_length = pages.file_length.max(offset + frame.len() as u64);
        drop(pages);
        self.file().write_all_at(offset, frame)?;
        let mut pages = self.pages();
        pages.release(std::mem::replace(page, Page::Disk { offset }));
        Ok(pages)
    }

    fn file(&self) -> &RandomAccessFile {
        self.0.file.get().expect("the file is made before the first page goes to it")
    }
}

impl Pages {
    fn take(&mut self, zone: usize) -> Result<Page> {
        let frame = self.frames.take(zone, self.budget);
        frame.map(Page::Memory).map_err(Error::io("allocate", "memory".as_ref()))
    }

    fn release(&mut self, page: Page) {
        match page {
            Page::Memory(frame) => self.frames.give_back(frame),
            Page::Disk { offset } if self.free_offsets.try_reserve(1).is_ok() => {
                self.free_offsets.push(offset);
            }
            Page::Disk { .. } => {}
        }
    }
}

/// Bytes that are appended, then read from the front any number of times.
pub(crate) struct Tape {
    scratch: Scratch,
    zone: usize,
    pages: RwLock<Vec<Page>>,
    /// In place of pages: pieces of named files, each with its place on the tape.
    stored: Vec<(u64, Bytes)>,
    length: u64,
}

impl Tape {
    pub(crate) fn len(&self) -> u64 {
        self.length
    }

    pub(crate) fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        let (scratch, pages) = (&self.scratch, self.pages.get_mut().unwrap());
        while !bytes.is_empty() {
            let used = (self.length % scratch.0.page_bytes as u64) as usize;
            if used == 0 {
                // One visit to the pool serves both the full page and the new one.
                let mut pool = scratch.pages();
                if let Some(full) = pages.last_mut() {
                    pool = scratch.settle(full, pool).map_err(scratch.failed())?;
                }
                let page = pool.take(self.zone)?;
                drop(pool);
                pages.push(page);
            }
            let page = pages.last_mut().expect("a page was just added");
            let (part, rest) = bytes.split_at(bytes.len().min(scratch.0.page_bytes - used));
            match page {
                Page::Memory(frame) => frame[used..used + part.len()].copy_from_slice(part),
                Page::Disk { offset } => {
                    scratch
                        .file()
                        .write_all_at(*offset + used as u64, part)
                        .map_err(scratch.failed())?;
                }
            }
            self.length += part.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    /// Appends bytes where they lie. A tape is either made of such pieces or written to.
    pub(super) fn append_stored(&mut self, piece: Bytes) {
        let is_unwritten = self.pages.get_mut().unwrap().is_empty();
        assert!(is_unwritten, "a tape that was written to takes no stored piece");
        let start = self.length;
        self.length += piece.len() as u64;
        self.stored.push((start, piece));
    }

    /// Says that writing is over, so that the last page need not stay in memory.
    pub(crate) fn close(&mut self) -> Result<()> {
        let Some(last) = self.pages.get_mut().unwrap().last_mut() else { return Ok(()) };
        self.scratch.settle(last, self.scratch.pages()).map(drop).map_err(self.scratch.failed())
    }

    /// Closes tapes that threads have shared.
    pub(crate) fn close_all(tapes: Vec<Mutex<Self>>) -> Result<Vec<Self>> {
        let tapes = tapes.into_iter().map(|tape| tape.into_inner().unwrap());
        tapes.map(|mut tape| tape.close().map(|()| tape)).collect()
    }

    /// Makes it empty.
    pub(crate) fn clear(&mut self) {
        *self = self.scratch.tape_in(self.zone);
    }

    /// Says that it will not be read again, and that no more tapes will be written, so its memory
    /// can go back to the system.
    pub(crate) fn discard(&self) {
        let unused = self.release_pages().frames.take_unused();
        // Other threads can have the pool while the system takes these.
        drop(unused);
    }

    fn release_pages(&self) -> Pool<'_> {
        let mut own = self.pages.write().unwrap_or_else(PoisonError::into_inner);
        let mut pages = self.scratch.pages();
        // The list goes too: it may be all that keeps a thread's heap from being given back.
        std::mem::take(&mut *own).into_iter().for_each(|page| pages.release(page));
        pages
    }

    pub(crate) fn reader(&self) -> TapeReader<'_> {
        TapeReader { tape: self, position: 0, fetched: Vec::new(), fetched_page: usize::MAX }
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        drop(self.release_pages());
    }
}

pub(crate) struct TapeReader<'a> {
    tape: &'a Tape,
    position: u64,
    /// The latest page that came from disk, so that small reads are not a system call each.
    fetched: Vec<u8>,
    fetched_page: usize,
}

impl TapeReader<'_> {
    pub(crate) fn remaining(&self) -> u64 {
        self.tape.length - self.position
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    pub(crate) fn seek(&mut self, position: u64) {
        self.position = position;
    }

    pub(crate) fn skip(&mut self, count: usize) {
        self.position += count as u64;
    }

    /// Fills `bytes`, which the tape must have enough left for.
    pub(crate) fn read(&mut self, mut bytes: &mut [u8]) -> Result<()> {
        assert!(bytes.len() as u64 <= self.remaining(), "read past the end of a tape");
        if !self.tape.stored.is_empty() {
            self.read_stored(bytes);
            return Ok(());
        }
        let (scratch, pages) = (&self.tape.scratch, self.tape.pages.read().unwrap());
        let page_bytes = scratch.0.page_bytes as u64;
        while !bytes.is_empty() {
            let start = (self.position % page_bytes) as usize;
            let (part, rest) = bytes.split_at_mut(bytes.len().min(page_bytes as usize - start));
            let page = (self.position / page_bytes) as usize;
            let contents = match &pages[page] {
                Page::Memory(frame) => &**frame,
                Page::Disk { offset } => {
                    if self.fetched_page != page {
                        self.fetched.resize(page_bytes as usize, 0);
                        scratch
                            .file()
                            .read_exact_at(*offset, &mut self.fetched)
                            .map_err(scratch.failed())?;
                        self.fetched_page = page;
                    }
                    &self.fetched
                }
            };
            part.copy_from_slice(&contents[start..start + part.len()]);
            self.position += part.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    fn read_stored(&mut self, mut bytes: &mut [u8]) {
        let pieces = &self.tape.stored;
        let first = pieces.partition_point(|(start, _)| *start <= self.position) - 1;
        for (start, piece) in &pieces[first..] {
            let rest = &piece[(self.position - start) as usize..];
            let part = bytes.split_off_mut(..bytes.len().min(rest.len())).expect("it is in range");
            part.copy_from_slice(&rest[..part.len()]);
            self.position += part.len() as u64;
            if bytes.is_empty() {
                return;
            }
        }
    }
}
