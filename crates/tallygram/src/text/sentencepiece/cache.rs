//! The pieces of the words that a thread has seen lately.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use prefetch_index::prefetch_index;

use super::Cut;
use super::encoder::Workspace;
use crate::text::{Span, VocabularyBuilder, push_start};

/// Longer words hardly ever come again.
pub(super) const LONGEST_WORD: usize = 48;
const COPY_BYTES: usize = 32;

/// A few threads together remember about a million words, which take up to 140 MB.
const MOST_WORDS: usize = 1 << 20;
/// With less than this part of them, a thread would cut common words again and again.
const MOST_SHARES: usize = 8;

#[derive(Default)]
pub(super) struct Cache {
    words: VocabularyBuilder,
    entries: Vec<Entry>,
    /// For each entry the scores of its pieces, and then those pieces as they are written.
    stored: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    pieces: u16,
    length: u16,
    /// It holds while the size of the line's sum is below this.
    limit: f32,
}

impl Cache {
    /// Forgets everything if it has its `share` of words, or of bytes.
    #[inline]
    pub(super) fn make_room(&mut self, share: usize, more: usize) {
        if self.entries.len() >= share || self.stored.len() >= 64 * share {
            self.words = VocabularyBuilder::with_capacity(share + more);
            self.entries.clear();
            self.stored.clear();
        }
    }

    /// Replaces `ids` by those of the words, which hold until it next makes room.
    pub(super) fn find_all(&self, text: &[u8], words: &[Span], ids: &mut Vec<u32>) {
        self.words.view().find_all(text, words, u32::MAX, ids);
        ids.iter().for_each(|&id| prefetch_index(&self.entries, id as usize));
        for entry in ids.iter().filter_map(|&id| self.entries.get(id as usize)) {
            prefetch_index(&self.stored, entry.start as usize);
            prefetch_index(&self.stored, entry.start as usize + COPY_BYTES);
        }
    }

    /// Writes a word's pieces and adds their scores, if it has them.
    #[inline(always)]
    pub(super) fn replay(&self, id: u32, sum: &mut f32, out: &mut Vec<u8>) -> bool {
        let Some(entry) = self.entries.get(id as usize).filter(|entry| sum.abs() < entry.limit)
        else {
            return false;
        };
        let (scores, text) =
            self.stored[entry.start as usize..].split_at(4 * usize::from(entry.pieces));
        *sum =
            scores.as_chunks().0.iter().fold(*sum, |sum, &score| sum + f32::from_le_bytes(score));
        let length = usize::from(entry.length);
        match text.first_chunk::<COPY_BYTES>() {
            Some(padded) if length <= COPY_BYTES => push_start(out, padded, length),
            _ => out.extend_from_slice(&text[..length]),
        }
        true
    }

    pub(super) fn remember(&mut self, word: &[u8], cuts: &[Cut], written: &[u8], limit: f32) {
        if word.len() > LONGEST_WORD || limit <= 0.0 {
            return;
        }
        let Ok(id) = self.words.intern(word) else { return };
        let (start, pieces, length) =
            (self.stored.len() as u32, cuts.len() as u16, written.len() as u16);
        let entry = Entry { start, pieces, length, limit };
        match self.entries.get_mut(id as usize) {
            Some(old) if limit < 2.0 * old.limit => return,
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        self.stored.extend(cuts.iter().flat_map(|cut| cut.score.to_le_bytes()));
        self.stored.extend(written);
    }
}

/// Workspaces that outlive the threads that use them, so that caches stay warm from call to call.
pub(super) struct Pool {
    places: Vec<Mutex<Option<Box<Workspace>>>>,
    /// How many have been made, which is about the most threads that have worked at once.
    made: AtomicUsize,
}

impl Default for Pool {
    fn default() -> Self {
        Self { places: (0..256).map(|_| Mutex::default()).collect(), made: AtomicUsize::new(0) }
    }
}

impl Pool {
    /// A free one, and if possible this thread's latest. Nothing waits, so `fork` cannot hang it.
    pub(super) fn borrow(&self) -> Option<MutexGuard<'_, Option<Box<Workspace>>>> {
        thread_local!(static LATEST: Cell<usize> = const { Cell::new(0) });
        let mut places = std::iter::once(LATEST.get()).chain(0..self.places.len());
        places.find_map(|place| self.places[place].try_lock().ok().inspect(|_| LATEST.set(place)))
    }

    pub(super) fn make(&self) -> Box<Workspace> {
        self.made.fetch_add(1, Relaxed);
        Box::default()
    }

    /// How many words each workspace may remember.
    pub(super) fn share(&self) -> usize {
        MOST_WORDS / self.made.load(Relaxed).clamp(2, MOST_SHARES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_of_many_threads_forgets_at_its_least_share() {
        let pool = Pool::default();
        (0..64).for_each(|_| drop(pool.make()));
        let mut cache = Cache::default();
        for word in 0..MOST_WORDS / 4 {
            cache.make_room(pool.share(), 1);
            cache.remember(&word.to_le_bytes(), &[], b"", 1.0);
            assert_eq!(cache.entries.len(), word % (MOST_WORDS / MOST_SHARES) + 1);
        }
    }
}
