//! `tallygram docs`

mod args;
mod dedup;
mod index;
mod info;
mod keywords;
mod matching;
mod search;
mod similarity;
mod vectorize;

use clap::Subcommand;
use tallygram::Result;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    Vectorize(vectorize::Vectorize),
    Index(index::Build),
    Search(search::Search),
    Match(matching::Match),
    Dedup(dedup::Dedup),
    Similarity(similarity::Similarity),
    Keywords(keywords::Keywords),
    Info(info::Info),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Vectorize(command) => command.run(session),
            Self::Index(command) => command.run(session),
            Self::Search(command) => command.run(session),
            Self::Match(command) => command.run(session),
            Self::Dedup(command) => command.run(session),
            Self::Similarity(command) => command.run(session),
            Self::Keywords(command) => command.run(session),
            Self::Info(command) => command.run(session),
        }
    }
}
