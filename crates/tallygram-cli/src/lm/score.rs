use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{ScoredRecord, ScoredText};
use tallygram::store::Output;

use super::model_args;
use crate::args::{InputArgs, TokenArgs, check_stdin_once};
use crate::row::{push_count, push_json_number, push_json_string, push_number};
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
    /// A .tgm or ARPA model
    model: PathBuf,
    /// Files or folders of text or records, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Add each token, its log10 probability, and the length of the n-gram that matched
    #[arg(long)]
    per_token: bool,
    /// Put this before the names of the fields that are added to JSON
    #[arg(long, default_value = "", hide_default_value = true)]
    prefix: String,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    reading: InputArgs,
}

impl Score {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.reading.open(&self.input)?;
        let inputs = || input.paths().chain([&*self.model]);
        check_stdin_once(inputs())?;
        let mut output = Output::create_compressed(&self.output, inputs())?;
        let mut runtime = session.runtime();
        let model = model_args::open(&self.model, &self.tokens, &runtime)?;
        if output.is_stdout() && std::io::stdout().is_terminal() {
            // The rows themselves show progress, and a bar would be drawn over them.
            session.clear_progress();
            runtime.progress = None;
        }

        let field_count = if session.wants_json() { 4 + usize::from(self.per_token) } else { 0 };
        let added: Vec<_> =
            FIELDS[..field_count].iter().map(|name| self.prefix.clone() + name).collect();
        let keys: Vec<_> =
            added.iter().map(|name| format!("{}:", serde_json::Value::from(&**name))).collect();
        let render = |record: ScoredRecord, row: &mut Vec<u8>| match session.wants_json() {
            true => json_row(record, &keys, row),
            false => text_row(record.text, self.per_token, row),
        };
        let skipped =
            model.score_records(&input, &added, &runtime, render, |rows| output.write(rows))?;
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

/// The record's own fields are copied as they were written, and the `keys` follow.
fn json_row(record: ScoredRecord, keys: &[String], row: &mut Vec<u8>) {
    let own = record.fields.and_then(|object| object.strip_suffix('}')).map_or("{", str::trim_end);
    row.extend_from_slice(own.as_bytes());
    let score = record.text.as_ref().map(ScoredText::score);
    for (index, key) in keys.iter().enumerate() {
        if index > 0 || own != "{" {
            row.push(b',');
        }
        row.extend_from_slice(key.as_bytes());
        match (index, score.zip(record.text.as_ref())) {
            (0, Some((score, _))) => push_json_number(row, score.log10_prob),
            (1, _) => push_count(row, score.map_or(0, |score| score.tokens)),
            (2, _) => push_count(row, score.map_or(0, |score| score.oov)),
            (3, Some((score, _))) => push_json_number(row, score.perplexity()),
            (_, Some((_, text))) => json_tokens(text, row),
            (_, None) => row.extend_from_slice(b"null"),
        }
    }
    row.extend_from_slice(b"}\n");
}

fn json_tokens(text: &ScoredText, row: &mut Vec<u8>) {
    for (index, (token, score)) in text.tokens().enumerate() {
        row.extend_from_slice(if index == 0 { b"[{\"token\":" } else { b",{\"token\":" });
        push_json_string(row, token);
        row.extend_from_slice(b",\"log10_prob\":");
        push_json_number(row, score.log10_prob);
        row.extend_from_slice(b",\"ngram_length\":");
        push_count(row, score.ngram_length.into());
        row.extend_from_slice(if score.is_oov { b",\"oov\":true}" } else { b",\"oov\":false}" });
    }
    row.push(b']');
}
