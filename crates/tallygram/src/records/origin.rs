//! Which input each shard is made from, so that a later run can tell when that has gone.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::{Stamp, stamp};
use crate::input::Input;
use crate::store::resolved;

/// The input that a shard is made from.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    path: String,
    /// Its inode and its stamp, which renaming leaves as they are.
    file: Option<(u64, Stamp)>,
}

impl Origin {
    pub(super) fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

/// The shards that a run will make, and the folders that it reads.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) shards: BTreeMap<String, Origin>,
    folders: Vec<PathBuf>,
    files: HashSet<(u64, Stamp)>,
}

impl Plan {
    /// `shards` has a name for each file of the input.
    pub(super) fn new(input: &Input, shards: impl Iterator<Item = String>) -> Self {
        let folders = Vec::from_iter(input.folders().iter().map(|folder| resolved(folder)));
        let origin = |path: &Path| {
            // A link counts where it lies, and not where it leads.
            let mut given = input.folders().iter().zip(&folders);
            let within =
                given.find_map(|(given, full)| Some(full.join(path.strip_prefix(given).ok()?)));
            let alone = || {
                resolved(&Path::new(".").join(path).with_file_name(""))
                    .join(path.file_name().unwrap_or_default())
            };
            let full = within.unwrap_or_else(alone);
            Origin { path: full.to_string_lossy().into_owned(), file: inode(path).zip(stamp(path)) }
        };
        let shards = BTreeMap::from_iter(shards.zip(input.paths().map(origin)));
        Self { files: shards.values().filter_map(|origin| origin.file).collect(), shards, folders }
    }

    /// The folders that are read, and where they lay before they were moved. The `known` origins
    /// of an earlier run's shards show that.
    pub(super) fn folders_then_and_now<'a>(
        &self,
        known: impl Iterator<Item = (&'a str, &'a Origin)>,
    ) -> HashSet<PathBuf> {
        let former = known.filter_map(|(shard, then)| {
            let now = self.shards.get(shard).filter(|now| now.path != then.path)?;
            let below = self.folders.iter().find_map(|it| now.path().strip_prefix(it).ok())?;
            let folder = then.path().ancestors().nth(below.components().count())?;
            (then.path().ends_with(below) && !folder.exists()).then(|| folder.to_owned())
        });
        former.chain(self.folders.iter().cloned()).collect()
    }

    /// Whether this run would make the shard of that input, were it still there: it lay in one of
    /// the `folders`, or is itself read under some name.
    pub(super) fn covers(&self, origin: &Origin, folders: &HashSet<PathBuf>) -> bool {
        origin.path().ancestors().any(|folder| folders.contains(folder))
            || origin.file.is_some_and(|file| self.files.contains(&file))
    }
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}
