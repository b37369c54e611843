//! Carries back-off weights between shards: the only step in which shards meet.
//!
//! A weight is worked out in the shard where its n-gram is a context, and belongs in the shard
//! where that is an n-gram. It travels without its words. Senders hold contexts sorted from the
//! newest word back. The receiver's n-grams that end in the same two words are in that order too,
//! so it only has to know in which order those pairs of words arrive.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};

use super::counts::CountLevel;
use crate::Result;
use crate::lm::END_ID;
use crate::lm::ngrams::plan::{Plan, Route};
use crate::lm::ngrams::shard::{NO_CONTEXT, Orders, Shard, Spare};
use crate::store::{Scatter, Scratch, Tape};

/// Comes before the weights that one shard sends to another for one order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Label {
    order: u16,
    sender: u16,
    count: u32,
}

/// Each shard has two tapes: one for its block's bigrams, used only if it is the block's first
/// shard, and one for longer n-grams.
pub(super) struct Inboxes(Vec<Mutex<Tape>>);

fn inbox(shard: usize, order: usize) -> usize {
    2 * shard + usize::from(order > 2)
}

pub(super) fn inboxes_of(shards: Range<usize>) -> Range<usize> {
    inbox(shards.start, 2)..inbox(shards.end, 2)
}

/// The inboxes that some shards [`receive`] from: their own, and that of bigrams which they share
/// with an earlier one.
pub(super) fn inboxes_read_by(
    plan: &Plan,
    shards: Range<usize>,
) -> impl Iterator<Item = Range<usize>> {
    let holder = plan.bigram_holder(shards.start);
    let shared = (holder < shards.start).then(|| inbox(holder, 2)..inbox(holder, 2) + 1);
    shared.into_iter().chain([inboxes_of(shards)])
}

impl Inboxes {
    pub(super) fn new(plan: &Plan, scratch: &Scratch) -> Self {
        Self(scratch.shared_tapes(inboxes_of(0..plan.shard_count()).end))
    }

    pub(super) fn close(self) -> Result<Vec<Tape>> {
        Tape::close_all(self.0)
    }
}

/// Replaces `order` by the bigrams' indices, in the order in which their weights will arrive.
/// Those that end a sentence are the context of nothing, and are left out.
pub(super) fn arrival_order(bigrams: &CountLevel, routes: &[Route], order: &mut Vec<u32>) {
    order.clear();
    order
        .extend((0..bigrams.len() as u32).filter(|&index| bigrams.words[index as usize] != END_ID));
    // By sender, then by last word, then as they are: by first word.
    let sender = |index: u32| {
        routes[bigrams.words[index as usize] as usize].shard(bigrams.parents[index as usize])
    };
    radix_sort(order, (routes.len() - 1).ilog2() + 1, |index| bigrams.words[index as usize]);
    radix_sort(order, u16::BITS, |index| sender(index) as u32);
}

/// A stable sort by keys of so many bits.
fn radix_sort(items: &mut Vec<u32>, key_bits: u32, key: impl Fn(u32) -> u32) {
    let mut keyed: Vec<_> = items.iter().map(|&item| (key(item), item)).collect();
    let mut sorted = keyed.clone();
    let digit_bits = key_bits.div_ceil(key_bits.div_ceil(11));
    for shift in (0..key_bits).step_by(digit_bits as usize) {
        let digit = |key: u32| (key >> shift) as usize & ((1 << digit_bits) - 1) & 2047;
        let mut starts = [0u32; 2048];
        keyed.iter().for_each(|&(key, _)| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &pair in &keyed {
            sorted[starts[digit(pair.0)] as usize] = pair;
            starts[digit(pair.0)] += 1;
        }
        std::mem::swap(&mut keyed, &mut sorted);
    }
    items.clear();
    items.extend(keyed.iter().map(|&(_, item)| item));
}

#[derive(Default)]
pub(super) struct Sender {
    /// For each n-gram of the latest level, the route of the second-newest word of its context.
    routes: Vec<Route>,
    /// For each n-gram of the latest level, the shard where its context is an n-gram.
    receivers: Vec<u16>,
    receivers_below: Vec<u16>,
    destinations: Vec<u16>,
    scatter: Scatter,
}

impl Sender {
    /// Works out the receivers for a level. Levels must come in turn, from order 3 up.
    pub(super) fn address(&mut self, order: usize, level: &CountLevel, routes: &[Route]) {
        std::mem::swap(&mut self.receivers, &mut self.receivers_below);
        self.receivers.clear();
        let ngrams =
            level.words.iter().zip(&level.parents).map(|(&word, &parent)| (word, parent as usize));
        match order {
            3 => {
                self.routes.clear();
                self.routes.extend(level.words.iter().map(|&word| routes[word as usize]));
                self.receivers.extend(self.routes.iter().map(|route| route.first_shard() as u16));
            }
            4 => self
                .receivers
                .extend(ngrams.map(|(word, parent)| self.routes[parent].shard(word) as u16)),
            _ => self.receivers.extend(ngrams.map(|(_, parent)| self.receivers_below[parent])),
        }
    }

    /// Sends the weights of that level's contexts, which are n-grams of `order`. `openers` has an
    /// n-gram of each context.
    pub(super) fn post(
        &mut self,
        sender: usize,
        order: usize,
        openers: &[u32],
        backoffs: &[f32],
        inboxes: &Inboxes,
    ) -> Result<()> {
        self.destinations.clear();
        self.destinations.extend(openers.iter().map(|&opener| self.receivers[opener as usize]));
        self.scatter.fill(&self.destinations, inboxes.0.len() / 2, (4, 0), |context, place| {
            place[..4].copy_from_slice(&backoffs[context].to_le_bytes());
        });
        for (receiver, weights) in self.scatter.groups() {
            let mut tape = inboxes.0[inbox(receiver, order)].lock().unwrap();
            tape.put(Label {
                order: order as u16,
                sender: sender as u16,
                count: (weights.len() / 4) as u32,
            })?;
            tape.write(weights)?;
        }
        Ok(())
    }
}

/// Gives the n-grams of `orders` their weights. The shard's [`arrival_order`] must be in its first
/// spare buffer.
pub(super) fn receive(
    inboxes: &[Tape],
    plan: &Plan,
    index: usize,
    orders: Orders,
    shard: &mut Shard,
) -> Result<()> {
    if orders.is_empty() {
        return Ok(());
    }
    let Spare { indices: [arrival_order, roots, roots_below, cursors], weights, .. } =
        &mut shard.spare;
    let bigram_count = shard.levels[0].len();
    for (order, level) in (2..=*orders.end()).zip(&mut shard.levels) {
        // An n-gram's root is the bigram that it ends in.
        std::mem::swap(roots, roots_below);
        roots.clear();
        match order {
            2 => roots.extend(0..bigram_count as u32),
            _ => roots.extend(level.parents.iter().map(|&parent| roots_below[parent as usize])),
        }
        if !orders.contains(&order) {
            continue;
        }
        let receiver = if order == 2 { plan.bigram_holder(index) } else { index };
        read_in_order_of_senders(&inboxes[inbox(receiver, order)], order, weights)?;

        // Roots that end a sentence are in no arrival order. They read a tail of `NO_CONTEXT`.
        let received = weights.len() as u32;
        weights.resize(level.len(), NO_CONTEXT);
        let sizes = &mut *roots_below;
        sizes.clear();
        sizes.resize(bigram_count, 0);
        roots.iter().for_each(|&root| sizes[root as usize] += 1);
        cursors.clear();
        cursors.resize(bigram_count, received);
        let expected = arrival_order.iter().fold(0, |start, &root| {
            cursors[root as usize] = start;
            start + sizes[root as usize]
        });
        assert_eq!(expected, received, "every n-gram that does not end a sentence is a context");
        level.backoffs.clear();
        level.backoffs.extend(roots.iter().map(|&root| {
            cursors[root as usize] += 1;
            weights[cursors[root as usize] as usize - 1]
        }));
    }
    Ok(())
}

fn read_in_order_of_senders(inbox: &Tape, order: usize, weights: &mut Vec<f32>) -> Result<()> {
    let (mut reader, mut parcels) = (inbox.reader(), Vec::new());
    while reader.remaining() > 0 {
        let label: Label = reader.get()?;
        if usize::from(label.order) == order {
            parcels.push((label, reader.position()));
        }
        reader.skip(4 * label.count as usize);
    }
    parcels.sort_by_key(|(label, _)| label.sender);
    weights.clear();
    for (label, position) in parcels {
        let start = weights.len();
        weights.resize(start + label.count as usize, 0.0);
        reader.seek(position);
        reader.read(bytemuck::cast_slice_mut(&mut weights[start..]))?;
    }
    Ok(())
}
