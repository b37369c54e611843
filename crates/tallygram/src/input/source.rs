//! Where bytes come from, and the layers that they pass through on the way to being UTF-8.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::pipe::WatchedPipe;
use super::steady::{SteadyFile, Version};
use super::{Compression, Encoding};
use crate::{Error, Result, Runtime};

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// With the version that every reading must find, if there will be several.
    File(PathBuf, Option<Version>),
    Stdin,
    Memory(Bytes),
    Reader(SharedReader),
    /// What a pipe gave.
    Spooled {
        file: Arc<File>,
        original: Box<Source>,
    },
}

/// Like a pipe, it gives each byte once, however many clones read it.
#[derive(Clone)]
pub(crate) struct SharedReader(pub(super) Arc<Mutex<dyn Read + Send>>);

impl Read for SharedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.lock().map_err(|_| io::Error::other("its reader panicked"))?.read(buffer)
    }
}

impl std::fmt::Debug for SharedReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("SharedReader").finish_non_exhaustive()
    }
}

impl Source {
    /// A file, or standard input for `-`.
    pub(crate) fn of_path(path: &Path) -> Self {
        if path == "-" { Self::Stdin } else { Self::File(path.to_owned(), None) }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path, _) => Some(path),
            Self::Stdin => Some(Path::new("-")),
            Self::Memory(_) | Self::Reader(_) => None,
            Self::Spooled { original, .. } => original.path(),
        }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &Path {
        match self {
            Self::File(path, _) => path,
            Self::Stdin => Path::new("standard input"),
            Self::Memory(_) | Self::Reader(_) => Path::new("the text"),
            Self::Spooled { original, .. } => original.name(),
        }
    }

    /// Its length, unless it is a pipe or a device.
    pub(crate) fn size(&self) -> Option<u64> {
        match self {
            Self::File(_, Some(version)) => Some(version.size),
            Self::File(path, None) => path.metadata().ok().filter(|m| m.is_file()).map(|m| m.len()),
            Self::Stdin | Self::Reader(_) => None,
            Self::Memory(bytes) => Some(bytes.len() as u64),
            Self::Spooled { file, .. } => file.metadata().ok().map(|file| file.len()),
        }
    }

    /// Refuses a file that has changed since it was made [replayable](super::Input::replayable).
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Self::File(path, Some(version)) = self else { return Ok(()) };
        version.check(path.metadata(), path)
    }

    /// Its bytes as stored. Reading them advances the runtime's progress.
    pub(crate) fn open(&self, runtime: &Runtime) -> Result<Stream> {
        let failed = Error::io("read", self.name());
        let is_watched = runtime.watches_pipes() && self.size().is_none();
        let inner: Box<dyn Read + Send> = match self {
            Self::File(path, _) if is_watched => {
                let path = path.clone();
                Box::new(WatchedPipe::new(|| File::open(path), runtime).map_err(failed)?)
            }
            Self::Stdin if is_watched => {
                Box::new(WatchedPipe::new(|| Ok(io::stdin()), runtime).map_err(failed)?)
            }
            Self::File(path, version) => Box::new(SteadyFile::open(path, *version)?),
            Self::Stdin => Box::new(io::stdin()),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::Reader(reader) => Box::new(reader.clone()),
            Self::Spooled { file, .. } => {
                Box::new(positioned_io::Cursor::new(file.try_clone().map_err(failed)?))
            }
        };
        Ok(self.stream(inner, runtime))
    }

    /// As [`open`](Self::open), with bytes that were got in another way.
    pub(super) fn stream(&self, inner: Box<dyn Read + Send>, runtime: &Runtime) -> Stream {
        Stream {
            bytes: Box::new(Reporting { inner, runtime: runtime.clone() }),
            name: self.name().to_owned(),
            encoding: Encoding::default(),
            is_plain_utf8: true,
            runtime: runtime.clone(),
        }
    }
}

/// An open source.
pub(crate) struct Stream {
    pub(super) bytes: Box<dyn Read + Send>,
    pub(super) name: PathBuf,
    /// What the bytes were transcoded from.
    pub(super) encoding: Encoding,
    /// Whether they had neither another encoding nor a byte-order mark.
    pub(super) is_plain_utf8: bool,
    runtime: Runtime,
}

impl Stream {
    pub(crate) fn decompressed(self, compression: Compression) -> Result<Self> {
        let bytes = compression.decompress(self.bytes, &self.runtime);
        let bytes = bytes.map_err(Error::io("read", &self.name))?;
        Ok(Self { bytes, ..self })
    }

    /// Only for files that cannot be free text, which may begin with anything.
    pub(crate) fn decompressed_by_content(mut self) -> Result<Self> {
        let compression = Compression::of_content(&self.peek(8)?);
        self.decompressed(compression)
    }

    /// Up to `count` of the next bytes, which are still there to be read.
    pub(crate) fn peek(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        let read = self.bytes.by_ref().take(count).read_to_end(&mut start);
        read.map_err(Error::io("read", &self.name))?;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    /// The rest of its bytes, in a nameless file.
    pub(super) fn spooled(mut self) -> Result<File> {
        let folder = self.runtime.scratch_dir();
        let failed = Error::io("use scratch space in", &folder);
        let (mut file, mut bytes) = (tempfile::tempfile_in(&folder).map_err(&failed)?, Vec::new());
        loop {
            self.runtime.check_interrupted()?;
            let read = self.bytes.by_ref().take(super::BLOCK_BYTES as u64).read_to_end(&mut bytes);
            if read.map_err(Error::io("read", &self.name))? == 0 {
                return Ok(file);
            }
            file.write_all(&bytes).map_err(&failed)?;
            bytes.clear();
        }
    }

    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.bytes.read_to_end(&mut bytes).map_err(Error::io("read", &self.name))?;
        Ok(bytes)
    }
}

struct Reporting {
    inner: Box<dyn Read + Send>,
    runtime: Runtime,
}

impl Read for Reporting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.runtime.advance(count as u64))
    }
}
