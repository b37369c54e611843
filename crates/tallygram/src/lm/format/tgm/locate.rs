//! Finds n-grams in their tables: one for its weights, or many for their *places*, which number
//! the words and the n-grams below the top order.

use fearless_simd::{Level, dispatch};
use prefetch_index::prefetch_index;

use super::View;
use super::address::{hash_of_point, hash_of_word};
use super::table::{owned_slots, window};
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Lookup, NO_CONTEXT};

/// How many n-grams ahead a line is fetched.
const AHEAD: usize = 24;

/// Words come first, by id, and then the slots of each table in turn.
pub(crate) struct Places<'a> {
    view: &'a View<'a>,
    /// For each table.
    firsts: Vec<u64>,
    len: usize,
}

/// An n-gram that has been located, from which those that end with it can be.
#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    point: u64,
    /// For a word: its id.
    slot: u32,
    /// For a bigram: its first word. For a longer n-gram: its shard.
    way: u32,
    table: u32,
}

impl<'a> Places<'a> {
    pub(crate) fn new(view: &'a View<'a>, plan: &Plan) -> Self {
        let (mut firsts, mut len) = (vec![0; view.tables.len()], view.unigrams.len());
        for (shard, order) in (0..plan.shard_count())
            .flat_map(|shard| (2..view.order).map(move |order| (shard, order)))
        {
            let (index, first_shard) = (view.table_index(shard, order), plan.bigram_holder(shard));
            if order == 2 && shard != first_shard {
                firsts[index] = firsts[view.table_index(first_shard, 2)];
            } else {
                firsts[index] = len as u64;
                len += view.tables[index].slot_count() as usize;
            }
        }
        Self { view, firsts, len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The place of a table's first slot.
    pub(crate) fn first(&self, shard: usize, order: usize) -> u64 {
        self.firsts[self.view.table_index(shard, order)]
    }

    /// The slots of a table's n-grams, in the order in which a shard lists them.
    pub(crate) fn slots(&self, shard: usize, order: usize) -> impl Iterator<Item = u32> {
        let table = self.view.table(shard, order);
        let owned = move |home| {
            owned_slots(window(self.view.file, table.offset(home)))
                .map(move |index| table.slot(home, index))
        };
        (0..table.homes).flat_map(owned)
    }

    /// Finds n-grams of an order, each given as its suffix among `shorter` and its oldest word. One
    /// that is missing gets a place past the end.
    pub(crate) fn locate(
        &self,
        order: usize,
        ngrams: impl Iterator<Item = (u32, u32)>,
        shorter: &[Node],
        nodes: &mut Vec<Node>,
        places: &mut Vec<u64>,
    ) {
        let view = self.view;
        nodes.clear();
        places.clear();
        if order == 1 {
            nodes.extend(ngrams.map(|(_, word)| Node { slot: word, ..Node::default() }));
            return places.extend(nodes.iter().map(|node| u64::from(node.slot)));
        }
        // Until it is found, a node has its parent in place of its slot.
        nodes.extend(ngrams.map(|(suffix, oldest)| {
            let suffix = shorter[suffix as usize];
            let (point, slot, way, shard) = if order == 2 {
                let shard = view.unigrams[oldest as usize].route.first_shard();
                (view.circle.point(hash_of_word(oldest), suffix.slot), oldest, oldest, shard)
            } else {
                let shard = if order == 3 {
                    view.unigrams[suffix.way as usize].route.shard(oldest)
                } else {
                    suffix.way as usize
                };
                (
                    view.circle.point(hash_of_point(suffix.point), oldest),
                    suffix.slot,
                    shard as u32,
                    shard,
                )
            };
            Node { point, slot, way, table: view.table_index(shard, order) as u32 }
        }));
        dispatch!(Level::new(), simd => {
            for index in 0..nodes.len() {
                if let Some(ahead) = nodes.get(index + AHEAD) {
                    let table = &view.tables[ahead.table as usize];
                    prefetch_index(view.file, table.offset(table.address(ahead.point).home));
                }
                let node = &mut nodes[index];
                let table = &view.tables[node.table as usize];
                let address = table.address(node.point);
                let found = table.search(simd, view.file, address.home, table.key(address, node.slot));
                node.slot = found.map_or(u32::MAX, |(line, index)| table.slot(line, index));
                places.push(found.map_or(u64::MAX, |_| self.firsts[node.table as usize] + u64::from(node.slot)));
            }
        });
    }
}

impl View<'_> {
    /// The probability and the back-off weight of each listed n-gram that some words end with,
    /// the shortest first.
    fn endings(&self, words: &[u32]) -> impl Iterator<Item = (f32, f32)> {
        let back = |steps| words.len().checked_sub(steps).map_or(0, |at| words[at]);
        let (word, last) = (back(1), back(2));
        let shard = self.unigrams[last as usize].route.shard(back(3));
        let (mut hash, mut parent) = (hash_of_word(last), last);
        let longer = (2..=words.len()).map_while(move |order| {
            let point = self.circle.point(hash, if order == 2 { word } else { back(order) });
            let table = self.table(shard, order);
            let address = table.address(point);
            let key = table.key(address, parent);
            let (number, index) =
                dispatch!(Level::new(), simd => table.search(simd, self.file, address.home, key))?;
            (hash, parent) = (hash_of_point(point), table.slot(number, index));
            let line = window(self.file, table.offset(number));
            let backoff = table.backoff(table.backoff_code(line, index), self.floats);
            Some((table.prob(line, index, self.floats), backoff))
        });
        let unigram = self.unigrams[word as usize];
        std::iter::once((unigram.prob, unigram.backoff)).chain(longer).fuse()
    }
}

impl Lookup for View<'_> {
    fn prob_of(&self, words: &[u32]) -> f32 {
        let context = &words[..words.len() - 1];
        let mut probs = self.endings(words).map(|(prob, _)| prob);
        let mut prob = probs.next().unwrap_or_default();
        for (_, backoff) in self.endings(context).take(context.len()) {
            let listed = probs.next().filter(|prob| !prob.is_nan());
            prob = listed.unwrap_or(self.back_off(prob, backoff));
        }
        prob.min(0.0)
    }

    fn backoff_of(&self, words: &[u32]) -> f32 {
        self.endings(words).nth(words.len() - 1).map_or(NO_CONTEXT, |(_, backoff)| backoff) + 0.0
    }
}
