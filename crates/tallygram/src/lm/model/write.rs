//! Writes a model file from shards.

use super::address::Circle;
use super::build::{Builder, Built, Style};
use super::{KIND, Unigram, tags};
use crate::lm::Description;
use crate::lm::plan::Route;
use crate::lm::shard::{Shard, Shards};
use crate::store::{ContainerWriter, Section};
use crate::{Result, Runtime, Unit};

#[derive(Default)]
struct Finished {
    built: Built,
    checksum: u64,
}

pub(in crate::lm) fn write(
    source: &dyn Shards,
    description: &Description,
    compact: bool,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
    runtime: &Runtime,
) -> Result<()> {
    let (plan, vocabulary, order) = (source.plan(), source.vocabulary(), description.order());
    let quantized = compact || description.quantized;
    let style = Style { circle: Circle::new(vocabulary.len()), compact, quantized };
    let mut file = ContainerWriter::new(&KIND, write)?;

    runtime.start("Indexing", Some(plan.shard_count() as u64), Unit::Items("shards"));
    let work = |(shard, builder): &mut (Shard, Builder), index: usize, finished: &mut Finished| {
        let block = plan.block_of(index);
        source.load(index, 2..=order, shard)?;
        builder.build(shard, block, plan.holds_bigrams(index), style, &mut finished.built);
        finished.checksum = Section::of(&finished.built.lines).checksum;
        Ok(())
    };
    let (mut tables, mut index) = (Vec::new(), 0);
    runtime.for_each(0..plan.shard_count(), work, |Finished { built, checksum }| {
        let offset = file
            .add(tags::SHARD, Section { bytes: built.lines.as_flattened(), checksum: *checksum })?;
        for table in &mut built.tables {
            table.start += offset;
            for coding in [&mut table.probs, &mut table.backoffs] {
                coding.origin += if coding.dictionary_len > 0 { offset / 4 } else { 0 };
            }
        }
        let first_shard = plan.bigram_holder(index);
        if index != first_shard {
            built.tables[0] = tables[first_shard * (order - 1)];
        }
        tables.extend_from_slice(&built.tables);
        index += 1;
        runtime.advance(1);
        Ok(())
    })?;

    let routes = plan.routes().chain(std::iter::repeat(Route::default()));
    let unigrams = (0..vocabulary.len() as u32).zip(routes).map(|(word, route)| {
        let (prob, backoff) = source.unigram(word);
        Unigram { prob, backoff, route }
    });
    let description = Description { quantized, ..description.clone() };
    file.add(tags::UNIGRAMS, Section::of(&Vec::from_iter(unigrams)))?;
    file.add(tags::SPELLINGS, Section::of(vocabulary.spellings))?;
    file.add(tags::WORD_INDEX, Section::of(vocabulary.index))?;
    file.add(tags::LONG_WORDS, Section::of(vocabulary.long_words))?;
    file.add(tags::BLOCKS, Section::of(&plan.blocks))?;
    file.add(tags::TABLES, Section::of(&tables))?;
    let json = serde_json::to_vec(&description).expect("a description is plain data");
    file.add(tags::DESCRIPTION, Section::of(&json))?;
    file.finish()
}
