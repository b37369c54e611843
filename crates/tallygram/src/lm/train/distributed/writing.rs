//! The tasks that write the model in pieces, and the step that joins those.

use super::estimating::{Wanted, trained};
use super::{Settled, Stage, TrainSummary};
use crate::Result;
use crate::lm::format::arpa::{ArpaWriter, Passage};
use crate::lm::format::sink::Sink;
use crate::lm::format::tgm::TgmWriter;
use crate::lm::ngrams::shard::Countdown;
use crate::lm::{Description, ModelFormat};
use crate::store::{Bundle, BundleWriter, Name, Output, Section};

/// These are by shard.
const LINES: Name = *b"line";
const TABLES: Name = *b"tabl";

fn arpa_text(order: usize) -> Name {
    [b'a', b'r', b'p', order as u8]
}

pub(super) fn write_pieces(
    settled: &Settled,
    partition: usize,
    out: &mut BundleWriter,
) -> Result<()> {
    let (format, mut shards) = (settled.folder.settings.format, settled.shards(partition));
    let model = trained(settled, Wanted::Shards(shards.clone()))?.0;
    // Pruning words may have left out the last shards.
    shards.end = shards.end.min(model.plan.shard_count());
    let runtime = model.limit(settled.trainer.runtime);
    let ModelFormat::Arpa(compression) = format else {
        let writer = TgmWriter::new(&model, format == ModelFormat::CompactTgm);
        let build = |worker: &mut _, index, (own, lines, tables): &mut (_, Vec<u8>, Vec<_>)| {
            (*own, *tables) = (index, writer.build(worker, index, lines)?);
            Ok(())
        };
        let stored = runtime.for_each(shards, build, |(index, lines, tables)| {
            out.put_piece(LINES, *index, Section::of(lines))?;
            out.put_piece(TABLES, *index, Section::of(tables))
        });
        return stored.map(drop);
    };
    let writer = ArpaWriter { source: &model, compression };
    for order in 2..=model.description.order() {
        let own = || model.plan.holders(order).filter(|index| shards.contains(index));
        let render = |worker: &mut _, index, text: &mut _| {
            writer.render(worker, Passage::Shard { index, order }, text)
        };
        let mut indices = own();
        runtime.write_each(own(), render, |text| {
            out.put_piece(arpa_text(order), indices.next().unwrap_or(0), Section::of(text))
        })?;
    }
    Ok(())
}

pub(super) fn join(settled: &Settled, mut output: Output) -> Result<(Description, TrainSummary)> {
    let (folder, runtime) = (settled.folder, settled.trainer.runtime);
    let (model, summary) = trained(settled, Wanted::Unigrams)?;
    folder.remove(Stage::Estimate, runtime)?;
    let partitions = Vec::from_iter((0..settled.outline.partitions).map(|at| settled.shards(at)));
    let partition_of = |shard| partitions.partition_point(|shards| shards.end <= shard);
    let append = |file: &Bundle, name, shard, bytes: &mut Vec<u8>| {
        let pieces = file.pieces(name, shard..shard + 1);
        pieces.map(|pieces| pieces.iter().for_each(|piece| bytes.extend_from_slice(&piece.bytes)))
    };
    let runtime = &model.limit(runtime);
    if let ModelFormat::Arpa(compression) = folder.settings.format {
        let writer = ArpaWriter { source: &model, compression };
        let fetch = |worker: &mut _, passage, text: &mut _| match passage {
            Passage::Shard { index, order } => append(
                &folder.read(Stage::Write, partition_of(index))?,
                arpa_text(order),
                index,
                text,
            ),
            _ => writer.render(worker, passage, text),
        };
        writer.write(fetch, Sink::Output(&mut output), runtime)?;
    } else {
        let unread = Countdown::of(partitions.iter().cloned());
        let fetch = |(): &mut (), shard, lines: &mut _| {
            let (partition, mut tables) = (partition_of(shard), Vec::new());
            let file = folder.read(Stage::Write, partition)?;
            append(&file, LINES, shard, lines).and(append(&file, TABLES, shard, &mut tables))?;
            drop(file);
            // The pieces go as the model grows, so that the two together need no more room.
            if unread.was_last(partition) {
                folder.remove_one(Stage::Write, partition)?;
            }
            Ok(bytemuck::pod_collect_to_vec(&tables))
        };
        output.keep_cached();
        let writer = TgmWriter::new(&model, folder.settings.format == ModelFormat::CompactTgm);
        writer.write(fetch, Sink::Output(&mut output), runtime)?;
    }
    output.finish().map(|()| (model.description, summary))
}
