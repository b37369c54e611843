//! The start of a binary, which says what follows.

use bytemuck::{Pod, Zeroable};

use crate::lm::{MAX_ORDER, ModelProblem};
use crate::store::FileProblem;
use crate::text::MAX_WORDS;
use crate::{Error, Result};

const FAMILY: &[u8] = b"mmap lm http://kheafield.com/code ";
const VERSION: &[u8] = b"format version 5\n";
const UNFINISHED: &[u8] = b"incomplete\n";
/// Numbers whose bytes show that the writer's machine was like the reader's.
const SAMPLES: [u32; 8] = [0, 1f32.to_bits(), (-0.5f32).to_bits(), 1, u32::MAX, 0, 1, 0];

const PROBING: u32 = 0;
const PROBING_WITH_REST_COSTS: u32 = 1;
const TRIE: u32 = 2;
/// Added to [`TRIE`].
const QUANTIZED: u32 = 1;
const COMPRESSED_POINTERS: u32 = 2;

/// More than any disk holds, and few enough that no size overflows.
const MOST_ENTRIES: u64 = 1 << 44;

/// The kind of a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// Hash tables, which keep only the hashes of the n-grams.
    Probing {
        /// Whether entries also have the rest costs of `build_binary -r`, which no score uses.
        rest_costs: bool,
    },
    /// A bit-packed tree, which is smaller and slower.
    Trie {
        /// The bits of a weight, if weights are rounded.
        quantization: Option<Quantization>,
        /// The most leading bits of a pointer that are moved to an array, if pointers are
        /// compressed.
        pointer_bits: Option<u8>,
    },
}

/// How many bits a trie gives to each weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantization {
    /// For a probability.
    pub prob_bits: u8,
    /// For a back-off weight.
    pub backoff_bits: u8,
}

impl Quantization {
    pub(super) const MOST_BITS: u8 = 25;

    pub(super) fn is_readable(self) -> bool {
        [self.prob_bits, self.backoff_bits].iter().all(|bits| (1..=Self::MOST_BITS).contains(bits))
    }
}

impl Structure {
    /// What KenLM calls it.
    pub fn name(self) -> &'static str {
        [
            "probing hash tables",
            "probing hash tables with rest costs",
            "trie",
            "trie with quantization",
            "trie with array-compressed pointers",
            "trie with quantization and array-compressed pointers",
        ][self.code() as usize]
    }

    fn code(self) -> u32 {
        match self {
            Self::Probing { rest_costs } => PROBING + u32::from(rest_costs),
            Self::Trie { quantization, pointer_bits } => {
                TRIE + quantization.map_or(0, |_| QUANTIZED)
                    + pointer_bits.map_or(0, |_| COMPRESSED_POINTERS)
            }
        }
    }

    fn version(self) -> u32 {
        matches!(self, Self::Trie { .. }).into()
    }
}

/// What the size and the place of every part follow from.
#[derive(Clone)]
pub(super) struct Header {
    pub(super) structure: Structure,
    /// Buckets for each entry of a hash table.
    pub(super) multiplier: f32,
    pub(super) has_words: bool,
    /// The n-grams of each order.
    pub(super) counts: Vec<u64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Fixed {
    magic: [u8; 56],
    samples: [u32; 8],
    order: u8,
    after_order: [u8; 3],
    multiplier: f32,
    structure: u32,
    has_words: u8,
    after_has_words: [u8; 3],
    version: u32,
}

/// Whether a file that starts with these eight bytes is a KenLM binary.
pub(crate) fn recognizes(start: &[u8]) -> bool {
    start.starts_with(&FAMILY[..8])
}

impl Header {
    /// A trie's numbers of bits are stored beside what they describe, and are 0 here.
    pub(super) fn parse(file: &[u8]) -> Result<Self, crate::Problem> {
        if file.starts_with(&[FAMILY, UNFINISHED].concat()) {
            return Err(FileProblem::Damaged("build_binary did not finish it").into());
        }
        let (fixed, rest) =
            file.split_at_checked(size_of::<Fixed>()).ok_or(FileProblem::Truncated)?;
        let fixed: Fixed = bytemuck::pod_read_unaligned(fixed);
        let structure = match fixed.structure {
            PROBING => Structure::Probing { rest_costs: false },
            PROBING_WITH_REST_COSTS => Structure::Probing { rest_costs: true },
            code @ TRIE..=5 => Structure::Trie {
                quantization: ((code - TRIE) & QUANTIZED != 0)
                    .then_some(Quantization { prob_bits: 0, backoff_bits: 0 }),
                pointer_bits: ((code - TRIE) & COMPRESSED_POINTERS != 0).then_some(0),
            },
            _ => return Err(ModelProblem::KenlmVersion.into()),
        };
        if (fixed.magic, fixed.samples, fixed.version) != (magic(), SAMPLES, structure.version()) {
            return Err(ModelProblem::KenlmVersion.into());
        }
        let counts = rest.get(..8 * usize::from(fixed.order)).ok_or(FileProblem::Truncated)?;
        let header = Self {
            structure,
            multiplier: fixed.multiplier,
            has_words: fixed.has_words != 0,
            counts: bytemuck::pod_collect_to_vec(counts),
        };
        header.check().map_err(|_| FileProblem::Damaged("its header makes no sense"))?;
        Ok(header)
    }

    /// Whether the format can hold such a model.
    pub(super) fn check(&self) -> Result<()> {
        let is_held = |&count: &u64| {
            count <= MOST_ENTRIES && self.multiplier * count as f32 <= MOST_ENTRIES as f32
        };
        if !(2..=MAX_ORDER).contains(&self.order()) {
            let reason = "a KenLM binary needs at least bigrams. Keep this one as .tgm or ARPA";
            Err(Error::option("model", reason))
        } else if self.multiplier < 1.0
            || self.counts[0] > MAX_WORDS as u64
            || !self.counts.iter().all(is_held)
        {
            Err(Error::option("size", "the counts and the multiplier ask for too large a file"))
        } else {
            Ok(())
        }
    }

    pub(super) fn order(&self) -> usize {
        self.counts.len()
    }

    pub(super) fn count(&self, order: usize) -> usize {
        self.counts[order - 1] as usize
    }

    pub(super) fn size(&self) -> usize {
        (size_of::<Fixed>() + size_of_val(&*self.counts)).next_multiple_of(8)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let fixed = Fixed {
            magic: magic(),
            samples: SAMPLES,
            order: self.order() as u8,
            multiplier: self.multiplier,
            structure: self.structure.code(),
            has_words: self.has_words.into(),
            version: self.structure.version(),
            ..Fixed::zeroed()
        };
        let mut bytes = [bytemuck::bytes_of(&fixed), bytemuck::cast_slice(&self.counts)].concat();
        bytes.resize(self.size(), 0);
        bytes
    }
}

fn magic() -> [u8; 56] {
    let mut text = FAMILY.iter().chain(VERSION).copied();
    std::array::from_fn(|_| text.next().unwrap_or(0))
}
