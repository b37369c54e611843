//! How often each context occurs in the text that the model would write.
//!
//! Stolcke multiplies the lower orders' probabilities along the context. Kneser-Ney's lower orders
//! are not marginals, so that badly underrates its frequent phrases (Chelba et al. 2010). Here the
//! true ones are found: each round takes those of the contexts and moves them on by one token.

use std::sync::Mutex;

use prefetch_index::prefetch_index;

use super::weigh::Flows;
use crate::lm::format::tgm::locate::Places;
use crate::lm::ngrams::assemble::linear;
use crate::lm::ngrams::shard::Level;
use crate::lm::{END_ID, Model, START_ID};
use crate::store::Tape;
use crate::{Result, Runtime, Unit};

/// Rounds beyond those that it takes to reach the longest contexts. The first few bring most of the
/// gain, so a large model gets only as many as visit about `EXTRA_VISITS` n-grams.
const EXTRA_ROUNDS: (u64, u64) = (3, 24);
const EXTRA_VISITS: u64 = 1 << 26;

/// A shard as it was weighed.
#[derive(Default)]
pub(super) struct Weighed {
    pub(super) levels: Vec<Level>,
    pub(super) flows: Vec<Flows>,
    spare: Vec<u32>,
}

impl Weighed {
    pub(super) fn load(&mut self, tape: &Tape, top: usize) -> Result<()> {
        self.levels.resize_with(top - 1, Level::default);
        self.flows.resize_with(top - 1, Flows::default);
        let mut reader = tape.reader();
        for (level, flows) in self.levels.iter_mut().zip(&mut self.flows) {
            level.get(&mut reader)?;
            flows.get(&mut reader, &mut self.spare)?;
        }
        Ok(())
    }
}

/// Replaces `gathered` by the marginal at each place.
pub(super) fn gather(marginals: &[f32], places: &[u64], gathered: &mut Vec<f32>) {
    gathered.clear();
    gathered.extend(places.iter().enumerate().map(|(index, &place)| {
        prefetch_index(marginals, places.get(index + 24).map_or(0, |&ahead| ahead as usize));
        marginals.get(place as usize).copied().unwrap_or(0.0)
    }));
}

#[derive(Default)]
struct Worker {
    shard: Weighed,
    /// For each level and each of its contexts, how often it is reached, directly or by backing off.
    reached: Vec<Vec<f32>>,
    /// For each level and each of its n-grams, what it and the longer ones add to backing off.
    extra: Vec<Vec<f32>>,
    probs: [Vec<f32>; 2],
    gathered: Vec<f32>,
}

/// What one shard adds to the next round.
#[derive(Default)]
struct Share {
    /// By place.
    marginals: Vec<(u64, f32)>,
    /// How often the empty context is reached.
    backed_off: f64,
}

/// The marginal of every word and of every n-gram below the top order, by its place.
pub(super) fn marginals(
    model: &Model,
    places: &Places,
    shards: &[Tape],
    runtime: &Runtime,
) -> Result<Vec<f32>> {
    let words = model.vocabulary().len();
    let unigrams =
        Vec::from_iter((0..words as u32).map(|word| linear(model.unigram(word).0) as f32));
    let (mut now, mut next) = (vec![0.0; places.len()], vec![0.0; places.len()]);
    let affordable = EXTRA_VISITS / model.description().ngrams.iter().sum::<u64>().max(1);
    let extra = affordable.clamp(EXTRA_ROUNDS.0, EXTRA_ROUNDS.1) as usize;
    let rounds = if model.order() == 1 { 0 } else { model.order() - 2 + extra };
    runtime.start("Finding marginals", Some((rounds * shards.len()) as u64), Unit::Items("shards"));
    // Buffers outlive a round: new ones would cost more to touch than the round's work.
    let (workers, lists) = (Mutex::new(Vec::<Worker>::new()), Mutex::new(Vec::new()));
    let mut backed_off = 1.0;
    for round in 0..=rounds {
        next[..words]
            .iter_mut()
            .zip(&unigrams)
            .for_each(|(marginal, prob)| *marginal += backed_off as f32 * prob);
        start_sentences(model, &mut next, words);
        std::mem::swap(&mut now, &mut next);
        if round == rounds {
            break;
        }
        next.fill(0.0);
        // A word that is no context backs off whole. Shards correct this for the others.
        backed_off = 1.0;
        let work = |(): &mut (), (index, tape): (usize, &Tape), share: &mut Share| {
            let mut worker = workers.lock().unwrap().pop().unwrap_or_default();
            share.marginals = lists.lock().unwrap().pop().unwrap_or_default();
            worker.shard.load(tape, model.order().min(round + 2))?;
            let is_first = model.plan.holds_bigrams(index);
            worker.follow_flows(&now, is_first, share);
            worker.list_marginals(&unigrams, |order| places.first(index, order), share);
            workers.lock().unwrap().push(worker);
            runtime.advance(1);
            Ok(())
        };
        runtime.for_each(shards.iter().enumerate(), work, |share| {
            share.marginals.iter().for_each(|&(place, marginal)| next[place as usize] += marginal);
            lists.lock().unwrap().push(std::mem::take(&mut share.marginals));
            backed_off += share.backed_off;
            Ok(())
        })?;
    }
    Ok(now)
}

/// A sentence starts as often as one ends. The words that can be a context then sum to 1.
fn start_sentences(model: &Model, marginals: &mut [f32], words: usize) {
    let ends = std::mem::take(&mut marginals[END_ID as usize]);
    marginals[START_ID as usize] = 0.0;
    let others: f64 = marginals[..words].iter().map(|&marginal| f64::from(marginal)).sum();
    let starts =
        model.description().lengths.as_ref().map_or(ends.into(), |lengths| others / lengths.mean());
    marginals[START_ID as usize] = starts as f32;
    let scale = (1.0 / (others + starts)) as f32;
    marginals.iter_mut().for_each(|marginal| *marginal = (*marginal * scale).max(0.0));
}

impl Worker {
    /// Fills `reached`. The shards of a block share its words, and the first counts those.
    fn follow_flows(&mut self, marginals: &[f32], is_first: bool, share: &mut Share) {
        let flows = &self.shard.flows;
        self.reached.resize_with(flows.len(), Vec::new);
        for (reached, flows) in self.reached.iter_mut().zip(flows) {
            reached.clear();
            reached.resize(flows.places.len(), 0.0);
        }
        share.backed_off = 0.0;
        for (level, flows) in flows.iter().enumerate().rev() {
            gather(marginals, &flows.places, &mut self.gathered);
            if level == 0 && !is_first {
                self.gathered.fill(0.0);
            }
            let (below, reached) = self.reached.split_at_mut(level);
            for (((reached, marginal), backoff), &shorter) in
                reached[0].iter_mut().zip(&self.gathered).zip(&flows.backoffs).zip(&flows.shorter)
            {
                *reached += marginal;
                // The shorter context's marginal counts this one's, but only this much gets there.
                match below.last_mut() {
                    Some(below) => below[shorter as usize] += reached.max(0.0) * backoff - marginal,
                    None => share.backed_off += f64::from(*reached * backoff - marginal),
                }
            }
        }
    }

    fn list_marginals(
        &mut self,
        unigrams: &[f32],
        first_place: impl Fn(usize) -> u64,
        share: &mut Share,
    ) {
        let Self { shard, reached, extra, probs: [probs, probs_below], .. } = self;
        let Weighed { levels, flows, .. } = shard;
        extra.resize_with(levels.len(), Vec::new);
        for ((extra, flows), reached) in extra.iter_mut().zip(&*flows).zip(&*reached) {
            extra.clear();
            let reached = flows.contexts.iter().map(|&context| reached[context as usize]);
            extra.extend(reached.zip(&flows.own).map(|(reached, own)| reached * own));
        }
        for level in (1..levels.len()).rev() {
            let (below, extra) = extra.split_at_mut(level);
            for (&parent, extra) in levels[level].parents.iter().zip(&extra[0]) {
                below[level - 1][parent as usize] += extra;
            }
        }
        share.marginals.clear();
        share.marginals.extend(
            levels[0].words.iter().map(|&word| u64::from(word)).zip(extra[0].iter().copied()),
        );
        for (index, (level, flows)) in
            levels.iter().zip(&*flows).enumerate().filter(|(_, (_, flows))| !flows.slots.is_empty())
        {
            std::mem::swap(probs, probs_below);
            probs.clear();
            let (shorter, suffixes) = if index == 0 {
                (unigrams, &level.words)
            } else {
                (&**probs_below, &level.parents)
            };
            let first = first_place(index + 2);
            for (ngram, (&context, &slot)) in flows.contexts.iter().zip(&flows.slots).enumerate() {
                let backed_off =
                    flows.backoffs[context as usize] * shorter[suffixes[ngram] as usize];
                probs.push(flows.own[ngram] + backed_off);
                let marginal = reached[index][context as usize] * backed_off + extra[index][ngram];
                share.marginals.push((first + u64::from(slot), marginal));
            }
        }
    }
}
