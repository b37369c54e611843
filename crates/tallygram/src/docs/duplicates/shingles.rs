//! Turns a text into shingles: the hashes of its overlapping runs of words.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::chained;
use crate::docs::terms::{Cutter, Rules, is_figure};

/// A shingle has three words, and more until it is so wide. Three digits or ideographs say little.
const LEAST_WIDTH: u8 = 8;
/// So many shingles stand for all of a text's numbers and signs. A text of under about 70 words
/// is then no copy if one of those differs, and a long text hardly notices.
const FIGURE_SHINGLES: u64 = 5;
const START: u64 = 1;
const END: u64 = 2;

/// The shingles of some texts that were read together.
#[derive(Default)]
pub(super) struct Texts {
    pub(super) first_row: usize,
    /// Each text's row, counted from the first, and its number of shingles, which is not 0.
    pub(super) rows: Vec<(u32, u32)>,
    pub(super) shingles: Vec<u64>,
}

impl Texts {
    /// How many shingles the parts have.
    pub(super) fn total(parts: &[Self]) -> usize {
        parts.iter().map(|part| part.shingles.len()).sum()
    }

    /// `is_kept` gets a text's row, and where its shingles lie among those of its neighbours.
    pub(super) fn retain(&mut self, is_kept: impl Fn(usize, &[u64], Range<usize>) -> bool) {
        let (Self { first_row, rows, shingles }, mut read, mut written) = (self, 0, 0);
        rows.retain(|&(row, length)| {
            let own = read..read + length as usize;
            read = own.end;
            let is_kept = is_kept(*first_row + row as usize, shingles, own.clone());
            if is_kept && written < own.start {
                shingles.copy_within(own, written);
            }
            written += if is_kept { length as usize } else { 0 };
            is_kept
        });
        shingles.truncate(written);
        shingles.shrink_to_fit();
    }

    /// Each text's row and shingles.
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &[u64])> {
        let mut rest = &self.shingles[..];
        self.rows.iter().map_while(move |&(row, length)| {
            Some((self.first_row + row as usize, rest.split_off(..length as usize)?))
        })
    }
}

#[derive(Default)]
pub(super) struct Shingler {
    /// The words' hashes, between two of each marker, so that every word is in three shingles.
    words: Vec<u64>,
    widths: Vec<u8>,
    figures: Option<u64>,
}

impl Shingler {
    /// Takes a text, and gives its number of words and signs.
    pub(super) fn read(&mut self, cutter: &mut Cutter, rules: &Rules, text: &str) -> usize {
        let Self { words, widths, figures, .. } = self;
        words.clear();
        widths.clear();
        words.extend([START; 2]);
        widths.extend([LEAST_WIDTH; 2]);
        *figures = None;
        cutter.cut(rules, text, |bytes, spans| {
            for word in spans.iter().map(|span| span.of(bytes)) {
                let hash = xxh3_64(word);
                words.push(hash);
                let width = if word[0].is_ascii() { word.len() } else { word.len().div_ceil(2) };
                widths.push(width.min(LEAST_WIDTH.into()) as u8);
                if is_figure(word) {
                    *figures = Some(chained(figures.unwrap_or(0), hash));
                }
            }
        });
        words.extend([END; 2]);
        widths.extend([LEAST_WIDTH; 2]);
        words.len() - 4
    }

    /// The same for texts with the same words.
    pub(super) fn key(&self) -> u128 {
        xxh3_128(bytemuck::cast_slice(&self.words))
    }

    pub(super) fn push_shingles(&mut self, out: &mut Vec<u64>) {
        let (words, widths) = (&self.words[..], &self.widths[..]);
        out.extend(words.windows(3).zip(widths.windows(3)).enumerate().map(
            |(at, (three, wide))| {
                let mut hash = chained(chained(chained(0, three[0]), three[1]), three[2]);
                let (mut width, mut next) = (wide[0] + wide[1] + wide[2], at + 3);
                while width < LEAST_WIDTH {
                    (hash, width) = (chained(hash, words[next]), width + widths[next]);
                    next += 1;
                }
                hash
            },
        ));
        if let Some(figures) = self.figures {
            out.extend((0..FIGURE_SHINGLES).map(|number| chained(figures, number)));
        }
    }
}
