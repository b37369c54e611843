//! `tallygram lm`

mod classify;
mod compare;
mod convert;
mod count;
mod eval;
mod filter;
mod info;
mod mix;
mod model_args;
mod next;
mod prune;
mod record_args;
mod sample;
mod score;
mod train;
mod train_args;

use clap::Subcommand;
use tallygram::Result;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    Train(train::Train),
    Eval(eval::Eval),
    Score(score::Score),
    Filter(filter::Filter),
    Sample(sample::Sample),
    Next(next::Next),
    Classify(classify::Classify),
    Compare(compare::Compare),
    Count(count::Count),
    Mix(mix::Mix),
    Prune(prune::Prune),
    Convert(convert::Convert),
    Info(info::Info),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Eval(command) => command.run(session),
            Self::Score(command) => command.run(session),
            Self::Filter(command) => command.run(session),
            Self::Sample(command) => command.run(session),
            Self::Next(command) => command.run(session),
            Self::Classify(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Count(command) => command.run(session),
            Self::Mix(command) => command.run(session),
            Self::Prune(command) => command.run(session),
            Self::Convert(command) => command.run(session),
            Self::Info(command) => command.run(session),
        }
    }
}
