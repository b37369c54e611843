//! Finds which texts share which shingles.
//!
//! All the shingles that the same texts hold become one term, so that two copies of a book have
//! three terms between them. Each shingle is first replaced by a hash of the rows that hold it,
//! which names its term. A text then counts its own terms, and only those are brought together.

use bytemuck::Zeroable;
use foldhash::HashMap;

use super::chained;
use super::shingles::Texts;
use crate::docs::parallel::{HashRanges, TASK, batches, joined};
use crate::docs::space::Entry;
use crate::ragged::Ragged;
use crate::{Result, Runtime, Unit};

/// A shingle or a term, in a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Zeroable)]
#[repr(C, packed(4))]
struct Held {
    hash: u64,
    row: u32,
}

/// Some terms, each with its rows and with how many shingles it stands for.
#[derive(Default)]
struct Terms {
    holders: Ragged<u32>,
    sizes: Vec<u32>,
}

/// Each row's terms, numbered from the rarest, and each term's size, which is also its count in
/// every row that holds it. Each repeat of a shingle in a text counts as a further shingle.
pub(super) fn terms(
    parts: Vec<Texts>,
    rows: usize,
    runtime: &Runtime,
) -> Result<(Ragged<Entry>, Vec<u32>)> {
    let total = Texts::total(&parts);
    runtime.start("Grouping", Some(3 * total as u64), Unit::Items("steps"));
    let runtime = &runtime.fitting(total as u64, 2 * TASK as u64);
    let tasks = batches(parts, 2 * TASK, |part| part.shingles.len());
    let mut shingles = HashRanges::of(tasks, total, runtime, |parts, items| {
        for (row, text) in parts.iter().flat_map(Texts::iter) {
            items.extend(text.iter().map(|&hash| (hash, Held { hash, row: row as u32 })));
        }
        runtime.advance(items.len() as u64);
    })?;
    let namers = runtime.unordered(shingles.ranges_mut(), |namer: &mut Namer, range| {
        namer.name_terms(range);
        runtime.advance(namer.numbers.len() as u64);
        Ok(())
    })?;
    runtime.free(namers)?;
    let counted = HashRanges::of(shingles.parts, total, runtime, |part, items| {
        count_terms(&part.items, items);
        runtime.advance(part.items.len() as u64);
    })?;
    let ranges = runtime.map(0..counted.count, |range| Ok(gathered(counted.range(range))))?;
    runtime.free(counted.parts)?;
    let by_row = by_row(&ranges, rows, runtime)?;
    runtime.free(ranges).map(|()| by_row)
}

/// Buffers that are reused from range to range.
#[derive(Default)]
struct Namer {
    by_hash: HashMap<u64, u32>,
    shingles: Vec<Shingle>,
    /// The number of each item's shingle.
    numbers: Vec<u32>,
}

struct Shingle {
    /// A hash of the rows that hold it.
    term: u64,
    last_row: u32,
    /// How often the last row has repeated it.
    repeats: u32,
}

impl Namer {
    /// Replaces each shingle of a range by its term. The rows must be in order.
    fn name_terms(&mut self, mut range: Vec<&mut [Held]>) {
        self.by_hash.clear();
        self.shingles.clear();
        self.numbers.clear();
        for part in &range {
            for &Held { hash, row } in part.iter() {
                let mut number = self.number_of(hash);
                let first = &mut self.shingles[number];
                first.repeats = if first.last_row == row { first.repeats + 1 } else { 0 };
                if let repeats @ 1.. = first.repeats {
                    number = self.number_of(chained(hash, repeats.into()));
                }
                let shingle = &mut self.shingles[number];
                (shingle.term, shingle.last_row) = (chained(shingle.term, row.into()), row);
                self.numbers.push(number as u32);
            }
        }
        let mut numbers = self.numbers.iter();
        for part in &mut range {
            for (held, &number) in part.iter_mut().zip(&mut numbers) {
                held.hash = self.shingles[number as usize].term;
            }
        }
    }

    #[inline(always)]
    fn number_of(&mut self, hash: u64) -> usize {
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.shingles.push(Shingle { term: 0, last_row: u32::MAX, repeats: 0 });
            self.shingles.len() as u32 - 1
        }) as usize
    }
}

/// Lists each term of each row once, with its size.
fn count_terms(shingles: &[Held], terms: &mut Vec<(u64, (Held, u32))>) {
    let mut sizes = HashMap::with_capacity_and_hasher(shingles.len() / 6, Default::default());
    shingles.iter().for_each(|&held| *sizes.entry(held).or_insert(0) += 1);
    terms.extend(sizes.into_iter().map(|(held, size)| (held.hash, (held, size))));
}

fn gathered(counted: impl Iterator<Item = (Held, u32)>) -> Terms {
    let (mut numbers, mut sizes, mut holders) = (HashMap::default(), Vec::new(), Vec::new());
    counted.for_each(|(Held { hash, row }, size)| {
        let number = *numbers.entry(hash).or_insert_with(|| {
            sizes.push(size);
            sizes.len() as u32 - 1
        });
        holders.push((number, row));
    });
    Terms { holders: Ragged::grouped(sizes.len(), holders.iter().copied()), sizes }
}

fn by_row(ranges: &[Terms], rows: usize, runtime: &Runtime) -> Result<(Ragged<Entry>, Vec<u32>)> {
    // A float's high bits keep the order of the counts, to within a thirtieth.
    let rank = |holders: usize| ((holders as f32).to_bits() - 1f32.to_bits()) >> 18;
    let ranked = (0..).zip(ranges).flat_map(|(range, terms)| {
        (0..).zip(terms.holders.rows()).map(move |(at, rows)| (rank(rows.len()), [range, at]))
    });
    let order = Ragged::grouped(rank(rows + 1) as usize + 1, ranked).items;

    const TERMS: usize = TASK / 8;
    let size_of = |&[range, at]: &[u32; 2]| ranges[range as usize].sizes[at as usize];
    let sizes = joined(order.chunks(TERMS).map(|terms| terms.iter().map(size_of)), 8, runtime)?;
    let entries = |&first: &usize| {
        let terms = (first as u32..).zip(order[first..].iter().zip(&sizes[first..])).take(TERMS);
        terms.flat_map(|(term, (&[range, at], &count))| {
            let holders = ranges[range as usize].holders.row(at as usize);
            holders.iter().map(move |&row| (row, Entry { term, count }))
        })
    };
    let firsts = Vec::from_iter((0..order.len()).step_by(TERMS));
    Ok((Ragged::grouped_from(rows, &firsts, entries, runtime)?, sizes))
}
