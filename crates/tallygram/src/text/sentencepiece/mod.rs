//! SentencePiece (Kudo and Richardson 2018): cutting text with a model that Google's library made.
//!
//! Inside this folder a space stands for `▁`, in texts and in pieces alike.

mod bpe;
mod cache;
mod encoder;
mod file;
mod normalizer;
mod trie;
mod unigram;

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use cache::Pool;
pub(super) use encoder::Encoder;
use file::{Algorithm, Contents, Role};
use normalizer::Normalizer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trie::Trie;

use super::SPACE;
use crate::text::TokenProblem;
use crate::{Error, Result};

/// The largest published models take about 5 MB.
const MOST_BYTES: u64 = 64 << 20;

/// A SentencePiece model: unigram, BPE or character. Its clones share it.
#[derive(Clone)]
pub struct SentencePiece(Arc<Model>);

struct Model {
    file: Vec<u8>,
    hash: u64,
    size: usize,
    algorithm: Algorithm,
    normalizer: Normalizer,
    pieces: Trie<Piece>,
    /// The user-defined pieces, which BPE never merges.
    symbols: Trie<()>,
    unknown_score: f32,
    /// The most that one piece can move a sum of scores.
    largest_score: f32,
    has_byte_fallback: bool,
    /// Whether no piece reaches from a word into the spaces after it.
    keeps_words_apart: bool,
    caches: Pool,
}

#[derive(Clone, Copy, Default)]
struct Piece {
    score: f32,
    /// Whether BPE may only pass through it on the way to a longer one.
    is_unused: bool,
}

/// A piece of a text, which starts where the one before it ends.
#[derive(Clone, Copy)]
struct Cut {
    end: usize,
    score: f32,
    is_known: bool,
}

impl SentencePiece {
    /// Reads a `.model` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let file = std::fs::File::open(path).map(|file| file.take(MOST_BYTES + 1));
        let read = file.and_then(|mut file| file.read_to_end(&mut bytes));
        read.map_err(Error::io("read", path))?;
        Self::new(bytes).map_err(|reason| TokenProblem::InvalidSentencePiece(reason).in_file(path))
    }

    /// The model whose file has these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let name = Path::new("the tokeniser");
        Self::new(bytes).map_err(|reason| TokenProblem::InvalidSentencePiece(reason).in_file(name))
    }

    fn new(file: Vec<u8>) -> Result<Self, &'static str> {
        if file.len() as u64 > MOST_BYTES {
            return Err("it is larger than the limit of 64 MiB. Give the .model or .sp.model file");
        }
        let contents = Contents::parse(&file)?;
        let Contents { algorithm, has_byte_fallback, .. } = contents;
        let normal = || contents.pieces.iter().filter(|piece| piece.role == Role::Normal);
        let unknown_score = normal().map(|piece| piece.score).fold(f32::MAX, f32::min) - 10.0;
        let (mut pieces, mut symbols) = (Vec::new(), Vec::new());
        // A space in a piece can never match, since those of a text all become `▁`.
        for listed in contents.pieces.iter().filter(|piece| !piece.text.contains(' ')) {
            let text = listed.text.replace(SPACE, " ").into_bytes();
            let score = match (listed.role, algorithm) {
                (Role::Reserved, _) | (Role::Unused, Algorithm::Unigram) => continue,
                // It outscores any other way of cutting the same text.
                (Role::UserDefined, Algorithm::Unigram) => {
                    (0.1 * (listed.text.len() - 1) as f64) as f32
                }
                _ => listed.score,
            };
            if listed.role == Role::UserDefined {
                symbols.push((text.clone(), ()));
            }
            pieces.push((text, Piece { score, is_unused: listed.role == Role::Unused }));
        }
        let spans = |text: &[u8]| text.array_windows().any(|&[a, b]| a != b' ' && b == b' ');
        // Were a space unknown, it would join the unknown end of the word before it.
        let keeps_words_apart = pieces.iter().all(|(text, _)| !spans(text))
            && pieces.iter().any(|(text, piece)| text == b" " && !piece.is_unused);
        let scores = pieces.iter().map(|(_, piece)| piece.score.abs());
        Ok(Self(Arc::new(Model {
            hash: xxhash_rust::xxh3::xxh3_64(&file),
            size: contents.pieces.len(),
            normalizer: Normalizer::new(&contents)?,
            largest_score: scores.fold(unknown_score.abs(), f32::max),
            pieces: Trie::new(pieces),
            symbols: Trie::new(symbols),
            caches: Pool::default(),
            algorithm,
            unknown_score,
            has_byte_fallback,
            keeps_words_apart,
            file,
        })))
    }

    pub(super) fn encoder(&self) -> Encoder<'_> {
        Encoder::new(&self.0)
    }

    pub(super) fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.0.file)
    }

    pub(super) fn from_base64(text: &str) -> Result<Self> {
        Self::from_bytes(BASE64_STANDARD.decode(text).unwrap_or_default())
    }
}

/// The length of the character that starts with this byte.
#[inline]
fn char_length(first: u8) -> usize {
    first.leading_ones().max(1) as usize
}

impl fmt::Debug for SentencePiece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sentencepiece ({} pieces, {:016x})", self.0.size, self.0.hash)
    }
}

impl PartialEq for SentencePiece {
    fn eq(&self, other: &Self) -> bool {
        self.0.hash == other.0.hash && self.0.file == other.0.file
    }
}

impl Eq for SentencePiece {}

impl Serialize for SentencePiece {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_base64())
    }
}

impl<'de> Deserialize<'de> for SentencePiece {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_base64(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests;
