//! Keeps two writers that each extend one file from losing each other's work.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::FileProblem;
use super::Output;
use super::container::TRAILER_BYTES;
use super::output::WRITE_BYTES;
use crate::{Result, Runtime};

/// We hold a lock only to rename a file. One that lasts longer is another program's, such as that
/// of a `flock` which runs us.
const PATIENCE: Duration = Duration::from_secs(5);

/// The end of one of our files, which has a checksum of all of it.
type Trailer = [u8; TRAILER_BYTES];

/// By a hash of the full path, which need not be text.
type Files = BTreeMap<u64, Trailer>;

/// The files that something was read from or saved to, each as it was then.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lineage {
    own: Mutex<Files>,
    /// Those of what it is an extension of.
    inherited: Files,
}

impl Lineage {
    /// Says that the file at `path`, which has these bytes or ends with them, holds it.
    pub(crate) fn note(&self, path: &Path, bytes: &[u8]) {
        let file = path.canonicalize().ok().as_deref().map(key_of).zip(bytes.last_chunk().copied());
        self.own.lock().unwrap().extend(file);
    }

    /// That of an extension of it.
    pub(crate) fn extended(&self) -> Self {
        let mut inherited = self.inherited.clone();
        inherited.extend(self.own.lock().unwrap().clone());
        Self { own: Mutex::default(), inherited }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it is plain data")
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// Writes a container, unless that would undo a change to a file that this is an extension of.
    pub(crate) fn save(
        &self,
        mut output: Output,
        pieces: &[Cow<[u8]>],
        runtime: &Runtime,
    ) -> Result<()> {
        let (name, size) =
            (output.name().to_owned(), pieces.iter().map(|it| it.len() as u64).sum());
        let copy = |(): &mut (), chunk: &[u8], bytes: &mut Vec<u8>| {
            bytes.extend_from_slice(chunk);
            Ok(())
        };
        let chunks = pieces.iter().flat_map(|piece| piece.chunks(WRITE_BYTES / 4));
        // Each thread first faults in a few buffers, so it needs many writes to pay for itself.
        output.write_each(chunks, copy, &runtime.fitting(size, 8 * WRITE_BYTES as u64))?;
        let path = output.file_path().map(Path::to_owned);
        output.finish_after(|path| {
            let Some(inherited) = self.inherited.get(&key_of(path)) else { return Ok(None) };
            let expected = *self.own.lock().unwrap().get(&key_of(path)).unwrap_or(inherited);
            // It is read by its name, since the file that was locked may have been replaced.
            let (lock, found) = (locked(path), trailer_of(path));
            match found.is_none_or(|found| found == expected) {
                true => Ok(lock),
                false => Err(FileProblem::Overtaken.in_file(&name)),
            }
        })?;
        path.zip(pieces.last()).inspect(|(path, end)| self.note(path, end));
        Ok(())
    }
}

fn key_of(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_encoded_bytes())
}

/// The file, locked if its file system has locks. NFS locks only what is open for writing.
fn locked(path: &Path) -> Option<File> {
    let file = File::options().write(true).open(path).or_else(|_| File::open(path)).ok()?;
    let start = Instant::now();
    // On Windows a lock would keep readers out.
    let is_taken = || cfg!(unix) && matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    while is_taken() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(file)
}

fn trailer_of(path: &Path) -> Option<Trailer> {
    let (mut file, mut trailer) = (File::open(path).ok()?, [0; TRAILER_BYTES]);
    file.seek(SeekFrom::End(-(TRAILER_BYTES as i64))).ok()?;
    file.read_exact(&mut trailer).ok().map(|()| trailer)
}
