use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::Summary;
use tallygram::docs::{Index, Limit, Ngrams, Settings};

use super::args::report_on;
use crate::session::Session;

/// Describe an index
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs info notes.tgi --verify")]
pub struct Info {
    /// From `docs index`
    index: PathBuf,
    /// Check every byte against its checksum, as searching does first
    #[arg(long)]
    verify: bool,
}

impl Info {
    pub fn run(self, session: &Session) -> Result<()> {
        let index = Index::open_unverified(&self.index)?;
        let mut report = report_on_index(&index);
        if self.verify {
            index.verify(&session.runtime())?;
            report.add("verified", true, "yes");
        }
        session.print(&report)
    }
}

pub fn report_on_index(index: &Index) -> Summary {
    let Settings { analyzer, weighting, min_df, max_df } = index.settings();
    let Ngrams(shortest, longest) = analyzer.ngrams;
    let mut report = report_on(index.records());
    report
        .count("terms", index.vocabulary().len() as u64)
        .add("weighting", weighting.to_string(), weighting)
        .add("tokens", analyzer.terms.to_string(), &analyzer.terms)
        .add("ngrams", vec![shortest, longest], format!("{shortest} to {longest}"))
        .add("lowercase", analyzer.lowercase, if analyzer.lowercase { "yes" } else { "no" });
    if analyzer.keeps_accents {
        report.add("keep_accents", true, "yes");
    }
    report.rare_count("stop_words", analyzer.stop_words.len() as u64);
    let unlimited = Settings::default();
    for (key, limit, none) in
        [("min_df", min_df, unlimited.min_df), ("max_df", max_df, unlimited.max_df)]
    {
        match *limit {
            _ if *limit == none => {}
            Limit::Documents(count) => _ = report.add(key, count, count),
            Limit::Share(share) => _ = report.add(key, share, format!("{share:?}")),
        }
    }
    report
}
