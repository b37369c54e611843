//! What fast_align's users rely on: its settings, its scores and its table of parameters.

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashSet;

use super::aligner::Model;
use super::classic::{OneWay, Positions, Settings};
use super::{
    Algorithm, AlignOptions, AlignProblem, Aligner, Direction, Lexicon, Links, MStep, Pairs, Tally,
    Translation,
};
use crate::input::{Input, LineReader};
use crate::text::{Tokenizer, VocabularyBuilder};
use crate::{Error, Result, Runtime};

/// How the table spells NULL.
const NULL: &str = "<eps>";

/// What a model needs besides its translations is kept in rows such as `<eps> <tension=4.5> -1000`.
/// To fast_align and to scripts, those are words that never occur.
const SETTINGS: [&str; 6] =
    ["<tension=", "<length-ratio=", "<lacking-rows=", "<reverse=", "<null-word=", "<p0="];
const NEVER: f32 = -1000.0;
/// fast_align's default for `-t`.
const BEAM: f64 = -4.0;

/// A table of `-p` that has been read.
pub struct Table {
    /// Its model.
    pub aligner: Aligner,
    /// Whether it generates the source from the target.
    pub reverse: bool,
    /// The ratio of lengths that training found, if it says.
    pub ratio: Option<f64>,
    /// What it lacks to give the links of training.
    pub notes: Vec<String>,
}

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

    /// Reads a table that fast_align wrote, or that [`table`](Self::table) gives: on each line a
    /// word, its translation and the natural log of its probability. The table's own settings are
    /// used, but for its tension if `has_tension`, and for its NULL if `has_null`.
    pub fn read_table(
        &self,
        table: &Input,
        [has_tension, has_null]: [bool; 2],
        runtime: &Runtime,
    ) -> Result<Table> {
        self.resolved()?;
        let mut settings = [None::<f64>; SETTINGS.len()];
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
            let value = |name| translation.strip_prefix(name)?.strip_suffix('>')?.parse().ok();
            if let Some(at) =
                SETTINGS.into_iter().position(|name| word == NULL && value(name).is_some())
            {
                settings[at] = value(SETTINGS[at]);
                continue;
            }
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
        let [tension, ratio, lacking, reverse, null_word, p0] = settings;
        let reverse = self.reverse || reverse == Some(1.0);
        let null = if has_null || null_word.is_none() { self.null } else { p0 };
        let used = tension.filter(|_| !has_tension).or(self.tension);
        let (options, positions) = Self { tension: used, reverse, null, ..*self }
            .resolved()
            .map_err(|_| table.error(AlignProblem::NotAParameter))?;
        let mut notes = Vec::new();
        if let Some(used) = used.filter(|_| lacking.is_none() && !has_tension) {
            notes.push(format!("the table lacks the tension, so {used} is used. If training had -o, give its `final tension` as -T"));
        }
        match lacking {
            Some(0.0) => {}
            Some(rows) => notes.push(format!("the table lacks {rows} rows that the links of training rest on. Write it without -t")),
            None => notes.push("fast_align's tables lack the rows that -t leaves out, so links may differ from those of training. Write the table with this command".to_owned()),
        }
        let mut model = OneWay::of_probabilities(positions, rows, given.len());
        let null = model.null();
        model.rows.iter_mut().flatten().for_each(|tally| tally.word = tally.word.min(null));
        let model = if reverse {
            ([generated, given], [None, Some(model)])
        } else {
            ([given, generated], [Some(model), None])
        };
        let (tokenizer, model) = (Tokenizer::default(), Model::Classic(Box::new(model)));
        Ok(Table { aligner: Aligner { options, tokenizer, model }, reverse, ratio, notes })
    }

    /// Hands over the rows of the table of `-p`: a word, its translation and the natural log of its
    /// probability. A row is kept if that is at least −`beam` times that of the word's likeliest.
    /// Without a `beam`, so is any that the `links` of training rest on.
    pub fn table(
        &self,
        aligner: &Aligner,
        (pairs, links): (&Pairs, &Links),
        beam: Option<f64>,
        write: impl FnOnce(&mut dyn Iterator<Item = (&str, Cow<str>, f32)>) -> Result<()>,
    ) -> Result<()> {
        let (mut needed, given) = (HashSet::default(), usize::from(self.reverse));
        for pair in (0..pairs.len()).filter(|&pair| pairs.cells(pair) > 0) {
            let words = pairs.words(pair);
            let mut origins = vec![None; words[1 - given].len()];
            for link in links.get(pair) {
                let ends = [link.source, link.target].map(usize::from);
                origins[ends[1 - given]] = Some(words[given][ends[given]]);
            }
            needed.extend(origins.into_iter().zip(words[1 - given].iter().copied()));
        }
        let lexicon = Lexicon::of_model(aligner, Default::default())?;
        let (mut best, lacking) = (None, Cell::new(0));
        let rows = lexicon.entries().filter_map(
            |Translation { word, translation, probability, .. }| {
                let log_prob = libm::log(probability);
                let (_, highest) = *best.insert(
                    best.filter(|best: &(_, f64)| best.0 == word).unwrap_or((word, log_prob)),
                );
                let is_kept = log_prob >= -beam.unwrap_or(BEAM) * highest
                    || (needed.contains(&(word, translation)) && {
                        lacking.update(|rows| rows + usize::from(beam.is_some()));
                        beam.is_none()
                    });
                is_kept.then(|| (word.unwrap_or(NULL), translation.into(), log_prob as f32))
            },
        );
        let settings = (0..SETTINGS.len()).filter_map(|at| {
            let values = [
                aligner.tensions()[given],
                Some(self.length_ratio(pairs)),
                Some(lacking.get() as f64),
                Some(self.reverse.into()),
                Some(self.null.is_some().into()),
                self.null,
            ];
            Some((NULL, format!("{}{}>", SETTINGS[at], values[at]?).into(), NEVER))
        });
        write(&mut rows.chain(settings))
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
