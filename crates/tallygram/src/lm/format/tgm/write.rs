//! Writes a model file from shards.

use std::ops::Range;
use std::sync::Arc;

use super::address::Circle;
use super::build::{Builder, Built, Style};
use super::table::Table;
use super::{KIND, Unigram, tags};
use crate::lm::Description;
use crate::lm::ngrams::plan::Route;
use crate::lm::ngrams::shard::{Shard, Shards};
use crate::store::{ContainerWriter, Section};
use crate::{Result, Runtime, Unit};

#[derive(Default)]
struct Finished {
    index: usize,
    built: Built,
    checksum: u64,
}

/// If no one else holds the source, its memory is given up as the file takes it over.
pub(crate) fn write(
    source: Arc<dyn Shards>,
    description: &Description,
    compact: bool,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
    runtime: &Runtime,
) -> Result<()> {
    let (is_last_use, source) = (Arc::strong_count(&source) == 1, &*source);
    let mut file = ModelWriter::new(source, write)?;
    let add = |index, lines: Section, tables: &[Table]| {
        let block = source.plan().block_of(index).shards();
        if is_last_use && index + 1 == block.end {
            source.discard(block);
        }
        file.add_shard(index, lines, tables)
    };
    build_shards(source, description, compact, 0..source.plan().shard_count(), add, runtime)?;
    file.finish(description, compact)
}

/// Hands over each of some shards in turn: its index, its lines, and its tables, whose offsets
/// count from the start of those lines.
pub(crate) fn build_shards(
    source: &dyn Shards,
    description: &Description,
    compact: bool,
    shards: Range<usize>,
    mut take: impl FnMut(usize, Section, &[Table]) -> Result<()> + Send,
    runtime: &Runtime,
) -> Result<()> {
    let (plan, quantized) = (source.plan(), compact || description.quantized);
    let style = Style { circle: Circle::new(source.vocabulary().len()), compact, quantized };
    runtime.start("Indexing", Some(shards.len() as u64), Unit::Items("shards"));
    let work = |(shard, builder): &mut (Shard, Builder), index: usize, finished: &mut Finished| {
        let block = plan.block_of(index);
        source.load(index, 2..=description.order(), shard)?;
        builder.build(shard, block, plan.holds_bigrams(index), style, &mut finished.built);
        (finished.index, finished.checksum) = (index, Section::of(&finished.built.lines).checksum);
        Ok(())
    };
    let finish = |Finished { index, built, checksum }: &mut Finished| {
        runtime.advance(1);
        let lines = Section { bytes: built.lines.as_flattened(), checksum: *checksum };
        take(*index, lines, &built.tables)
    };
    runtime.for_each(shards, work, finish).map(drop)
}

/// Takes every shard in order, from wherever it was built.
pub(crate) struct ModelWriter<'a, W> {
    source: &'a dyn Shards,
    file: ContainerWriter<W>,
    tables: Vec<Table>,
}

impl<'a, W: FnMut(&[u8]) -> Result<()>> ModelWriter<'a, W> {
    pub(crate) fn new(source: &'a dyn Shards, write: W) -> Result<Self> {
        Ok(Self { source, file: ContainerWriter::new(&KIND, write)?, tables: Vec::new() })
    }

    pub(crate) fn add_shard(
        &mut self,
        index: usize,
        lines: Section,
        tables: &[Table],
    ) -> Result<()> {
        let offset = self.file.add(tags::SHARD, lines)?;
        self.tables.extend(tables.iter().copied().map(|mut table| {
            table.start += offset;
            for coding in [&mut table.probs, &mut table.backoffs] {
                coding.origin += if coding.dictionary_len > 0 { offset / 4 } else { 0 };
            }
            table
        }));
        let first_shard = self.source.plan().bigram_holder(index);
        self.tables[index * tables.len()] = self.tables[first_shard * tables.len()];
        Ok(())
    }

    pub(crate) fn finish(self, description: &Description, compact: bool) -> Result<()> {
        let Self { source, mut file, tables } = self;
        let (plan, vocabulary) = (source.plan(), source.vocabulary());
        let routes = plan.routes().chain(std::iter::repeat(Route::default()));
        let unigrams = (0..vocabulary.len() as u32).zip(routes).map(|(word, route)| {
            let (prob, backoff) = source.unigram(word);
            Unigram { prob, backoff, route }
        });
        let quantized = compact || description.quantized;
        let description = Description { quantized, ..description.clone() };
        file.add(tags::UNIGRAMS, Section::of(&Vec::from_iter(unigrams)))?;
        file.add(tags::SPELLINGS, Section::of(vocabulary.spellings))?;
        file.add(tags::WORD_INDEX, Section::of(vocabulary.index))?;
        file.add(tags::LONG_WORDS, Section::of(vocabulary.long_words))?;
        file.add(tags::BLOCKS, Section::of(&plan.blocks))?;
        file.add(tags::TABLES, Section::of(&tables))?;
        file.add_json(tags::DESCRIPTION, &description)?;
        file.finish()
    }
}
