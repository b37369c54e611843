//! The formulas as they are written, on maps of words.

use std::collections::BTreeMap;

use rand::prelude::*;
use tallygram::docs::{Limit, Settings, Weighting};

pub type Vector<'a> = BTreeMap<&'a str, f64>;

pub const WEIGHTINGS: [Weighting; 5] = [
    Weighting::Count,
    Weighting::Binary,
    Weighting::Tfidf,
    Weighting::SmoothTfidf,
    Weighting::Bm25,
];

/// Texts of Zipf's words, among them empty ones, ones without words, copies and near copies.
pub fn collection(rng: &mut StdRng, size: usize, words: u32, longest: usize) -> Vec<String> {
    let word = |rng: &mut StdRng| format!("w{} ", f64::from(words).powf(rng.random()) as u32);
    let mut texts = Vec::<String>::new();
    for _ in 0..size {
        let earlier = texts.choose(rng).cloned().unwrap_or_default();
        let text = match rng.random_range(0..20) {
            0 => String::new(),
            1 => "!".repeat(rng.random_range(1..3)),
            2 | 3 => earlier,
            4 => earlier.repeat(if earlier.len() < 99 { 2 } else { 1 }),
            5..=8 => earlier + " " + &word(rng),
            _ => (0..rng.random_range(1..=longest)).map(|_| word(rng)).collect(),
        };
        texts.push(text);
    }
    texts
}

/// Each weighting in turn, and in every third round some limits.
pub fn settings(round: usize) -> Settings {
    let settings = Settings { weighting: WEIGHTINGS[round % 5], ..Settings::default() };
    match round % 3 {
        0 => Settings { min_df: Limit::Documents(2), max_df: Limit::Share(0.5), ..settings },
        _ => settings,
    }
}

pub struct Naive<'a> {
    weighting: Weighting,
    has_limits: bool,
    documents: f64,
    holding: Vector<'a>,
    mean_length: f64,
}

fn counts(text: &str) -> Vector<'_> {
    let mut counts = Vector::new();
    for word in text.split([' ', '!']).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1.0;
    }
    counts
}

impl<'a> Naive<'a> {
    pub fn of(texts: &[&'a str], settings: &Settings) -> Self {
        let mut holding = Vector::new();
        for word in texts.iter().flat_map(|text| counts(text).into_keys()) {
            *holding.entry(word).or_default() += 1.0;
        }
        let (weighting, documents) = (settings.weighting, texts.len() as f64);
        let has_limits = settings.min_df == Limit::Documents(2);
        let naive = Self { weighting, has_limits, documents, holding, mean_length: 0.0 };
        let tokens: f64 = texts.iter().flat_map(|text| naive.counts(text).into_values()).sum();
        Self { mean_length: tokens / documents, ..naive }
    }

    pub fn counts<'b>(&self, text: &'b str) -> Vector<'b> {
        let mut counts = counts(text);
        let limits = 2.0..=self.documents / 2.0;
        counts.retain(|word, _| !self.has_limits || limits.contains(&self.holding(word)));
        counts
    }

    fn holding(&self, word: &str) -> f64 {
        self.holding.get(word).copied().unwrap_or(0.0)
    }

    pub fn vector<'b>(&self, text: &'b str) -> Vector<'b> {
        let (counts, all) = (self.counts(text), self.documents);
        let most = counts.values().copied().fold(0.0, f64::max);
        let length = counts.values().sum::<f64>() / self.mean_length;
        let weight = |c: f64, n: f64| match self.weighting {
            Weighting::Count => c,
            Weighting::Binary => 1.0,
            Weighting::Tfidf if n == 0.0 => 0.0,
            Weighting::Tfidf => c / most * (all / n).ln(),
            Weighting::SmoothTfidf => c * (1.0 + ((1.0 + all) / (1.0 + n)).ln()),
            Weighting::Bm25 => {
                (1.0 + (all - n + 0.5) / (n + 0.5)).ln() * c / (c + 1.5 * (0.25 + 0.75 * length))
            }
        };
        let weights = counts.iter().map(|(&word, &c)| (word, weight(c, self.holding(word))));
        weights.filter(|&(_, weight)| weight != 0.0).collect()
    }
}

pub fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().filter_map(|(word, weight)| Some(weight * b.get(word)?)).sum()
}

pub fn unit(vector: Vector) -> Vector {
    let length = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|(word, weight)| (word, weight / length)).collect()
}

pub fn rounded(score: f64) -> f64 {
    (score * 1e12).round() / 1e12
}

/// The best of some scores by their place, among those above 0 that reach `least`.
pub fn best(scores: impl Iterator<Item = f64>, top: usize, least: f64) -> Vec<(usize, f64)> {
    let mut best = Vec::from_iter(scores.map(rounded).enumerate());
    best.retain(|&(_, score)| score > 0.0 && score >= rounded(least));
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    best.truncate(top);
    best
}

#[track_caller]
pub fn assert_same<K: PartialEq + std::fmt::Debug>(ours: &[(K, f64)], naive: &[(K, f64)]) {
    let differs = |(a, b): &(&(K, f64), &(K, f64))| a.0 != b.0 || (a.1 - b.1).abs() > 1e-11;
    assert_eq!(ours.iter().zip(naive).find(differs), None);
    assert_eq!(ours.len(), naive.len());
}
