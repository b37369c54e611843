//! Trains the directions that are asked for, and draws links from them.

use super::{Corpus, Decision, Occurrences, OneWay, Settings};
use crate::align::symmetrize::BestLinks;
use crate::align::{Alignments, Decoding, Direction, Link, Pairs, parallel};
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// Model 1 or the diagonal model.
pub(in crate::align) struct Classic {
    pub(in crate::align) vocabularies: [VocabularyBuilder; 2],
    /// Those that were trained.
    pub(in crate::align) directions: [Option<OneWay>; 2],
}

impl Classic {
    pub(in crate::align) fn train(
        pairs: &Pairs,
        direction: Direction,
        settings: Settings,
        iterations: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut directions = [None, None];
        for &given in direction.given() {
            let words = [given, 1 - given].map(|side| pairs.types()[side]);
            let tokens = Occurrences::of(Corpus::of(&pairs.sentences, given), words[1], runtime)?;
            directions[given] = Some(OneWay::train(&tokens, words, settings, iterations, runtime)?);
        }
        Ok(Self { vocabularies: pairs.vocabularies.clone(), directions })
    }

    pub(in crate::align) fn align(
        &self,
        pairs: &Pairs,
        direction: Direction,
        decoding: &Decoding,
        runtime: &Runtime,
    ) -> Result<Alignments> {
        let sentences = parallel::each_side(runtime, |side| {
            let known = self.vocabularies[side].view();
            // An unknown word has the id after the last.
            let ids = known.find_from(pairs.vocabularies[side].view(), known.len() as u32);
            Ok(pairs.sentences[side].map(|word| ids[word as usize]))
        })?;
        let mut decided = Vec::new();
        for &given in direction.given() {
            let model = self.directions[given].as_ref().expect("the direction was trained");
            decided.push((given, model, model.decide(Corpus::of(&sentences, given), runtime)?));
        }
        Alignments::of_pairs(pairs, runtime, |best: &mut BestLinks, pair, aligned| {
            let (mut log_odds, mut tokens) = (0.0, 0);
            for &(given, model, ref decisions) in &decided {
                let generated = &sentences[1 - given];
                let decisions = &decisions[generated.range(pair)];
                let log_prob = decisions.iter().map(|it| f64::from(it.log_prob)).sum();
                aligned.log_likelihoods[given].get_or_insert_default().push(log_prob);
                best.links[given].extend(links_of(given, decisions));
                if decoding.scores && pairs.cells(pair) > 0 {
                    let terms = generated.row(pair).iter().zip(decisions);
                    log_odds += terms.map(|(&word, it)| model.log_odds(word, it)).sum::<f32>();
                    tokens += decisions.len();
                }
            }
            best.move_to(&mut aligned.links, direction, decoding.method.unwrap_or_default());
            aligned.scores.extend(decoding.scores.then(|| log_odds / tokens.max(1) as f32));
            Ok(())
        })
    }
}

/// Those that a sentence's tokens have decided on.
fn links_of(given: usize, decisions: &[Decision]) -> impl Iterator<Item = Link> {
    (0..).zip(decisions).filter_map(move |(generated, decision)| {
        let (position, posterior) = decision.choice.link()?;
        Some(Link::directed(given, position, generated, posterior))
    })
}
