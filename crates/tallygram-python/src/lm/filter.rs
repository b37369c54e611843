use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyIterator, PyList, PyString, PyTuple};
use tallygram::Runtime;
use tallygram::lm::{self, BUCKETS, Flaw, Measure, Rule, Share};
use tallygram::plot::ImageFormat;
use tallygram::store::Outputs;

use super::{LanguageModel, records};
use crate::arguments::{Keywords, Object, named, one_or_more, plain};
use crate::error::OrRaise;
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// Keeps the texts that a model finds probable, as `tallygram lm filter` does.
///
/// Give one rule: a share to `keep`, such as `0.3` or `"30%"`; `buckets`, which is `True` or the
/// two shares at which the head and the middle end; or any of the limits `min_perplexity`,
/// `max_perplexity` and `max_difference`.
///
/// A text that is mostly `"numbers"`, `"symbols"`, `"repetition"` or `"unknown"` is rejected whatever
/// its score, unless you `allow` that flaw or `"all"`. One without words is rejected
/// unless you `keep_blank`. For `cuts`, see `fit`.
///
/// With a model of general text to set `against` it, texts rank by cross-entropy difference, in
/// bits a token, and `max_difference` is 0 by default. A filter pickles as its models do.
///
/// >>> tg.Filter(lm, keep="50%").mask(["sat zebra the", "the cat sat", None])
/// array([False,  True, False])
#[pyclass(frozen, module = "tallygram")]
pub struct Filter {
    pub(super) filter: lm::Filter,
    model: Py<LanguageModel>,
    against: Option<Py<LanguageModel>>,
    rule: Py<PyDict>,
}

pub(super) enum Notes {
    Given,
    Dropped,
}

impl Filter {
    /// A missing text is measured as an empty one, and the places of those are returned too.
    pub(super) fn measures<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
        notes: Notes,
    ) -> PyResult<(Vec<Measure>, Vec<usize>)> {
        let (job, cut) = (Job::of(texts.py(), options)?, self.model.get().tokens());
        job.run_on_texts(texts, cut, 1, |texts, runtime| match notes {
            Notes::Given => self.filter.measure_batch(texts, runtime),
            Notes::Dropped => {
                self.filter.measure_batch(texts, &Runtime { progress: None, ..runtime.clone() })
            }
        })
    }

    fn classes<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Vec<Option<usize>>> {
        let (measures, _) = self.measures(texts, options, Notes::Given)?;
        texts.py().detach(|| self.filter.checked_classes(&measures)).or_raise()
    }

    fn has_buckets(&self) -> bool {
        matches!(self.filter.rule(), Rule::Buckets(_))
    }
}

#[pymethods]
impl Filter {
    #[new]
    #[pyo3(signature = (model, against = None, **rule))]
    fn new<'py>(
        py: Python<'py>,
        model: Py<LanguageModel>,
        against: Option<Py<LanguageModel>>,
        rule: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        // The rule is read again by `fit` and by pickling, but an iterator can be read only once.
        let given = PyDict::new(py);
        for (name, value) in rule.into_iter().flatten() {
            let is_iterator = value.is_instance_of::<PyIterator>();
            let value = if is_iterator { py.get_type::<PyList>().call1((value,))? } else { value };
            given.set_item(name, value)?;
        }
        let options = Keywords::new(Some(&given))?;
        let flaws = |name: &Object| Flaw::named(name.extract()?).or_raise();
        let allowed = options.take("allow", |names| one_or_more(names, flaws))?.unwrap_or_default();
        let cuts = options.take("cuts", |cuts| one_or_more(cuts, plain::<Option<f64>>))?;
        let keeps_blank = options.flag("keep_blank")?.unwrap_or_default();
        let rule = rule_of(options)?;
        let inner = |model: &Py<LanguageModel>| model.get().model.clone();
        let (own, other) = (inner(&model), against.as_ref().map(inner));
        let filter = py.detach(|| lm::Filter::new(own, other, rule)).or_raise()?;
        let mut filter = filter.allowing(&allowed.concat()).keeping_blank(keeps_blank);
        if let Some(cuts) = cuts {
            filter = filter.with_cuts(&cuts).or_raise()?;
        }
        Ok(Self { filter, model, against, rule: given.unbind() })
    }

    /// A new filter whose shares end where they do among these texts, so that it can decide on
    /// one text at a time.
    ///
    /// >>> fitted = tg.Filter(lm, keep="50%").fit(["sat zebra the", "the cat sat"])
    /// >>> fitted.mask(["the cat sat"])
    /// array([ True])
    #[pyo3(signature = (texts, **options))]
    fn fit<'py>(&self, texts: &Object<'py>, options: Option<&Dict<'py>>) -> PyResult<Self> {
        let (py, (measures, _)) = (texts.py(), self.measures(texts, options, Notes::Given)?);
        let rule = self.rule.bind(py).copy()?;
        rule.set_item("cuts", py.detach(|| self.filter.fit(&measures)).or_raise()?)?;
        let against = self.against.as_ref().map(|model| model.clone_ref(py));
        Self::new(py, self.model.clone_ref(py), against, Some(&rule))
    }

    /// The flaw of each text, or `None`.
    ///
    /// >>> tg.Filter(lm).flaws(["the cat sat", "1 2 3", "the cat sat " * 9])
    /// [None, 'numbers', 'repetition']
    #[pyo3(signature = (texts, **options))]
    fn flaws<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Vec<Option<Bound<'py, PyString>>>> {
        let name = |flaw: Flaw| PyString::intern(texts.py(), flaw.name());
        let (measures, _) = self.measures(texts, options, Notes::Given)?;
        Ok(measures.iter().map(|measure| measure.flaw.map(name)).collect())
    }

    /// Every figure of each text, as a dict of arrays. The rule plays no part.
    ///
    /// `log10_prob`, `tokens`, `oov` and `perplexity` are those of `lm score`. The rule goes by
    /// `filter_perplexity`, in which no unknown word is more probable than the rarest known one,
    /// and against another model by `cross_entropy_difference`. Those two are NaN for a text
    /// without words. A missing text has NaNs, and counts of 0.
    ///
    /// >>> tg.Filter(lm).scores(["the cat purred", None])["oov"]
    /// array([1, 0])
    #[pyo3(signature = (texts, **options))]
    fn scores<'py>(&self, texts: &Object<'py>, options: Option<&Dict<'py>>) -> PyResult<Dict<'py>> {
        let (py, (measures, missing)) = (texts.py(), self.measures(texts, options, Notes::Given)?);
        let scores =
            super::scores::columns(py, measures.iter().map(|m| m.score).collect(), missing)?;
        let numbers = |of: fn(&Measure) -> f64| PyArray1::from_iter(py, measures.iter().map(of));
        scores.set_item("filter_perplexity", numbers(|measure| measure.perplexity))?;
        if self.against.is_some() {
            scores.set_item("cross_entropy_difference", numbers(|measure| measure.difference))?;
        }
        Ok(scores)
    }

    /// Whether each text is kept.
    ///
    /// A share is one of these texts, so too few of them are an error. See `fit`.
    #[pyo3(signature = (texts, **options))]
    fn mask<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        if self.has_buckets() {
            return Err(PyTypeError::new_err(
                "a filter with buckets drops nothing. Call buckets()",
            ));
        }
        let kept = self.classes(texts, options)?.into_iter().map(|class| class == Some(0));
        Ok(Vec::from_iter(kept).into_pyarray(texts.py()))
    }

    /// The bucket of each text among these, or `None` for one without words.
    ///
    /// >>> tg.Filter(lm, buckets=True).buckets(["sat zebra the", "the cat sat", "the cat sang"])
    /// ['tail', 'head', 'middle']
    #[pyo3(signature = (texts, **options))]
    fn buckets<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Vec<Option<Bound<'py, PyString>>>> {
        if !self.has_buckets() {
            return Err(PyTypeError::new_err("make the filter with buckets=True"));
        }
        let names = BUCKETS.map(|name| PyString::new(texts.py(), name));
        let classes = self.classes(texts, options)?;
        Ok(classes.into_iter().map(|class| Some(names[class?].clone())).collect())
    }

    /// Filters files or folders into `output`, and returns the summary of `lm filter --json`.
    ///
    /// `rejected` gets what is dropped, and `plot` the distribution with the cut. `add_scores`
    /// adds what decided, under names that start with `prefix`. The other options are those of
    /// `Files`.
    ///
    /// >>> _ = Path("crawl.txt").write_text("sat zebra the\nthe cat sat\n")
    /// >>> tg.Filter(lm, max_perplexity=5).run("crawl.txt", "kept.txt")["kept"]
    /// 1
    #[pyo3(signature = (paths, output, *, rejected = None, plot = None, add_scores = false, **options))]
    fn run<'py>(
        &self,
        paths: &Object<'py>,
        output: PathBuf,
        rejected: Option<PathBuf>,
        plot: Option<PathBuf>,
        add_scores: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Dict<'py>> {
        let outputs = Vec::from_iter([output].into_iter().chain(rejected));
        let models = Vec::from_iter([&self.model].into_iter().chain(&self.against).map(Py::get));
        let work = |destination, all: &Outputs, runtime: &Runtime| {
            let format = plot.as_deref().map(ImageFormat::of_path).transpose()?;
            let plot = plot.map(|path| all.create(path)).transpose()?.zip(format);
            let summary = self.filter.filter_records(destination, add_scores, runtime)?;
            if let Some((output, format)) = plot.filter(|_| summary.can_plot_or_note(runtime)) {
                summary.plot()?.save(output, format)?;
            }
            Ok(summary)
        };
        let summary = records::rewrite(paths, &outputs, &models, false, options, work)?;
        dictionary(paths.py(), &summary.summary())
    }

    fn __repr__(&self, py: Python) -> String {
        let against = if self.against.is_some() { " against a model" } else { "" };
        format!("<Filter{against} by {}>", self.rule.bind(py))
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        ((&self.model, &self.against), self.rule.bind(py).copy()?).into_pyobject(py)
    }
}

fn rule_of(given: Keywords) -> PyResult<Rule> {
    let (keep, buckets) = (given.take("keep", share)?, given.take("buckets", buckets)?.flatten());
    let [min_perplexity, max_perplexity, max_difference] =
        ["min_perplexity", "max_perplexity", "max_difference"].map(|name| given.take(name, plain));
    let (min_perplexity, max_perplexity, max_difference) =
        (min_perplexity?, max_perplexity?, max_difference?);
    given.finish()?;
    let range = Rule::Range { min_perplexity, max_perplexity, max_difference };
    match (keep, buckets, min_perplexity.or(max_perplexity).or(max_difference)) {
        (None, None, _) => Ok(range),
        (Some(share), None, None) => Ok(Rule::Keep(share)),
        (None, Some(buckets), None) => Ok(buckets),
        _ => Err(PyTypeError::new_err("give only one of keep, buckets and the limits")),
    }
}

fn share(value: &Object) -> PyResult<Share> {
    if value.is_instance_of::<PyString>() {
        named(value)
    } else {
        Share::new(value.extract()?).or_raise()
    }
}

fn buckets(value: &Object) -> PyResult<Option<Rule>> {
    if let Ok(flag) = value.cast::<PyBool>() {
        return Ok(flag.is_true().then_some(Rule::CCNET_BUCKETS));
    }
    let shares = one_or_more(value, share)?.try_into();
    Ok(Some(Rule::Buckets(
        shares.map_err(|_| PyTypeError::new_err("expected True, or two shares"))?,
    )))
}
