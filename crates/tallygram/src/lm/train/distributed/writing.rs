//! The tasks that write the model in pieces, and the step that joins those.

use super::estimating::{Wanted, trained};
use super::folder::Folder;
use super::{Settled, Stage, TrainSummary};
use crate::input::Compression;
use crate::lm::format::arpa::{self, Passage};
use crate::lm::format::tgm::{self, ModelWriter};
use crate::lm::train::trained::Trained;
use crate::lm::{Description, ModelFormat};
use crate::store::{BundleWriter, Name, Output, Piece, Section};
use crate::{Result, Runtime, Unit};

/// By shard.
const LINES: Name = *b"line";
const TABLES: Name = *b"tabl";
/// By order.
const ARPA_TEXT: Name = *b"arpa";

pub(super) fn write_pieces(
    folder: &Folder,
    partition: usize,
    out: &mut BundleWriter,
    runtime: &Runtime,
) -> Result<()> {
    let settled = Settled::load(folder, runtime)?;
    let shards = settled.shards(partition);
    let model = trained(folder, &settled, Wanted::Shards(shards.clone()))?.0;
    let (description, runtime) =
        (&model.description, runtime.fitting(model.most_threads as u64, 1));
    match folder.settings.format {
        ModelFormat::Arpa(compression) => (2..=description.order()).try_for_each(|order| {
            let own = model.plan.holders(order).filter(|index| shards.contains(index));
            let passages = own.map(|index| Passage::Shard { index, order }).collect();
            let put = |text: &[u8]| out.put_piece(ARPA_TEXT, order, Section::of(text));
            arpa::write_passages(&model, description, passages, compression, put, &runtime)
        }),
        format => {
            // Pruning words may have left out the last shards.
            let kept = shards.start..shards.end.min(model.plan.shard_count());
            let put = |index, lines: Section, tables: &[_]| {
                out.put_piece(LINES, index, lines)?;
                out.put_piece(TABLES, index, Section::of(tables))
            };
            let compact = format == ModelFormat::CompactTgm;
            tgm::build_shards(&model, description, compact, kept, put, &runtime)
        }
    }
}

pub(super) fn join(
    folder: &Folder,
    mut output: Output,
    runtime: &Runtime,
) -> Result<(Description, TrainSummary)> {
    let settled = Settled::load(folder, runtime)?;
    let (model, summary) = trained(folder, &settled, Wanted::Unigrams)?;
    folder.remove(Stage::Estimate, runtime)?;
    let joiner = Joiner { folder, model: &model, partitions: settled.outline.partitions, runtime };
    match folder.settings.format {
        ModelFormat::Arpa(compression) => joiner.join_arpa(compression, &mut output)?,
        format => joiner.join_tgm(format == ModelFormat::CompactTgm, &mut output)?,
    }
    output.finish().map(|()| (model.description, summary))
}

struct Joiner<'a> {
    folder: &'a Folder,
    model: &'a Trained,
    partitions: usize,
    runtime: &'a Runtime,
}

impl Joiner<'_> {
    fn join_tgm(&self, compact: bool, output: &mut Output) -> Result<()> {
        output.keep_cached();
        let mut file = ModelWriter::new(self.model, |bytes| output.write(bytes))?;
        self.runtime.start("Joining", Some(self.partitions as u64), Unit::Items("partitions"));
        let fetch = |(): &mut (), partition, shards: &mut Vec<(Piece, Piece)>| {
            let pieces = self.folder.read(Stage::Write, partition)?;
            let all = |name| pieces.pieces(name, 0..usize::MAX);
            *shards = all(LINES)?.into_iter().zip(all(TABLES)?).collect();
            Ok(())
        };
        let mut spent = 0..;
        self.runtime.for_each(0..self.partitions, fetch, |shards| {
            for (lines, tables) in shards.drain(..) {
                self.runtime.check_interrupted()?;
                file.add_shard(lines.number, lines.section(), bytemuck::cast_slice(&tables.bytes))?;
            }
            self.runtime.advance(1);
            // The pieces go as the model grows, so that the two together need no more room.
            self.folder.remove_one(Stage::Write, spent.next().expect("the range has no end"))
        })?;
        file.finish(&self.model.description, compact)
    }

    fn join_arpa(&self, compression: Compression, output: &mut Output) -> Result<()> {
        let Self { folder, model, partitions, runtime } = *self;
        let description = &model.description;
        runtime.start("Joining", None, Unit::Items("n-grams"));
        let mut passages = arpa::passages(model, description).into_iter().peekable();
        while passages.peek().is_some() {
            let order_of = |passage: &Passage| match passage {
                Passage::Shard { order, .. } => Some(*order),
                _ => None,
            };
            let order = passages.peek().and_then(order_of);
            let run = std::iter::from_fn(|| passages.next_if(|next| order_of(next) == order));
            let run = run.collect();
            let Some(order) = order else {
                let write = |text: &[u8]| output.write(text);
                arpa::write_passages(model, description, run, compression, write, runtime)?;
                continue;
            };
            let fetch = |(): &mut (), partition, texts: &mut Vec<Piece>| {
                *texts =
                    folder.read(Stage::Write, partition)?.pieces(ARPA_TEXT, order..order + 1)?;
                Ok(())
            };
            runtime.for_each(0..partitions, fetch, |texts| {
                texts.drain(..).try_for_each(|text| output.write(&text.bytes))
            })?;
            runtime.advance(description.ngrams[order - 1]);
        }
        Ok(())
    }
}
