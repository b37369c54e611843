//! `tallygram align`

mod apply;
mod decoding_args;
mod eval;
mod fast_align;
mod filter;
mod lexicon;
mod pair_args;
mod show;
mod sweep;
mod symmetrize;
mod train;

use clap::Subcommand;
pub use fast_align::FastAlign;
use tallygram::Result;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    Train(train::Train),
    Apply(apply::Apply),
    Filter(filter::Filter),
    Eval(eval::Eval),
    Sweep(sweep::Sweep),
    Lexicon(lexicon::Lexicon),
    Symmetrize(symmetrize::Symmetrize),
    Show(show::Show),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Apply(command) => command.run(session),
            Self::Filter(command) => command.run(session),
            Self::Eval(command) => command.run(session),
            Self::Sweep(command) => command.run(session),
            Self::Lexicon(command) => command.run(session),
            Self::Symmetrize(command) => command.run(session),
            Self::Show(command) => command.run(session),
        }
    }
}
