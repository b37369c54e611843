//! Choosing records by how probable a model finds them.

mod flaws;
mod ranks;
mod records;
mod rule;
mod spool;
mod summary;

use std::f64::consts::LOG2_10;

use bytemuck::{Pod, Zeroable};
pub use flaws::Flaw;
use flaws::Standards;
pub use ranks::Cut;
use ranks::Ranks;
pub use rule::{BUCKETS, Rule, Share};
pub use summary::FilterSummary;

use super::own_text::{OwnWords, strangers_charges};
use super::shared_vocabulary::{shared_out, unknown_shares};
use crate::input::Decoded;
use crate::lm::query::score::{ScoredText, Scorer, in_groups};
use crate::lm::{Model, Score};
use crate::{Error, Result, Runtime};

/// A shorter text may have all its n-grams in a model by chance.
const TELLING_TOKENS: u64 = 8;
/// A model that has learnt a text by heart leads by more than so many bits a token.
const TELLING_LEAD: f64 = 1.0;
/// A model of characters learns nothing by heart below this order.
const TELLING_CHARS: usize = 8;

/// Keeps the records that a model finds probable, or more probable than another model does.
/// Those with a [`Flaw`] are rejected whatever their score.
///
/// ```
/// use tallygram::Runtime;
/// use tallygram::input::Input;
/// use tallygram::lm::{Filter, Model, Rule, TrainOptions};
///
/// let runtime = Runtime::default();
/// let model = Model::train(&Input::text("the cat sat\nthe dog sat"), &TrainOptions::default(), &runtime)?;
/// let filter = Filter::new(model, None, Rule::Keep("50%".parse()?))?;
/// let measures = filter.measure_batch(&["sat zebra the", "the cat sat"], &runtime)?;
/// assert_eq!(filter.classes(&measures), [Some(1), Some(0)]);
/// # Ok::<(), tallygram::Error>(())
/// ```
pub struct Filter {
    model: Model,
    /// What is added to the log10 probability of each unknown word, to make it no more probable
    /// than the rarest known one.
    unknown_penalty: f64,
    against: Option<Against>,
    rule: Rule,
    /// Where the rule's shares end, if that is settled already.
    fixed_cuts: Option<Vec<Cut>>,
    standards: Standards,
    keeps_blank: bool,
}

/// The general model, and what sets the two on an equal footing.
struct Against {
    model: Model,
    /// What the first model and this one give a word that they lack.
    shares: [f64; 2],
    /// What they are charged for a word that both lack.
    charges: Vec<f64>,
}

/// What a filter knows of one text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    /// Its plain score under the model.
    pub score: Score,
    /// Its perplexity, with no unknown word more probable than the rarest known one. It is NaN
    /// for a text without words.
    pub perplexity: f64,
    /// Its cross-entropy under the model less that under the other, in bits a token, over their
    /// joint vocabulary (Moore and Lewis 2010). It is NaN without words or another model.
    pub difference: f64,
    /// Why it is rejected whatever its figures.
    pub flaw: Option<Flaw>,
    /// Whether the other model was trained on it, which makes its `difference` too high.
    pub is_in_sample: bool,
}

/// The part of a measure that a decision needs, as plain bytes.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Figures {
    /// As in [`Measure`].
    pub perplexity: f64,
    /// As there.
    pub difference: f64,
    /// One more than its index in [`Flaw::ALL`], or 0.
    pub flaw: u32,
    /// 1 or 0.
    pub is_in_sample: u32,
}

impl Figures {
    const NONE: Self =
        Self { perplexity: f64::NAN, difference: f64::NAN, flaw: 0, is_in_sample: 0 };

    /// As in [`Filter::classes`], for a text that [`Cut::among`] was shown.
    pub fn class(self, filter: &Filter, place: (usize, u64), cuts: &[Cut]) -> Option<usize> {
        let is_kept = filter.keeps_blank && !matches!(filter.rule, Rule::Buckets(_));
        filter.class(self, place, cuts).or(is_kept.then_some(0))
    }

    fn flaw(self) -> Option<Flaw> {
        Flaw::ALL.get((self.flaw as usize).wrapping_sub(1)).copied()
    }
}

impl From<&Measure> for Figures {
    fn from(&Measure { perplexity, difference, flaw, is_in_sample, .. }: &Measure) -> Self {
        let flaw = flaw.map_or(0, |flaw| flaw as u32 + 1);
        Self { perplexity, difference, flaw, is_in_sample: is_in_sample.into() }
    }
}

/// What one thread measures with.
#[derive(Default)]
struct Gauges {
    own: Scorer,
    other: Scorer,
    seen: Vec<u32>,
}

impl Filter {
    /// The models must give probabilities, and must have the same tokeniser.
    pub fn new(model: Model, against: Option<Model>, mut rule: Rule) -> Result<Self> {
        rule.check()?;
        if let Rule::Range { max_difference, .. } = &mut rule {
            if against.is_none() && max_difference.is_some() {
                return Err(Error::option("max-difference", "it needs a model to set against"));
            }
            *max_difference = max_difference.or(against.as_ref().and(Some(0.0)));
        }
        model.check_probabilities()?;
        let own = OwnWords::of(&model);
        let set_against = |other: Model| {
            let shares = unknown_shares(&[model.clone(), other.clone()])?;
            let charges = strangers_charges([&own, &OwnWords::of(&other)]);
            Ok::<_, Error>(Against { model: other, shares, charges })
        };
        let (against, unknown_penalty) =
            (against.map(set_against).transpose()?, own.unknown_penalty);
        let standards = Standards::of(&model, &own)?;
        let (fixed_cuts, keeps_blank) = (None, false);
        Ok(Self { unknown_penalty, model, against, rule, fixed_cuts, standards, keeps_blank })
    }

    /// The same filter, keeping what has no words or not, such as blank lines between documents.
    /// Those never count towards a share.
    pub fn keeping_blank(self, keeps_blank: bool) -> Self {
        Self { keeps_blank, ..self }
    }

    /// The same filter, overlooking these flaws.
    pub fn allowing(mut self, flaws: &[Flaw]) -> Self {
        self.standards.allowed =
            Vec::from_iter(Flaw::ALL.into_iter().filter(|f| flaws.contains(f)));
        self
    }

    /// Where each share of the rule ends among these: the figure of the last text within it,
    /// unless there is none. [`with_cuts`](Self::with_cuts) applies them to other texts.
    pub fn fit(&self, measures: &[Measure]) -> Result<Vec<Option<f64>>> {
        if self.rule.shares().is_empty() {
            return Err(Error::option("rule", "limits need no fitting. Give keep or buckets"));
        }
        if !measures.iter().any(|measure| measure.flaw.is_none() && !measure.perplexity.is_nan()) {
            return Err(Error::option("texts", "a cut needs some that have words and no flaw"));
        }
        Self::check_shares(self.rule.shares(), measures)?;
        Ok(self.cuts_among(self.rule.shares(), measures).iter().map(Cut::figure).collect())
    }

    /// The same filter with its shares ending at these figures, ends included, so that it decides
    /// on each text alone. They are from [`fit`](Self::fit) or from [`FilterSummary::cuts`].
    pub fn with_cuts(mut self, cuts: &[Option<f64>]) -> Result<Self> {
        let is_number = |cut: &Option<f64>| !cut.is_some_and(f64::is_nan);
        if cuts.len() != self.rule.shares().len()
            || !cuts.iter().all(is_number)
            || !cuts.is_sorted()
        {
            return Err(Error::option("cuts", "give one for keep, or two rising ones for buckets"));
        }
        self.fixed_cuts = Some(cuts.iter().copied().map(Cut::at).collect());
        Ok(self)
    }

    /// The measure of each text.
    pub fn measure_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<Measure>> {
        let measures =
            in_groups(texts, runtime, |Gauges { own, other, seen }, group, measures| {
                let scored = own.run_texts(&self.model, group);
                let others = self.against.as_ref().map(|it| other.run_again(&it.model, scored));
                let (mut scored, mut others) =
                    (scored.texts(), others.map(|others| others.texts()));
                measures.extend(group.iter().map(AsRef::as_ref).map(|text| {
                    self.measure(
                        scored.take(text),
                        others.as_mut().map(|them| them.take(text)),
                        seen,
                    )
                }));
            })?;
        note_overlap(measures.iter().filter(|it| it.is_in_sample).count() as u64, runtime);
        Ok(measures)
    }

    /// The class of each measure, among these alone: 0 if it is kept and 1 if not, or the index of
    /// its name in [`BUCKETS`]. A text without words has none unless it is
    /// [kept](Self::keeping_blank), and a flawed one has the last.
    ///
    /// It is an error if they are too few to take a share of. See [`fit`](Self::fit).
    pub fn checked_classes(&self, measures: &[Measure]) -> Result<Vec<Option<usize>>> {
        Self::check_shares(self.open_shares(), measures).map(|()| self.classes(measures))
    }

    /// [`checked_classes`](Self::checked_classes), with a share rounded however few they are.
    pub fn classes(&self, measures: &[Measure]) -> Vec<Option<usize>> {
        let cuts = self.cuts_among(self.open_shares(), measures);
        let class = |(index, measure)| Figures::from(measure).class(self, (0, index), &cuts);
        (0..).zip(measures).map(class).collect()
    }

    fn check_shares(shares: &[Share], measures: &[Measure]) -> Result<()> {
        let counts = |measure: &&Measure| measure.flaw.is_some() || !measure.perplexity.is_nan();
        let count = measures.iter().filter(counts).count() as u64;
        if shares.iter().any(|share| share.is_too_fine_for(count)) {
            let texts = if count == 1 { "one text".into() } else { format!("{count} texts") };
            let reason = format!(
                "it cannot be taken of {texts} with words. To decide on a few texts at a time, \
                 first find the cut on a sample with fit(texts)"
            );
            return Err(Error::option("share", reason));
        }
        Ok(())
    }

    fn cuts_among(&self, shares: &[Share], measures: &[Measure]) -> Vec<Cut> {
        let Ok(cuts) = Ranks::cuts(shares, |visit| {
            for (index, measure) in (0..).zip(measures) {
                visit(self.ranked(measure.into()), (0, index));
            }
            Ok::<_, std::convert::Infallible>(())
        });
        cuts
    }

    /// How it decides.
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The shares whose cuts are still to be found.
    fn open_shares(&self) -> &[Share] {
        if self.fixed_cuts.is_some() { &[] } else { self.rule.shares() }
    }

    fn measure(&self, own: ScoredText, other: Option<ScoredText>, seen: &mut Vec<u32>) -> Measure {
        let score = own.score();
        // A text without words has one token, `</s>`, which says nothing of its quality.
        let tokens = if score.tokens > 1 { score.tokens as f64 } else { f64::NAN };
        let perplexity = 10f64.powf(-shared_out(score, self.unknown_penalty) / tokens);
        let flaw = self.standards.flaw(&own, score, seen);
        let (mut difference, mut is_in_sample) = (f64::NAN, false);
        if let Some((Against { model, shares, charges }, other)) = self.against.as_ref().zip(other)
        {
            let general = other.score();
            let charge = score.oov.min(general.oov) as f64 * (charges[1] - charges[0]);
            let lead = match shared_out(score, shares[0]) {
                // What the model rules out is the worst, whatever the other makes of it.
                f64::NEG_INFINITY => f64::INFINITY,
                own => shared_out(general, shares[1]) - own + charge,
            };
            difference = lead * LOG2_10 / tokens;
            let least_order =
                if model.description().tokenizer.tokens.are_symbols() { TELLING_CHARS } else { 2 };
            is_in_sample = difference > TELLING_LEAD
                && score.tokens >= TELLING_TOKENS.max(2 * model.order() as u64)
                && model.order() >= least_order
                && other.is_listed(model.order());
        }
        Measure { score, perplexity, difference, flaw, is_in_sample }
    }

    /// Replaces `figures` by those of each record of a block.
    fn measure_block(&self, gauges: &mut Gauges, block: &Decoded, figures: &mut Vec<Figures>) {
        let Gauges { own, other, seen } = gauges;
        let scored = own.run(&self.model, block);
        let others = self.against.as_ref().map(|it| other.run_again(&it.model, scored));
        let mut others = others.map(|others| others.by_record(block));
        figures.clear();
        figures.extend(scored.by_record(block).map(|text| {
            let other = others.as_mut().and_then(Iterator::next).flatten();
            text.map_or(Figures::NONE, |text| Figures::from(&self.measure(text, other, seen)))
        }));
    }

    /// The figure that a record is ranked by. A flawed one has none.
    fn ranked(&self, figures: Figures) -> Option<f64> {
        let figure = if self.against.is_some() { figures.difference } else { figures.perplexity };
        figures.flaw().is_none().then_some(figure)
    }

    /// It is `None` for any text without words.
    fn class(&self, figures: Figures, place: (usize, u64), cuts: &[Cut]) -> Option<usize> {
        let Figures { perplexity, difference, .. } = figures;
        let Some(ranked) = self.ranked(figures) else {
            return Some(self.rule.shares().len().max(1));
        };
        match self.rule {
            _ if ranked.is_nan() => None,
            Rule::Range { min_perplexity, max_perplexity, max_difference } => {
                let is_out = min_perplexity.is_some_and(|least| perplexity < least)
                    || max_perplexity.is_some_and(|most| perplexity > most)
                    || max_difference.is_some_and(|most| difference > most);
                Some(is_out.into())
            }
            _ => {
                let cuts = self.fixed_cuts.as_deref().unwrap_or(cuts);
                Some(cuts.iter().filter(|cut| !cut.admits(ranked, place)).count())
            }
        }
    }
}

impl Cut {
    /// Where a filter's shares end among texts that need not fit in memory.
    ///
    /// `scan` is called several times. It shows its visitor every text in order: its figures, and
    /// its place, which is any rising pair of numbers.
    pub fn among<E>(
        filter: &Filter,
        mut scan: impl FnMut(&mut dyn FnMut(Figures, (usize, u64))) -> Result<(), E>,
    ) -> Result<Vec<Self>, E> {
        Ranks::cuts(filter.open_shares(), |visit| {
            scan(&mut |figures, place| visit(filter.ranked(figures), place))
        })
    }
}

/// Says so if any texts were [in the sample](Measure::is_in_sample).
pub fn note_overlap(in_sample: u64, runtime: &Runtime) {
    if in_sample > 0 {
        runtime.note(format!(
            "the general model was trained on {in_sample} of these records, so they rank too \
             low. Judge them against a model of other records"
        ));
    }
}
