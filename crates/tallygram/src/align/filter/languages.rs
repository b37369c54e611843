//! Finds the sides that are not in the language of their column, with no model but the corpus.
//!
//! Every comparison is naive Bayes on letter trigrams between two sets of sides. Each half of the
//! corpus is judged by the counts of the other, so that no side vouches for itself.

use foldhash::HashMap;
use unicode_normalization::char::decompose_canonical;
use xxhash_rust::xxh3::xxh3_64;

use super::Flaw;
use super::flaws::quantile;
use super::wording::{Wording, is_cut_up};
use crate::align::SIDES;
use crate::align::pairs::spellings;
use crate::ragged::Ragged;
use crate::stats::estimate;
use crate::{Result, Runtime};

/// The pseudo-count of each feature.
const ALPHA: f64 = 0.2;
/// No word says more than this, as a natural log of odds.
const MOST_BY_WORD: f32 = 16.0;
/// The log odds that it takes to call a side foreign: in all, and besides for each of its features.
const FOREIGN: (f32, f32) = (6.0, 0.2);
/// For each feature, a side must also have this share of what a typical foreign one has.
const TYPICAL_SHARE: f32 = 0.2;
/// What the other side says for the same group counts so many times against it, feature for feature.
const TOPIC_WEIGHT: f32 = 1.5;
/// The odds for a side in the language of the other column, and for two that have changed places.
const OTHER_COLUMN: (f32, f32) = (12.0, 0.5);
const SWAPPED: (f32, f32) = (6.0, 0.3);
/// A side with fewer words may be a name or a heading, and is not learnt from as foreign.
const SENTENCE_WORDS: f32 = 6.0;
/// What two letters count for, beside a word, in a script that is cut up.
const LETTER_WEIGHT: f32 = 0.3;
/// The share of the sentences that are suspected at first, and how often that is revised.
const SUSPECTED: f64 = 0.25;
const ROUNDS: usize = 5;
/// Short sides are judged only once there are so many foreign sentences, and such a share.
const LANGUAGE: (usize, f32) = (10, 0.01);

/// For each pair, [`Flaw::Swapped`], [`Flaw::Language`] or nothing. It learns from those `counted`.
pub(super) fn flaws(
    wording: &Wording,
    counted: &[bool],
    runtime: &Runtime,
) -> Result<Vec<Option<Flaw>>> {
    let columns = Columns::of(wording, runtime)?;
    let counts = SIDES.map(|side| columns.count(side, |pair| counted[pair]));
    let against = SIDES.map(|side| columns.odds(side, &counts[1 - side], &counts[side]));
    let misplaced = |pair: usize| {
        let odds = SIDES.map(|side| against[side][pair]);
        let sizes = SIDES.map(|side| columns.sizes[side][pair]);
        if odds.iter().all(|&odds| odds > 0.0)
            && exceeds(odds.iter().sum(), sizes.iter().sum(), SWAPPED)
        {
            return Some(Flaw::Swapped);
        }
        let is_other = |side: usize| exceeds(odds[side], sizes[side], OTHER_COLUMN);
        SIDES.into_iter().any(is_other).then_some(Flaw::Language)
    };
    let mut flaws = Vec::from_iter((0..counted.len()).map(misplaced));
    let counted =
        Vec::from_iter(counted.iter().zip(&flaws).map(|(&is, flaw)| is && flaw.is_none()));
    runtime.for_each(
        SIDES,
        |(), side, foreign| columns.foreign(side, &counted, runtime).map(|found| *foreign = found),
        |foreign: &mut Vec<bool>| {
            for (flaw, _) in flaws.iter_mut().zip(foreign).filter(|(_, is)| **is) {
                flaw.get_or_insert(Flaw::Language);
            }
            Ok(())
        },
    )?;
    Ok(flaws)
}

fn exceeds(odds: f32, features: f32, (least, for_each): (f32, f32)) -> bool {
    odds > least + for_each * features
}

/// For each feature, its count in each half of the pairs.
type Counts = Vec<[u32; 2]>;

struct Columns<'a> {
    sides: &'a [Ragged<u32>; 2],
    /// Those of each word, and how many there are in all.
    features: Ragged<u32>,
    distinct: usize,
    /// How much of a word each token is.
    weights: Vec<f32>,
    /// How many features each side of each pair has, and how many words.
    sizes: [Vec<f32>; 2],
    lengths: [Vec<f32>; 2],
    /// The half that each pair is in. It is by a hash, since bad rows may come at even intervals.
    halves: Vec<u8>,
}

impl<'a> Columns<'a> {
    fn of(wording: &'a Wording, runtime: &Runtime) -> Result<Self> {
        let (mut ids, mut features) = (HashMap::<[char; 3], u32>::default(), Ragged::default());
        let (mut letters, mut weights) = (Vec::new(), Vec::new());
        for word in spellings(wording.words.view()) {
            runtime.check_interrupted()?;
            letters.clear();
            letters.push(' ');
            for c in word.chars() {
                match c {
                    // Hangul has too many syllables for their trigrams to recur.
                    '가'..='힣' => decompose_canonical(c, |letter| letters.push(letter)),
                    _ => letters.push(c),
                }
            }
            letters.push(' ');
            weights.push(if is_cut_up(word) { LETTER_WEIGHT } else { 1.0 });
            // A run of kana is one loan word, whose many trigrams would drown the grammar around it.
            if letters[1] >= '\u{2e80}' && letters[1] < '\u{ac00}' {
                letters.splice(2.., [' ']);
            }
            features.push(letters.array_windows().map(|&trigram| {
                let next = ids.len() as u32;
                *ids.entry(trigram).or_insert(next)
            }));
        }
        let size = |words: &[u32]| {
            let size = |word: usize| weights[word] * features.range(word).len() as f32;
            words.iter().map(|&word| size(word as usize)).sum()
        };
        let sizes = wording.own.each_ref().map(|side| side.rows().map(size).collect());
        let length = |words: &[u32]| words.iter().map(|&word| weights[word as usize]).sum();
        let lengths = wording.own.each_ref().map(|side| side.rows().map(length).collect());
        let half = |pair: u64| xxh3_64(&pair.to_le_bytes()) as u8 % 2;
        let halves = (0..wording.is_copy.len() as u64).map(half).collect();
        let (sides, distinct) = (&wording.own, ids.len());
        Ok(Self { sides, features, distinct, weights, sizes, lengths, halves })
    }

    /// Which sides of a column are in a language that few are in. It suspects those that are least
    /// like the rest, and then keeps those that are much more like each other.
    fn foreign(&self, side: usize, counted: &[bool], runtime: &Runtime) -> Result<Vec<bool>> {
        let (pairs, sizes) = (0..counted.len(), &self.sizes[side]);
        let is_sentence =
            |&pair: &usize| counted[pair] && self.lengths[side][pair] >= SENTENCE_WORDS;
        let sentences = Vec::from_iter(pairs.clone().filter(is_sentence));
        let all = SIDES.map(|side| self.count(side, |pair| counted[pair]));
        let odds = self.odds(side, &vec![[0; 2]; self.distinct], &all[side]);
        let sum =
            |values: &[f32]| sentences.iter().map(|&pair| f64::from(values[pair])).sum::<f64>();
        let usual = (sum(&odds) / sum(sizes)) as f32;
        let oddness = |pair: usize| (odds[pair] - usual * sizes[pair]) / sizes[pair].sqrt();
        let least = quantile(sentences.iter().map(|&pair| oddness(pair)), 1.0 - SUSPECTED);
        let mut group =
            Vec::from_iter(pairs.clone().map(|pair| is_sentence(&pair) && oddness(pair) > least));
        let mut found = Vec::new();
        for _ in 0..ROUNDS {
            runtime.check_interrupted()?;
            let odds = SIDES.map(|side| {
                let within = self.count(side, |pair| group[pair]);
                let less =
                    |(all, part): (&[u32; 2], &[u32; 2])| [0, 1].map(|half| all[half] - part[half]);
                self.odds(side, &within, &all[side].iter().zip(&within).map(less).collect())
            });
            // A topic sets both sides apart, and a language only one.
            let excess = |pair: usize| {
                let scale = TOPIC_WEIGHT * sizes[pair] / self.sizes[1 - side][pair].max(1.0);
                odds[side][pair] - odds[1 - side][pair].max(0.0) * scale.max(1.0)
            };
            let is_foreign = |pair: usize, limit| {
                self.lengths[side][pair] > 1.0 && exceeds(excess(pair), sizes[pair], limit)
            };
            let members = sentences.iter().filter(|&&pair| is_foreign(pair, FOREIGN));
            let typical = quantile(members.map(|&pair| excess(pair) / sizes[pair]), 0.5);
            let limit = (FOREIGN.0, FOREIGN.1.max(TYPICAL_SHARE * typical));
            found = Vec::from_iter(pairs.clone().map(|pair| is_foreign(pair, limit)));
            let revised =
                Vec::from_iter(pairs.clone().map(|pair| found[pair] && is_sentence(&pair)));
            if std::mem::replace(&mut group, revised) == group {
                break;
            }
        }
        let size = group.iter().filter(|&&is| is).count();
        let is_language = size >= LANGUAGE.0 && size as f32 >= LANGUAGE.1 * sentences.len() as f32;
        Ok(if is_language { found } else { group })
    }

    fn count(&self, side: usize, is_chosen: impl Fn(usize) -> bool) -> Counts {
        let mut of_words = vec![[0; 2]; self.features.len()];
        for (pair, words) in
            self.sides[side].rows().enumerate().filter(|&(pair, _)| is_chosen(pair))
        {
            let half = usize::from(self.halves[pair]);
            words.iter().for_each(|&word| of_words[word as usize][half] += 1);
        }
        let mut counts = vec![[0u32; 2]; self.distinct];
        for (features, of_word) in self.features.rows().zip(of_words).filter(|(_, n)| *n != [0; 2])
        {
            for &feature in features {
                let count = &mut counts[feature as usize];
                *count = [0, 1].map(|half| count[half] + of_word[half]);
            }
        }
        counts
    }

    /// For each side of a column, the natural log of how many times likelier `one` makes it.
    fn odds(&self, side: usize, one: &Counts, other: &Counts) -> Vec<f32> {
        let both = || one.iter().zip(other);
        let is_seen = |counts| counts != (&[0; 2], &[0; 2]);
        let outcomes = both().filter(|&counts| is_seen(counts)).count().max(1) as f64;
        let totals = [one, other]
            .map(|counts| [0, 1].map(|half| counts.iter().map(|n| f64::from(n[half])).sum()));
        let of_feature = |counts: [&[u32; 2]; 2]| {
            [1, 0].map(|half| {
                let [one, other] = [0, 1].map(|set| {
                    let (count, total) = (counts[set][half].into(), totals[set][half]);
                    estimate::posterior_mean(count, total, outcomes, ALPHA)
                });
                libm::logf((one / other) as f32)
            })
        };
        let unseen = of_feature([&[0; 2]; 2]);
        let of_features = Vec::from_iter(
            both().map(|counts| if is_seen(counts) { of_feature(counts.into()) } else { unseen }),
        );
        let of_word = |(features, weight): (&[u32], &f32)| {
            let sum = |half: usize| features.iter().map(|&at| of_features[at as usize][half]).sum();
            [0, 1].map(|half| weight * MOST_BY_WORD.min(sum(half)))
        };
        let of_words = Vec::from_iter(self.features.rows().zip(&self.weights).map(of_word));
        let of_side = |(words, &half): (&[u32], &u8)| {
            words.iter().map(|&word| of_words[word as usize][usize::from(half)]).sum()
        };
        self.sides[side].rows().zip(&self.halves).map(of_side).collect()
    }
}
