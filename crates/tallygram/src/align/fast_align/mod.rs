//! What fast_align's users rely on: its settings, its output and its table of parameters.

mod table;

use std::fmt::Write;

pub use table::ForcedTable;

use super::classic::{Positions, Settings};
use super::rows::push_link;
use super::{Algorithm, AlignOptions, Aligner, Alignments, Direction, MStep, Pairs};
use crate::store::Output;
use crate::{Error, Result, Runtime, Setting, message};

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
    /// The default of `-T`.
    pub const TENSION: f64 = 4.0;
    /// The default of `-q`.
    pub const NULL: f64 = 0.08;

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

    /// The lines with which fast_align's log ends.
    pub fn final_figures(&self, aligner: &Aligner, pairs: &Pairs, aligned: &Alignments) -> String {
        let given = usize::from(self.reverse);
        let likelihood = aligned.log_likelihoods.iter().flatten().flatten().sum::<f64>();
        let bits = -likelihood / std::f64::consts::LN_2 / pairs.tokens()[1 - given] as f64;
        let figures = [
            ("final tension", aligner.tension(given)),
            ("log_e likelihood", Some(likelihood)),
            ("cross entropy", Some(bits)),
            ("perplexity", Some(bits.exp2())),
        ];
        let line =
            |(name, figure): (_, Option<f64>)| Some(format!("{name:>18}: {}", figure? as f32));
        Vec::from_iter(figures.into_iter().filter_map(line)).join("\n")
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
    fn length_log_prob(&self, pairs: &Pairs, pair: usize, ratio: f64) -> f64 {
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
            let [null, tension] = ["p0", "diagonal_tension"].map(Setting::any);
            let reason =
                message!("{} must be from 0 to below 1, and {} from 0 to 100", null, tension);
            return Err(Error::option("model of positions", reason));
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

/// How fast_align prints a pair.
pub struct Printer {
    /// Those of the model.
    pub flags: Flags,
    /// The expected ratio of the lengths.
    pub ratio: f64,
    /// Whether a line starts with the pair's text.
    pub has_text: bool,
    /// Whether it ends with its score.
    pub has_score: bool,
}

impl Printer {
    /// Writes a line for each pair, and returns the sum of the scores that it wrote.
    pub fn print(&self, pairs: &Pairs, aligned: &Alignments, output: &mut Output) -> Result<f64> {
        let likelihoods = aligned.log_likelihoods.iter().flatten().flatten();
        let (mut total, mut links) = (0.0, Vec::new());
        write_lines(likelihoods.enumerate(), output, |(pair, likelihood), line| {
            aligned.links.get(pair).clone_into(&mut links);
            if !self.flags.reverse {
                links.sort_unstable_by_key(|link| link.target);
            }
            if self.has_text {
                let [source, target] = pairs.texts(pair);
                line.extend([&source, " ||| ", &target, " |||"]);
            }
            for (index, link) in links.iter().enumerate() {
                line.extend((index > 0 || self.has_text).then_some(' '));
                push_link(link, '-', line);
            }
            if self.has_score {
                let score = likelihood + self.flags.length_log_prob(pairs, pair, self.ratio);
                total += if score.is_finite() { score } else { 0.0 };
                let _ = write!(line, " ||| {}", score as f32);
            }
        })?;
        Ok(total)
    }
}

/// Writes the line that `push` makes of each item.
fn write_lines<T>(
    items: impl Iterator<Item = T>,
    output: &mut Output,
    mut push: impl FnMut(T, &mut String),
) -> Result<()> {
    const WRITE_BYTES: usize = 256 << 10;
    let mut text = String::new();
    for item in items {
        push(item, &mut text);
        text.push('\n');
        if text.len() >= WRITE_BYTES {
            output.write(text.as_bytes())?;
            text.clear();
        }
    }
    output.write(text.as_bytes())
}
