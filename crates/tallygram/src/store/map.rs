//! Reading a file in place.

use std::fs::File;
use std::path::Path;

use bytes::Bytes;
use memmap2::Mmap;

use crate::{Error, Result};

/// The bytes of a file that will be read at random. They start on a page.
pub(crate) fn map(file: &File, path: &Path) -> Result<Bytes> {
    // SAFETY: a mapping is sound while no one rewrites the file. We only ever replace files
    // by renaming, which leaves an open one as it was, and every read is bounds-checked.
    #[allow(unsafe_code)]
    let map = unsafe { Mmap::map(file) }.map_err(Error::io("map", path))?;
    // Look-ups are random, so huge pages spare most page faults and TLB misses.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(Bytes::from_owner(map))
}
