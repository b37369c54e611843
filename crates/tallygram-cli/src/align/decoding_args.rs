//! The options that turn a model's probabilities into links.

use clap::Args;
use tallygram::align::{Decoding, Direction, Symmetrization};
use tallygram::records::{RowFormat, RowWriter};

use crate::args::parse;

#[derive(Args)]
#[command(next_help_heading = "Links")]
pub struct DecodingArgs {
    /// both; forward, where a target token has at most one link; or reverse [default: both, or the model's]
    #[arg(long, value_parser = parse::<Direction>)]
    pub direction: Option<Direction>,
    /// Combine each direction's best links by intersect, union, grow-diag, grow-diag-final or
    /// grow-diag-final-and [default: the last, except that hmm uses --threshold]
    #[arg(long, value_parser = parse::<Symmetrization>)]
    method: Option<Symmetrization>,
    /// For hmm, link two tokens where the mean of the two posteriors reaches this [default: 0.5]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
}

impl DecodingArgs {
    /// Plain text has no place for scores.
    pub fn get(&self, rows: &RowWriter) -> Decoding {
        let Self { direction, method, threshold } = *self;
        Decoding { direction, method, threshold, scores: rows.format() != RowFormat::Text }
    }
}
