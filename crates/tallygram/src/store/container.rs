//! The container of all our files: a header, tagged sections, a directory and a trailer.
//!
//! It is written front to back, so it can go down a pipe, and read in place. Opening checks the
//! directory alone; each section has its own checksum, which can be computed on any thread.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::FileProblem;
use crate::{Error, Result, Runtime, Unit};

/// Sections start on cache lines.
const ALIGNMENT: usize = 64;
/// Not text, and changed by anything that translates line ends.
const MAGIC: [u8; 8] = *b"\x89TLYG\r\n\x1a";

pub(super) const TRAILER_BYTES: usize = size_of::<Trailer>();
/// Less than this is checked before a thread has started.
const BYTES_PER_THREAD: u64 = 4 << 20;

pub(crate) type Tag = [u8; 8];

/// A kind of file.
pub(crate) struct Kind {
    pub(crate) tag: Tag,
    /// What messages call it.
    pub(crate) name: &'static str,
    /// The format version that is written, and the newest that is read.
    pub(crate) version: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    kind: Tag,
    version: u32,
    zeros: [u8; 44],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    tag: Tag,
    offset: u64,
    length: u64,
    checksum: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trailer {
    directory_offset: u64,
    directory_checksum: u64,
    file_length: u64,
    magic: [u8; 8],
}

/// Bytes with their checksum, ready to be written.
pub(crate) struct Section<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) checksum: u64,
}

impl<'a> Section<'a> {
    pub(crate) fn of<T: Pod>(items: &'a [T]) -> Self {
        let bytes = bytemuck::cast_slice(items);
        Self { bytes, checksum: xxh3_64(bytes) }
    }
}

/// What follows a section.
pub(crate) fn padding(section: &[u8]) -> &'static [u8] {
    &[0; ALIGNMENT][..section.len().next_multiple_of(ALIGNMENT) - section.len()]
}

pub(crate) struct ContainerWriter<W> {
    write: W,
    directory: Vec<Entry>,
    length: u64,
}

impl<W: FnMut(&[u8]) -> Result<()>> ContainerWriter<W> {
    pub(crate) fn new(kind: &Kind, write: W) -> Result<Self> {
        let header = Header { magic: MAGIC, kind: kind.tag, version: kind.version, zeros: [0; 44] };
        let mut writer = Self { write, directory: Vec::new(), length: 0 };
        writer.add(*b"header\0\0", Section::of(&[header]))?;
        Ok(writer)
    }

    /// Appends a section, and returns its offset in the file.
    pub(crate) fn add(&mut self, tag: Tag, Section { bytes, checksum }: Section) -> Result<u64> {
        (self.write)(bytes)?;
        (self.write)(padding(bytes))?;
        Ok(self.add_written(tag, bytes.len(), checksum))
    }

    /// The same for one that the caller has written itself, with its [`padding`].
    pub(crate) fn add_written(&mut self, tag: Tag, length: usize, checksum: u64) -> u64 {
        let offset = self.length;
        self.directory.push(Entry { tag, offset, length: length as u64, checksum });
        self.length += length.next_multiple_of(ALIGNMENT) as u64;
        offset
    }

    pub(crate) fn add_json(&mut self, tag: Tag, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value).expect("only plain data is stored");
        self.add(tag, Section::of(&json)).map(drop)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        let directory = Section::of(&self.directory);
        let trailer = Trailer {
            directory_offset: self.length,
            directory_checksum: directory.checksum,
            file_length: self.length + (directory.bytes.len() + size_of::<Trailer>()) as u64,
            magic: MAGIC,
        };
        (self.write)(directory.bytes)?;
        (self.write)(bytemuck::bytes_of(&trailer))
    }
}

/// The bytes of a container, in pieces that need not be copied out of its sections.
pub(crate) fn container_of<'a>(
    kind: &Kind,
    sections: &[(&Tag, &'a [u8])],
    runtime: &Runtime,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let size = sections.iter().map(|(_, bytes)| bytes.len() as u64).sum();
    let threads = runtime.fitting(size, BYTES_PER_THREAD);
    let checksums = threads.map(sections, |(_, bytes)| Ok(xxh3_64(bytes)))?;
    let pieces = RefCell::new(Vec::new());
    let mut writer = ContainerWriter::new(kind, |bytes| {
        pieces.borrow_mut().push(bytes.to_vec().into());
        Ok(())
    })?;
    for (&(&tag, bytes), checksum) in sections.iter().zip(checksums) {
        pieces.borrow_mut().extend([bytes, padding(bytes)].map(Cow::Borrowed));
        writer.add_written(tag, bytes.len(), checksum);
    }
    writer.finish().map(|()| pieces.take())
}

/// An open file.
pub(crate) struct Container {
    /// Starts on a cache line.
    bytes: bytes::Bytes,
    directory: Vec<Entry>,
    /// As it was on opening.
    ends: super::Ends,
    path: PathBuf,
}

impl Container {
    /// Whether a file that starts with these bytes is one of ours.
    pub(crate) fn recognizes(start: &[u8]) -> bool {
        start.starts_with(&MAGIC[..5])
    }

    pub(crate) fn map(file: &File, path: &Path, kind: &Kind) -> Result<Self> {
        Self::open(super::map(file, path)?, path, kind)
    }

    pub(crate) fn of_bytes(mut bytes: Vec<u8>, path: &Path, kind: &Kind) -> Result<Self> {
        bytes.reserve_exact(ALIGNMENT);
        let shift = bytes.as_ptr().align_offset(ALIGNMENT);
        bytes.splice(..0, std::iter::repeat_n(0, shift));
        Self::open(bytes::Bytes::from_owner(bytes).slice(shift..), path, kind)
    }

    /// In place, if the bytes start on a cache line.
    pub(crate) fn of_shared(bytes: bytes::Bytes, path: &Path, kind: &Kind) -> Result<Self> {
        match bytes.as_ptr().align_offset(ALIGNMENT) {
            0 => Self::open(bytes, path, kind),
            _ => Self::of_bytes(bytes.to_vec(), path, kind),
        }
    }

    fn open(bytes: bytes::Bytes, path: &Path, kind: &Kind) -> Result<Self> {
        let directory = read_directory(&bytes, kind).map_err(|problem| problem.in_file(path))?;
        Ok(Self { ends: super::Ends::of(&bytes), bytes, directory, path: path.to_owned() })
    }

    #[inline]
    pub(crate) fn assert_unchanged(&self) {
        self.ends.assert_are_of(&self.bytes);
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn damaged(&self, what: &'static str) -> Error {
        FileProblem::Damaged(what).in_file(&self.path)
    }

    /// A section whose contents are not checked, and need not be read.
    pub(crate) fn locate<T: Pod>(&self, tag: Tag) -> Result<&[T]> {
        let items = bytemuck::try_cast_slice(&self.bytes[self.entry(tag)?.range()]);
        items.map_err(|_| self.damaged("a section has the wrong length"))
    }

    /// [`locate`](Self::locate), as an array that keeps the file open.
    pub(crate) fn array<T: Pod>(&self, tag: Tag) -> Result<super::Array<T>> {
        let bytes = bytemuck::cast_slice(self.locate::<T>(tag)?);
        Ok(super::Array::of_bytes(self.bytes.slice_ref(bytes)))
    }

    /// A small section, checked against its checksum.
    pub(crate) fn read<T: Pod>(&self, tag: Tag) -> Result<&[T]> {
        self.check(self.entry(tag)?)?;
        self.locate(tag)
    }

    pub(crate) fn read_json<T: DeserializeOwned>(&self, tag: Tag) -> Result<T> {
        let unreadable = |_| self.damaged("its description is unreadable");
        serde_json::from_slice(self.read(tag)?).map_err(unreadable)
    }

    /// Each section that `wanted` gives something for, checked against its checksum.
    pub(super) fn read_all<T>(
        &self,
        wanted: impl Fn(Tag) -> Option<T>,
    ) -> impl Iterator<Item = Result<(T, Section<'_>)>> {
        self.directory.iter().filter_map(move |entry| {
            let key = wanted(entry.tag)?;
            let section = Section { bytes: &self.bytes[entry.range()], checksum: entry.checksum };
            Some(self.check(entry).map(|()| (key, section)))
        })
    }

    /// Some of its bytes, which then keep the file mapped.
    pub(super) fn share(&self, part: &[u8]) -> bytes::Bytes {
        self.bytes.slice_ref(part)
    }

    /// Checks every byte.
    pub(crate) fn verify(&self, runtime: &Runtime) -> Result<()> {
        runtime.start("Verifying", Some(self.bytes.len() as u64), Unit::Bytes);
        let check = |(): &mut (), entry: &Entry| {
            self.check(entry).inspect(|()| runtime.advance(entry.length))
        };
        // The largest go first, so that the threads end together.
        let mut entries = Vec::from_iter(&self.directory);
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.length));
        let runtime = runtime.fitting(self.bytes.len() as u64, BYTES_PER_THREAD);
        runtime.unordered(entries, check).map(drop)
    }

    fn entry(&self, tag: Tag) -> Result<&Entry> {
        let entry = self.directory.iter().rfind(|entry| entry.tag == tag);
        entry.ok_or_else(|| self.damaged("a section is missing"))
    }

    fn check(&self, entry: &Entry) -> Result<()> {
        let range = entry.range();
        let padding = &self.bytes[range.end..range.end.next_multiple_of(ALIGNMENT)];
        let sound =
            xxh3_64(&self.bytes[range]) == entry.checksum && padding.iter().all(|&b| b == 0);
        if sound { Ok(()) } else { Err(self.damaged("a checksum does not match")) }
    }
}

impl Entry {
    fn range(&self) -> Range<usize> {
        self.offset as usize..(self.offset + self.length) as usize
    }
}

fn read_directory(bytes: &[u8], kind: &Kind) -> Result<Vec<Entry>, FileProblem> {
    if !Container::recognizes(bytes) {
        return Err(FileProblem::ForeignFile(kind.name));
    }
    let header = bytes.get(..size_of::<Header>()).ok_or(FileProblem::Truncated)?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    if header.magic != MAGIC {
        return Err(FileProblem::Damaged("it was copied as text"));
    }
    if header.kind != kind.tag {
        return Err(FileProblem::ForeignFile(kind.name));
    }
    if header.version > kind.version {
        return Err(FileProblem::NewerFormat { found: header.version, supported: kind.version });
    }
    let (body, trailer) = bytes.split_at(bytes.len() - size_of::<Trailer>());
    let trailer: Trailer = bytemuck::pod_read_unaligned(trailer);
    if trailer.magic != MAGIC || trailer.file_length != bytes.len() as u64 {
        return Err(FileProblem::Truncated);
    }
    let end = trailer.directory_offset;
    let in_bounds = |entry: &Entry| {
        entry.offset.is_multiple_of(ALIGNMENT as u64)
            && entry.offset.saturating_add(entry.length) <= end
    };
    body.get(end as usize..)
        .filter(|stored| {
            end.is_multiple_of(ALIGNMENT as u64) && xxh3_64(stored) == trailer.directory_checksum
        })
        .and_then(|stored| bytemuck::try_cast_slice::<_, Entry>(stored).ok())
        .filter(|directory| directory.iter().all(in_bounds))
        .map(<[Entry]>::to_vec)
        .ok_or(FileProblem::Damaged("its directory is unreadable"))
}
