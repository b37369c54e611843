//! Notices a file that changes while it is read, or between two readings.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Problem, Result};

/// What tells a file from another of its name, and from itself after a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Version {
    pub(super) size: u64,
    modified: Option<SystemTime>,
    /// Its number, and a time of change that no program can set back.
    inode: Option<(u64, i64, i64)>,
}

impl Version {
    /// Pipes and devices have none.
    pub(super) fn of(file: &Metadata) -> Option<Self> {
        let (size, modified) = (file.len(), file.modified().ok());
        file.is_file().then(|| Self { size, modified, inode: inode_of(file) })
    }

    /// Refuses a file that is no longer this.
    pub(super) fn check(self, file: io::Result<Metadata>, path: &Path) -> Result<()> {
        let now = Self::of(&file.map_err(Error::io("read", path))?);
        // An open file that has lost its name is still what it was.
        let is_nameless = |now: Self| now.inode.is_none() && now == Self { inode: None, ..self };
        match now.is_some_and(|now| now == self || is_nameless(now)) {
            true => Ok(()),
            false => Err(Problem::InputChanged.in_file(path)),
        }
    }
}

#[cfg(unix)]
fn inode_of(file: &Metadata) -> Option<(u64, i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    (file.nlink() > 0).then(|| (file.ino(), file.ctime(), file.ctime_nsec()))
}

#[cfg(not(unix))]
fn inode_of(_: &Metadata) -> Option<(u64, i64, i64)> {
    None
}

/// An open file that gives the bytes of one version, or else an error.
pub(super) struct SteadyFile {
    pub(super) file: File,
    path: PathBuf,
    version: Option<Version>,
}

impl SteadyFile {
    /// Without an `expected` version, it keeps to the one that is there now.
    pub(super) fn open(path: &Path, expected: Option<Version>) -> Result<Self> {
        let failed = Error::io("read", path);
        let file = File::open(path).map_err(&failed)?;
        let version = match expected {
            Some(_) => expected,
            None => Version::of(&file.metadata().map_err(&failed)?),
        };
        Ok(Self { file, path: path.to_owned(), version })
    }

    /// A writer marks a file before it changes it, so this vouches for all that was read so far.
    pub(super) fn check(&self) -> Result<()> {
        self.version.map_or(Ok(()), |version| version.check(self.file.metadata(), &self.path))
    }
}

impl Read for SteadyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.check().map(|()| count).map_err(io::Error::other)
    }
}
