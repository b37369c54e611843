//! Makes one sorted list of the terms that the threads met.

use std::cmp::Ordering;

use super::counter::Counter;
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// A term of one counter's.
#[derive(Clone, Copy, Default)]
struct Term {
    /// Its first 15 bytes, and then its length up to 16, which mostly settle its order.
    start: [u64; 2],
    counter: u32,
    id: u32,
}

/// Every term, in the order of their code points.
pub(in crate::docs) struct Merged {
    vocabularies: Vec<VocabularyBuilder>,
    /// For each term, a counter that met it and its id there.
    sources: Vec<(u32, u32)>,
    /// For each counter, the term that each of its ids stands for.
    pub(super) numbers: Vec<Vec<u32>>,
    pub(super) frequencies: Vec<u32>,
}

impl Merged {
    pub(super) fn of(counters: Vec<Counter>, runtime: &Runtime) -> Result<Self> {
        let word = |term: &Term| counters[term.counter as usize].vocabulary.view().word(term.id);
        let compare = |a: &Term, b: &Term| match number(a.start).cmp(&number(b.start)) {
            Ordering::Equal if a.start[1] as u8 == 16 => word(a).cmp(&word(b)),
            settled => settled,
        };
        let sizes = Vec::from_iter(counters.iter().map(|counter| counter.vocabulary.len()));
        let mut terms = vec![Term::default(); sizes.iter().sum()];
        let runs = crate::docs::cut(&mut terms, sizes.iter().copied());
        runtime.unordered(runs.into_iter().zip(0..), |(): &mut (), (run, counter)| {
            let words = counters[counter as usize].vocabulary.view().words();
            for ((term, word), id) in run.iter_mut().zip(words).zip(0..) {
                *term = Term { start: start_of(word), counter, id };
            }
            run.sort_unstable_by(compare);
            Ok(())
        })?;
        // This sort finds the sorted runs, and only merges them.
        terms.sort_by(compare);

        let mut numbers = Vec::from_iter(sizes.iter().map(|&size| vec![0; size]));
        let mut sources = Vec::with_capacity(terms.len());
        let mut frequencies = Vec::with_capacity(terms.len());
        for same in terms.chunk_by(|a, b| compare(a, b).is_eq()) {
            let mut frequency = 0;
            for &Term { counter, id, .. } in same {
                numbers[counter as usize][id as usize] = sources.len() as u32;
                frequency += counters[counter as usize].seen[id as usize].documents;
            }
            sources.push((same[0].counter, same[0].id));
            frequencies.push(frequency);
        }
        let vocabularies = counters.into_iter().map(|counter| counter.vocabulary).collect();
        Ok(Self { vocabularies, sources, numbers, frequencies })
    }

    pub(in crate::docs) fn len(&self) -> usize {
        self.sources.len()
    }

    pub(in crate::docs) fn bytes_of(&self, term: usize) -> &[u8] {
        let (counter, id) = self.sources[term];
        self.vocabularies[counter as usize].view().word(id).unwrap_or_default()
    }

    pub(in crate::docs) fn spelling(&self, term: usize) -> &str {
        str::from_utf8(self.bytes_of(term)).unwrap_or_default()
    }
}

#[inline(always)]
fn number([high, low]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

fn start_of(word: &[u8]) -> [u64; 2] {
    let (mut start, length) = ([0; 16], word.len().min(15));
    start[..length].copy_from_slice(&word[..length]);
    start[15] = word.len().min(16) as u8;
    let start = u128::from_be_bytes(start);
    [(start >> 64) as u64, start as u64]
}
