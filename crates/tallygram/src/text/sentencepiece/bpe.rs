//! Byte-pair encoding (Sennrich et al. 2016): the best-scoring pair of neighbours merges first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::trie::Trie;
use super::{Cut, Model, Piece, char_length};

/// It is kept at the index of its first byte.
#[derive(Clone, Copy, Default)]
struct Symbol {
    /// It is 0 once the symbol has merged into the one before it.
    end: usize,
    previous: usize,
    /// Its node among the pieces, if any piece starts with it.
    node: Option<u32>,
    is_frozen: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    rank: i32,
    start: Reverse<usize>,
    end: usize,
    node: u32,
}

#[derive(Default)]
pub(super) struct Merger {
    symbols: Vec<Symbol>,
    pairs: BinaryHeap<Pair>,
    /// For each merge into an unused piece: where it starts, and its two parts.
    unused: Vec<(usize, Symbol, Symbol)>,
}

impl Merger {
    /// Replaces `cuts` by those of the text.
    pub(super) fn cut(&mut self, model: &Model, text: &[u8], cuts: &mut Vec<Cut>) {
        self.split(model, text);
        while let Some(Pair { start, end, node, .. }) = self.pairs.pop() {
            let (start, left) = (start.0, self.symbols[start.0]);
            let Some(&right) =
                self.symbols.get(left.end).filter(|right| left.end > 0 && right.end == end)
            else {
                continue;
            };
            if model.pieces.value(node).is_some_and(|piece| piece.is_unused) {
                self.unused.push((start, left, right));
            }
            self.symbols[left.end].end = 0;
            self.symbols[start] = Symbol { end, node: Some(node), ..left };
            if let Some(next) = self.symbols.get_mut(end) {
                next.previous = start;
                self.propose(model, text, start);
            }
            if start > 0 {
                self.propose(model, text, left.previous);
            }
        }
        while let Some((start, left, right)) = self.unused.pop() {
            if self.symbols[start].end == right.end {
                (self.symbols[start], self.symbols[left.end]) = (left, right);
            }
        }
        cuts.clear();
        cuts.extend(self.symbols.iter().filter(|symbol| symbol.end > 0).map(|symbol| {
            let piece = symbol.node.and_then(|node| model.pieces.value(node));
            Cut {
                end: symbol.end,
                score: 0.0,
                is_known: piece.is_some_and(|piece| !piece.is_unused),
            }
        }));
    }

    /// Starts from characters, and from user-defined pieces, which stay as they are.
    fn split(&mut self, model: &Model, text: &[u8]) {
        self.symbols.clear();
        self.symbols.resize(text.len(), Symbol::default());
        let (mut previous, mut start) = (0, 0);
        while start < text.len() {
            let symbol = model.symbols.longest_prefix(&text[start..]);
            let end = start + symbol.unwrap_or(char_length(text[start]));
            let node = model.pieces.descend(Trie::<Piece>::ROOT, &text[start..end]);
            self.symbols[start] = Symbol { end, previous, node, is_frozen: symbol.is_some() };
            if start > 0 {
                self.propose(model, text, previous);
            }
            (previous, start) = (start, end);
        }
    }

    /// Queues the symbol at `start` and the next, if together they are a piece.
    fn propose(&mut self, model: &Model, text: &[u8], start: usize) {
        let left = self.symbols[start];
        let Symbol { end, is_frozen, .. } = self.symbols[left.end];
        let node = left.node.filter(|_| !left.is_frozen && !is_frozen);
        let node = node.and_then(|node| model.pieces.descend(node, &text[left.end..end]));
        if let Some((node, piece)) = node.and_then(|node| Some((node, model.pieces.value(node)?))) {
            // These bits sort as the score does.
            let bits = piece.score.to_bits() as i32;
            let rank = if bits < 0 { bits ^ i32::MAX } else { bits };
            self.pairs.push(Pair { rank, start: Reverse(start), end, node });
        }
    }
}
