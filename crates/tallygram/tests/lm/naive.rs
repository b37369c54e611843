//! Kneser-Ney and the ARPA back-off rule straight from their definitions, on hash maps.

use std::collections::HashMap;

use tallygram::lm::{Model, State};

pub type Ngram<'a> = Vec<&'a str>;

/// Each n-gram's log10 probability and back-off weight.
#[derive(Default)]
pub struct Table<'a> {
    pub order: usize,
    pub entries: HashMap<Ngram<'a>, (f64, f64)>,
}

pub fn sentences(text: &str) -> impl Iterator<Item = Ngram<'_>> {
    let wrap =
        |line| ["<s>"].into_iter().chain(str::split_whitespace(line)).chain(["</s>"]).collect();
    text.lines().filter(|line| !line.trim().is_empty()).map(wrap)
}

impl<'a> Table<'a> {
    pub fn kneser_ney(text: &'a str, order: usize, prune: &[u64]) -> Self {
        let mut raw = vec![HashMap::<Ngram, u64>::new(); order + 2];
        raw[1].insert(vec!["<unk>"], 0);
        for sentence in sentences(text) {
            for ngram in
                (1..=order).flat_map(|n| sentence.windows(n)).filter(|ngram| *ngram != ["<s>"])
            {
                *raw[ngram.len()].entry(ngram.to_vec()).or_default() += 1;
            }
        }
        let mut table = Self { order, entries: HashMap::from([(vec!["<s>"], (-99.0, 0.0))]) };
        for n in 1..=order {
            let mut extensions = HashMap::<&[&str], u64>::new();
            raw[n + 1].keys().for_each(|longer| *extensions.entry(&longer[1..]).or_default() += 1);
            let count = |ngram: &Ngram| match n == order || ngram[0] == "<s>" {
                true => raw[n][ngram],
                false => extensions.get(&ngram[..]).copied().unwrap_or(0),
            };
            let threshold = prune.get(n - 1).or(prune.last()).copied().unwrap_or(0);
            let is_kept = |ngram: &Ngram| {
                raw[n][ngram] > threshold || *ngram == ["<unk>"] || *ngram == ["</s>"]
            };
            let discounts = discounts(raw[n].keys().map(count));
            let discounted =
                |ngram: &Ngram| count(ngram) as f64 - discounts[count(ngram).min(3) as usize];

            // Each context's total, and the part of it that its n-grams do not keep.
            let mut contexts = HashMap::<&[&str], (f64, f64)>::new();
            for ngram in raw[n].keys() {
                let (total, taken) = contexts.entry(&ngram[..n - 1]).or_default();
                *total += count(ngram) as f64;
                *taken +=
                    count(ngram) as f64 - if is_kept(ngram) { discounted(ngram) } else { 0.0 };
            }
            let kept: Vec<_> = raw[n].keys().filter(|ngram| is_kept(ngram)).collect();
            for &ngram in &kept {
                let (total, taken) = contexts[&ngram[..n - 1]];
                let shorter = if n == 1 {
                    1.0 / kept.len() as f64
                } else {
                    10f64.powf(table.entries[&ngram[1..]].0)
                };
                table.entries.insert(
                    ngram.clone(),
                    (((discounted(ngram) + taken * shorter) / total).log10(), 0.0),
                );
                if n > 1 {
                    table.entries.get_mut(&ngram[..n - 1]).unwrap().1 = (taken / total).log10();
                }
            }
        }
        table
    }

    /// Reads strict ARPA.
    pub fn parse(arpa: &'a str) -> Self {
        let mut table = Self {
            order: arpa.lines().filter(|line| line.starts_with("ngram ")).count(),
            ..Self::default()
        };
        for fields in arpa
            .lines()
            .map(|line| Vec::from_iter(line.split('\t')))
            .filter(|fields| fields.len() > 1)
        {
            let weights = (
                fields[0].parse().unwrap(),
                fields.get(2).map_or(0.0, |weight| weight.parse().unwrap()),
            );
            assert!(
                table.entries.insert(fields[1].split(' ').collect(), weights).is_none(),
                "{fields:?} twice"
            );
        }
        table
    }

    /// The log10 probability of the last word, and the length of the n-gram that gave it.
    pub fn score(&self, ngram: &[&'a str]) -> (f64, usize) {
        let ngram = &ngram[ngram.len().saturating_sub(self.order)..];
        if let Some(&(prob, _)) = self.entries.get(ngram) {
            return (prob, ngram.len());
        }
        let (prob, length) = self.score(&ngram[1..]);
        (
            prob + self.entries.get(&ngram[..ngram.len() - 1]).map_or(0.0, |weights| weights.1),
            length,
        )
    }

    pub fn assert_close(&self, expected: &Self, what: &str) {
        assert_eq!(self.entries.len(), expected.entries.len(), "{what}");
        for (ngram, &(prob, backoff)) in &expected.entries {
            let found = self.entries.get(ngram).unwrap_or_else(|| panic!("{what}: no {ngram:?}"));
            let is_close = (found.0 - prob).abs() < 1e-5 && (found.1 - backoff).abs() < 1e-5;
            assert!(is_close, "{what}: {ngram:?} has {found:?}, not {:?}", (prob, backoff));
        }
    }

    /// Holds both of the model's scorers to this table, token by token.
    pub fn assert_scores(&self, model: &Model, text: &'a str, what: &str) {
        let mut batch = model.score_tokens(text).into_iter();
        for mut sentence in sentences(text) {
            let mut state: State<31> = model.start().unwrap();
            for end in 1..sentence.len() {
                let ((token, in_batch), (stepped, next)) =
                    (batch.next().unwrap(), model.step(&state, model.word_id(sentence[end])));
                assert_eq!((&*token, in_batch), (sentence[end], stepped), "{what}");
                if !self.entries.contains_key(&sentence[end..=end]) {
                    sentence[end] = "<unk>";
                }
                let (prob, length) = self.score(&sentence[..=end]);
                let context = &sentence[end.saturating_sub(self.order)..=end];
                assert!(
                    (f64::from(stepped.log10_prob) - prob).abs() < 2e-5,
                    "{what}: {context:?} {stepped:?} {prob}"
                );
                assert_eq!(
                    (stepped.ngram_length.into(), stepped.is_oov),
                    (length, sentence[end] == "<unk>"),
                    "{what}"
                );
                state = next;
            }
        }
        assert_eq!(batch.next(), None);
    }
}

fn discounts(counts: impl Iterator<Item = u64>) -> [f64; 4] {
    let mut t = [0.0; 6];
    counts.for_each(|count| t[count.min(5) as usize] += 1.0);
    let y = t[1] / (t[1] + 2.0 * t[2]);
    let d = |k: usize| k as f64 - (k + 1) as f64 * y * t[k + 1] / t[k];
    if (1..=3).all(|k| d(k) > 1e-12 && d(k) <= k as f64) {
        [0.0, d(1), d(2), d(3)]
    } else {
        [0.0, 0.5, 1.0, 1.5]
    }
}
