//! Adds up the bigrams of a split block, of which each of its shards has counted a share.

use std::ops::Range;
use std::sync::Mutex;

use super::counts::{CountLevel, Totals};
use crate::lm::ngrams::plan::{Block, Plan};
use crate::store::Tape;
use crate::{Result, Runtime};

/// Replaces the shares on the tape of each split block among `blocks` by one level, and adds that
/// to `totals`.
pub(super) fn merge_shares(
    bigrams: &mut [Tape],
    blocks: Range<usize>,
    plan: &Plan,
    totals: &mut Totals,
    runtime: &Runtime,
) -> Result<()> {
    let (words, totals) = (totals.left_neighbours.len(), Mutex::new(totals));
    let work = |positions: &mut Vec<u32>, (block, tape): (&Block, &mut Tape)| {
        positions.resize(words, 0);
        let mut level = CountLevel::default();
        for (word, raw, adjusted) in sum_shares(tape, positions)? {
            level.opens.push(level.words.is_empty().into());
            level.words.push(word);
            level.parents.push(block.first_word);
            level.raw.push(raw);
            level.adjusted.push(adjusted);
        }
        totals.lock().unwrap().add_bigrams(&level);
        tape.clear();
        level.put(tape, &mut Vec::new())?;
        tape.close()
    };
    let chosen = plan.blocks[blocks.clone()].iter().zip(&mut bigrams[blocks]);
    runtime.unordered(chosen.filter(|(block, _)| block.is_split()), work).map(drop)
}

/// Each last word with its two counts, sorted. `positions` may hold anything.
fn sum_shares(tape: &Tape, positions: &mut [u32]) -> Result<Vec<(u32, u64, u64)>> {
    let (mut sums, mut share, mut spare) =
        (Vec::<(u32, u64, u64)>::new(), CountLevel::default(), Vec::new());
    let mut reader = tape.reader();
    while reader.remaining() > 0 {
        share.get(&mut reader, &mut spare)?;
        for ((&word, &raw), &adjusted) in share.words.iter().zip(&share.raw).zip(&share.adjusted) {
            match sums.get_mut(positions[word as usize] as usize) {
                Some(sum) if sum.0 == word => *sum = (word, sum.1 + raw, sum.2 + adjusted),
                _ => {
                    positions[word as usize] = sums.len() as u32;
                    sums.push((word, raw, adjusted));
                }
            }
        }
    }
    sums.sort_unstable_by_key(|sum| sum.0);
    Ok(sums)
}
