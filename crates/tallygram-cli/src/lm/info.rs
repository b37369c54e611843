use std::path::PathBuf;

use clap::Args;
use indicatif::DecimalBytes;
use tallygram::Result;
use tallygram::Summary;
use tallygram::lm::{Model, Ngrams};
use tallygram::store::Output;
use tallygram::text::Vocabulary;

use super::train_args::{report_estimator, report_ngrams};
use crate::args::MemoryArgs;
use crate::row::push_json;
use crate::session::Session;

/// Describe a model
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm info model.tgm --verify")]
pub struct Info {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Check every byte against its checksum, as other commands do first. An ARPA file is always read whole
    #[arg(long)]
    verify: bool,
    /// List the words instead, one a line, in the order of their ids
    #[arg(long)]
    vocabulary: bool,
    #[command(flatten)]
    memory: MemoryArgs,
}

impl Info {
    pub fn run(self, session: &Session) -> Result<()> {
        let runtime = self.memory.runtime(session, None)?;
        // Without the words, it shows only what is checked in any case.
        let read = if self.vocabulary { Ngrams::read } else { Ngrams::read_unverified };
        let ngrams = read(&self.model, &runtime)?;
        if let Some(model) = ngrams.as_model().filter(|_| self.verify) {
            model.verify(&runtime)?;
        }
        if self.vocabulary {
            ngrams.as_model().map_or(Ok(()), Model::check_vocabulary)?;
            session.clear_progress();
            return list(ngrams.vocabulary(), session.wants_json());
        }
        let (description, mut report) = (ngrams.description(), Summary::default());
        let structure = ngrams.as_model().map(Model::kenlm_structure);
        let format = structure.map_or("arpa", |kenlm| kenlm.map_or("tgm", |_| "kenlm"));
        let yes_no = |yes| if yes { "yes" } else { "no" };
        report.add("format", format, format);
        if let Some(structure) = structure.flatten() {
            report.add("structure", structure.name(), structure.name());
        }
        report.count("order", description.order() as u64);
        report_ngrams(&mut report, &description.ngrams, &[]);
        match &description.estimator {
            Some(estimator) => report_estimator(&mut report, estimator),
            None => _ = report.add("smoothing", None::<u64>, "not recorded"),
        }
        let tokenizer = &description.tokenizer;
        let normalize = tokenizer.normalize.map(|rules| rules.to_string());
        report
            .rare_count("missing_prefixes_and_suffixes", description.gaps.iter().sum())
            .add("length", description.length().to_string(), description.length())
            .add("tokens", tokenizer.tokens.to_string(), &tokenizer.tokens)
            .add("lowercase", tokenizer.lowercase, yes_no(tokenizer.lowercase))
            .add("normalize", normalize.clone(), normalize.as_deref().unwrap_or("no"))
            .add("quantized", description.quantized, yes_no(description.quantized));
        if let Some(bytes) =
            self.model.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
        {
            let each = bytes as f64 / description.ngrams.iter().sum::<u64>() as f64;
            report
                .fact("bytes", bytes)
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
            push_json(&mut rows, String::from_utf8_lossy(word));
            rows.push(b'}');
        } else {
            rows.extend_from_slice(word);
        }
        rows.push(b'\n');
    }
    Output::stdout().write(&rows)
}
