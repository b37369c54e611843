//! What filtering did, in numbers and as a picture.

use serde::{Deserialize, Serialize};

use super::{BUCKETS, Cut, Figures, Filter, Flaw, Rule};
use crate::plot::{Axis, Chart, Figure, Histogram, Mark, Series};
use crate::records::{Tally, Written};
use crate::report::figures::{grouped, rounded};

use crate::{Error, Result, Runtime, Summary};

const NOTHING_TO_DRAW: &str = "no record has a finite score to draw";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Counts {
    classes: [u64; 3],
    without_words: u64,
    flawed: [u64; Flaw::ALL.len()],
    in_sample: u64,
    /// In bits a token.
    histogram: Histogram,
    /// Each shard keeps them, so that a finished run can be summed up without its figures.
    pub(super) cuts: Vec<Cut>,
}

impl Counts {
    pub(super) fn count(&mut self, class: Option<usize>, figures: Figures, is_difference: bool) {
        let Some(class) = class else { return self.without_words += 1 };
        self.classes[class] += 1;
        self.in_sample += u64::from(figures.is_in_sample);
        match figures.flaw() {
            Some(flaw) => self.flawed[flaw as usize] += 1,
            None if is_difference => self.histogram.add(figures.difference),
            None => self.histogram.add(libm::log2(figures.perplexity)),
        }
    }
}

impl Tally for Counts {
    fn add(&mut self, other: Self) {
        self.classes.iter_mut().zip(other.classes).for_each(|(own, other)| *own += other);
        self.without_words += other.without_words;
        self.flawed.iter_mut().zip(other.flawed).for_each(|(own, other)| *own += other);
        self.in_sample += other.in_sample;
        self.histogram.merge(&other.histogram);
        if self.cuts.is_empty() {
            self.cuts = other.cuts;
        }
    }
}

/// What filtering did. `records` is the sum of `kept`, `rejected` and `invalid`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FilterSummary {
    /// All the lines or records of the input.
    pub records: u64,
    /// Those that went to the first output.
    pub kept: u64,
    /// Those that went to the second, or nowhere.
    pub rejected: u64,
    /// Those that could not be read, under `skip_invalid`. They are in neither output.
    pub invalid: u64,
    /// Those whose text is missing or null. They are rejected unless blank ones are
    /// [kept](Filter::keeping_blank), and have no bucket.
    pub without_text: u64,
    /// Those whose text has no words. So are they.
    pub empty: u64,
    /// How many have each flaw. They are rejected, or are in the last bucket.
    pub flawed: Vec<(Flaw, u64)>,
    /// Those that the other model was trained on, which rank too low.
    pub in_sample: u64,
    /// How many are in each [bucket](super::BUCKETS), if they were labelled.
    pub buckets: Option<[u64; 3]>,
    /// For each share of the rule, the figure of the last record within it, unless there is none.
    pub cuts: Vec<Option<f64>>,
    /// The shards in an output that is a folder.
    pub shards: u64,
    /// Those of them that an earlier run had finished.
    pub resumed: u64,
    histogram: Histogram,
    limits: Vec<f64>,
    is_difference: bool,
    keeps_blank: bool,
}

impl FilterSummary {
    pub(super) fn new(filter: &Filter, counts: Counts, written: Written) -> Self {
        let Written { skipped, shards, resumed } = written;
        let valid = counts.classes.iter().sum::<u64>() + counts.without_words;
        let buckets = matches!(filter.rule, Rule::Buckets(_)).then_some(counts.classes);
        let blank = if filter.keeps_blank { counts.without_words } else { 0 };
        let kept = if buckets.is_some() { valid } else { counts.classes[0] + blank };
        let cut = |index| counts.cuts.get(index).and_then(Cut::figure);
        let cuts = Vec::from_iter((0..filter.rule.shares().len()).map(cut));
        let limits = match filter.rule {
            Rule::Range { max_difference: Some(most), .. } => vec![Some(most)],
            Rule::Range { min_perplexity, max_perplexity, .. } => {
                vec![min_perplexity, max_perplexity]
            }
            _ => cuts.clone(),
        };
        Self {
            records: valid + skipped.invalid,
            rejected: valid - kept,
            invalid: skipped.invalid,
            without_text: skipped.without_text,
            empty: counts.without_words.saturating_sub(skipped.without_text),
            flawed: Flaw::ALL.into_iter().zip(counts.flawed).collect(),
            in_sample: counts.in_sample,
            histogram: counts.histogram,
            limits: limits.into_iter().flatten().collect(),
            is_difference: filter.against.is_some(),
            keeps_blank: filter.keeps_blank,
            kept,
            buckets,
            cuts,
            shards,
            resumed,
        }
    }

    /// All that, under its keys.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary
            .count("records", self.records)
            .fact("kept", self.kept)
            .fact("rejected", self.rejected);
        let (parts, indent) = match self.buckets {
            Some(buckets) => (Vec::from_iter(BUCKETS.into_iter().zip(buckets)), ""),
            None => (vec![("kept", self.kept), ("rejected", self.rejected)], "  "),
        };
        parts.into_iter().for_each(|(key, count)| _ = summary.share(key, count, self.records));
        let flawed = self.flawed.iter().map(|&(flaw, count)| (flaw.name(), count, indent));
        let indent = if self.keeps_blank { "" } else { indent };
        let blank =
            [("records_without_text", self.without_text, indent), ("empty", self.empty, indent)];
        for (key, count, indent) in flawed.chain(blank) {
            summary.fact(key, count);
            if count > 0 {
                let label = key.trim_start_matches("records_").replace('_', " ");
                summary.line(format!("{indent}{label}"), grouped(count));
            }
        }
        summary.rare_count("in_sample", self.in_sample).rare_count("skipped_invalid", self.invalid);
        summary.fact("cuts", &*self.cuts);
        let cuts = Vec::from_iter(self.cuts.iter().flatten().map(|&cut| rounded(cut)));
        if !cuts.is_empty() {
            let figure = if self.is_difference { "difference" } else { "perplexity" };
            summary.line(format!("cut at {figure}"), cuts.join(" and "));
        }
        summary.rare_count("shards", self.shards).rare_count("resumed", self.resumed);
        summary
    }

    /// [`can_plot`](Self::can_plot), with a note if not. That is no error, since the records are
    /// what the run was for.
    pub fn can_plot_or_note(&self, runtime: &Runtime) -> bool {
        if !self.can_plot() {
            runtime.note(format!("no plot: {NOTHING_TO_DRAW}"));
        }
        self.can_plot()
    }

    /// Whether any record has a finite score, without which there is no [`plot`](Self::plot).
    pub fn can_plot(&self) -> bool {
        !self.histogram.outline().is_empty()
    }

    /// The distribution of the figure that records were ranked by, with a line at each cut.
    pub fn plot(&self) -> Result<Figure> {
        let place = |bits| if self.is_difference { bits } else { libm::exp2(bits) };
        let outline =
            Vec::from_iter(self.histogram.outline().into_iter().map(|(x, y)| (place(x), y)));
        let Some(tallest) = outline.iter().map(|corner| corner.1).reduce(f64::max) else {
            return Err(Error::option("plot", NOTHING_TO_DRAW));
        };
        let (title, x) = match self.is_difference {
            true => ("Cross-entropy difference", Axis::linear("bits a token")),
            false => ("Perplexity", Axis::log("perplexity")),
        };
        let top = 1.05 * tallest;
        let mut series = vec![Series::new("records", outline, Mark::Area)];
        series.extend(self.limits.iter().map(|&at| {
            let name = format!("cut at {at:.*}", if self.is_difference { 3 } else { 1 });
            Series::new(name, vec![(at, 0.0), (at, top)], Mark::Dashed)
        }));
        let title = match self.buckets {
            Some(_) => format!("{title} of {} records", self.kept),
            None => format!("{title}: {} of {} records kept", self.kept, self.records),
        };
        Chart { title, x, y: Axis::whole("records").between(0.0, top), series }.draw()
    }
}
