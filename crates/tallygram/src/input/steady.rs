//! Notices a file that changes while it is read, or between two readings.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::InputProblem;
use crate::{Error, Result};

/// What tells a file from another of its name, and from itself after a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Version {
    pub(super) size: u64,
    modified: Option<SystemTime>,
    inode: u64,
    /// A time of change that no program can set back. It also moves with the status.
    changed: Option<(i64, i64)>,
    /// Its links, mode, owner and group.
    status: [u64; 4],
}

impl Version {
    /// Pipes and devices have none.
    pub(super) fn of(file: &Metadata) -> Option<Self> {
        let (size, modified) = (file.len(), file.modified().ok());
        let version = Self { size, modified, inode: 0, changed: None, status: [0; 4] };
        #[cfg(unix)]
        let version = {
            use std::os::unix::fs::MetadataExt;
            let status = [file.nlink(), file.mode().into(), file.uid().into(), file.gid().into()];
            Self {
                inode: file.ino(),
                changed: Some((file.ctime(), file.ctime_nsec())),
                status,
                ..version
            }
        };
        file.is_file().then_some(version)
    }

    /// Refuses a file that is no longer this. One that was linked, unlinked or given other
    /// permissions is still what it was.
    pub(super) fn check(self, file: io::Result<Metadata>, path: &Path) -> Result<()> {
        let is_same = |now: Self| {
            (now.size, now.modified, now.inode) == (self.size, self.modified, self.inode)
                && (self.changed.is_none()
                    || now.changed == self.changed
                    || now.status != self.status)
        };
        match Self::of(&file.map_err(Error::io("read", path))?).is_some_and(is_same) {
            true => Ok(()),
            false => Err(InputProblem::InputChanged.in_file(path)),
        }
    }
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
        // While it is open it may be renamed, which also moves its time of change.
        let now = Version::of(&file.metadata().map_err(&failed)?);
        let version = expected.or(now.map(|now| Version { changed: None, ..now }));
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
