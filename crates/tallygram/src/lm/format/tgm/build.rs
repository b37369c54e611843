//! Lays a shard out as hash tables.

use fearless_simd::{Level as SimdLevel, Simd, dispatch};
use fearless_simd_macros::simd;

use super::address::{Circle, hash_of_point, hash_of_word};
use super::codes::{Coder, bit_width};
use super::quantize::quantize;
use super::table::{END_BYTE, Line, MAX_SLOTS, PAYLOAD_BITS, START_BYTE, TAG_BITS, Table};
use crate::lm::ngrams::plan::Block;
use crate::lm::ngrams::shard::{GAP, Level, NO_CONTEXT, Shard};

/// The percentage of slots that are filled. Fuller tables overflow more, and are slower to search.
const LOAD: u64 = 73;
const COMPACT_LOAD: u64 = 95;
/// The distinct weights of a compact table, which with the code for none take 7 and 6 bits.
const COMPACT_PROBS: usize = 127;
const COMPACT_BACKOFFS: usize = 63;

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) circle: Circle,
    pub(super) compact: bool,
    /// Whether probabilities are few enough for a dictionary: rounded now, or before.
    pub(super) quantized: bool,
}

/// The tables of a shard, with offsets counted from the start of its own lines.
#[derive(Default)]
pub(super) struct Built {
    pub(super) lines: Vec<Line>,
    pub(super) tables: Vec<Table>,
}

#[derive(Default)]
pub(super) struct Builder {
    probs: Coder,
    backoffs: Coder,
    /// For each n-gram of the level being built: its point, and later its hash.
    points: Vec<u64>,
    slots: Vec<u32>,
    hashes_below: Vec<u64>,
    slots_below: Vec<u32>,
    /// For each line, its n-grams' count, and later the next slot for one.
    cursors: Vec<u32>,
    sorted: Vec<f32>,
}

impl Builder {
    /// Every shard of a block lays out the block's bigrams, since its trigrams name them by slot,
    /// but only one of them `keeps_bigrams`.
    pub(super) fn build(
        &mut self,
        shard: &mut Shard,
        block: &Block,
        keeps_bigrams: bool,
        style: Style,
        built: &mut Built,
    ) {
        built.lines.clear();
        built.tables.clear();
        for level in &mut shard.levels {
            if style.compact {
                quantize(&mut level.probs, GAP, COMPACT_PROBS, &mut self.sorted);
                quantize(&mut level.backoffs, NO_CONTEXT, COMPACT_BACKOFFS, &mut self.sorted);
            }
            dispatch!(SimdLevel::new(), simd => add_table(simd, self, level, block, style, built));
            if built.tables.len() == 1 && !keeps_bigrams {
                built.lines.clear();
            }
        }
    }

    /// Chooses the most slots that fit in a line, and enough lines for the load.
    fn shape(table: &mut Table, ngrams: usize, parents: u32, style: Style) {
        let load = if style.compact { COMPACT_LOAD } else { LOAD };
        for slots in (1..=MAX_SLOTS).rev() {
            table.slots_per_line = slots as u16;
            table.homes = (100 * ngrams as u64).div_ceil(load * u64::from(slots)).max(1) as u32;
            table.cells_per_line = style.circle.cells_per_line(table.homes);
            let keys = u64::from(parents) * u64::from(table.cells_per_line);
            table.key_bits = bit_width(keys - 1).saturating_sub(TAG_BITS);
            table.field_bits = (table.key_bits + table.probs.bits + table.backoffs.bits) as u16;
            if slots * (TAG_BITS + u32::from(table.field_bits)) <= PAYLOAD_BITS {
                return;
            }
        }
    }

    /// Appends the table's lines, empty but for the slots that each owns. Fails if the slots of
    /// some line end too far from it.
    #[inline(always)]
    fn assign_slots(&mut self, table: &mut Table, lines: &mut Vec<Line>) -> bool {
        self.cursors.clear();
        self.cursors.resize(table.homes as usize, 0);
        for &point in &self.points {
            self.cursors[table.address(point).home as usize] += 1;
        }
        let first_line = table.start as usize / 64;
        lines.truncate(first_line);
        lines.resize(lines.len() + table.homes as usize, [0; 64]);
        let (slots, mut carried, mut farthest) = (u32::from(table.slots_per_line), 0, 0);
        for (line, cursor) in lines[first_line..].iter_mut().zip(&mut self.cursors) {
            let end = carried + std::mem::replace(cursor, carried);
            (line[START_BYTE], line[END_BYTE]) = (carried as u8, end as u8);
            (carried, farthest) = (end.saturating_sub(slots), farthest.max(end));
        }
        table.lines = table.homes + carried.div_ceil(slots);
        lines.resize(first_line + table.lines as usize, [0; 64]);
        farthest <= u8::MAX.into()
    }
}

#[simd]
fn add_table<S: Simd>(
    _: S,
    builder: &mut Builder,
    level: &Level,
    block: &Block,
    style: Style,
    built: &mut Built,
) {
    let below = built.tables.last();
    let is_bigram = below.is_none();
    let mut table = Table {
        start: 64 * built.lines.len() as u64,
        first_parent: if is_bigram { block.first_word } else { 0 },
        probs: builder.probs.encode(&level.probs, GAP, style.quantized),
        backoffs: builder.backoffs.encode(&level.backoffs, NO_CONTEXT, true),
        ..Table::default()
    };
    let parents = below.map_or(block.word_count, Table::slot_count);
    Builder::shape(&mut table, level.len(), parents, style);

    std::mem::swap(&mut builder.points, &mut builder.hashes_below);
    std::mem::swap(&mut builder.slots, &mut builder.slots_below);
    builder.points.clear();
    builder.points.extend(level.words.iter().zip(&level.parents).map(|(&word, &parent)| {
        let hash =
            if is_bigram { hash_of_word(parent) } else { builder.hashes_below[parent as usize] };
        style.circle.point(hash, word)
    }));
    while !builder.assign_slots(&mut table, &mut built.lines) {
        // More lines need no more cells, so the keys still fit.
        table.homes += table.homes / 64 + 1;
    }

    let places = table.places();
    built.lines.push([0; 64]);
    let bytes = built.lines.as_flattened_mut();
    builder.slots.resize(level.len(), 0);
    let codes = builder.probs.codes.iter().zip(&builder.backoffs.codes);
    for (((point, slot), &parent), (&prob, &backoff)) in
        builder.points.iter_mut().zip(&mut builder.slots).zip(&level.parents).zip(codes)
    {
        let address = table.address(*point);
        let key = table
            .key(address, if is_bigram { parent } else { builder.slots_below[parent as usize] });
        let cursor = &mut builder.cursors[address.home as usize];
        let (lines_on, index) = places[usize::from(*cursor as u8)];
        *cursor += 1;
        let line = address.home + u32::from(lines_on);
        (*slot, *point) = (table.slot(line, index.into()), hash_of_point(*point));

        let codes = u64::from(backoff) << (table.probs.bits & 63) | u64::from(prob);
        let fields = u128::from(codes) << (table.key_bits & 63) | u128::from(key >> TAG_BITS);
        let (start, bit) = (table.offset(line), table.first_field_bit(index.into()) as usize);
        let window: &mut [u8; 16] =
            bytes[start + bit / 8..].first_chunk_mut().expect("a spare line follows");
        *window = (u128::from_le_bytes(*window) | fields << (bit % 8)).to_le_bytes();
        bytes[start + table.tag_byte(index.into())] = key as u8;
    }
    built.lines.pop();

    for (coding, coder) in
        [(&mut table.probs, &builder.probs), (&mut table.backoffs, &builder.backoffs)]
    {
        if coding.dictionary_len > 0 {
            let (start, dictionary) = (built.lines.len(), bytemuck::cast_slice(&coder.dictionary));
            coding.origin = start as u64 * 16;
            built.lines.resize(start + dictionary.len().div_ceil(64), [0; 64]);
            built.lines[start..].as_flattened_mut()[..dictionary.len()].copy_from_slice(dictionary);
        }
    }
    built.tables.push(table);
}
