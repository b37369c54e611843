//! Fetches many small files on all threads, since opening one costs more than the work on its text.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;

use super::block::check_is_text;
use super::{BLOCK_BYTES, Compression, Encoding, Format, InputOptions, Source};
use crate::{Result, Runtime};

const MOST_BYTES: u64 = 32 << 10;
/// Fewer files are not worth starting threads for.
const LEAST_FILES: usize = 16;
const MOST_FILES: usize = 512;
const FILES_PER_TASK: usize = 16;

/// For each of the sources that come next, its bytes if it is a small file. A file that cannot be
/// read has none, and gives its error when it is opened in its turn.
#[derive(Default)]
pub(super) struct SmallFiles(VecDeque<Option<Fetched>>);

struct Fetched {
    bytes: Vec<u8>,
    /// Whether it is lines of text as it stands, with nothing to convert or to refuse.
    is_plain: bool,
}

impl SmallFiles {
    /// Unless that has been done, fetches the first of the sources that are left.
    pub(super) fn fetch(
        &mut self,
        sources: &[Source],
        options: &InputOptions,
        runtime: &Runtime,
    ) -> Result<()> {
        if self.0.is_empty() && sources.len() >= LEAST_FILES {
            runtime.for_each(
                sources[..sources.len().min(MOST_FILES)].chunks(FILES_PER_TASK),
                |(), sources, files: &mut Vec<_>| {
                    files.extend(sources.iter().map(|source| Fetched::of(source, options)));
                    Ok(())
                },
                |files| {
                    self.0.extend(files.drain(..));
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Moves past the next source, and gives its bytes if they were fetched.
    pub(super) fn take(&mut self) -> Option<Vec<u8>> {
        Some(self.0.pop_front()??.bytes)
    }

    /// Replaces `lines` by those of the next few files that are plain, and says how many those are.
    pub(super) fn take_plain(&mut self, lines: &mut Vec<u8>, runtime: &Runtime) -> usize {
        let (before, is_plain) = (self.0.len(), |file: &mut Option<Fetched>| {
            file.as_ref().is_some_and(|file| file.is_plain)
        });
        lines.clear();
        while lines.len() < BLOCK_BYTES / 4
            && let Some(file) = self.0.pop_front_if(is_plain).flatten()
        {
            runtime.advance(file.bytes.len() as u64);
            lines.extend(&file.bytes);
            lines.extend(lines.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
        }
        before - self.0.len()
    }
}

impl Fetched {
    fn of(source: &Source, options: &InputOptions) -> Option<Self> {
        let Source::File(path, version) = source else { return None };
        let size = source.size().filter(|&size| size <= MOST_BYTES)?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        let file = File::open(path).ok()?;
        (&file).take(MOST_BYTES + 1).read_to_end(&mut bytes).ok()?;
        version.map_or(Ok(()), |version| version.check(file.metadata(), path)).ok()?;
        let is_plain = options.format_of(source) == Format::Text
            && options.compression_of(source) == Compression::None
            && options.encoding == Encoding::default()
            && check_is_text(&bytes).is_ok()
            && options.encoding.validate(&bytes).is_ok_and(|text| {
                // It may have a byte-order mark, be JSON, or have the line ends of old Macs.
                !text.trim_ascii_start().starts_with(['\u{feff}', '{'])
                    && (text.contains('\n') || !text.contains('\r'))
            });
        (bytes.len() as u64 == size).then_some(Self { bytes, is_plain })
    }
}
