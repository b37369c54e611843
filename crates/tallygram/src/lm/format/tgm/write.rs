//! Writes a model file from shards.

use std::cell::RefCell;
use std::sync::Mutex;

use super::address::Circle;
use super::build::{Builder, Built, Style};
use super::table::Table;
use super::{KIND, Unigram, tags};
use crate::lm::Description;
use crate::lm::format::sink::Sink;
use crate::lm::ngrams::plan::Route;
use crate::lm::ngrams::shard::{Shard, Shards};
use crate::store::{ContainerWriter, Section, Tag, padding};
use crate::{Result, Runtime, Unit};

/// The sections after the shards that grow with the vocabulary.
const BY_WORD: [Tag; 4] = [tags::UNIGRAMS, tags::SPELLINGS, tags::WORD_INDEX, tags::LONG_WORDS];

pub(crate) struct TgmWriter<'a> {
    source: &'a Shards,
    style: Style,
}

#[derive(Default)]
pub(crate) struct Worker(Shard, Builder);

impl<'a> TgmWriter<'a> {
    pub(crate) fn new(source: &'a Shards, compact: bool) -> Self {
        let quantized = compact || source.description.quantized;
        let style = Style { circle: Circle::new(source.words.view().len()), compact, quantized };
        Self { source, style }
    }

    /// Replaces `bytes` by a shard's lines, and returns its tables, whose offsets count from there.
    pub(crate) fn build(
        &self,
        Worker(shard, builder): &mut Worker,
        index: usize,
        bytes: &mut Vec<u8>,
    ) -> Result<Vec<Table>> {
        let plan = &self.source.plan;
        self.source.load(index, 2..=self.source.description.order(), shard)?;
        let lines = bytemuck::try_cast_vec(std::mem::take(bytes)).unwrap_or_default();
        let mut built = Built { lines, tables: Vec::new() };
        builder.build(
            shard,
            plan.block_of(index),
            plan.holds_bigrams(index),
            self.style,
            &mut built,
        );
        *bytes = built.lines.into_flattened();
        Ok(built.tables)
    }

    /// Writes the file. `shard` gives what [`build`](Self::build) does, from wherever it was built.
    pub(crate) fn write<S: Default + Send>(
        &self,
        shard: impl Fn(&mut S, usize, &mut Vec<u8>) -> Result<Vec<Table>> + Sync,
        sink: Sink,
        runtime: &Runtime,
    ) -> Result<()> {
        let (plan, sink) = (&self.source.plan, RefCell::new(sink));
        let mut file = ContainerWriter::new(&KIND, |bytes: &[u8]| sink.borrow_mut().write(bytes))?;
        runtime.start("Indexing", Some(plan.shard_count() as u64), Unit::Items("shards"));
        // Nothing that a worker allocated may outlive it: that would keep its whole heap from
        // being given back, until this thread did so for all of them.
        let levels = self.source.description.order() - 1;
        let tables = Mutex::new(vec![Table::default(); plan.shard_count() * levels]);
        let work = |state: &mut S, (index, tag), bytes: &mut Vec<u8>| {
            if tag == tags::SHARD {
                let own = shard(state, index, bytes).inspect(|_| runtime.advance(1))?;
                tables.lock().unwrap()[index * levels..][..levels].copy_from_slice(&own);
            } else {
                self.by_word(tag, bytes);
            }
            let (length, checksum) = (bytes.len(), Section::of(bytes).checksum);
            bytes.extend_from_slice(padding(bytes));
            Ok((tag, length, checksum))
        };
        let tasks = std::iter::repeat_n(tags::SHARD, plan.shard_count()).chain(BY_WORD).enumerate();
        let sections = sink.borrow_mut().write_each(tasks, work, runtime)?;

        let mut tables = tables.into_inner().unwrap();
        for (index, (tag, length, checksum)) in sections.into_iter().enumerate() {
            let offset = file.add_written(tag, length, checksum);
            if tag == tags::SHARD {
                tables[index * levels..][..levels]
                    .iter_mut()
                    .for_each(|table| shift(table, offset));
                tables[index * levels] = tables[plan.bigram_holder(index) * levels];
            }
        }
        file.add(tags::BLOCKS, Section::of(&plan.blocks))?;
        file.add(tags::TABLES, Section::of(&tables))?;
        let quantized = self.style.quantized;
        file.add_json(
            tags::DESCRIPTION,
            &Description { quantized, ..self.source.description.clone() },
        )?;
        file.finish()
    }

    fn by_word(&self, tag: Tag, bytes: &mut Vec<u8>) {
        let (source, vocabulary) = (self.source, self.source.words.view());
        match tag {
            tags::SPELLINGS => bytes.extend_from_slice(bytemuck::cast_slice(vocabulary.spellings)),
            tags::WORD_INDEX => bytes.extend_from_slice(bytemuck::cast_slice(vocabulary.index)),
            tags::LONG_WORDS => bytes.extend_from_slice(vocabulary.long_words),
            _ => {
                bytes.reserve(vocabulary.len() * size_of::<Unigram>());
                let routes = source.plan.routes().chain(std::iter::repeat(Route::default()));
                for (&[prob, backoff], route) in
                    source.unigrams[..vocabulary.len()].iter().zip(routes)
                {
                    bytes.extend_from_slice(bytemuck::bytes_of(&Unigram { prob, backoff, route }));
                }
            }
        }
    }
}

/// Makes a table's offsets count from the start of the file, given that of its shard.
fn shift(table: &mut Table, offset: u64) {
    table.start += offset;
    for coding in [&mut table.probs, &mut table.backoffs] {
        coding.origin += if coding.dictionary_len > 0 { offset / 4 } else { 0 };
    }
}
