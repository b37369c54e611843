//! The compressed formats, and how each is recognised.

use std::path::Path;

use super::Source;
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
pub(super) const ZSTD_MAX_WINDOW_LOG: u32 = if usize::BITS >= 64 { 31 } else { 30 };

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
}

#[cfg(not(feature = "compression"))]
impl Compression {
    pub(crate) fn decompress<R>(self, stored: R, _: &Runtime) -> std::io::Result<R> {
        self.compress(&mut Vec::new()).map(|()| stored)
    }

    pub(crate) fn compress(self, _: &mut Vec<u8>) -> std::io::Result<()> {
        let problem = super::InputProblem::NeedsFeature("compression");
        let error = || std::io::Error::new(std::io::ErrorKind::Unsupported, problem);
        (self == Self::None).then_some(()).ok_or_else(error)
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
