//! Tapes and small arrays in a named file, by which one process hands them to another.
//!
//! A bundle appears whole or not at all, and is read in place. A reader touches, and checks, only
//! the pieces that it asks for, so one file can serve every task of the next stage.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use bytemuck::Pod;
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::{Container, ContainerWriter, Kind, Section, Tag, Tape};
use crate::{Error, Result};

const KIND: Kind = Kind { tag: *b"bundle\0\0", name: "scratch file", version: 1 };
const WRITE_BYTES: usize = 2 << 20;
/// A tape is stored in pieces that fit in a core's cache.
const PIECE_BYTES: u64 = 512 << 10;

/// What a series of pieces holds. Each piece also has a number, which need not be unique.
pub(crate) type Name = [u8; 4];

fn tag(name: Name, number: usize) -> Tag {
    bytemuck::cast([name, (number as u32).to_le_bytes()])
}

type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

pub(crate) struct BundleWriter<'a> {
    file: ContainerWriter<Sink<'a>>,
    piece: Vec<u8>,
}

impl BundleWriter<'_> {
    pub(crate) fn put_piece(&mut self, name: Name, number: usize, piece: Section) -> Result<()> {
        self.file.add(tag(name, number), piece).map(drop)
    }

    pub(crate) fn put<T: Pod>(&mut self, name: Name, items: &[T]) -> Result<()> {
        self.put_piece(name, 0, Section::of(items))
    }

    pub(crate) fn put_json(&mut self, name: Name, value: &impl Serialize) -> Result<()> {
        self.file.add_json(tag(name, 0), value)
    }

    pub(crate) fn put_tape(&mut self, name: Name, number: usize, tape: &Tape) -> Result<()> {
        let mut reader = tape.reader();
        while reader.remaining() > 0 {
            self.piece.resize(reader.remaining().min(PIECE_BYTES) as usize, 0);
            reader.read(&mut self.piece)?;
            self.file.add(tag(name, number), Section::of(&self.piece))?;
        }
        Ok(())
    }

    /// Numbers them by their places. An empty one takes no room.
    pub(crate) fn put_tapes(&mut self, name: Name, tapes: Vec<Tape>) -> Result<()> {
        (0..).zip(tapes).try_for_each(|(number, tape)| self.put_tape(name, number, &tape))
    }
}

pub(crate) struct Bundle(Container);

/// Bytes of a bundle that match their checksum. They start on a cache line.
pub(crate) struct Piece {
    pub(crate) number: usize,
    pub(crate) bytes: Bytes,
}

impl Bundle {
    /// Makes or replaces the file. It is not synced: checksums find what a crash has lost.
    pub(crate) fn write(
        path: &Path,
        fill: impl FnOnce(&mut BundleWriter) -> Result<()>,
    ) -> Result<()> {
        let failed = Error::io("write", path);
        let draft = NamedTempFile::new_in(path.with_file_name("")).map_err(&failed)?;
        let mut buffer = BufWriter::with_capacity(WRITE_BYTES, draft);
        let sink: Sink = &mut |bytes| buffer.write_all(bytes).map_err(&failed);
        let mut writer =
            BundleWriter { file: ContainerWriter::new(&KIND, sink)?, piece: Vec::new() };
        fill(&mut writer)?;
        writer.file.finish()?;
        let draft = buffer.into_inner().map_err(|error| failed(error.into_error()))?;
        // Closing comes first, since that is when a network file system sends the bytes.
        draft.into_temp_path().persist(path).map_err(|error| failed(error.error))
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("read", path))?;
        Container::of_shared(super::map::in_place(&file, path)?, path, &KIND).map(Self)
    }

    pub(crate) fn get<T: Pod>(&self, name: Name) -> Result<&[T]> {
        self.0.read(tag(name, 0))
    }

    /// The same as bytes that outlive the bundle.
    pub(crate) fn get_shared(&self, name: Name) -> Result<Bytes> {
        self.get(name).map(|bytes| self.0.share(bytes))
    }

    pub(crate) fn get_json<T: DeserializeOwned>(&self, name: Name) -> Result<T> {
        self.0.read_json(tag(name, 0))
    }

    /// Those with one of the numbers, in the order in which they were written.
    pub(crate) fn pieces(&self, name: Name, numbers: Range<usize>) -> Result<Vec<Piece>> {
        let wanted = |tag: Tag| {
            let [own_name, number]: [Name; 2] = bytemuck::cast(tag);
            let number = u32::from_le_bytes(number) as usize;
            (own_name == name && numbers.contains(&number)).then_some(number)
        };
        let piece = |(number, Section { bytes, .. }): (usize, Section)| Piece {
            number,
            bytes: self.0.share(bytes),
        };
        self.0.read_all(wanted).map(|found| found.map(piece)).collect()
    }

    /// Appends each tape with one of the numbers to the one at that place.
    pub(crate) fn lend(&self, name: Name, numbers: Range<usize>, tapes: &mut [Tape]) -> Result<()> {
        let pieces = self.pieces(name, numbers)?;
        pieces.into_iter().for_each(|piece| tapes[piece.number].append_stored(piece.bytes));
        Ok(())
    }
}
