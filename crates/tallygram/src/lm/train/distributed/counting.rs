//! The tasks that lead from ids to counts.

use super::{Settled, Stage, reading};
use crate::Result;
use crate::lm::ngrams::packed::with_packed;
use crate::lm::train::counts::{ShardCounts, Totals};
use crate::lm::train::{count, pairs, windows};
use crate::store::{BundleWriter, Name, Tape};

const WINDOWS: Name = *b"wind";
const IMBALANCE: Name = *b"imba";
/// By block: its bigrams, whole.
const BIGRAMS: Name = *b"bigr";
/// By block: what some of its shards counted of those.
const BIGRAM_SHARES: Name = *b"shar";
const HIGHER: Name = *b"high";
const TOTALS: Name = *b"tots";

pub(super) fn shuffle(settled: &Settled, part: usize, out: &mut BundleWriter) -> Result<()> {
    let (Settled { trainer, layout, .. }, ids) = (settled, reading::part(settled, part)?);
    let runtime = trainer.limit(0, layout.plan.shard_count());
    let (tapes, imbalance) = with_packed!(layout.packing.bits(), R => {
        windows::scatter::<R>(ids, layout, &trainer.budget.scratch, &runtime)
    })?;
    out.put(IMBALANCE, &[imbalance])?;
    out.put_tapes(WINDOWS, tapes)
}

pub(super) fn count(settled: &Settled, partition: usize, out: &mut BundleWriter) -> Result<()> {
    let (Settled { folder, trainer, layout, .. }, shards) = (settled, settled.shards(partition));
    let scratch = &trainer.budget.scratch;
    let (mut windows, mut imbalance) = (scratch.tapes(layout.plan.shard_count()), 0u64);
    folder.read_each(Stage::Shuffle, 0..folder.settings.parts, trainer.runtime, |file| {
        imbalance = imbalance.wrapping_add(file.get(IMBALANCE)?[0]);
        file.lend(WINDOWS, shards.clone(), &mut windows)
    })?;
    trainer.check_balance(imbalance)?;

    let most_windows = windows.iter().map(|tape| layout.windows_on(tape)).max().unwrap_or(0);
    let runtime = trainer.limit((most_windows * (layout.packing.words - 1)) as u64, 0);
    let ShardCounts { bigrams, higher, totals } = with_packed!(layout.packing.bits(), R => {
        count::count::<R>(windows, shards, layout, &folder.options, scratch, &runtime)
    })?;
    for (index, (block, tape)) in layout.plan.blocks.iter().zip(bigrams).enumerate() {
        out.put_tape(if block.is_split() { BIGRAM_SHARES } else { BIGRAMS }, index, &tape)?;
    }
    out.put_tapes(HIGHER, higher)?;
    put_totals(&totals, settled, out)
}

pub(super) fn merge_pairs(
    settled: &Settled,
    partition: usize,
    out: &mut BundleWriter,
) -> Result<()> {
    let (Settled { folder, trainer, .. }, plan) = (settled, &settled.layout.plan);
    let blocks = plan.blocks_held_by(settled.shards(partition));
    let mut bigrams = trainer.budget.scratch.tapes(plan.blocks.len());
    folder.read_each(
        Stage::Count,
        settled.partitions_of(blocks.clone()),
        trainer.runtime,
        |file| file.lend(BIGRAM_SHARES, blocks.clone(), &mut bigrams),
    )?;
    let mut totals = Totals::new(folder.options.order, plan.word_count());
    let runtime = trainer.limit(plan.word_count() as u64, 0);
    pairs::merge_shares(&mut bigrams, blocks, plan, &mut totals, &runtime)?;
    out.put_tapes(BIGRAMS, bigrams)?;
    put_totals(&totals, settled, out)
}

fn put_totals(totals: &Totals, settled: &Settled, out: &mut BundleWriter) -> Result<()> {
    let mut tape = settled.trainer.budget.scratch.tape();
    totals.put(&mut tape)?;
    out.put_tape(TOTALS, 0, &tape)
}

/// Of all shards.
pub(super) fn totals(settled: &Settled) -> Result<Totals> {
    let Settled { folder, trainer, outline, .. } = settled;
    let mut sum = Totals::new(folder.options.order, trainer.words.view().len());
    let mut totals = Totals::default();
    for (stage, tasks) in
        [(Stage::Count, outline.partitions), (Stage::Pairs, outline.split_partitions)]
    {
        folder.read_each(stage, 0..tasks, trainer.runtime, |file| {
            let mut tape = [trainer.budget.scratch.tape()];
            file.lend(TOTALS, 0..1, &mut tape)?;
            totals.get(&mut tape[0].reader()).map(|()| sum.add(&totals))
        })?;
    }
    Ok(sum)
}

/// The tapes of bigrams by block and of higher orders by shard, filled for one partition.
pub(super) fn counts(settled: &Settled, partition: usize) -> Result<(Vec<Tape>, Vec<Tape>)> {
    let (Settled { folder, trainer, outline, .. }, plan) = (settled, &settled.layout.plan);
    let (shards, scratch) = (settled.shards(partition), &trainer.budget.scratch);
    let blocks = plan.block_index(shards.start)..plan.block_index(shards.end - 1) + 1;
    let (mut bigrams, mut higher) =
        (scratch.tapes(plan.blocks.len()), scratch.tapes(plan.shard_count()));
    let own = folder.read(Stage::Count, partition)?;
    own.lend(HIGHER, shards, &mut higher)?;
    own.lend(BIGRAMS, blocks.clone(), &mut bigrams)?;
    let start = settled.partitions_of(blocks.clone()).start;
    let holders = start..outline.split_partitions.min(partition + 1);
    folder.read_each(Stage::Pairs, holders, trainer.runtime, |file| {
        file.lend(BIGRAMS, blocks.clone(), &mut bigrams)
    })?;
    Ok((bigrams, higher))
}
