//! Which input each shard is made from, so that a later run can tell when that has gone.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::{Entry, Stamp, stamp_of};
use crate::input::Input;
use crate::store::resolved;

/// The input that a shard is made from.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) path: String,
    /// Its inode and its stamp, which renaming leaves as they are.
    file: Option<(u64, Stamp)>,
}

/// The origin and the stamp of each file of an input.
pub(super) fn origins(input: &Input) -> impl Iterator<Item = (Origin, Option<Stamp>)> {
    let folders = Vec::from_iter(input.folders().iter().map(|given| (given, resolved(given))));
    input.paths().map(move |path| {
        // A link counts where it lies, and not where it leads.
        let within = |(given, full): &(_, PathBuf)| Some(full.join(path.strip_prefix(given).ok()?));
        let full = folders.iter().find_map(within).unwrap_or_else(|| {
            resolved(&Path::new(".").join(path).with_file_name(""))
                .join(path.file_name().unwrap_or_default())
        });
        let file = path.metadata().ok();
        let stamp = file.as_ref().and_then(stamp_of);
        #[cfg(unix)]
        let inode = file.as_ref().map(std::os::unix::fs::MetadataExt::ino);
        #[cfg(not(unix))]
        let inode = None;
        (Origin { path: full.to_string_lossy().into_owned(), file: inode.zip(stamp) }, stamp)
    })
}

/// Tells whether a run with these `claims` would make the shard of an input, were that still there:
/// it lay in a folder that is read, or is itself read under some name. The `earlier` entries of the
/// same shards show where the folders lay before they were moved.
pub(super) fn coverage(
    input: &Input,
    claims: &[Entry],
    earlier: &BTreeMap<String, Entry>,
) -> impl Fn(&Origin) -> bool {
    let now = Vec::from_iter(input.folders().iter().map(|folder| resolved(folder)));
    let former = |claim: &Entry| {
        let (path, then) = (Path::new(&claim.origin.path), &earlier.get(&claim.shard)?.origin.path);
        let below = now.iter().find_map(|folder| path.strip_prefix(folder).ok())?;
        let folder = Path::new(then).ancestors().nth(below.components().count())?;
        (folder.join(below) == *then && !folder.exists()).then(|| folder.to_owned())
    };
    let folders = HashSet::<_>::from_iter(claims.iter().filter_map(former).chain(now.clone()));
    let files = HashSet::<_>::from_iter(claims.iter().filter_map(|claim| claim.origin.file));
    move |origin| {
        Path::new(&origin.path).ancestors().any(|folder| folders.contains(folder))
            || origin.file.is_some_and(|file| files.contains(&file))
    }
}
