//! Lets all threads write one file, so that its size is no serial step.

use std::collections::VecDeque;
use std::io::{Seek, SeekFrom};
use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use positioned_io::{RandomAccessFile, WriteAt};

use super::output::{Output, Target, WRITE_BYTES, write_behind};
use crate::input::Compression;
use crate::{Error, Result, Runtime};

/// A thread takes about as long to start as it does to free one worker's memory.
const THINGS_PER_THREAD: u64 = 3;

/// A buffer and the part of it that is meant.
type Piece = (Arc<Vec<u8>>, Range<usize>);

/// Bytes that have their place in a file, but are not there yet.
#[derive(Default)]
struct Backlog {
    pieces: VecDeque<Piece>,
    /// Where in the file they belong.
    place: Range<u64>,
    spare: Vec<Vec<u8>>,
}

impl Backlog {
    /// Takes the buffer itself.
    fn push(&mut self, bytes: &mut Vec<u8>) {
        let range = 0..bytes.len();
        self.place.end += bytes.len() as u64;
        self.pieces.push_back((Arc::new(take(bytes)), range));
    }

    /// The offset and the pieces of the next whole write, if that much is waiting.
    fn pop(&mut self) -> Option<(u64, Vec<Piece>)> {
        let (offset, mut lacking, mut pieces) = (self.place.start, WRITE_BYTES, Vec::new());
        self.place.start = Some(offset + lacking as u64).filter(|&end| end <= self.place.end)?;
        while lacking > 0 {
            let (buffer, Range { start, end }) = self.pieces.pop_front()?;
            let cut = end.min(start + lacking);
            if cut < end {
                self.pieces.push_front((buffer.clone(), cut..end));
            }
            pieces.push((buffer, start..cut));
            lacking -= cut - start;
        }
        Some((offset, pieces))
    }
}

impl Runtime {
    /// Hands the bytes that `work` appends for each task to `write`, in order, and returns what
    /// else it gave.
    #[track_caller]
    pub(crate) fn write_each<S: Default + Send, T, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut Vec<u8>) -> Result<R> + Sync,
        mut write: impl FnMut(&mut Vec<u8>) -> Result<()> + Send,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        let work = |state: &mut S, task, (bytes, result): &mut (Vec<u8>, Option<R>)| {
            bytes.clear();
            work(state, task, bytes).map(|given| *result = Some(given))
        };
        let states = self.for_each(tasks, work, |(bytes, result)| {
            results.extend(result.take());
            write(bytes)
        })?;
        self.free(states).map(|()| results)
    }

    /// Drops things on all threads. Giving memory back costs about as much as a short task.
    #[track_caller]
    pub(crate) fn free<T: Send>(&self, things: Vec<T>) -> Result<()> {
        self.fitting(things.len() as u64, THINGS_PER_THREAD).map(things, |_| Ok(())).map(drop)
    }
}

impl Output {
    /// Writes the bytes that `work` appends for each task, in order, and returns what else it gave.
    /// A plain file is written by all the threads, each at its own offset.
    #[track_caller]
    pub(crate) fn write_each<S: Default + Send, T, R: Send>(
        &mut self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut Vec<u8>) -> Result<R> + Sync,
        runtime: &Runtime,
    ) -> Result<Vec<R>> {
        let name = self.name().to_owned();
        let (Target::File { draft, buffer, written, cached, .. }, Compression::None) =
            (&mut self.target, self.compression)
        else {
            return runtime.write_each(tasks, work, |bytes| self.write(bytes));
        };
        let failed = Error::io("write", &name);
        let file = draft.file.try_clone().and_then(RandomAccessFile::try_new).map_err(&failed)?;
        let backlog = Mutex::new(Backlog { place: *written..*written, ..Backlog::default() });
        let backlog = || backlog.lock().unwrap();
        let pop = || backlog().pop();
        let write = |(offset, pieces): (u64, Vec<Piece>), joined: &mut Vec<u8>| {
            joined.clear();
            for (buffer, range) in pieces {
                joined.extend_from_slice(&buffer[range]);
                backlog().spare.extend(Arc::into_inner(buffer));
            }
            (&file).write_all_at(offset, joined).map_err(&failed)?;
            write_behind(&draft.file, offset + WRITE_BYTES as u64, *cached);
            Ok(())
        };

        backlog().push(buffer);
        let catch_up_and_work = |state: &mut S, task, bytes: &mut Vec<u8>| {
            *bytes = backlog().spare.pop().unwrap_or_default();
            std::iter::from_fn(pop).try_for_each(|next| write(next, bytes))?;
            bytes.clear();
            work(state, task, bytes)
        };
        let results = runtime.write_each(tasks, catch_up_and_work, |bytes| {
            backlog().push(bytes);
            Ok(())
        })?;
        let used =
            runtime.unordered(std::iter::from_fn(pop), |joined, next| write(next, joined))?;

        let Backlog { pieces, place, mut spare } = take(&mut *backlog());
        spare.extend(used);
        runtime.free(spare)?;
        pieces.into_iter().for_each(|(bytes, range)| buffer.extend_from_slice(&bytes[range]));
        *written = draft.file.seek(SeekFrom::Start(place.start)).map_err(&failed)?;
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn pieces_of_any_size_land_in_order_between_plain_writes() {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), StdRng::seed_from_u64(1));
        let sizes = [0, 1, 999, WRITE_BYTES - 1, WRITE_BYTES, 2 * WRITE_BYTES + 7];
        for threads in [1, 2, 32] {
            let pieces = Vec::from_iter((0..24).map(|n| vec![n; *sizes.choose(&mut rng).unwrap()]));
            let runtime = Runtime { threads: threads.try_into().ok(), ..Runtime::default() };
            let path = folder.path().join("file");
            let mut output = Output::create(&path, []).unwrap();
            output.write(b"first").unwrap();
            let copy = |(): &mut (), piece: &Vec<u8>, bytes: &mut Vec<u8>| {
                bytes.extend_from_slice(piece);
                Ok(piece.len())
            };
            let lengths = output.write_each(&pieces, copy, &runtime).unwrap();
            output.write(b"last").unwrap();
            output.finish().unwrap();
            assert!(lengths.into_iter().eq(pieces.iter().map(Vec::len)));
            let expected = [&b"first"[..], &pieces.concat(), b"last"].concat();
            assert!(std::fs::read(path).unwrap() == expected);
        }
    }
}
