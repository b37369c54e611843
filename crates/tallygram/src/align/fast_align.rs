//! What fast_align's users rely on: its settings, its scores and its table of parameters.

use super::aligner::Model;
use super::classic::{OneWay, Positions, Settings};
use super::{
    Algorithm, AlignOptions, AlignProblem, Aligner, Direction, Lexicon, MStep, Pairs, Tally,
    Translation,
};
use crate::input::{Input, LineReader};
use crate::text::{Tokenizer, VocabularyBuilder};
use crate::{Error, Result, Runtime};

/// How the table spells NULL.
const NULL: &str = "<eps>";

/// The flags that make a model.
#[derive(Clone, Copy, Debug)]
pub struct Flags {
    /// `-r`
    pub reverse: bool,
    /// `-I`: the passes over the text, of which the last only aligns.
    pub iterations: usize,
    /// `-T`, if `-d` or `-T` is given.
    pub tension: Option<f64>,
    /// `-o`
    pub optimize_tension: bool,
    /// `-q`, unless `-N` is given.
    pub null: Option<f64>,
    /// `-a`, if `-v` is given.
    pub alpha: Option<f64>,
}

impl Flags {
    /// Trains one direction.
    pub fn train(&self, pairs: &Pairs, runtime: &Runtime) -> Result<Aligner> {
        let (options, positions) = self.resolved()?;
        let fits_tension = self.optimize_tension && self.tension.is_some();
        let settings =
            Settings { positions, as_fast_align: true, fits_tension, ..Settings::of(&options) };
        Aligner::train_as(
            pairs,
            AlignOptions { iterations: Some(self.iterations - 1), ..options },
            settings,
            runtime,
        )
    }

    /// The model of a table that fast_align wrote, or that [`table`] gives: on each line a word, its
    /// translation and the natural log of its probability.
    pub fn read_table(&self, table: &Input, runtime: &Runtime) -> Result<Aligner> {
        let (options, positions) = self.resolved()?;
        let ([mut given, mut generated], mut rows) =
            (<[VocabularyBuilder; 2]>::default(), Vec::<Vec<Tally>>::new());
        let mut reader = LineReader::new(table, runtime)?;
        while reader.advance()? {
            let mut fields = reader.line().unwrap_or_default().split_ascii_whitespace();
            let Some(word) = fields.next() else { continue };
            let log_prob = fields
                .clone()
                .nth(1)
                .and_then(|number| number.parse::<f32>().ok())
                .filter(|&number| number < 1.0);
            let (translation, log_prob) = fields
                .next()
                .zip(log_prob)
                .ok_or_else(|| reader.error(AlignProblem::NotAParameter))?;
            let intern = |words: &mut VocabularyBuilder, word: &str| {
                words.intern(word.as_bytes()).map_err(|problem| reader.error(problem))
            };
            let word = if word == NULL { u32::MAX } else { intern(&mut given, word)? };
            let row = intern(&mut generated, translation)? as usize;
            rows.resize(generated.len(), Vec::new());
            rows[row].push(Tally { word, count: libm::expf(log_prob) });
        }
        if rows.is_empty() {
            return Err(table.error(AlignProblem::NotAParameter));
        }
        let mut model = OneWay::of_probabilities(positions, rows, given.len());
        let null = model.null();
        model.rows.iter_mut().flatten().for_each(|tally| tally.word = tally.word.min(null));
        let model = if self.reverse {
            ([generated, given], [None, Some(model)])
        } else {
            ([given, generated], [Some(model), None])
        };
        Ok(Aligner {
            options,
            tokenizer: Tokenizer::default(),
            model: Model::Classic(Box::new(model)),
        })
    }

    /// The mean, over the pairs, of the generated side's length over the given side's.
    pub fn length_ratio(&self, pairs: &Pairs) -> f64 {
        let ratios = (0..pairs.len())
            .filter(|&pair| pairs.cells(pair) > 0)
            .map(|pair| self.lengths(pairs, pair));
        ratios.map(|[given, generated]| generated / given).sum::<f64>()
            / (pairs.len() - pairs.with_empty_side()) as f64
    }

    /// The natural log of the Poisson probability of a pair's generated length, which `-s` adds
    /// to that of its words. A pair with an empty side is impossible.
    pub fn length_log_prob(&self, pairs: &Pairs, pair: usize, ratio: f64) -> f64 {
        let [given, generated] = self.lengths(pairs, pair);
        if pairs.cells(pair) == 0 {
            return f64::NEG_INFINITY;
        }
        let mean = 0.05 + given * ratio;
        generated * libm::log(mean) - mean - libm::lgamma(generated + 1.0)
    }

    fn lengths(&self, pairs: &Pairs, pair: usize) -> [f64; 2] {
        let [source, target] = pairs.get(pair).map(|sentence| sentence.len() as f64);
        if self.reverse { [target, source] } else { [source, target] }
    }

    fn resolved(&self) -> Result<(AlignOptions, Positions)> {
        let positions = match self.tension {
            Some(tension) => Positions::Diagonal { null: self.null, tension },
            None => Positions::Uniform { has_null: self.null.is_some() },
        };
        if !positions.is_sound() {
            return Err(Error::option(
                "-q or -T",
                "-q must be from 0 to below 1, and -T from 0 to 100",
            ));
        }
        let options = AlignOptions {
            algorithm: if self.tension.is_some() { Algorithm::Diagonal } else { Algorithm::Model1 },
            direction: if self.reverse { Direction::Reverse } else { Direction::Forward },
            smoothing: Some(if self.alpha.is_some() { MStep::Variational } else { MStep::Mle }),
            alpha: self.alpha,
            iterations: Some(self.iterations),
        };
        Ok((options.resolved()?, positions))
    }
}

/// The rows of the table of `-p`: a word, its translation and the natural log of its probability.
/// A row is kept if that is at least −`beam` times that of the word's likeliest.
pub fn table<'a>(
    lexicon: &Lexicon<'a>,
    beam: f64,
) -> impl Iterator<Item = (&'a str, &'a str, f32)> {
    let mut best = None;
    lexicon.entries().filter_map(move |Translation { word, translation, probability, .. }| {
        let log_prob = libm::log(probability);
        let (_, highest) =
            *best.insert(best.filter(|best: &(_, f64)| best.0 == word).unwrap_or((word, log_prob)));
        (log_prob >= -beam * highest).then(|| (word.unwrap_or(NULL), translation, log_prob as f32))
    })
}
