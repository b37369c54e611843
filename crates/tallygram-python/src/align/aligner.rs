use std::num::NonZero;
use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple};
use tallygram::align::{
    self, AlignOptions, Alignments, Decoding, Flaw, Judge, Lexicon, LexiconOptions, Link, LinkGrid,
    Pairs, Standards,
};
use tallygram::store::Output;
use tallygram::text::Tokenizer;
use tallygram::{Result, Runtime};

use super::links::{Cells, to_lists};
use super::pairs::with_pairs;
use crate::arguments::{Keywords, Object, named, natural, one_or_more, optional_positive, plain};
use crate::error::OrRaise;
use crate::job::Job;
use crate::plot::Figure;

/// A model of which words translate which. Make one with `train` or `load`.
///
/// It never changes, so threads can share it, and it pickles.
///
/// Pairs are any iterable of `(source, target)`, each a `str` or a list of tokens; or of lines of
/// `"source ||| target"`; or a `Path` or `Files` of such lines, or of TSV. With `target=`, they are
/// the source side alone, and both can be lists, columns of a data frame, or files. `columns=("en", "fr")`
/// picks the sides of a data frame or a `datasets.Dataset`, of dicts, or of the records in a file,
/// and `columns=(2, 3)` those of lines. A table of two columns needs neither. Calls also take `threads` and `progress`.
///
/// >>> pairs = [("the house", "la maison"), ("the flower", "la fleur"), ("a house", "une maison")]
/// >>> aligner = tg.Aligner.train(pairs)
/// >>> aligner.align([("a flower", "une fleur")])
/// [[(0, 0), (1, 1)]]
#[pyclass(frozen, module = "tallygram")]
pub struct Aligner(align::Aligner);

impl Aligner {
    fn with_alignments<'py, T: Send>(
        &self,
        pairs: &Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
        scores: bool,
        work: impl FnOnce(&Pairs, Alignments) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (options, tokenizer) = (Keywords::new(options)?, self.0.tokenizer());
        let decoding = Decoding {
            direction: options.take("direction", named)?,
            method: options.take("method", named)?,
            threshold: options.take("threshold", plain)?,
            scores,
        };
        with_pairs(pairs, options, tokenizer, 1, |pairs, runtime| {
            work(pairs, self.0.align(pairs, &decoding, runtime)?)
        })
    }
}

#[pymethods]
impl Aligner {
    /// Learns from the pairs alone.
    ///
    /// algorithm: `"hmm"`, the most accurate; `"diagonal"`, which is fast_align's; or `"model1"`.
    /// direction: `"both"`, `"forward"` or `"reverse"`.
    /// smoothing, alpha: for the last two algorithms, the M-step (`"mle"`, `"posterior-mean"` or
    ///   `"variational"`) and its pseudo-count.
    /// iterations: how many times the model is estimated.
    /// tokens, lowercase: how text is cut. The HMMs ignore case in any event.
    #[staticmethod]
    #[pyo3(signature = (pairs, **options))]
    fn train<'py>(pairs: &Object<'py>, options: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        let options = Keywords::new(options)?;
        let settings = AlignOptions {
            algorithm: options.take("algorithm", named)?.unwrap_or_default(),
            direction: options.take("direction", named)?.unwrap_or_default(),
            smoothing: options.take("smoothing", named)?,
            alpha: options.take("alpha", plain)?,
            iterations: options.take("iterations", natural)?,
        };
        let (settings, tokenizer) =
            (settings.resolved().or_raise()?, options.tokenizer()?(&Default::default()));
        let passes = settings.iterations.unwrap_or(6);
        let train = |pairs: &_, runtime: &_| align::Aligner::train(pairs, &settings, runtime);
        with_pairs(pairs, options, &tokenizer, passes, train).map(Self)
    }

    /// Opens a file that `save` or `tallygram align train -o` wrote.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        Job::of(py, None)?.run(|runtime| align::Aligner::open(&path, runtime)).map(Self)
    }

    /// Writes it to one file, which appears whole or not at all.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(Output::create(&path, [])?)).or_raise()
    }

    /// For each pair, its links as `(source position, target position)`, from 0.
    ///
    /// direction: `"forward"` gives each target token at most one link, and `"reverse"` each source token.
    /// method: combines the two directions' best links, as in `symmetrize`.
    /// threshold: the HMMs otherwise link where the mean posterior reaches this, 0.5 by default.
    #[pyo3(signature = (pairs, **options))]
    fn align<'py>(
        &self,
        pairs: &Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Bound<'py, PyList>>> {
        let links = self.with_alignments(pairs, options, false, |_, aligned| Ok(aligned.links))?;
        to_lists(pairs.py(), &links)
    }

    /// As `align`, with a dict from each link to its probability for each pair.
    #[pyo3(signature = (pairs, **options))]
    fn probabilities<'py>(
        &self,
        pairs: &Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let mut cells = Cells::new(pairs.py());
        let of_pair = |links: &[Link]| {
            let probabilities = PyDict::new(pairs.py());
            links
                .iter()
                .try_for_each(|link| probabilities.set_item(cells.of(link)?, link.probability))?;
            Ok(probabilities)
        };
        let links = self.with_alignments(pairs, options, false, |_, aligned| Ok(aligned.links))?;
        links.iter().map(of_pair).collect()
    }

    /// For each pair, the natural log, per token, of how many times likelier than chance it is.
    ///
    /// It is near 0 or below for a pair that is no translation.
    #[pyo3(signature = (pairs, **options))]
    fn score<'py>(
        &self,
        pairs: &Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let scores = self.with_alignments(pairs, options, true, |_, aligned| Ok(aligned.scores))?;
        Ok(PyArray1::from_iter(pairs.py(), scores.into_iter().map(f64::from)))
    }

    /// For each pair, why it should be left out of a corpus, or `None` if it should be kept.
    ///
    /// A flaw is `"empty"`, `"garbled"`, `"copied"`, `"swapped"`, `"language"`, `"unrelated"`,
    /// `"numbers"`, `"partial"`, `"shuffled"` or `"repeated"`. On the pairs that the model was
    /// trained on, the result is that of `tallygram align filter`.
    /// allow: the flaws that are overlooked.
    /// min_score: the `score` below which a pair is unrelated.
    ///
    /// >>> pairs = [("the house", "la maison"), ("the flower", "la fleur"), ("a house", "une maison")]
    /// >>> tg.Aligner.train(pairs * 9).flaws([("the house", "la maison"), ("a house", "A house")])
    /// [None, 'copied']
    #[pyo3(signature = (pairs, **options))]
    fn flaws<'py>(
        &self,
        pairs: &Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Option<Bound<'py, PyString>>>> {
        let (py, options, tokenizer) = (pairs.py(), Keywords::new(options)?, &Tokenizer::default());
        let standards = Standards {
            min_score: options.take("min_score", plain)?,
            allowed: options.take("allow", |flaws| one_or_more(flaws, named))?.unwrap_or_default(),
        };
        let filtered = with_pairs(pairs, options, tokenizer, 8, |pairs, runtime| {
            Judge::Model(&self.0).run(pairs, &standards, runtime)
        })?;
        let name = |flaw: Flaw| PyString::intern(py, flaw.name());
        let flaws = filtered.judgements.iter().map(|it| it.map_or(Some(Flaw::Empty), |it| it.flaw));
        Ok(flaws.map(|flaw| flaw.map(name)).collect())
    }

    /// For each source word, its translations with their probabilities, the likeliest first.
    ///
    /// `direction="reverse"` translates target words. The key `None` stands for NULL.
    ///
    /// >>> aligner = tg.Aligner.train(["a b ||| x y", "a ||| x"], algorithm="model1")
    /// >>> list(aligner.lexicon(top=1)["b"])
    /// ['y']
    #[pyo3(signature = (*, top = None, min_probability = 0.0, min_count = 0.0, direction = None))]
    fn lexicon<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = optional_positive)] top: Option<NonZero<usize>>,
        min_probability: f64,
        min_count: f64,
        direction: Option<&str>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let direction = direction.map(str::parse).transpose().or_raise()?;
        let options =
            LexiconOptions { direction, top: top.map(NonZero::get), min_probability, min_count };
        let lexicon = py.detach(|| Lexicon::of_model(&self.0, options)).or_raise()?;
        let (words, mut row, mut current) = (PyDict::new(py), PyDict::new(py), None);
        for entry in lexicon.entries() {
            if current.replace(entry.word) != Some(entry.word) {
                py.check_signals()?;
                row = PyDict::new(py);
                words.set_item(entry.word, &row)?;
            }
            row.set_item(entry.translation, entry.probability)?;
        }
        Ok(words)
    }

    /// One pair's links as a grid, with the options of `align`.
    #[pyo3(signature = (source, target, **options))]
    fn plot<'py>(
        &self,
        source: Object<'py>,
        target: Object<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Figure> {
        let pair = PyList::new(source.py(), [(source, target)])?;
        let draw = |pairs: &Pairs, aligned: Alignments| {
            LinkGrid::of(pairs, None, &aligned.links, None, Default::default())?.figure()
        };
        let figure = self.with_alignments(&pair, options, false, draw)?;
        Figure::draw(pair.py(), || Ok(figure))
    }

    fn __repr__(&self) -> String {
        let AlignOptions { algorithm, direction, .. } = self.0.options();
        format!("Aligner(algorithm='{algorithm}', direction='{direction}')")
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let bytes = PyBytes::new(py, &py.detach(|| self.0.to_bytes()).or_raise()?);
        (py.get_type::<Self>().getattr("_unpickle")?, (bytes,)).into_pyobject(py)
    }

    #[staticmethod]
    fn _unpickle(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| align::Aligner::from_bytes(bytes.to_vec(), &Runtime::default()))
            .or_raise()
            .map(Self)
    }
}
