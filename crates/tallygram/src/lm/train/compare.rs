//! Sets estimators and orders side by side, from one count of the text.

use super::trainer::Trainer;
use super::{TrainOptions, tune};
use crate::input::Input;
use crate::lm::ngrams::estimator::listed;
use crate::lm::{Estimator, Ngrams, Score};
use crate::plot::{Axis, Chart, Figure, Mark, Series};
use crate::records::{Cell, Column, Listing};
use crate::{Error, Result, Runtime};

/// One model of a [`Comparison`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// With any tuned settings filled in.
    pub estimator: Estimator,
    /// Whether it was tuned.
    pub is_tuned: bool,
    /// The length of its longest n-grams.
    pub order: usize,
    /// How many n-grams it lists.
    pub ngrams: u64,
    /// The size of its `.tgm` file.
    pub bytes: u64,
    /// On the test text.
    pub score: Score,
}

impl Candidate {
    /// The figure to compare by: bits for each test token that is in the vocabulary. With the other
    /// tokens, an estimator would gain from giving `<unk>` the probability of all new words together.
    pub fn cross_entropy_bits_without_oov(&self) -> f64 {
        libm::log2(self.score.perplexity_without_oov())
    }
}

/// Models of one text, each evaluated on another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Order by order, and within an order as the estimators were given.
    pub candidates: Vec<Candidate>,
}

impl Comparison {
    /// The highest order that the command and Python try, unless they are told another.
    pub const DEFAULT_ORDER: usize = 3;

    /// Tries each estimator at each of the orders. The options' own order and estimator are not
    /// used. `test` is read once.
    pub fn run(
        text: &Input,
        test: &Input,
        estimators: &[Estimator],
        orders: &[usize],
        options: &TrainOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let top =
            *orders.iter().max().ok_or_else(|| Error::option("order", "give at least one"))?;
        if estimators.is_empty() || orders.contains(&0) {
            return Err(Error::option("comparison", "it needs an estimator, and orders from 1 up"));
        }
        for estimator in estimators {
            TrainOptions { order: top, estimator: estimator.clone(), ..options.clone() }.check()?;
        }
        let needs_tuning = estimators.iter().any(Estimator::needs_tuning);
        options.note_unused_dev(needs_tuning, runtime);
        let (test, options) =
            (test.buffered(runtime)?, TrainOptions { order: top, ..options.clone() });
        let (trainer, ids) = Trainer::read(text, &options, runtime)?;
        let (counted, evidence) = trainer.count_with_evidence(ids, needs_tuning)?;
        let mut candidates = Vec::new();
        for &order in orders {
            for estimator in estimators {
                let tuned = tune::tune(estimator, order, evidence.as_ref());
                let recipe = trainer.recipe(tuned, &counted.counts_of_counts);
                let (shards, summary) = trainer.estimate(counted.clone(), &recipe)?;
                let model = Ngrams::of(shards).into_model(runtime)?;
                candidates.push(Candidate {
                    estimator: summary.estimator.unwrap_or_default(),
                    is_tuned: estimator.needs_tuning(),
                    order,
                    ngrams: model.description().ngrams.iter().sum(),
                    bytes: model.size_in_bytes(),
                    score: model.evaluate(&test, runtime)?.score,
                });
            }
        }
        Ok(Self { candidates })
    }

    /// A candidate's place, from 1 for the least
    /// [cross-entropy](Candidate::cross_entropy_bits_without_oov). One for which a known word is
    /// impossible has none.
    pub fn rank(&self, candidate: &Candidate) -> Option<usize> {
        let bits = candidate.cross_entropy_bits_without_oov();
        let is_better = |other: &&Candidate| other.cross_entropy_bits_without_oov() < bits;
        bits.is_finite().then(|| 1 + self.candidates.iter().filter(is_better).count())
    }

    /// A row for each candidate.
    pub fn listing(&self) -> Listing<'_> {
        let columns = [
            Column::text("smoothing"),
            Column::count("order"),
            Column::number("alpha"),
            Column::text("strength"),
            Column::count("rank"),
            Column::number("cross entropy bits without oov"),
            Column::number("perplexity without oov"),
            Column::count("impossible"),
            Column::count("ngrams"),
            Column::count("bytes"),
            // These would mislead the eye, since they favour whoever gives `<unk>` the most.
            Column::number("cross entropy bits").for_programs(),
            Column::number("perplexity"),
        ];
        Listing::new(columns, self.candidates.len(), |at, rows| {
            let candidate @ Candidate { estimator, score, .. } = &self.candidates[at];
            let strength = listed(&estimator.strength);
            rows.push([
                Cell::Text(estimator.smoothing.name()),
                Cell::Count(candidate.order as u64),
                estimator.alpha.map_or(Cell::Null, Cell::Amount),
                if strength.is_empty() { Cell::Null } else { Cell::Text(&strength) },
                self.rank(candidate).map_or(Cell::Null, |rank| Cell::Count(rank as u64)),
                Cell::Number(candidate.cross_entropy_bits_without_oov()),
                Cell::Number(score.perplexity_without_oov()),
                Cell::Count(score.impossible),
                Cell::Count(candidate.ngrams),
                Cell::Count(candidate.bytes),
                Cell::Number(score.cross_entropy_bits()),
                Cell::Number(score.perplexity()),
            ]);
        })
    }

    /// That cross-entropy against α for each order, if several were given; otherwise against the
    /// order for each estimator.
    pub fn figure(&self) -> Result<Figure> {
        let given_alpha =
            |candidate: &Candidate| candidate.estimator.alpha.filter(|_| !candidate.is_tuned);
        let mut alphas = self.candidates.iter().filter_map(given_alpha);
        let is_sweep = alphas.next().is_some_and(|first| alphas.any(|alpha| alpha != first));
        let mut series: Vec<Series> = Vec::new();
        for candidate in &self.candidates {
            let (smoothing, bits) =
                (candidate.estimator.smoothing, candidate.cross_entropy_bits_without_oov());
            let (name, x) = match given_alpha(candidate) {
                Some(alpha) if is_sweep => {
                    (format!("{smoothing}, order {}", candidate.order), alpha)
                }
                _ if is_sweep => continue,
                _ => (smoothing.to_string(), candidate.order as f64),
            };
            match series.iter_mut().find(|series| series.name == name) {
                _ if !bits.is_finite() => {}
                Some(series) => series.points.push((x, bits)),
                None => series.push(Series::line(name, vec![(x, bits)])),
            }
        }
        // Tuned, `map` is `posterior-mean` by another name, and one line would hide the other.
        series.dedup_by(|later, earlier| {
            let is_near =
                |(a, b): (&(f64, f64), &(f64, f64))| a.0 == b.0 && (a.1 - b.1).abs() < 1e-4;
            let is_same = later.points.len() == earlier.points.len()
                && later.points.iter().zip(&earlier.points).all(is_near);
            if is_same {
                earlier.name = format!("{} and {}", earlier.name, later.name);
            }
            is_same
        });
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        // Colours repeat after seven.
        series.iter_mut().skip(7).for_each(|series| series.mark = Mark::Dashed);
        let (title, x) = match is_sweep {
            true => ("Cross-entropy against the prior's pseudo-count", Axis::log("α")),
            false => ("Cross-entropy against order", Axis::whole("Order")),
        };
        let y = Axis::linear("Bits a known token of the test text");
        Chart { title: title.to_owned(), x, y, series }.draw()
    }
}

/// A candidate's estimator, whether that was tuned, its order, its sizes, and its score's bits.
type Record = (Estimator, bool, usize, [u64; 2], [u64; 5]);

/// A comparison as text, for Python's pickles. Its scores may be infinite, which JSON's are not.
pub fn record_of(comparison: &Comparison) -> String {
    let record = |each: &Candidate| -> Record {
        let Score { log10_prob, tokens, oov, impossible, known_log10_prob } = each.score;
        let score = [log10_prob.to_bits(), tokens, oov, impossible, known_log10_prob.to_bits()];
        (each.estimator.clone(), each.is_tuned, each.order, [each.ngrams, each.bytes], score)
    };
    let records = Vec::from_iter(comparison.candidates.iter().map(record));
    serde_json::to_string(&records).expect("they are plain data")
}

/// Unless the text is not what [`record_of`] gives.
pub fn comparison_of(text: &str) -> Option<Comparison> {
    let candidate = |(estimator, is_tuned, order, [ngrams, bytes], score): Record| {
        let [all, tokens, oov, impossible, known] = score;
        let [log10_prob, known_log10_prob] = [all, known].map(f64::from_bits);
        let score = Score { log10_prob, tokens, oov, impossible, known_log10_prob };
        Candidate { estimator, is_tuned, order, ngrams, bytes, score }
    };
    let records: Vec<Record> = serde_json::from_str(text).ok()?;
    Some(Comparison { candidates: records.into_iter().map(candidate).collect() })
}
