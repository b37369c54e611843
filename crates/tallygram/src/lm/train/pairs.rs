//! Adds up the bigrams of a split block, of which each of its shards has counted a share.

use std::sync::Mutex;

use super::TrainOptions;
use super::counts::{CountLevel, OPENS_CONTEXT, PRUNED, Totals};
use crate::lm::plan::{Block, Plan};
use crate::store::{Scratch, Tape};
use crate::{Result, Runtime};

pub(super) fn put_share(
    bigrams: &CountLevel,
    occurrences: &[u64],
    tape: &mut Tape,
    spare: &mut Vec<u32>,
) -> Result<()> {
    tape.put_packed(&bigrams.words)?;
    tape.put_packed_u64(&bigrams.counts, spare)?;
    tape.put_packed_u64(occurrences, spare)
}

/// Replaces the shares on the tape of each split block by one level, and adds that to `totals`.
pub(super) fn merge_shares(
    bigrams: &mut [Tape],
    plan: &Plan,
    options: &TrainOptions,
    totals: &mut Totals,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<()> {
    let (words, totals) = (totals.left_neighbours.len(), Mutex::new(totals));
    let work = |positions: &mut Vec<u32>, (block, tape): (&Block, &mut Tape)| {
        positions.resize(words, 0);
        let mut level = CountLevel::default();
        for (word, count, occurrences) in sum_shares(tape, positions)? {
            let opens = if level.len() == 0 { OPENS_CONTEXT } else { 0 };
            level.words.push(word);
            level.parents.push(block.first_word);
            level.counts.push(count);
            level
                .flags
                .push(opens | if occurrences <= options.prune_threshold(2) { PRUNED } else { 0 });
        }
        totals.lock().unwrap().add_bigrams(&level);
        *tape = scratch.tape();
        level.put(tape, &mut Vec::new())?;
        tape.close()
    };
    runtime
        .unordered(plan.blocks.iter().zip(bigrams).filter(|(block, _)| block.is_split()), work)
        .map(drop)
}

/// Each last word with its count and its occurrences, sorted. `positions` may hold anything.
fn sum_shares(tape: &Tape, positions: &mut [u32]) -> Result<Vec<(u32, u64, u64)>> {
    let (mut sums, mut share) = (Vec::<(u32, u64, u64)>::new(), CountLevel::default());
    let (mut occurrences, mut spare) = (Vec::new(), Vec::new());
    let mut reader = tape.reader();
    while reader.remaining() > 0 {
        reader.get_packed(&mut share.words)?;
        reader.get_packed_u64(&mut share.counts, &mut spare)?;
        reader.get_packed_u64(&mut occurrences, &mut spare)?;
        for ((&word, &count), &occurrences) in
            share.words.iter().zip(&share.counts).zip(&occurrences)
        {
            match sums.get_mut(positions[word as usize] as usize) {
                Some(sum) if sum.0 == word => *sum = (word, sum.1 + count, sum.2 + occurrences),
                _ => {
                    positions[word as usize] = sums.len() as u32;
                    sums.push((word, count, occurrences));
                }
            }
        }
    }
    sums.sort_unstable_by_key(|sum| sum.0);
    Ok(sums)
}
