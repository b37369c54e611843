//! The list of a folder's finished shards, from which a killed run resumes.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::input::Skipped;
use crate::{Error, Problem, Result};

/// It is hidden, so that the folder can be an input in turn.
const NAME: &str = ".tallygram-shards";

/// A file's size, and the nanosecond of its last change.
pub(crate) type Stamp = (u64, u64);

pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some((file.len(), changed.as_nanos() as u64))
}

/// A short name for whatever is described, and for this version of the library.
pub(crate) fn fingerprint(described: impl std::fmt::Debug) -> String {
    let text = format!("{} {described:?}", env!("CARGO_PKG_VERSION"));
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text.as_bytes()))
}

/// One line of the journal. A later one for the same shard replaces it.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) shard: String,
    pub(super) settings: String,
    pub(super) input: Option<Stamp>,
    /// Of the shard in each folder.
    pub(super) outputs: Vec<Option<Stamp>>,
    pub(super) skipped: Skipped,
    pub(super) tally: serde_json::Value,
}

pub(super) struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    entries: BTreeMap<String, Entry>,
}

impl Journal {
    /// It stays locked until it is dropped, or the process ends.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
        let path = folder.join(NAME);
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            // Some network file systems have no locks.
            if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(std::io::Error::other("another run is writing to this folder"));
            }
            let mut lines = Vec::new();
            file.read_to_end(&mut lines)?;
            if lines.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok((file, lines))
        };
        let (file, lines) = open().map_err(Error::io("write", folder))?;
        // A line that a crash cut short only means that its shard is made again.
        let entries = crate::input::lines_of(&lines)
            .filter_map(|line| serde_json::from_slice::<Entry>(line).ok())
            .map(|entry| (entry.shard.clone(), entry));
        Ok(Self { entries: entries.collect(), file: Mutex::new(file), path })
    }

    /// Refuses a folder in which no process has opened one.
    pub(super) fn check_is_shared(folder: &Path) -> Result<()> {
        let found = folder.join(NAME).metadata();
        found.map(drop).map_err(Error::io("reach the folder that all tasks must share,", folder))
    }

    /// Adds an entry, and lets this run find it.
    pub(super) fn insert(&mut self, entry: Entry) -> Result<()> {
        self.add(&entry).map(|()| drop(self.entries.insert(entry.shard.clone(), entry)))
    }

    pub(super) fn get(&self, shard: &str) -> Option<&Entry> {
        self.entries.get(shard)
    }

    /// Refuses to leave shards of other settings among those of this run.
    pub(super) fn check_leftovers(&self, settings: &str, replaced: &HashSet<String>) -> Result<()> {
        let stale = (self.entries.values())
            .filter(|entry| entry.settings != settings && !replaced.contains(&entry.shard))
            .map(|entry| self.path.with_file_name(&entry.shard))
            .find(|path| path.exists());
        stale.map_or(Ok(()), |path| Err(Problem::StaleShard.in_file(&path)))
    }

    pub(super) fn add(&self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry).expect("an entry is plain data") + "\n";
        self.file.lock().unwrap().write_all(line.as_bytes()).map_err(Error::io("write", &self.path))
    }
}
