//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::draft::{Draft, Finished};
use super::{Outputs, printable_lines};
use crate::input::Compression;
use crate::{Error, Result};

/// Writes of this size and alignment let the kernel cache a file in huge pages.
pub(super) const WRITE_BYTES: usize = 2 << 20;
/// How far behind the writer a file's pages are asked to leave the cache.
const WRITE_BEHIND_BYTES: u64 = 32 << 20;

/// Where a result goes.
///
/// A file takes its name only at [`finish`](Self::finish); until then an older file is left as it
/// was, and dropping the output leaves nothing behind. A pipe or a device is written to directly.
/// A terminal is shown escape codes as text.
pub struct Output {
    name: PathBuf,
    pub(super) target: Target,
    pub(super) compression: Compression,
    is_empty: bool,
    /// The set that it will appear with.
    set: Option<Outputs>,
}

pub(super) enum Target {
    Stdout,
    Terminal,
    Device(File),
    File { draft: Draft, path: PathBuf, buffer: Vec<u8>, written: u64, cached: bool },
}

impl Output {
    /// Opens `path`, or standard output for `-`. It must not be one of `inputs`.
    pub fn create<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let failed = Error::io("write", path);
        refuse_input(path, inputs)?;
        if is_stdout(path) {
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
        Ok(Self {
            name: path.to_owned(),
            target,
            compression: Compression::None,
            is_empty: true,
            set: None,
        })
    }

    /// The same output, which compresses what is written if its name says so.
    pub fn compressed(self) -> Self {
        let compression = Compression::of_path(&self.name);
        self.compressed_as(compression)
    }

    pub(crate) fn compressed_as(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    pub(crate) fn compression(&self) -> Compression {
        self.compression
    }

    pub(super) fn within(self, set: Outputs) -> Self {
        Self { set: Some(set), ..self }
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self {
            name: "standard output".into(),
            target: if io::stdout().is_terminal() { Target::Terminal } else { Target::Stdout },
            compression: Compression::None,
            is_empty: true,
            set: None,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Whether this is standard output, by any name.
    pub fn is_stdout(&self) -> bool {
        matches!(self.target, Target::Stdout | Target::Terminal)
    }

    /// Where the file will be, unless this is a pipe or a device.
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
        if self.compression == Compression::None || bytes.is_empty() {
            return self.write_member(bytes);
        }
        self.compress_and_write(bytes.to_vec())
    }

    /// Appends bytes that a thread has already compressed as the output would.
    pub(crate) fn write_member(&mut self, member: &[u8]) -> Result<()> {
        self.is_empty &= member.is_empty();
        // A reader that closes its pipe must not cost the run its other outputs.
        let has_others = || self.set.as_ref().is_some_and(Outputs::has_files);
        match self.target.write(member) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && has_others() => Ok(()),
            written => written.map_err(Error::io("write", &self.name)),
        }
    }

    fn compress_and_write(&mut self, mut bytes: Vec<u8>) -> Result<()> {
        self.compression.compress(&mut bytes).map_err(Error::io("write", &self.name))?;
        self.write_member(&bytes)
    }

    /// Makes the file durable and gives it its name, or leaves that to its [`Outputs`].
    pub fn finish(mut self) -> Result<()> {
        match (self.set.take(), self.complete()?) {
            (_, None) => {}
            (Some(set), Some(finished)) => set.add(finished),
            (None, Some(finished)) => finished.publish()?,
        }
        Ok(())
    }

    /// Gives the file its name at once, unless `approve` refuses its path at the last moment. What
    /// that gives, such as a lock, is held until the file has its name.
    pub(super) fn finish_after<T>(self, approve: impl FnOnce(&Path) -> Result<T>) -> Result<()> {
        let path = self.file_path().map(Path::to_owned);
        let Some((finished, path)) = self.complete()?.zip(path) else { return Ok(()) };
        let _approval = approve(&path)?;
        finished.publish()
    }

    fn complete(mut self) -> Result<Option<Finished>> {
        if self.is_empty {
            // A compressed file needs at least one member.
            self.compress_and_write(Vec::new())?;
        }
        let Target::File { mut draft, path, buffer, .. } = self.target else { return Ok(None) };
        let synced = draft.file.write_all(&buffer).and_then(|()| draft.file.sync_all());
        synced.map_err(Error::io("write", &self.name))?;
        Ok(Some(Finished::file(draft, path, self.name)))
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
            Self::Terminal => bytes.utf8_chunks().try_for_each(|chunk| {
                Self::Stdout.write(printable_lines(chunk.valid()).as_bytes())?;
                Self::Stdout.write(chunk.invalid())
            }),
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

fn is_stdout(path: &Path) -> bool {
    let stdout = Handle::stdout().ok().filter(is_regular);
    path == "-" || path == "/dev/stdout" || (stdout.is_some() && handle_of(path) == stdout)
}

/// Refuses an output that is one of the inputs, under any name.
pub(super) fn refuse_input(
    path: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    let (name, existing) = match is_stdout(path) {
        true => (Path::new("standard output"), Handle::stdout().ok().filter(is_regular)),
        false => (path, handle_of(path)),
    };
    if existing.is_some_and(|file| is_among(&file, inputs)) {
        let reason = format!("{} is also an input. Choose another", name.display());
        return Err(Error::option("output", reason));
    }
    Ok(())
}

/// There may be a million inputs, so one is opened only if it was made when the output was.
fn is_among(output: &Handle, inputs: impl IntoIterator<Item: AsRef<Path>>) -> bool {
    let made = |file: io::Result<fs::Metadata>| file.and_then(|file| file.created()).ok();
    let when = made(output.as_file().metadata());
    inputs.into_iter().any(|input| {
        let input = input.as_ref();
        (input == "-" || made(input.metadata()) == when)
            && handle_of(input).as_ref() == Some(output)
    })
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
pub(super) fn write_behind(file: &File, written: u64, cached: bool) {
    use rustix::fs::{Advice, fadvise};
    const STEP: u64 = 8 << 20;
    if written.is_multiple_of(STEP) {
        // This advice starts to write dirty pages, and drops only those that are already clean.
        let start = written.saturating_sub(if cached { STEP } else { WRITE_BEHIND_BYTES });
        let _ = fadvise(file, start, (written - start).try_into().ok(), Advice::DontNeed);
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn write_behind(_: &File, _: u64, _: bool) {
    let _ = WRITE_BEHIND_BYTES;
}
