//! Character encodings, and which one a file is in.

use std::io::Read;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[cfg(feature = "encodings")]
use super::transcode::{name_of, transcoded};
use super::{InputProblem, Request, Stream};
use crate::{Error, Result, Runtime, Setting};

/// How much text, from the first byte that is not ASCII, shows whether a file is UTF-8.
const SAMPLE_BYTES: u64 = 64 << 10;

/// Python's and Windows' names that are not WHATWG's, without their punctuation.
const ALIASES: [(&str, &[&str]); 14] = [
    ("UTF-8", &["utf8", "utf8sig", "utf8bom", "u8", "cp65001"]),
    ("UTF-16LE", &["utf16", "utf16le"]),
    ("UTF-16BE", &["utf16be"]),
    ("windows-1252", &["latin", "windows1252"]),
    ("windows-874", &["cp874", "tis620"]),
    ("ISO-8859-15", &["latin9"]),
    ("macintosh", &["macroman"]),
    ("x-mac-cyrillic", &["maccyrillic"]),
    ("Shift_JIS", &["cp932", "shiftjis"]),
    ("EUC-JP", &["eucjp", "ujis"]),
    ("ISO-2022-JP", &["iso2022jp"]),
    ("EUC-KR", &["cp949", "ms949", "uhc", "euckr"]),
    ("GBK", &["cp936", "ms936", "euccn"]),
    ("Big5", &["cp950", "ms950", "big5hkscs"]),
];

/// A character encoding, parsed from its name in Python or on the web. UTF-8 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static str);

impl Encoding {
    pub(super) const UTF_8: Self = Self("UTF-8");
    pub(super) const UTF_16LE: Self = Self("UTF-16LE");
    pub(super) const UTF_16BE: Self = Self("UTF-16BE");

    /// Whether it is an older one, in which ASCII stands for itself.
    pub(super) fn is_legacy(self) -> bool {
        !self.0.starts_with("UTF")
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::UTF_8
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        let bare = label.to_ascii_lowercase().replace(['_', '-'], "");
        let alias = ALIASES.iter().find(|(_, aliases)| aliases.contains(&&*bare));
        let known = || [label, &label.replace('_', "-"), &bare].into_iter().find_map(name_of);
        alias.map(|(name, _)| *name).or_else(known).map(Self).ok_or_else(|| {
            Error::option("encoding", "use a name such as windows-1252, utf-16le or shift_jis")
        })
    }
}

impl Serialize for Encoding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0)
    }
}

impl<'de> Deserialize<'de> for Encoding {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Request<'_> {
    /// Text that was transcoded from an encoding, unless it had bytes that are not valid in that.
    pub(super) fn validate<'a>(
        &self,
        encoding: Encoding,
        transcoded: &'a [u8],
    ) -> Result<&'a str, InputProblem> {
        simdutf8::basic::from_utf8(transcoded).map_err(|_| self.not_valid(encoding))
    }

    pub(super) fn not_valid(&self, encoding: Encoding) -> InputProblem {
        InputProblem::WrongEncoding(encoding.0, Setting::any(self.options.settings.encoding))
    }
}

impl Stream {
    /// Transcodes to UTF-8 and drops a byte-order mark, which overrides `encoding`.
    pub(crate) fn decoded(mut self, encoding: Encoding) -> Result<Self> {
        // Waiting for more bytes would stall a pipe whose first line is shorter.
        let start = if self.peek(1)?.is_ascii() { Vec::new() } else { self.peek(3)? };
        let (encoding, mark) = match start[..] {
            [0xef, 0xbb, 0xbf] => (Encoding::UTF_8, 3),
            [0xff, 0xfe, 0] if self.peek(4)?.ends_with(&[0, 0]) => {
                return Err(InputProblem::Utf32.in_file(&self.name));
            }
            [0xff, 0xfe, ..] => (Encoding::UTF_16LE, 2),
            [0xfe, 0xff, ..] => (Encoding::UTF_16BE, 2),
            _ => (encoding, 0),
        };
        self.bytes.read_exact(&mut [0; 3][..mark]).map_err(Error::io("read", &self.name))?;
        if encoding != Encoding::UTF_8 {
            self.bytes = transcoded(self.bytes, encoding).map_err(|it| it.in_file(&self.name))?;
        }
        (self.encoding, self.is_plain_utf8) = (encoding, encoding == Encoding::UTF_8 && mark == 0);
        Ok(self)
    }

    /// Whether it has characters beyond ASCII that are valid as UTF-8, and so many that those of
    /// the other encoding would hardly be so by chance.
    pub(super) fn shows_utf8_and_not(mut self, other: Encoding, runtime: &Runtime) -> Result<bool> {
        let mut sample = Vec::new();
        let mut read = |sample: &mut Vec<u8>| {
            let read = self.bytes.by_ref().take(SAMPLE_BYTES).read_to_end(sample);
            read.map(|count| count as u64 == SAMPLE_BYTES).map_err(Error::io("read", &self.name))
        };
        while read(&mut sample)? && sample.is_ascii() {
            runtime.check_interrupted()?;
            sample.clear();
        }
        let may_be_cut = read(&mut sample)?;
        let is_valid = str::from_utf8(&sample)
            .map_or_else(|error| may_be_cut && error.error_len().is_none(), |_| true);
        // One in seven characters of these is two bytes that are valid as UTF-8.
        let is_asian =
            ["Shift_JIS", "EUC-JP", "EUC-KR", "GBK", "gb18030", "Big5"].contains(&other.0);
        let telling = sample.iter().filter(|byte| !byte.is_ascii()).count();
        Ok(is_valid && telling >= if is_asian { 8 } else { 2 })
    }
}

#[cfg(not(feature = "encodings"))]
fn name_of(_: &str) -> Option<&'static str> {
    None
}

#[cfg(not(feature = "encodings"))]
fn transcoded<R>(_: R, _: Encoding) -> Result<R, InputProblem> {
    Err(InputProblem::NeedsFeature("encodings"))
}
