//! The compressed formats, in both directions.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use super::bzip2::Bzip2Reader;
use super::{BLOCK_BYTES, Source};
use crate::Runtime;
use crate::names::named;

/// How a file is compressed. A file may hold several members, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Compression {
    /// Not at all.
    None,
    /// `.gz`
    Gzip,
    /// `.zst`
    Zstd,
    /// `.xz`
    Xz,
    /// `.bz2`
    Bzip2,
}

named!(Compression, "compression", [
    Gzip: "gz", Zstd: "zst" | "zstd", Xz: "xz", Bzip2: "bz2", None: "none",
]);

/// The window of `zstd --long=31`, which large public corpora are compressed with.
const ZSTD_MAX_WINDOW_LOG: u32 = if usize::BITS >= 64 { 31 } else { 30 };

impl Compression {
    /// The compression that a file's name says.
    pub fn of_path(path: &Path) -> Self {
        extension(path).parse().unwrap_or(Self::None)
    }

    /// The extension in lower case, looking past that of any compression.
    pub(crate) fn inner_extension(path: &Path) -> String {
        match Self::of_path(path) {
            Self::None => extension(path),
            _ => extension(&path.with_extension("")),
        }
    }

    /// The compression that a file's first bytes say.
    pub(crate) fn of_content(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Bzip2,
            _ => Self::None,
        }
    }

    pub(crate) fn decompress(
        self,
        stored: Box<dyn Read + Send>,
        runtime: &Runtime,
    ) -> io::Result<Box<dyn Read + Send>> {
        // A block is what one read gives, so the decoders' own small buffers would make it small.
        let buffered = |stored| BufReader::with_capacity(BLOCK_BYTES / 2, stored);
        Ok(match self {
            Self::None => stored,
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(stored))),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(buffered(stored))),
            Self::Bzip2 => Box::new(Bzip2Reader::new(stored, runtime)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::new(stored)?;
                decoder.window_log_max(ZSTD_MAX_WINDOW_LOG)?;
                Box::new(decoder)
            }
        })
    }

    /// Turns `bytes` into one member, so that threads can compress a file's parts at once.
    pub(crate) fn compress(self, bytes: &mut Vec<u8>) -> io::Result<()> {
        fn fed<W: Write>(mut encoder: W, bytes: &[u8]) -> io::Result<W> {
            encoder.write_all(bytes).map(|()| encoder)
        }
        let member = Vec::new();
        *bytes = match self {
            Self::None => return Ok(()),
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress(bytes)?
            }
            Self::Xz => fed(liblzma::write::XzEncoder::new(member, 2), bytes)?.finish()?,
            Self::Gzip => {
                let level = flate2::Compression::new(3);
                fed(flate2::write::GzEncoder::new(member, level), bytes)?.finish()?
            }
            Self::Bzip2 => {
                let level = bzip2::Compression::default();
                fed(bzip2::write::BzEncoder::new(member, level), bytes)?.finish()?
            }
        };
        Ok(())
    }
}

/// The bytes that decoding a zstd file keeps, within a factor of two, if its first frame says.
pub(super) fn zstd_window(source: &Source) -> Option<u64> {
    const SINGLE_SEGMENT: u8 = 0x20;
    match source.open(&Runtime::default()).ok()?.peek(6).ok()?[..] {
        [0x28, 0xb5, 0x2f, 0xfd, flags, window] if flags & SINGLE_SEGMENT == 0 => {
            Some(1024 << (window >> 3))
        }
        // The window is then the whole text.
        _ => Some((4 * source.size()?).min(1 << ZSTD_MAX_WINDOW_LOG)),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
