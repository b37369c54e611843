//! Unicode's tables are slow to search, so each character is looked up in them once.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A byte for each character. As a `static`, it takes memory only for the scripts that are met.
pub(crate) struct CharCache([AtomicU8; char::MAX as usize + 1]);

impl CharCache {
    pub(crate) const fn new() -> Self {
        Self([const { AtomicU8::new(0) }; _])
    }

    /// What `describe` gives for a character. It must not be 0, which stands for not yet known.
    #[inline(always)]
    pub(crate) fn get(&self, c: char, describe: fn(char) -> u8) -> u8 {
        match self.0[c as usize].load(Relaxed) {
            0 => self.fill(c, describe),
            known => known,
        }
    }

    #[cold]
    fn fill(&self, c: char, describe: fn(char) -> u8) -> u8 {
        let found = describe(c);
        self.0[c as usize].store(found, Relaxed);
        found
    }
}
