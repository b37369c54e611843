//! Which words the two sides of a pair share, and which each has to itself.

use crate::align::pairs::{spelling, spellings};
use crate::align::{Pairs, SIDES, SOURCE, TARGET};
use crate::ragged::Ragged;
use crate::stats::estimate;
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// In a copy, at least this share of each side's words are on the other side.
pub(super) const COPIED_SHARE: f32 = 0.6;
/// The natural log of the odds that it takes to call a pair a copy, and what each changed word
/// costs. It costs more if both sides have one, as those may translate each other.
const COPIED: f32 = 3.0;
const CHANGE: [f32; 2] = [2.0, 3.5];
/// How often words that come no more often are shared is the prior for any word of their case.
const RARE: u32 = 3;

/// The distinct words of each pair, in lower case, by ids that both sides have in common.
pub(super) struct Wording {
    pub(super) words: VocabularyBuilder,
    /// Those that are all letters, and only on one side. They show its language, as names, numbers
    /// and code do not. In a script that is cut up, each two letters in a row stand for a word.
    pub(super) own: [Ragged<u32>; 2],
    /// Whether one side is the other, or nearly.
    pub(super) is_copy: Vec<bool>,
}

/// In how many pairs a word is, and in how many of those on both sides.
#[derive(Clone, Copy, Default)]
struct Sharing {
    pairs: u32,
    shared: u32,
    is_ever_lowercase: bool,
}

impl Wording {
    /// It learns only from the pairs that are `counted`.
    pub(super) fn of(pairs: &Pairs, counted: &[bool], runtime: &Runtime) -> Result<Self> {
        let (mut words, mut sharing) = (VocabularyBuilder::default(), Vec::<Sharing>::new());
        let mut ids = [Vec::new(), Vec::new()];
        for side in SIDES {
            for word in spellings(pairs.vocabularies[side].view()) {
                let lower = word.to_lowercase();
                let id = words.intern(lower.as_bytes());
                let id = id.map_err(|problem| problem.in_file(pairs.name()))?;
                sharing.resize(words.len(), Sharing::default());
                sharing[id as usize].is_ever_lowercase |= lower == word && is_letters(word);
                ids[side].push(id);
            }
        }
        let is_letters = Vec::from_iter(spellings(words.view()).map(is_letters));
        let is_cut_up = Vec::from_iter(spellings(words.view()).map(is_cut_up));
        let (mut letters, mut couples) = (String::new(), Vec::new());
        let (mut own, mut is_copy) = (<[Ragged<u32>; 2]>::default(), vec![false; pairs.len()]);
        // For each word, the latest pair that had it on each side.
        let mut seen_in = vec![[usize::MAX; 2]; words.len()];
        let (mut distinct, mut near_copies) = ([Vec::new(), Vec::new()], Vec::new());
        for pair in 0..pairs.len() {
            runtime.check_interrupted()?;
            let sentence = |side: usize| {
                let ids = &ids[side];
                pairs.sentences[side].row(pair).iter().map(move |&word| ids[word as usize])
            };
            for side in SIDES {
                let is_new = |&word: &u32| {
                    std::mem::replace(&mut seen_in[word as usize][side], pair) != pair
                };
                distinct[side].clear();
                distinct[side].extend(sentence(side).filter(is_new));
            }
            let is_shared = |word: &u32| seen_in[*word as usize] == [pair; 2];
            for side in SIDES {
                let is_own = |word: &u32| !is_shared(word) && is_letters[*word as usize];
                let is_cut = |word: &u32| is_cut_up[*word as usize];
                // Single letters show no topic, which the other side would then seem to have alone.
                for two in sentence(side).zip(sentence(side).skip(1)).map(<[u32; 2]>::from) {
                    if two.iter().all(|word| is_cut(word) && is_own(word)) {
                        letters.clear();
                        letters.extend(two.map(|word| spelling(words.view(), word)));
                        let id = words.intern(letters.as_bytes());
                        couples.push(id.map_err(|problem| problem.in_file(pairs.name()))?);
                    }
                }
                let whole =
                    distinct[side].iter().copied().filter(|word| is_own(word) && !is_cut(word));
                own[side].push(whole.chain(couples.drain(..)));
            }
            is_copy[pair] = sentence(SOURCE).eq(sentence(TARGET));
            if is_copy[pair] {
                continue;
            }
            let only_target = distinct[TARGET].iter().filter(|word| !is_shared(word));
            for word in distinct[SOURCE].iter().chain(only_target).filter(|_| counted[pair]) {
                sharing[*word as usize].pairs += 1;
                sharing[*word as usize].shared += u32::from(is_shared(word));
            }
            let shared = distinct[SOURCE].iter().copied().filter(is_shared);
            let (count, sizes) = (shared.clone().count(), distinct.each_ref().map(Vec::len));
            if sizes.iter().all(|&size| count as f32 >= COPIED_SHARE * size as f32) {
                let each = CHANGE[usize::from(sizes.iter().all(|&size| size > count))];
                let cost = each * (sizes[SOURCE] + sizes[TARGET] - 2 * count) as f32;
                near_copies.push((pair, Vec::from_iter(shared), cost));
            }
        }
        // A list of names is much the same in any language. A copy shares what others translate.
        let priors = [false, true].map(|case| rare_share(&sharing, case));
        for (pair, shared, cost) in near_copies {
            let surprise = |&word: &u32| {
                let Sharing { pairs, shared, is_ever_lowercase } = sharing[word as usize];
                let others = |count: u32| f64::from(count - u32::from(counted[pair]));
                let prior = priors[usize::from(is_ever_lowercase)];
                -libm::log(estimate::with_prior(others(shared), others(pairs), prior, 1.0)) as f32
            };
            let odds = shared.iter().map(surprise).sum::<f32>() - cost;
            is_copy[pair] = odds > COPIED;
        }
        Ok(Self { words, own, is_copy })
    }
}

pub(super) fn is_letters(word: &str) -> bool {
    word.contains(char::is_alphabetic) && !word.contains(|c: char| c.is_numeric() || c == '_')
}

/// Whether a token is of Thai, Lao, Burmese or Khmer, whose words are cut into their letters.
pub(super) fn is_cut_up(word: &str) -> bool {
    word.starts_with(|c| matches!(u32::from(c), 0xe00..0xf00 | 0x1000..0x10a0 | 0x1780..0x1800))
}

/// How often the rare words of a case are on both sides.
fn rare_share(sharing: &[Sharing], is_ever_lowercase: bool) -> f64 {
    let is_chosen =
        |word: &&Sharing| word.pairs <= RARE && word.is_ever_lowercase == is_ever_lowercase;
    let sum = |count: fn(&Sharing) -> u32| {
        sharing.iter().filter(is_chosen).map(|word| f64::from(count(word))).sum()
    };
    estimate::with_prior(sum(|word| word.shared), sum(|word| word.pairs), 1.0, 2.0)
}
