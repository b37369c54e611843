//! Scores records, and writes them out with their scores.

use std::fmt::Write;

use super::{ScoredText, Scorer};
use crate::lm::Model;
use crate::records::{Cell, Destination, Field, Kind, Rows, Written};
use crate::{Result, Runtime};

const FIELDS: [(&str, Kind); 5] = [
    ("log10_prob", Kind::Number),
    ("tokens", Kind::Count),
    ("oov", Kind::Count),
    ("perplexity", Kind::Number),
    ("per_token", Kind::Text),
];

impl Model {
    /// Writes every line or record to the first output, in constant memory, with its
    /// `log10_prob`, `tokens`, `oov` and `perplexity`, and if `per_token` each token's score.
    pub fn score_records(
        &self,
        destination: Destination,
        per_token: bool,
        runtime: &Runtime,
    ) -> Result<Written> {
        let width = 4 + usize::from(per_token);
        let fields = FIELDS.map(|(name, kind)| Field::new(name, kind));
        let job = destination.job(&fields[..width], || format!("score {}", self.fingerprint()))?;
        let work = |(scorer, tokens): &mut (Scorer, String), rows: &mut Rows, (): &mut ()| {
            let (block, as_answers) = (rows.block().decoded(), rows.takes_answers());
            for (index, text) in scorer.run(self, block).by_record(block).enumerate() {
                let Some(text) = text else {
                    let (number, count) = (Cell::Number(f64::NAN), Cell::Count(0));
                    let values = [number, count, count, number, Cell::Null];
                    rows.put(0, index, &values[..if as_answers { 4 } else { width }]);
                    continue;
                };
                if per_token {
                    list_tokens(&text, as_answers, tokens);
                }
                let score = text.score();
                let values = [
                    Cell::Number(score.log10_prob),
                    Cell::Count(score.tokens),
                    Cell::Count(score.oov),
                    Cell::Number(score.perplexity()),
                    if as_answers { Cell::Tabbed(tokens) } else { Cell::Json(tokens) },
                ];
                rows.put(0, index, &values[..width]);
            }
            Ok(())
        };
        Ok(job.run("Scoring", runtime, work)?.1)
    }
}

/// Replaces `list` by the tokens and their scores: between tabs, or as a JSON array.
fn list_tokens(text: &ScoredText, between_tabs: bool, list: &mut String) {
    list.clear();
    let (mut number, mut count) = (zmij::Buffer::new(), itoa::Buffer::new());
    for (token, score) in text.tokens() {
        let (prob, length) = (number.format(score.log10_prob), count.format(score.ngram_length));
        if between_tabs {
            list.extend([if list.is_empty() { "" } else { "\t" }, token, " ", prob, " ", length]);
            continue;
        }
        list.push_str(if list.is_empty() { "[{\"token\":" } else { ",{\"token\":" });
        if token.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
            _ = write!(list, "{}", serde_json::Value::from(token));
        } else {
            list.extend(["\"", token, "\""]);
        }
        let prob = if score.log10_prob.is_finite() { prob } else { "null" };
        let oov = if score.is_oov { "true" } else { "false" };
        list.extend([",\"log10_prob\":", prob, ",\"ngram_length\":", length]);
        list.extend([",\"oov\":", oov, "}"]);
    }
    list.push_str(if between_tabs { "" } else { "]" });
}
