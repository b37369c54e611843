//! Parses the lines of one order.

use std::path::Path;

use super::Leniency;
use super::sections::{Origin, syntax};
use crate::lm::ngrams::shard::NO_CONTEXT;
use crate::text::{Separators, Span, Split};
use crate::{Problem, Result};

/// Some tools round a probability of 1 up, by no more than this in log10.
const ROUNDING: f32 = 1e-4;

#[derive(Default)]
pub(super) struct Parser {
    /// The words of every n-gram in turn.
    pub(super) words: Vec<Span>,
    /// The probability and the back-off weight of each.
    pub(super) weights: Vec<[f32; 2]>,
    split: Split,
}

impl Parser {
    pub(super) fn run(
        &mut self,
        block: &[u8],
        origin: Origin,
        path: &Path,
        leniency: Leniency,
    ) -> Result<()> {
        let highest = if leniency.allow_positive { f32::INFINITY } else { ROUNDING };
        self.split.run(block, Separators::Arpa);
        self.words.clear();
        self.weights.clear();
        for (number, fields) in (origin.first_line..).zip(self.split.lines()) {
            if !fields.is_empty() {
                let weights = weights(block, fields, origin.order, highest);
                self.weights.push(weights.map_err(|problem| problem.at(path, number))?);
                self.words.extend_from_slice(&fields[1..=origin.order]);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn weights(block: &[u8], fields: &[Span], order: usize, highest: f32) -> Result<[f32; 2], Problem> {
    let number = |span: &Span| fast_float2::parse::<f32, _>(span.of(block)).ok();
    let wrong = |expected: &str| {
        let line = Span { start: fields[0].start, end: fields[fields.len() - 1].end };
        syntax(expected, &String::from_utf8_lossy(line.of(block)))
    };
    let backoff = match fields.get(order + 1..) {
        Some([]) => Some(0.0),
        Some([backoff]) => number(backoff).filter(|&backoff| backoff < f32::INFINITY),
        _ => None,
    };
    let Some((prob, backoff)) = number(&fields[0]).zip(backoff) else {
        let expected = format!("a probability, {order} word(s) and perhaps a back-off weight");
        return Err(wrong(&expected));
    };
    let backoff = if backoff == 0.0 { NO_CONTEXT } else { backoff };
    match prob <= highest {
        true => Ok([if prob < 0.0 { prob } else { -0.0 }, backoff]),
        false => Err(wrong("a log10 probability of at most 0")),
    }
}
