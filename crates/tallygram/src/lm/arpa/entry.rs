//! How an ARPA file's n-grams wait on tapes: as a row, its last word least significant, then its
//! probability and back-off weight.

use crate::Result;
use crate::lm::plan::Route;
use crate::lm::row::{Packing, Row};
use crate::store::{Scatter, Tape};

const WEIGHT_BYTES: usize = size_of::<[f32; 2]>();

/// The shard of an n-gram of at least two words. A bigram goes to the first shard of its block.
#[inline(always)]
pub(super) fn shard_of<R: Row>(row: R, packing: Packing, routes: &[Route]) -> u16 {
    let word_before = if packing.words > 2 { packing.word(row, 2) } else { 0 };
    routes[packing.word(row, 1) as usize].shard(word_before) as u16
}

/// Groups n-grams by their shards. Without `weights`, the records are rows alone.
pub(super) fn scatter<R: Row>(
    rows: &[R],
    weights: Option<&[[f32; 2]]>,
    (packing, routes, shard_count): (Packing, &[Route], usize),
    shards: &mut Vec<u16>,
    scatter: &mut Scatter,
) {
    shards.clear();
    shards.extend(rows.iter().map(|&row| shard_of(row, packing, routes)));
    let stride = packing.bytes() + weights.map_or(0, |_| WEIGHT_BYTES);
    scatter.fill(shards, shard_count, (stride, size_of::<R>()), |index, place| {
        place[..size_of::<R>()].copy_from_slice(bytemuck::bytes_of(&rows[index]));
        if let Some(weights) = weights {
            place[packing.bytes()..][..WEIGHT_BYTES]
                .copy_from_slice(bytemuck::bytes_of(&weights[index]));
        }
    });
}

pub(super) fn count(tape: &Tape, packing: Packing) -> usize {
    (tape.len() / (packing.bytes() + WEIGHT_BYTES) as u64) as usize
}

pub(super) fn read<R: Row>(
    tape: &Tape,
    packing: Packing,
    mut take: impl FnMut(R, [f32; 2]),
) -> Result<()> {
    let count = count(tape, packing);
    packing.read(&mut tape.reader(), count, WEIGHT_BYTES, |row, bytes| {
        take(row, bytemuck::pod_read_unaligned(bytes))
    })
}
