//! What each n-gram of a shard is worth after its context, and where that context is an n-gram.

use crate::Result;
use crate::lm::Model;
use crate::lm::format::tgm::locate::{Node, Places};
use crate::lm::ngrams::assemble::{ListedMass, linear};
use crate::lm::ngrams::packed_set::PackedSet;
use crate::lm::ngrams::shard::Shard;
use crate::store::{Tape, TapeReader};

/// What it takes to follow probability through one order of a shard.
#[derive(Default)]
pub(super) struct Flows {
    /// For each n-gram, the index of its context.
    pub(super) contexts: Vec<u32>,
    /// For each n-gram, its probability less what backing off would give it.
    pub(super) own: Vec<f32>,
    /// For each n-gram below the top order, its slot in its table.
    pub(super) slots: Vec<u32>,
    /// For each context, its [place](Places) as an n-gram.
    pub(super) places: Vec<u64>,
    /// For each context, the index of the shorter one.
    pub(super) shorter: Vec<u32>,
    /// For each context, its back-off weight as it is.
    pub(super) backoffs: Vec<f32>,
}

impl Flows {
    pub(super) fn put(&self, tape: &mut Tape, spare: &mut Vec<u32>) -> Result<()> {
        [&self.contexts, &self.slots, &self.shorter]
            .into_iter()
            .try_for_each(|column| tape.put_packed(column))?;
        [&self.own, &self.backoffs].into_iter().try_for_each(|column| tape.put_plain(column))?;
        tape.put_packed_u64(&self.places, spare)
    }

    pub(super) fn get(&mut self, reader: &mut TapeReader, spare: &mut Vec<u32>) -> Result<()> {
        [&mut self.contexts, &mut self.slots, &mut self.shorter]
            .into_iter()
            .try_for_each(|column| reader.get_packed(column))?;
        [&mut self.own, &mut self.backoffs]
            .into_iter()
            .try_for_each(|column| reader.get_plain(column))?;
        reader.get_packed_u64(&mut self.places, spare)
    }
}

#[derive(Default)]
pub(super) struct Weigher {
    shard: Shard,
    flows: Flows,
    contexts_below: Vec<u32>,
    /// Each context as the index of the shorter one and its oldest word.
    keys: PackedSet<u64>,
    listed: Vec<ListedMass>,
    nodes: [Vec<Node>; 2],
    /// For each n-gram, its probability as it is.
    linear: [Vec<f64>; 2],
    ln_backoffs: Vec<f64>,
    spare: Vec<u32>,
}

impl Weigher {
    /// Writes each level of a shard and its flows. In place of an n-gram's back-off weight stands
    /// the divergence, in nats, of its context's distribution without it.
    pub(super) fn run(
        &mut self,
        model: &Model,
        places: &Places,
        index: usize,
        tape: &mut Tape,
    ) -> Result<()> {
        model.load(index, &mut self.shard)?;
        model.fill_gaps(&mut self.shard);
        for order in 2..=model.order() {
            self.find_contexts(model, order);
            let ([nodes, nodes_below], keys) = (&mut self.nodes, self.keys.rows.iter());
            std::mem::swap(nodes, nodes_below);
            let contexts = keys.map(|&key| ((key >> 32) as u32, key as u32));
            places.locate(order - 1, contexts, nodes_below, nodes, &mut self.flows.places);
            self.flows.shorter.clear();
            self.flows.shorter.extend(self.keys.rows.iter().map(|key| (key >> 32) as u32));
            self.flows.slots.clear();
            if order < model.order() {
                self.flows.slots.extend(places.slots(index, order));
            }
            self.weigh(model, order);
            self.shard.levels[order - 2].put(tape)?;
            self.flows.put(tape, &mut self.spare)?;
        }
        Ok(())
    }

    fn shorter_prob(&self, model: &Model, order: usize, index: usize) -> f64 {
        let level = &self.shard.levels[order - 2];
        if order == 2 {
            linear(model.unigram(level.words[index]).0)
        } else {
            self.linear[1][level.parents[index] as usize]
        }
    }

    fn find_contexts(&mut self, model: &Model, order: usize) {
        let level = &self.shard.levels[order - 2];
        std::mem::swap(&mut self.flows.contexts, &mut self.contexts_below);
        self.linear.swap(0, 1);
        self.linear[0].clear();
        self.linear[0].extend(level.probs.iter().map(|&prob| linear(prob)));
        self.keys.reset(level.len());
        self.listed.clear();
        self.flows.contexts.clear();
        for (index, (&word, &parent)) in level.words.iter().zip(&level.parents).enumerate() {
            let key = if order == 2 {
                parent.into()
            } else {
                u64::from(self.contexts_below[parent as usize]) << 32 | u64::from(word)
            };
            let context = self.keys.find_or_add(key, &mut self.listed, ListedMass::default());
            self.listed[context].own += self.linear[0][index];
            self.listed[context].shorter += self.shorter_prob(model, order, index);
            self.flows.contexts.push(context as u32);
        }
    }

    fn weigh(&mut self, model: &Model, order: usize) {
        self.flows.backoffs.clear();
        self.flows.backoffs.extend(self.listed.iter().map(|listed| listed.backoff() as f32));
        self.ln_backoffs.clear();
        self.ln_backoffs.extend(self.listed.iter().map(|listed| libm::log(listed.backoff())));
        self.flows.own.clear();
        for index in 0..self.flows.contexts.len() {
            let context = self.flows.contexts[index] as usize;
            let (listed, prob) = (self.listed[context], self.linear[0][index]);
            let shorter = self.shorter_prob(model, order, index);
            let without = ListedMass { own: listed.own - prob, shorter: listed.shorter - shorter };
            let ln_new_backoff = libm::log(without.backoff());
            let log10_gain = self.shard.levels[order - 2].probs[index]
                - self.shard.shorter_prob(model, order, index);
            let own_loss =
                prob * (f64::from(log10_gain) * std::f64::consts::LN_10 - ln_new_backoff);
            let others_loss = listed.spare() * (self.ln_backoffs[context] - ln_new_backoff);
            self.shard.levels[order - 2].backoffs[index] = (own_loss + others_loss) as f32;
            self.flows.own.push((prob - f64::from(self.flows.backoffs[context]) * shorter) as f32);
        }
    }
}
