//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::draft::Draft;
use crate::input::Compression;
use crate::{Error, Result};

/// Writes of this size and alignment let the kernel cache a file in huge pages.
const WRITE_BYTES: usize = 2 << 20;
/// How far behind the writer a file's pages are asked to leave the cache.
const WRITE_BEHIND_BYTES: u64 = 32 << 20;

/// Where a result goes.
///
/// A file takes its name only at [`finish`](Self::finish); until then an older file is left as it
/// was, and dropping the output leaves nothing behind. A pipe or a device is written to directly.
pub struct Output {
    name: PathBuf,
    target: Target,
    compression: Compression,
}

enum Target {
    Stdout,
    Device(File),
    File { draft: Draft, path: PathBuf, buffer: Vec<u8>, written: u64, cached: bool },
}

impl Output {
    /// Opens `path`, or standard output for `-`. It must not be one of `inputs`.
    pub fn create<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let failed = Error::io("write", path);
        let stdout = Handle::stdout().ok().filter(is_regular);
        let is_stdout = path == "-" || (stdout.is_some() && handle_of(path) == stdout);
        let existing = if is_stdout { stdout } else { handle_of(path) };
        if existing.is_some_and(|file| inputs.into_iter().any(|input| is_same(input, &file))) {
            let name = if is_stdout { Path::new("standard output") } else { path };
            return Err(Error::option(
                "output",
                format!("{} is also an input. Choose another", name.display()),
            ));
        }
        if is_stdout || path == "/dev/stdout" {
            return Ok(Self::stdout());
        }
        let target = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => {
                Target::Device(File::options().write(true).open(path).map_err(failed)?)
            }
            Ok(_) => Target::file(path.canonicalize().map_err(&failed)?).map_err(failed)?,
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                return Err(failed(error));
            }
            // The path may be a link to a file that does not exist yet.
            Err(_) => {
                let linked = fs::read_link(path).map(|link| path.with_file_name("").join(link));
                Target::file(linked.unwrap_or_else(|_| path.to_owned())).map_err(failed)?
            }
        };
        Ok(Self { name: path.to_owned(), target, compression: Compression::None })
    }

    /// Like [`create`](Self::create), and compresses what is written if the name says so.
    pub fn create_compressed<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        Ok(Self { compression: Compression::of_path(path), ..Self::create(path, inputs)? })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self {
            name: "standard output".into(),
            target: Target::Stdout,
            compression: Compression::None,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Whether this is standard output, by any name.
    #[doc(hidden)]
    pub fn is_stdout(&self) -> bool {
        matches!(self.target, Target::Stdout)
    }

    /// Where the file will be, unless this is a pipe or a device.
    #[doc(hidden)]
    pub fn file_path(&self) -> Option<&Path> {
        match &self.target {
            Target::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Says that the file is about to be read, so it is worth keeping in the system's cache.
    pub(crate) fn keep_cached(&mut self) {
        if let Target::File { cached, .. } = &mut self.target {
            *cached = true;
        }
    }

    /// Appends bytes.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = if self.compression == Compression::None {
            self.target.write(bytes)
        } else {
            let mut member = bytes.to_vec();
            self.compression.compress(&mut member).and_then(|()| self.target.write(&member))
        };
        written.map_err(Error::io("write", &self.name))
    }

    /// Makes the file durable and gives it its name.
    pub fn finish(self) -> Result<()> {
        self.finish_after(|_| Ok(()))
    }

    /// The same, unless `approve` refuses the file's path at the last moment. What that gives, such
    /// as a lock, is held until the file has its name.
    pub(super) fn finish_after<T>(
        mut self,
        approve: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<()> {
        // A compressed file needs at least one member.
        self.write(&[])?;
        let Target::File { mut draft, path, buffer, .. } = self.target else { return Ok(()) };
        let failed = Error::io("write", &self.name);
        draft.file.write_all(&buffer).and_then(|()| draft.file.sync_all()).map_err(&failed)?;
        let _approval = approve(&path)?;
        draft.publish(&path).map_err(&failed)
    }
}

impl Target {
    fn file(path: PathBuf) -> io::Result<Self> {
        let draft = Draft::create(&path)?;
        Ok(Self::File { draft, path, buffer: Vec::new(), written: 0, cached: false })
    }

    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Self::Device(device) => device.write_all(bytes),
            Self::File { draft: Draft { file, .. }, buffer, written, cached, .. } => {
                while !bytes.is_empty() {
                    let (part, rest) = bytes.split_at(bytes.len().min(WRITE_BYTES - buffer.len()));
                    buffer.extend_from_slice(part);
                    bytes = rest;
                    if buffer.len() == WRITE_BYTES {
                        file.write_all(buffer)?;
                        buffer.clear();
                        *written += WRITE_BYTES as u64;
                        write_behind(file, *written, *cached);
                    }
                }
                Ok(())
            }
        }
    }
}

/// There may be a million inputs, so one is opened only if it was made when the output was.
fn is_same(input: &Path, output: &Handle) -> bool {
    let made = |file: io::Result<fs::Metadata>| file.and_then(|file| file.created()).ok();
    (input == "-" || made(input.metadata()) == made(output.as_file().metadata()))
        && handle_of(input).as_ref() == Some(output)
}

fn is_regular(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|file| file.is_file())
}

/// Only regular files can be an output too, and opening a named pipe would disturb its writer.
fn handle_of(input: &Path) -> Option<Handle> {
    if input == "-" {
        Handle::stdin().ok()
    } else {
        input.is_file().then(|| Handle::from_path(input).ok())?
    }
}

/// Sends the latest bytes to the disk while the rest is computed, so that the final sync is short.
/// Unless the file is to stay cached, older pages are released, to be reused while they are warm.
#[cfg(target_os = "linux")]
fn write_behind(file: &File, written: u64, cached: bool) {
    use rustix::fs::{Advice, fadvise};
    const STEP: u64 = 8 << 20;
    if written.is_multiple_of(STEP) {
        // This advice starts to write dirty pages, and drops only those that are already clean.
        let start = written.saturating_sub(if cached { STEP } else { WRITE_BEHIND_BYTES });
        let _ = fadvise(file, start, (written - start).try_into().ok(), Advice::DontNeed);
    }
}

#[cfg(not(target_os = "linux"))]
fn write_behind(_: &File, _: u64, _: bool) {
    let _ = WRITE_BEHIND_BYTES;
}
