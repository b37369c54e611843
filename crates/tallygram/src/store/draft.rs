//! A file or a folder that is not yet under its name, and that no end of the process leaves behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Child;

use crate::{Error, Result};

/// A file that has no name if the system allows, and else a hidden one.
pub(super) struct Draft {
    pub(super) file: File,
    name: Option<StandIn>,
}

impl Draft {
    /// It takes over the permissions of a file that is at `path`, and its owner if it may.
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let draft = match nameless::create(&folder_of(path)?) {
            Some(file) => Self { file, name: None },
            None => {
                let name = StandIn::beside(path)?;
                Self { file: File::create_new(name.path())?, name: Some(name) }
            }
        };
        if let Ok(older) = path.metadata() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(&draft.file, Some(older.uid()), Some(older.gid()));
            }
            draft.file.set_permissions(older.permissions())?;
        }
        Ok(draft)
    }

    /// Gives it its name, in place of any older file.
    fn publish(self, path: &Path) -> io::Result<()> {
        let name = match self.name {
            Some(name) => Some(name),
            None if nameless::link(&self.file, path).is_ok() => None,
            // Only a file that has a name can replace another.
            None => {
                let name = StandIn::beside(path)?;
                nameless::link(&self.file, name.path()).map(|()| Some(name))?
            }
        };
        name.map_or(Ok(()), |name| fs::rename(name.path(), path))?;
        // Not every system can open a folder, or sync one.
        let _ = File::open(folder_of(path)?).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

/// A file or a folder that is whole, and lacks only its name.
pub(super) struct Finished {
    content: Content,
    path: PathBuf,
    /// What messages call it.
    name: PathBuf,
}

enum Content {
    File(Draft),
    Folder(StandIn),
}

impl Finished {
    pub(super) fn file(draft: Draft, path: PathBuf, name: PathBuf) -> Self {
        Self { content: Content::File(draft), path, name }
    }

    pub(super) fn folder(filled: StandIn, path: &Path) -> Self {
        Self { content: Content::Folder(filled), path: path.to_owned(), name: path.to_owned() }
    }

    /// Gives each its name. If one cannot have it, what the others replaced is put back.
    pub(super) fn publish_all(mut all: Vec<Self>) -> Result<()> {
        let Some(last) = all.pop() else { return Ok(()) };
        let mut undo = Vec::new();
        let published = all.into_iter().try_for_each(|finished| {
            let path = finished.path.clone();
            let older = path.is_file().then(|| StandIn::for_file(&path)).transpose();
            let older = older.map_err(Error::io("write", &finished.name))?;
            finished.publish().map(|()| undo.push((path, older)))
        });
        published.and_then(|()| last.publish()).inspect_err(|_| {
            for (path, older) in undo {
                let _ = match older {
                    Some(older) => fs::rename(older.path(), path),
                    None => remove(&path),
                };
            }
        })
    }

    pub(super) fn publish(self) -> Result<()> {
        let published = match self.content {
            Content::File(draft) => draft.publish(&self.path),
            Content::Folder(filled) => {
                // Only an empty folder can be removed, and Windows renames onto none.
                let _ = fs::remove_dir(&self.path);
                fs::rename(filled.path(), &self.path)
            }
        };
        published.map_err(Error::io("write", &self.name))
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

/// An unused hidden name. What is under it is removed when this is dropped, or the process dies.
pub(crate) struct StandIn {
    path: PathBuf,
    sweeper: Option<Child>,
}

impl StandIn {
    pub(crate) fn beside(path: &Path) -> io::Result<Self> {
        let mut names = tempfile::Builder::new();
        names.prefix(".tallygram-").rand_bytes(16).disable_cleanup(true);
        let path = names.make_in(folder_of(path)?, |_| Ok(()))?.path().to_owned();
        Ok(Self { sweeper: sweeper(&path), path })
    }

    /// A second name for a file. Where the file system has no links, it names nothing.
    fn for_file(path: &Path) -> io::Result<Self> {
        Self::beside(path).inspect(|name| _ = fs::hard_link(path, name.path()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        let _ = remove(&self.path);
        if let Some(sweeper) = &mut self.sweeper {
            let _ = sweeper.kill().and_then(|()| sweeper.wait());
        }
    }
}

/// Only another process can tidy up after `kill -9`. This one waits for its input to close, which
/// the system does when we die. It has a group of its own, so that a signal to ours spares it.
#[cfg(unix)]
fn sweeper(path: &Path) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r line; command -p rm -rf -- "$0""#]).arg(path);
    shell.env_clear().process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn sweeper(_: &Path) -> Option<Child> {
    None
}

fn folder_of(path: &Path) -> io::Result<PathBuf> {
    Ok(std::path::absolute(path)?.with_file_name(""))
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?;
        Some(File::from(file)).filter(|file| path_to(file).exists())
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, path_to(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_to(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
