//! What the scorers ask of a binary, whichever its structure.
//!
//! A search is cut into steps that each read one place, so that a scorer can keep thousands going
//! and fetch for some while it steps others. Words are the file's own ids.

use crate::lm::UNKNOWN_ID;

/// An n-gram that was found.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry<Node> {
    pub(crate) prob: f32,
    pub(crate) backoff: f32,
    /// Where the searches start for the n-grams that add a word on its left.
    pub(crate) node: Node,
    /// Whether there are any.
    pub(crate) extends_left: bool,
}

/// How a step ended. If neither holds, there is no such entry.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) is_found: bool,
    pub(crate) goes_on: bool,
}

/// The n-grams of one order above the first.
pub(crate) trait Level {
    type Node: Copy + Default;
    type Cursor: Copy + Default;

    /// Starts to search for the n-gram that is `word` and then that of `node`.
    fn begin(&self, node: Self::Node, word: u32) -> Self::Cursor;

    /// Starts to fetch what the next step will read.
    fn prefetch(&self, file: &[u8], cursor: &Self::Cursor);

    fn step(&self, file: &[u8], cursor: &mut Self::Cursor) -> Step;

    /// Starts to fetch what [`entry`](Self::entry) will read besides what the steps did.
    fn prefetch_entries(&self, _file: &[u8], _found: impl Iterator<Item = Self::Cursor>) {}

    /// What a step has just found.
    fn entry(&self, file: &[u8], cursor: &Self::Cursor) -> Entry<Self::Node>;

    /// Takes all the steps of one search.
    #[inline(always)]
    fn finish(&self, file: &[u8], mut cursor: Self::Cursor) -> Option<Self::Cursor> {
        loop {
            let step = self.step(file, &mut cursor);
            if !step.goes_on {
                return step.is_found.then_some(cursor);
            }
        }
    }
}

pub(crate) type Node<S> = <<S as Search>::Level as Level>::Node;

/// A whole binary.
pub(crate) trait Search {
    type Level: Level;

    /// From the bigrams up.
    fn levels(&self) -> &[Self::Level];

    fn unigram(&self, file: &[u8], word: u32) -> Entry<Node<Self>>;

    fn prefetch_unigram(&self, file: &[u8], word: u32);

    /// Starts to fetch as much as the words alone tell of the places of `word` after `context`,
    /// whose newest word comes first.
    fn prefetch(&self, file: &[u8], word: u32, context: impl Iterator<Item = u32>);

    /// The id of the word with this hash.
    fn word(&self, file: &[u8], hash: u64) -> Option<u32>;

    fn prefetch_word(&self, file: &[u8], hash: u64);

    /// [`word`](Self::word) for many, with `<unk>` for those that are not there.
    #[inline(always)]
    fn words(&self, file: &[u8], hashes: &[u64], ids: &mut [u32]) {
        hashes.iter().for_each(|&hash| self.prefetch_word(file, hash));
        for (id, &hash) in ids.iter_mut().zip(hashes) {
            *id = self.word(file, hash).unwrap_or(UNKNOWN_ID);
        }
    }
}
