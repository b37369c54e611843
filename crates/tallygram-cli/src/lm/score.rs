use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{ScoredRecord, ScoredText};

use super::model_args::OpenArgs;
use super::record_args::{Fields, RecordArgs};
use crate::row::{push_count, push_json, push_number};
use crate::session::Session;

const FIELDS: [&str; 5] = ["log10_prob", "tokens", "oov", "perplexity", "per_token"];

/// Score each line or record
///
/// Prints one line for each, with log10 probability, tokens, unknown tokens and perplexity between
/// tabs. With --json, records keep their own fields too.
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm score model.tgm crawl.jsonl.gz --json -o scored.jsonl"
)]
pub struct Score {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Add each token, its log10 probability, and the length of the n-gram that matched
    #[arg(long)]
    per_token: bool,
    #[command(flatten)]
    records: RecordArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Score {
    pub fn run(self, session: &Session) -> Result<()> {
        let added = &FIELDS[..4 + usize::from(self.per_token)];
        let (input, mut output, fields) = self.records.open([&*self.model], added, session)?;
        let runtime = self.open.runtime(session, Some(&output))?;
        let model = self.open.open(&self.model, &runtime)?;
        let render = |record: ScoredRecord, row: &mut Vec<u8>| match fields.is_json() {
            true => json_row(record, &fields, row),
            false => text_row(record.text, self.per_token, row),
        };
        let skipped = model
            .score_records(&input, &fields.names, &runtime, render, |rows| output.write(rows))?;
        session.note_skipped(skipped);
        output.finish()
    }
}

fn text_row(text: Option<ScoredText>, per_token: bool, row: &mut Vec<u8>) {
    let Some(text) = text else { return row.extend_from_slice(b"nan\t0\t0\tnan\n") };
    let score = text.score();
    push_number(row, score.log10_prob);
    for count in [score.tokens, score.oov] {
        row.push(b'\t');
        push_count(row, count);
    }
    row.push(b'\t');
    push_number(row, score.perplexity());
    if per_token {
        for (token, score) in text.tokens() {
            row.push(b'\t');
            row.extend_from_slice(token.as_bytes());
            row.push(b' ');
            push_number(row, score.log10_prob);
            row.push(b' ');
            push_count(row, score.ngram_length.into());
        }
    }
    row.push(b'\n');
}

fn json_row(record: ScoredRecord, fields: &Fields, row: &mut Vec<u8>) {
    let score = record.text.as_ref().map(ScoredText::score);
    fields.push_row(record.fields, row, |field, row| match (field, &record.text) {
        (0, _) => push_json(row, score.map(|score| score.log10_prob)),
        (1, _) => push_count(row, score.map_or(0, |score| score.tokens)),
        (2, _) => push_count(row, score.map_or(0, |score| score.oov)),
        (3, _) => push_json(row, score.map(|score| score.perplexity())),
        (_, Some(text)) => json_tokens(text, row),
        (_, None) => push_json(row, ()),
    });
}

fn json_tokens(text: &ScoredText, row: &mut Vec<u8>) {
    for (index, (token, score)) in text.tokens().enumerate() {
        row.extend_from_slice(if index == 0 { b"[{\"token\":" } else { b",{\"token\":" });
        push_json(row, token);
        row.extend_from_slice(b",\"log10_prob\":");
        push_json(row, score.log10_prob);
        row.extend_from_slice(b",\"ngram_length\":");
        push_count(row, score.ngram_length.into());
        row.extend_from_slice(if score.is_oov { b",\"oov\":true}" } else { b",\"oov\":false}" });
    }
    row.push(b']');
}
