//! Reading a file in place.

use std::fs::File;
use std::path::Path;

use bytes::Bytes;
use memmap2::{Mmap, MmapMut};
use positioned_io::ReadAt;

use crate::{Error, Result};

/// A file of up to so many bytes is copied in under a millisecond, and is not worth sharing.
const MOST_COPIED_BYTES: u64 = 4 << 20;

/// The bytes of a file that will be read at random. They start on a page. A small file is copied,
/// so that overwriting it does no harm.
pub(crate) fn map(file: &File, path: &Path) -> Result<Bytes> {
    let failed = Error::io("read", path);
    let size = file.metadata().map_err(&failed)?.len();
    if size > MOST_COPIED_BYTES {
        return in_place(file, path);
    }
    let mut copy = MmapMut::map_anon(size as usize).map_err(&failed)?;
    file.read_exact_at(0, &mut copy).map_err(&failed)?;
    Ok(Bytes::from_owner(copy))
}

/// The first and the last bytes of a file, which hold its counts or its checksum. A mapped file
/// that was rewritten in place has others.
#[derive(Clone)]
pub(crate) struct Ends(Option<[u8; 160]>, Option<[u8; 32]>);

impl Ends {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(bytes.first_chunk().copied(), bytes.last_chunk().copied())
    }

    /// Queries have no error to return, so this panics, with [`OVERWRITTEN`](super::OVERWRITTEN).
    #[inline]
    pub(crate) fn assert_are_of(&self, bytes: &[u8]) {
        if bytes.first_chunk() != self.0.as_ref() || bytes.last_chunk() != self.1.as_ref() {
            std::panic::panic_any(super::OVERWRITTEN);
        }
    }
}

pub(super) fn in_place(file: &File, path: &Path) -> Result<Bytes> {
    // SAFETY: a mapping is sound while no one rewrites the file. We only ever replace files
    // by renaming, which leaves an open one as it was, and every read is bounds-checked.
    #[allow(unsafe_code)]
    let map = unsafe { Mmap::map(file) }.map_err(Error::io("map", path))?;
    // Look-ups are random, so huge pages spare most page faults and TLB misses.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(Bytes::from_owner(map))
}
