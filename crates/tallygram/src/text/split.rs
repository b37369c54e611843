//! Finds the tokens and line ends of a text, 64 bytes at a time.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;

/// Where a token lies in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }
}

/// The bytes that lie between tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separators {
    /// ASCII white space: the one rule for users' text.
    Text,
    /// The same without form feed and vertical tab, which other tools allow within words.
    Arpa,
}

impl Separators {
    pub(crate) fn contains(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
            || (self == Self::Text && matches!(byte, 0x0b | 0x0c))
    }
}

/// The tokens of a text of under 4 GiB. Its buffers are reused from text to text.
#[derive(Default)]
pub(crate) struct Split {
    /// The start and the end of each token, in turn, and then room for more.
    edges: Vec<u32>,
    tokens: usize,
    line_ends: Vec<u32>,
}

impl Split {
    pub(crate) fn run(&mut self, text: &[u8], separators: Separators) {
        dispatch!(Level::new(), simd => find_edges(simd, text, separators, self));
    }

    /// Splits the first few kilobytes, up to a separator, and returns how many bytes that was.
    /// Going on like this, a huge line needs no huge buffers.
    pub(crate) fn run_on_start(&mut self, text: &[u8], separators: Separators) -> usize {
        const PIECE_BYTES: usize = 16 << 10;
        let gap = text.iter().skip(PIECE_BYTES).position(|&byte| separators.contains(byte));
        let length = gap.map_or(text.len(), |gap| PIECE_BYTES + gap + 1);
        self.run(&text[..length], separators);
        length
    }

    pub(crate) fn spans(&self) -> &[Span] {
        bytemuck::cast_slice(&self.edges[..2 * self.tokens])
    }

    /// The tokens of each line.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &[Span]> {
        let mut start = 0;
        self.line_ends.iter().map(move |&end| {
            &self.spans()[std::mem::replace(&mut start, end as usize)..end as usize]
        })
    }

    /// For each newline, how many tokens come before it.
    pub(crate) fn line_ends(&self) -> &[u32] {
        &self.line_ends
    }
}

#[simd]
fn find_edges<S: Simd>(simd: S, text: &[u8], separators: Separators, split: &mut Split) {
    let (whole, rest) = text.as_chunks::<64>();
    // The padding also ends a last token that no separator follows.
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    split.line_ends.clear();
    let (mut found, mut in_token) = (0, 0);
    for (index, chunk) in whole.iter().chain([&last]).enumerate() {
        let bytes = u8x64::from_slice(simd, chunk);
        let mut gaps = bytes.simd_eq(b' ') | (bytes - b'\t').simd_le(b'\r' - b'\t');
        if separators == Separators::Arpa {
            gaps &= !(bytes - 0x0b).simd_le(1);
        }
        let solid = !gaps.to_bitmask();
        let mut edges = solid ^ (solid << 1 | in_token);
        in_token = solid >> 63;

        let mut newlines = bytes.simd_eq(b'\n').to_bitmask();
        while newlines != 0 {
            let up_to_it = newlines ^ (newlines - 1);
            split.line_ends.push(((found + (edges & up_to_it).count_ones() as usize) / 2) as u32);
            newlines &= newlines - 1;
        }

        if split.edges.len() < found + 64 {
            split.edges.resize(2 * found + 64, 0);
        }
        // Writing a fixed number, needed or not, spares a mispredicted branch for each token.
        let count = edges.count_ones() as usize;
        for group in split.edges[found..found + count.next_multiple_of(32)].as_chunks_mut::<32>().0
        {
            for edge in group {
                *edge = index as u32 * 64 + edges.trailing_zeros();
                edges &= edges.wrapping_sub(1);
            }
        }
        found += count;
    }
    split.tokens = found / 2;
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_splitting_byte_by_byte() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut split = Split::default();
        for round in 0..2000 {
            let separators = if round % 2 == 0 { Separators::Text } else { Separators::Arpa };
            let alphabet = &b"a \n\0b\xff\t\r\x0b\x0c\x08\x0e"[..rng.random_range(1..=12)];
            let length = rng.random_range(0..260);
            let text: Vec<u8> = (0..length).map(|_| *alphabet.choose(&mut rng).unwrap()).collect();
            let naive =
                |text| <[u8]>::split(text, |&b| separators.contains(b)).filter(|t| !t.is_empty());

            split.run(&text, separators);
            assert!(split.spans().iter().map(|span| span.of(&text)).eq(naive(&text)));
            let newlines = memchr::memchr_iter(b'\n', &text);
            assert!(
                newlines
                    .map(|at| naive(&text[..at]).count() as u32)
                    .eq(split.line_ends().iter().copied())
            );
        }
    }
}
