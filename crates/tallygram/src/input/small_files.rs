//! Fetches many small files on all threads, since opening one costs more than the work on its text.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;

use super::Source;
use crate::{Result, Runtime};

const MOST_BYTES: u64 = 32 << 10;
/// Fewer files are not worth starting threads for.
const LEAST_FILES: usize = 16;
const MOST_FILES: usize = 512;
const FILES_PER_TASK: usize = 16;

/// For each of the sources that come next, its bytes if it is a small file.
#[derive(Default)]
pub(super) struct SmallFiles(VecDeque<Option<Vec<u8>>>);

impl SmallFiles {
    /// The bytes of the first of `sources`, which must be one shorter at each call. A file that
    /// cannot be read has none, and gives its error when it is opened in its turn.
    pub(super) fn next(
        &mut self,
        sources: &[Source],
        runtime: &Runtime,
    ) -> Result<Option<Vec<u8>>> {
        if self.0.is_empty() && sources.len() >= LEAST_FILES {
            runtime.for_each(
                sources[..sources.len().min(MOST_FILES)].chunks(FILES_PER_TASK),
                |(), sources, files: &mut Vec<_>| {
                    files.extend(sources.iter().map(fetch));
                    Ok(())
                },
                |files| {
                    self.0.extend(files.drain(..));
                    Ok(())
                },
            )?;
        }
        Ok(self.0.pop_front().flatten())
    }
}

fn fetch(source: &Source) -> Option<Vec<u8>> {
    let Source::File(path) = source else { return None };
    let mut bytes = Vec::with_capacity(source.size().filter(|&size| size <= MOST_BYTES)? as usize);
    File::open(path).ok()?.take(MOST_BYTES + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes).filter(|bytes| bytes.len() as u64 <= MOST_BYTES)
}
