//! Every estimator but Kneser-Ney straight from its definition, on a hash map of counts.

use std::collections::{BTreeMap, HashMap, HashSet};

use tallygram::lm::{Estimator, Length, Smoothing};

use crate::naive::{Ngram, sentences};

pub struct Naive<'a> {
    estimator: Estimator,
    order: usize,
    outcomes: HashSet<&'a str>,
    /// The counts of the words after each context.
    counts: HashMap<Ngram<'a>, HashMap<&'a str, f64>>,
    lengths: Option<Vec<usize>>,
    dev: &'a str,
}

impl<'a> Naive<'a> {
    pub fn new(
        text: &'a str,
        dev: &'a str,
        order: usize,
        estimator: Estimator,
        length: Length,
    ) -> Self {
        let lengths = (length == Length::Direct)
            .then(|| sentences(text).map(|words| words.len() - 2).collect());
        let mut naive = Self {
            estimator,
            order,
            outcomes: ["<unk>"].into(),
            counts: HashMap::new(),
            lengths,
            dev,
        };
        naive.outcomes.extend(
            sentences(text)
                .flatten()
                .filter(|&word| word != "<s>" && (word != "</s>" || length == Length::EndMarker)),
        );
        for (context, word) in naive.events(text) {
            *naive.counts.entry(context).or_default().entry(word).or_default() += 1.0;
        }
        naive
    }

    fn known(&self, word: &'a str) -> &'a str {
        if self.outcomes.contains(word) || word == "<s>" || word == "</s>" { word } else { "<unk>" }
    }

    /// Each predicted token after each of its contexts.
    fn events(&self, text: &'a str) -> Vec<(Ngram<'a>, &'a str)> {
        let mut events = Vec::new();
        for sentence in sentences(text) {
            let words = Vec::from_iter(sentence.into_iter().map(|word| self.known(word)));
            for ngram in (1..=self.order).flat_map(|n| words.windows(n)) {
                let (word, context) = ngram.split_last().unwrap();
                events.extend(self.outcomes.contains(word).then(|| (context.to_vec(), *word)));
            }
        }
        events
    }

    fn count(&self, context: &[&'a str], word: &str) -> f64 {
        self.counts.get(context).and_then(|words| words.get(word)).copied().unwrap_or(0.0)
    }

    fn total(&self, context: &[&'a str]) -> f64 {
        self.counts.get(context).map_or(0.0, |words| words.values().sum())
    }

    /// The probability of the last token of the start of a sentence.
    pub fn prob(&self, words: &[&'a str]) -> f64 {
        let words = Vec::from_iter(words.iter().map(|word| self.known(word)));
        let (word, history) = words.split_last().unwrap();
        if let Some(lengths) = self.lengths.as_ref().filter(|_| *word == "</s>") {
            let (m, sentences) = (history.len() - 1, lengths.len() as f64);
            let p = 1.0 / (1.0 + lengths.iter().sum::<usize>() as f64 / sentences);
            let seen = lengths.iter().filter(|&&length| length == m).count() as f64;
            return (seen + p * (1.0 - p).powi(m as i32)) / (sentences + 1.0);
        }
        let history = &history[history.len().saturating_sub(self.order - 1)..];
        if self.estimator.smoothing.uses_one_context() {
            self.one_context(history, word)
        } else {
            self.recursive(history, word)
        }
    }

    fn one_context(&self, mut context: &[&'a str], word: &str) -> f64 {
        let prior = match self.estimator.smoothing {
            Smoothing::AddOne => 1.0,
            Smoothing::PosteriorMean => self.estimator.alpha.unwrap(),
            Smoothing::Map => self.estimator.alpha.unwrap() - 1.0,
            _ => 0.0,
        };
        let least = self.estimator.min_context_count.max((prior == 0.0).into()) as f64;
        while !context.is_empty() && self.total(context) < least {
            context = &context[1..];
        }
        if self.estimator.smoothing == Smoothing::HeldOut {
            let classes = self.classes(context.len());
            let estimate = |word: &str| classes[&(self.count(context, word) as u64)];
            return estimate(word) / self.outcomes.iter().map(|word| estimate(word)).sum::<f64>();
        }
        (self.count(context, word) + prior)
            / (self.total(context) + prior * self.outcomes.len() as f64)
    }

    /// The held-out count for each n-gram of each training count, after contexts of a length.
    fn classes(&self, length: usize) -> HashMap<u64, f64> {
        let mut sums = BTreeMap::<u64, (f64, f64)>::new();
        for context in self.counts.keys().filter(|context| context.len() == length) {
            self.outcomes.iter().for_each(|word| {
                sums.entry(self.count(context, word) as u64).or_default().0 += 1.0
            });
        }
        for (context, word) in
            self.events(self.dev).iter().filter(|(c, _)| c.len() == length && self.total(c) > 0.0)
        {
            sums.get_mut(&(self.count(context, word) as u64)).unwrap().1 += 1.0;
        }
        let with_mass =
            Vec::from_iter(sums.iter().filter(|(_, sum)| sum.1 > 0.0).map(|(&count, _)| count));
        let pool =
            |count: u64| with_mass.iter().find(|&&other| other >= count).or(with_mass.last());
        let estimate = |count: u64| {
            let members = sums.iter().filter(|&(&other, _)| pool(other) == pool(count));
            let (size, mass) =
                members.fold((0.0, 0.0), |(size, mass), (_, sum)| (size + sum.0, mass + sum.1));
            if mass > 0.0 { mass / size } else { 1.0 }
        };
        sums.keys().map(|&count| (count, estimate(count))).collect()
    }

    fn recursive(&self, context: &[&'a str], word: &str) -> f64 {
        let shorter = |word: &str| match context {
            [] => 1.0 / self.outcomes.len() as f64,
            [_, rest @ ..] => self.recursive(rest, word),
        };
        let (count, total) = (self.count(context, word), self.total(context));
        let strength = match self.estimator.smoothing {
            Smoothing::StupidBackoff => {
                return if count > 0.0 { count / total } else { 0.4 * shorter(word) };
            }
            _ if total == 0.0 => return shorter(word),
            Smoothing::Katz => return self.katz(context, word, &shorter),
            Smoothing::WittenBell => self.counts[context].len() as f64,
            _ => *self.estimator.strength.get(context.len()).unwrap_or(&self.estimator.strength[0]),
        };
        (count + strength * shorter(word)) / (total + strength)
    }

    fn katz(&self, context: &[&'a str], word: &str, shorter: &dyn Fn(&str) -> f64) -> f64 {
        let same_order = self.counts.iter().filter(|(other, _)| other.len() == context.len());
        let counts = Vec::from_iter(same_order.flat_map(|(_, words)| words.values().copied()));
        let n = |r: f64| counts.iter().filter(|&&count| count == r).count() as f64;
        let k = (1..=7).map(f64::from).rfind(|&k| n(k + 1.0) > 0.0).unwrap_or(0.0);
        let discounted = |r: f64| {
            let common = (k + 1.0) * n(k + 1.0) / n(1.0);
            let d = ((r + 1.0) * n(r + 1.0) / (r * n(r)) - common) / (1.0 - common);
            if r <= k && d > 1e-12 && d < 1.0 - 1e-12 { d * r } else { r }
        };
        let (seen, total) = (&self.counts[context], self.total(context));
        let kept: f64 = seen.values().map(|&count| discounted(count)).sum();
        let divisor = if kept < total { total } else { total + 1.0 };
        let (own, saved) =
            (seen.get(word).map(|&count| discounted(count) / divisor), 1.0 - kept / divisor);
        match own {
            _ if context.is_empty() => {
                own.unwrap_or(0.0) + if word == "<unk>" { saved } else { 0.0 }
            }
            Some(own) if seen.len() == self.outcomes.len() => own / (1.0 - saved),
            Some(own) => own,
            None => {
                saved * shorter(word) / (1.0 - seen.keys().map(|word| shorter(word)).sum::<f64>())
            }
        }
    }
}
