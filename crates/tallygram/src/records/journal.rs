//! The list of a folder's shards: which files are ours to replace, and which a killed run finished.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::destination::Shard;
use super::origin::{Origin, coverage, origins};
use super::{Destination, RecordProblem, folded};
use crate::input::{Input, Omitted, files_in, lines_of};
use crate::{Error, Result};

/// It is hidden, so that the folder can be an input in turn.
const NAME: &str = ".tallygram-shards";

/// A file's size, and the nanosecond of its last change.
pub(crate) type Stamp = (u64, u64);

pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    stamp_of(&path.metadata().ok()?)
}

pub(super) fn stamp_of(file: &Metadata) -> Option<Stamp> {
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some((file.len(), changed.as_nanos() as u64))
}

/// A short name for whatever is described, and for this version of the library.
pub(crate) fn fingerprint(described: impl std::fmt::Debug) -> String {
    let text = format!("{} {described:?}", env!("CARGO_PKG_VERSION"));
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text.as_bytes()))
}

/// One line of the journal. A later one for the same shard replaces it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) shard: String,
    #[serde(default)]
    pub(super) origin: Origin,
    /// A job without any can never be taken for an earlier one.
    settings: Option<String>,
    input: Option<Stamp>,
    #[serde(flatten)]
    receipt: Receipt,
}

/// What was made of a shard's input.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// Of the shard in each folder. There are none in a claim, which says only that a file of this
    /// name is a shard.
    pub(super) outputs: Vec<Option<Stamp>>,
    #[serde(flatten)]
    pub(super) omitted: Omitted,
    pub(super) tally: serde_json::Value,
}

/// The journals of a run's folders. The first gets its receipts, and the others claims alone.
#[derive(Default)]
pub(super) struct Journal {
    /// For each shard.
    claims: Vec<Entry>,
    folders: Vec<Folder>,
}

impl Journal {
    /// Opens them once it is safe to write the destination's shards.
    pub(super) fn claiming(destination: &Destination, settings: Option<&str>) -> Result<Self> {
        let claim = |(shard, (origin, input)): (&Shard, _)| {
            let shard = shard.name.to_string_lossy().into_owned();
            Entry {
                shard,
                origin,
                settings: settings.map(Into::into),
                input,
                receipt: Receipt::default(),
            }
        };
        let claims = destination.shards.iter().zip(origins(&destination.input)).map(claim);
        let claims = Vec::from_iter(claims);
        let checked = |path: &Path| {
            // A folder that is refused is left as it was.
            let is_new = !path.join(NAME).exists() && !folded::is_in(path);
            if is_new {
                check_absent(path, claims.iter())?;
            }
            let folder = Folder::open(path).map_err(Error::io("write", path))?;
            let is_unclaimed = |claim: &&Entry| !folder.entries.contains_key(&claim.shard);
            check_absent(path, claims.iter().filter(|_| !is_new).filter(is_unclaimed))?;
            folder.check_leftovers(&destination.input, &claims, settings).map(|()| folder)
        };
        let folders = destination.folders().map(checked).collect::<Result<Vec<_>>>()?;
        // A run can be killed between writing a shard and listing it as finished.
        for folder in &folders {
            folder.append(claims.iter().filter_map(
                |claim| match folder.entries.get(&claim.shard) {
                    None => Some(claim.clone()),
                    Some(entry) if entry.origin == claim.origin => None,
                    Some(entry) => Some(Entry { origin: claim.origin.clone(), ..entry.clone() }),
                },
            ))?;
        }
        Ok(Self { claims, folders })
    }

    /// Refuses a folder in which no process has opened one.
    pub(super) fn check_is_shared(folder: &Path) -> Result<()> {
        let found = folder.join(NAME).metadata();
        found.map(drop).map_err(Error::io("reach the folder that all tasks must share,", folder))
    }

    /// What an earlier run made of a shard, under the same settings and from the same input.
    pub(super) fn receipt(&self, shard: usize) -> Option<&Receipt> {
        let claim = self.claims.get(shard).filter(|claim| claim.settings.is_some())?;
        let entry = self.folders[0].entries.get(&claim.shard)?;
        let is_same = (&entry.settings, entry.input) == (&claim.settings, claim.input);
        Some(&entry.receipt).filter(|receipt| is_same && !receipt.outputs.is_empty())
    }

    pub(super) fn add(&self, shard: usize, receipt: Receipt) -> Result<()> {
        let claim = &self.claims[shard];
        self.folders[1..].iter().try_for_each(|other| other.append([claim.clone()]))?;
        self.folders[0].append([Entry { receipt, ..claim.clone() }])
    }
}

/// The user named the folder and not these files, so none of theirs may be replaced.
fn check_absent<'a>(folder: &Path, claims: impl Iterator<Item = &'a Entry>) -> Result<()> {
    let found = claims.map(|claim| folder.join(&claim.shard)).find(|path| path.exists());
    found.map_or(Ok(()), |path| Err(RecordProblem::NotAShard.in_file(&path)))
}

/// One folder's journal, which stays locked until it is dropped or the process ends.
struct Folder {
    path: PathBuf,
    file: Mutex<File>,
    /// Those of earlier runs.
    entries: BTreeMap<String, Entry>,
}

impl Folder {
    fn open(path: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(path)?;
        let mut file =
            File::options().read(true).append(true).create(true).open(path.join(NAME))?;
        // Some network file systems have no locks.
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another run is writing to this folder"));
        }
        // A line that a crash cut short only means that its shard is made again.
        file.write_all(b"\n")?;
        folded::unfold(path, &mut file)?;
        Ok(Self { entries: entries_in(&mut file)?, file: Mutex::new(file), path: path.to_owned() })
    }

    /// Refuses to leave among the shards of this run any whose input has gone, or that were made
    /// under other settings.
    fn check_leftovers(
        &self,
        input: &Input,
        claims: &[Entry],
        settings: Option<&str>,
    ) -> Result<()> {
        let path = |entry: &Entry| self.path.join(&entry.shard);
        let claimed = HashSet::<_>::from_iter(claims.iter().map(|claim| &claim.shard));
        let is_left = |entry: &&Entry| !claimed.contains(&entry.shard) && path(entry).exists();
        // Earlier releases made shards of `_SUCCESS` and the like, which no reader takes for data.
        let not_data = LazyCell::new(|| files_in(&self.path).unwrap_or_default().1);
        let is_data = |entry: &&Entry| !not_data.iter().any(|it| path(entry).starts_with(it));
        let left = Vec::from_iter(self.entries.values().filter(is_left).filter(is_data));
        let is_covered = LazyCell::new(|| coverage(input, claims, &self.entries));
        let mut orphans = left.iter().filter(|entry| is_covered(&entry.origin));
        if let Some(first) = orphans.next() {
            let (input, others) = (first.origin.path.clone().into(), orphans.count());
            return Err(RecordProblem::OrphanedShard { input, others }.in_file(&path(first)));
        }
        let stale =
            left.iter().find(|entry| settings.is_none() || entry.settings.as_deref() != settings);
        stale.map_or(Ok(()), |entry| Err(RecordProblem::StaleShard.in_file(&path(entry))))
    }

    fn append(&self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        let lines = lines_for(entries);
        self.file.lock().unwrap().write_all(&lines).map_err(Error::io("write", &self.path))
    }
}

impl Drop for Folder {
    /// If folding fails, the file is still whole.
    fn drop(&mut self) {
        if let Ok(file) = self.file.get_mut()
            && let Ok(entries) = entries_in(file)
            && folded::fold(&self.path, lines_for(entries.into_values())).is_ok()
        {
            let _ = file.set_len(0);
        }
    }
}

fn lines_for(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
    let line = |entry| serde_json::to_string(&entry).expect("an entry is plain data") + "\n";
    String::from_iter(entries.into_iter().map(line)).into_bytes()
}

/// The latest for each shard.
fn entries_in(file: &mut File) -> io::Result<BTreeMap<String, Entry>> {
    let mut lines = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut lines))?;
    let entries = lines_of(&lines).filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    Ok(entries.map(|entry| (entry.shard.clone(), entry)).collect())
}
