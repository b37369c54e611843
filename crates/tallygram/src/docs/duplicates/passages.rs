//! A second test for texts that repeat themselves.
//!
//! Two long texts of few distinct words, such as tables of 0 and 1, have the same short runs by
//! chance. So have two that are mostly the same filler. Copies share their longer passages too.

use foldhash::HashMap;

use super::chained;
use super::shingles::Texts;
use crate::docs::parallel::{PER_THREAD, TASK, batches};
use crate::{Result, Runtime};

/// A passage is made of the shingles at these distances, so it has 18 words or more.
const SPAN: [usize; 6] = [0, 3, 6, 9, 12, 15];
/// A text is tested if no more than this share of its shingles are distinct.
const MOST_DISTINCT: f64 = 0.65;
/// So many passages are looked for, which are a fair sample since they are in order of their hashes.
const SAMPLE: usize = 128;

/// The sorted, distinct passages of each row that repeats itself.
#[derive(Default)]
pub(in crate::docs) struct Passages(HashMap<usize, Vec<u64>>);

impl Passages {
    pub(super) fn of(parts: &[Texts], runtime: &Runtime) -> Result<Self> {
        let work = |(found, bits): &mut (Vec<_>, Vec<u64>), parts: Vec<&Texts>| {
            for (row, text) in parts.into_iter().flat_map(Texts::iter) {
                if distinct_in(text, bits) <= MOST_DISTINCT * text.len() as f64 {
                    let passage =
                        |near: &[u64]| SPAN.iter().fold(0, |hash, &at| chained(hash, near[at]));
                    let mut passages = Vec::from_iter(text.windows(SPAN[5] + 1).map(passage));
                    passages.sort_unstable();
                    passages.dedup();
                    found.push((row, passages));
                }
            }
            Ok(())
        };
        let threads = runtime.fitting(Texts::total(parts) as u64, PER_THREAD);
        let found = threads.unordered(batches(parts, TASK, |part| part.shingles.len()), work)?;
        Ok(Self(found.into_iter().flat_map(|(found, _)| found).collect()))
    }

    /// Whether one row has enough of the other's passages, or they need no such test.
    pub(in crate::docs) fn agree(&self, rows: [usize; 2], threshold: f64) -> bool {
        let [Some(a), Some(b)] = rows.map(|row| self.0.get(&row)) else { return true };
        let (few, many) = if (a.len(), a) < (b.len(), b) { (a, b) } else { (b, a) };
        let sample = &few[..few.len().min(SAMPLE)];
        let shared = sample.iter().filter(|passage| many.binary_search(passage).is_ok()).count();
        // A changed word spoils six times as many passages as shingles.
        shared as f64 >= threshold.powi(6) * sample.len() as f64
    }
}

/// About how many of the hashes are distinct: up to a ninth too few.
fn distinct_in(hashes: &[u64], bits: &mut Vec<u64>) -> f64 {
    let size = (hashes.len() / 16 + 1).next_power_of_two();
    bits.clear();
    bits.resize(size, 0);
    hashes.iter().for_each(|&hash| bits[(hash >> 6) as usize & (size - 1)] |= 1 << (hash & 63));
    bits.iter().map(|word| word.count_ones()).sum::<u32>().into()
}
