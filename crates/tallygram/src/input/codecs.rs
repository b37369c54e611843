//! The libraries that compress and decompress.

use std::io::{self, BufReader, Read, Write};

use super::bzip2::Bzip2Reader;
use super::compression::ZSTD_MAX_WINDOW_LOG;
use super::{BLOCK_BYTES, Compression};
use crate::Runtime;

impl Compression {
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
