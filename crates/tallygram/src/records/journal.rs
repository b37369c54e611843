//! The list of a folder's shards: which files are ours to replace, and which a killed run finished.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::RecordProblem;
use super::folded;
use super::origin::{Origin, Plan};
use crate::input::{Omitted, lines_of};
use crate::{Error, Result};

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
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) shard: String,
    #[serde(default)]
    pub(super) origin: Origin,
    pub(super) settings: String,
    pub(super) input: Option<Stamp>,
    #[serde(flatten)]
    pub(super) receipt: Receipt,
}

/// What was made of a shard's input.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// Of the shard in each folder. There are none in a claim.
    pub(super) outputs: Vec<Option<Stamp>>,
    #[serde(flatten)]
    pub(super) omitted: Omitted,
    pub(super) tally: serde_json::Value,
}

impl Entry {
    /// Says only that a file of this name is a shard, and never that it is finished.
    fn claim(shard: &str, origin: &Origin, settings: &str) -> Self {
        let (shard, settings) = (shard.to_owned(), settings.to_owned());
        Self { shard, origin: origin.clone(), settings, ..Self::default() }
    }

    fn line(&self) -> String {
        serde_json::to_string(self).expect("an entry is plain data") + "\n"
    }
}

pub(super) struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    entries: BTreeMap<String, Entry>,
    /// Those of the job's other folders, which get claims alone.
    others: Vec<Journal>,
}

impl Journal {
    /// That of the first folder, if there is one, once it is safe to write the shards in each.
    pub(super) fn claiming<'a>(
        folders: impl Iterator<Item = &'a Path>,
        plan: &Plan,
        settings: &str,
    ) -> Result<Option<Self>> {
        let checked = |folder: &Path| {
            // A folder that is refused is left as it was.
            if !folder.join(NAME).exists() && !folded::is_in(folder) {
                check_absent(folder, plan.shards.keys())?;
            }
            let journal = Self::open(folder)?;
            check_absent(folder, plan.shards.keys().filter(|shard| journal.get(shard).is_none()))?;
            journal.check_leftovers(settings, plan).map(|()| journal)
        };
        let journals = folders.map(checked).collect::<Result<Vec<_>>>()?;
        // A run can be killed between writing a shard and listing it as finished.
        for journal in &journals {
            let news = plan.shards.iter().filter_map(|(shard, origin)| match journal.get(shard) {
                None => Some(Entry::claim(shard, origin, settings)),
                Some(entry) if entry.origin == *origin => None,
                Some(entry) => Some(Entry { origin: origin.clone(), ..entry.clone() }),
            });
            journal.append(&String::from_iter(news.map(|entry| entry.line())))?;
        }
        let mut journals = journals.into_iter();
        let Some(mut first) = journals.next() else { return Ok(None) };
        first.others = journals.collect();
        Ok(Some(first))
    }

    /// It stays locked until it is dropped, or the process ends.
    fn open(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
        let path = folder.join(NAME);
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            // Some network file systems have no locks.
            if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another run is writing to this folder"));
            }
            // A line that a crash cut short only means that its shard is made again.
            if file.metadata()?.len() > 0 {
                file.write_all(b"\n")?;
            }
            folded::unfold(folder, &mut file)?;
            Ok((entries_in(&mut file)?, file))
        };
        let (entries, file) = open().map_err(Error::io("write", folder))?;
        Ok(Self { entries, file: Mutex::new(file), path, others: Vec::new() })
    }

    /// Leaves the latest entry of each shard where data frames do not see it.
    fn fold(&mut self) -> io::Result<()> {
        let file = self.file.get_mut().map_err(|_| io::ErrorKind::Other)?;
        let lines = String::from_iter(entries_in(file)?.values().map(Entry::line));
        folded::fold(&self.path.with_file_name(""), lines.into_bytes())?;
        file.set_len(0)
    }

    /// Refuses a folder in which no process has opened one.
    pub(super) fn check_is_shared(folder: &Path) -> Result<()> {
        let found = folder.join(NAME).metadata();
        found.map(drop).map_err(Error::io("reach the folder that all tasks must share,", folder))
    }

    pub(super) fn get(&self, shard: &str) -> Option<&Entry> {
        self.entries.get(shard)
    }

    /// Refuses to leave among the shards of this run any whose input has gone, or that were made
    /// under other settings.
    fn check_leftovers(&self, settings: &str, plan: &Plan) -> Result<()> {
        let path = |entry: &Entry| self.path.with_file_name(&entry.shard);
        let is_left =
            |entry: &&Entry| !plan.shards.contains_key(&entry.shard) && path(entry).exists();
        let left = Vec::from_iter(self.entries.values().filter(is_left));
        let known = self.entries.values().map(|entry| (&*entry.shard, &entry.origin));
        let folders = plan.folders_then_and_now(known);
        let mut orphans = left.iter().filter(|entry| plan.covers(&entry.origin, &folders));
        if let Some(first) = orphans.next() {
            let (input, others) = (first.origin.path().to_owned(), orphans.count());
            return Err(RecordProblem::OrphanedShard { input, others }.in_file(&path(first)));
        }
        let stale = left.iter().find(|entry| entry.settings != settings);
        stale.map_or(Ok(()), |entry| Err(RecordProblem::StaleShard.in_file(&path(entry))))
    }

    pub(super) fn add(&self, entry: &Entry) -> Result<()> {
        let claim = Entry::claim(&entry.shard, &entry.origin, &entry.settings).line();
        self.others.iter().try_for_each(|other| other.append(&claim))?;
        self.append(&entry.line())
    }

    fn append(&self, lines: &str) -> Result<()> {
        let mut file = self.file.lock().unwrap();
        file.write_all(lines.as_bytes()).map_err(Error::io("write", &self.path))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // If this fails, the file is still whole.
        let _ = self.fold();
    }
}

fn entries_in(file: &mut File) -> io::Result<BTreeMap<String, Entry>> {
    let mut lines = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut lines))?;
    let entries = lines_of(&lines).filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    Ok(entries.map(|entry| (entry.shard.clone(), entry)).collect())
}

/// The user named the folder and not these files, so none of theirs may be replaced.
fn check_absent<'a>(folder: &Path, shards: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let found = shards.into_iter().map(|shard| folder.join(shard)).find(|path| path.exists());
    found.map_or(Ok(()), |path| Err(RecordProblem::NotAShard.in_file(&path)))
}
