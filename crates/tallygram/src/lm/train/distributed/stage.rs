//! The stages by name, and the order in which they run.

use crate::names::named;

/// A step of [`SpreadTraining`](super::SpreadTraining). All its tasks end before the next begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// For each part of the text: its words with their counts, and the text as ids.
    Read,
    /// For each group of parts, if there are many: their words together.
    Merge,
    /// One task: numbers the words, and plans the shards.
    Vocabulary,
    /// For each part: every token with its context, grouped by shard.
    Shuffle,
    /// For each partition: the n-grams of its shards.
    Count,
    /// For each partition that has the most frequent words: their bigrams, added up.
    Pairs,
    /// One task: what the discounts need, and the unigrams.
    Totals,
    /// For each partition: probabilities, and back-off weights for other partitions.
    Estimate,
    /// For each partition: its bytes of the model's file.
    Write,
}

named!(Stage, "stage", [
    Read: "read",
    Merge: "merge",
    Vocabulary: "vocabulary",
    Shuffle: "shuffle",
    Count: "count",
    Pairs: "pairs",
    Totals: "totals",
    Estimate: "estimate",
    Write: "write",
]);

impl Stage {
    pub(super) fn next(self) -> Option<Self> {
        Self::ALL.get(self as usize + 1).copied()
    }

    /// The stages whose files nothing reads after this one.
    pub(super) fn last_to_read(self) -> &'static [Self] {
        match self {
            Self::Vocabulary => &[Self::Merge],
            Self::Shuffle => &[Self::Read],
            Self::Count => &[Self::Shuffle],
            Self::Estimate => &[Self::Count, Self::Pairs],
            _ => &[],
        }
    }
}
