//! `tallygram lm`

mod convert;
mod eval;
mod info;
mod model_args;
mod score;
mod train;

use clap::Subcommand;
use tallygram::Result;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    Train(train::Train),
    Eval(eval::Eval),
    Score(score::Score),
    Convert(convert::Convert),
    Info(info::Info),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Eval(command) => command.run(session),
            Self::Score(command) => command.run(session),
            Self::Convert(command) => command.run(session),
            Self::Info(command) => command.run(session),
        }
    }
}
