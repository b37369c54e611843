use std::path::PathBuf;

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use tallygram::Result;
use tallygram::lm::Ngrams;
use tallygram::store::Output;
use tallygram::text::Vocabulary;

use crate::report::Report;
use crate::row::push_json_string;
use crate::session::Session;

/// Describe a model
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm info model.tgm --verify")]
pub struct Info {
    /// A .tgm or ARPA model
    model: PathBuf,
    /// Check every byte against its checksum. An ARPA file is always read whole
    #[arg(long)]
    verify: bool,
    /// List the words instead, one a line, in the order of their ids
    #[arg(long)]
    vocabulary: bool,
}

impl Info {
    pub fn run(self, session: &Session) -> Result<()> {
        let runtime = session.runtime();
        let ngrams = Ngrams::read(&self.model, &runtime)?;
        if let Some(model) = ngrams.as_model().filter(|_| self.verify) {
            model.verify(&runtime)?;
        }
        if self.vocabulary {
            session.clear_progress();
            return list(ngrams.vocabulary(), session.wants_json());
        }
        let (description, mut report) = (ngrams.description(), Report::default());
        let format = if ngrams.as_model().is_some() { "tgm" } else { "arpa" };
        let yes_no = |yes| if yes { "yes" } else { "no" };
        report.add("format", format, format).count("order", description.order() as u64);
        report.json("ngrams", description.ngrams.clone());
        for (order, &count) in (1..).zip(&description.ngrams) {
            report.line(format!("{order}-grams"), HumanCount(count));
        }
        let (smoothing, tokenizer) = (
            description.estimator.as_ref().map(|e| e.smoothing.to_string()),
            &description.tokenizer,
        );
        report
            .rare_count("missing_prefixes_and_suffixes", description.gaps.iter().sum())
            .add("smoothing", smoothing.clone(), smoothing.as_deref().unwrap_or("not recorded"))
            .add("tokens", tokenizer.tokens.to_string(), &tokenizer.tokens)
            .add("lowercase", tokenizer.lowercase, yes_no(tokenizer.lowercase))
            .add("quantized", description.quantized, yes_no(description.quantized));
        if let Some(bytes) =
            self.model.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
        {
            let each = bytes as f64 / description.ngrams.iter().sum::<u64>() as f64;
            report
                .json("bytes", bytes)
                .line("size", format!("{} ({each:.1} bytes an n-gram)", DecimalBytes(bytes)));
        }
        if self.verify {
            report.add("verified", true, "yes");
        }
        session.print(&report)
    }
}

fn list(vocabulary: Vocabulary, as_json: bool) -> Result<()> {
    let mut rows = Vec::new();
    for word in vocabulary.words() {
        if as_json {
            rows.extend_from_slice(b"{\"token\":");
            push_json_string(&mut rows, &String::from_utf8_lossy(word));
            rows.push(b'}');
        } else {
            rows.extend_from_slice(word);
        }
        rows.push(b'\n');
    }
    Output::stdout().write(&rows)
}
