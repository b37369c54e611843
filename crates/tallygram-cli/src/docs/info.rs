use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::Index;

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
        let mut summary = index.summary();
        if self.verify {
            index.verify(&session.runtime())?;
            summary.switch("verified", true);
        }
        session.print(&summary)
    }
}
