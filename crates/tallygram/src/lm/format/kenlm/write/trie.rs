//! Writes the trie structure. An order is cut into piles by last word, which are sorted apart.

use std::marker::PhantomData;

use super::bins::Bins;
use super::feed::{Feed, Filing, Weights, pile_count, read_pile};
use crate::lm::format::kenlm::bits::BitWriter;
use crate::lm::format::kenlm::header::{Header, Structure};
use crate::lm::format::kenlm::ids::hash_of;
use crate::lm::format::kenlm::probing::SIGN;
use crate::lm::format::kenlm::records::Records;
use crate::lm::format::kenlm::trie::{ARRAY_VERSION, QUANTIZER_VERSION, Trie};
use crate::lm::ngrams::packed::{Packed, Packing, with_packed};
use crate::store::{Output, Tape};
use crate::{Result, Unit};

pub(super) fn write(feed: &Feed, header: &Header, trie: &Trie, output: &mut Output) -> Result<()> {
    let (quantization, array_bits) = match header.structure {
        Structure::Trie { quantization, pointer_bits } => (quantization, pointer_bits.unwrap_or(0)),
        Structure::Probing { .. } => (None, 0),
    };
    // The array has a place to spare, since `<unk>` is not in it.
    let mut hashes = vec![feed.words.len() as u64 - 1];
    hashes.extend(feed.spellings().skip(1).map(hash_of).chain(vec![0; 1 + feed.spare_words]));
    output.write(bytemuck::cast_slice(&hashes))?;

    let mut bins = Vec::new();
    if let Some(bits) = quantization {
        output.write(&[QUANTIZER_VERSION, bits.prob_bits, bits.backoff_bits, 0, 0, 0, 0, 0])?;
        feed.runtime.start("Quantising", None, Unit::Items("n-grams"));
        bins = Bins::train(feed, header.order(), bits)?;
        let mut tables = bins.iter().flat_map(|bins| [&bins.probs, &bins.backoffs]);
        tables.try_for_each(|values| output.write(bytemuck::cast_slice(values)))?;
    }
    write_unigrams(feed, output)?;
    (2..).zip(&trie.levels).try_for_each(|(order, records)| {
        let packing = Packing::new(feed.words.len().max(2), order);
        let level = Level { records, bins: bins.get(order - 2), array_bits };
        with_packed!(packing.bits(), R => {
            let (count, words) = (pile_count(records.count), feed.words.len());
            let scale = ((count as u64) << 32) / words as u64;
            let filing = ByLastWord::<R> { records, packing, count, scale, key: PhantomData };
            level.write(feed.piles(order, &filing)?, &filing, feed, output)
        })
    })
}

fn write_unigrams(feed: &Feed, output: &mut Output) -> Result<()> {
    let (mut unigrams, mut pointer) = (Vec::new(), 0);
    for Weights { prob, backoff, children } in feed.unigrams()? {
        unigrams.push([bytemuck::cast([prob + 0.0, backoff]), pointer]);
        pointer += u64::from(children);
    }
    unigrams.extend([[0, pointer], [0, 0]]);
    output.write(bytemuck::cast_slice(&unigrams))
}

/// A key is an n-gram's words with the last most significant, so keys sort as the records lie.
struct ByLastWord<'a, R> {
    records: &'a Records,
    packing: Packing,
    count: usize,
    /// Piles for each id, with 32 bits after the point.
    scale: u64,
    key: PhantomData<R>,
}

impl<R: Packed> Filing for ByLastWord<'_, R> {
    type Key = R;

    fn packing(&self) -> Packing {
        self.packing
    }

    #[inline(always)]
    fn extended(&self, key: R, word: u32) -> R {
        self.packing.push(key, word)
    }

    fn pile_count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn pile(&self, key: R) -> u16 {
        ((u64::from(self.packing.word(key, self.packing.words - 1)) * self.scale) >> 32) as u16
    }

    fn value_bytes(&self) -> usize {
        if self.records.is_top() { 4 } else { 12 }
    }

    #[inline(always)]
    fn values(&self, Weights { prob, backoff, children }: Weights) -> [u32; 3] {
        [prob.to_bits(), backoff.to_bits(), children]
    }
}

#[derive(Clone, Copy)]
struct Record {
    /// The bits of both weights.
    weights: u64,
    word: u32,
    children: u32,
}

struct Level<'a> {
    records: &'a Records,
    bins: Option<&'a Bins>,
    array_bits: u8,
}

impl Level<'_> {
    fn write<R: Packed>(
        &self,
        piles: Vec<Tape>,
        filing: &ByLastWord<R>,
        feed: &Feed,
        output: &mut Output,
    ) -> Result<()> {
        feed.runtime.start("Writing", Some(self.records.count as u64), Unit::Items("n-grams"));
        let sort = |entries: &mut Vec<_>, pile: Tape, records: &mut Vec<Record>| {
            read_pile(&pile, filing, entries)?;
            entries.sort_unstable_by_key(|&(key, _)| key);
            records.clear();
            records.extend(entries.iter().map(|&(key, [prob, backoff, children])| Record {
                weights: self.encode(prob, backoff),
                word: filing.packing.word(key, 0),
                children,
            }));
            Ok(())
        };
        // An array of pointers comes before the records that it is made from, so those must wait.
        let mut waiting = self.records.leading.as_ref().map(|_| feed.scratch.tape());
        let mut packer = Packer::default();
        let mut drain = |bytes: &mut Vec<u8>| {
            match &mut waiting {
                Some(tape) => tape.write(bytes),
                None => output.write(bytes),
            }
            .map(|()| bytes.clear())
        };
        feed.runtime.for_each(piles, sort, |records| {
            records.iter().for_each(|&record| packer.push(self.records, record));
            feed.runtime.advance(records.len() as u64);
            drain(&mut packer.bits.bytes)
        })?;
        packer.push(self.records, Record { weights: 0, word: 0, children: 0 });
        packer.bits.finish();
        drain(&mut packer.bits.bytes)?;
        waiting.map_or(Ok(()), |records| self.write_with_array(&packer.leading, &records, output))
    }

    #[inline(always)]
    fn encode(&self, prob: u32, backoff: u32) -> u64 {
        let Some(bins) = self.bins else {
            return u64::from(prob & !SIGN) | u64::from(backoff) << 31;
        };
        let prob = bins.prob_code(f32::from_bits(prob));
        match self.records.is_top() {
            true => prob,
            false => prob << self.records.backoff_bits | bins.backoff_code(f32::from_bits(backoff)),
        }
    }

    fn write_with_array(&self, array: &[u64], records: &Tape, output: &mut Output) -> Result<()> {
        let Records { start, first_bit, .. } = *self.records;
        let mut bytes = vec![ARRAY_VERSION, self.array_bits];
        bytes.resize(start.next_multiple_of(8) + 8 - start, 0);
        bytes.extend_from_slice(bytemuck::cast_slice(array));
        bytes.resize(first_bit / 8 - start, 0);
        output.write(&bytes)?;
        let mut reader = records.reader();
        while reader.remaining() > 0 {
            bytes.resize(reader.remaining().min(1 << 18) as usize, 0);
            reader.read(&mut bytes)?;
            output.write(&bytes)?;
        }
        Ok(())
    }
}

/// Packs an order's records in turn, and works out their pointers.
#[derive(Default)]
struct Packer {
    bits: BitWriter,
    index: u64,
    pointer: u64,
    /// As [`Records::leading`].
    leading: Vec<u64>,
}

impl Packer {
    #[inline(always)]
    fn push(&mut self, layout: &Records, Record { weights, word, children }: Record) {
        self.bits.push(word.into(), layout.word_bits);
        self.bits.push(weights, layout.prob_bits + layout.backoff_bits);
        self.bits.push(self.pointer & ((1 << layout.pointer_bits) - 1), layout.pointer_bits);
        while self.leading.len() as u64 <= self.pointer >> layout.pointer_bits {
            self.leading.push(self.index);
        }
        self.index += 1;
        self.pointer += u64::from(children);
    }
}
