use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::Predictor;
use tallygram::records::{Cell, Column, Listing};

use super::model_args::OpenArgs;

use crate::session::{RowArgs, Session};

/// List the most probable next tokens
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm next model.tgm 'the cat' --top 5")]
pub struct Next {
    /// A .tgm or ARPA model, or a KenLM trie
    model: PathBuf,
    /// The sentence so far, which may be empty
    context: String,
    /// How many tokens
    #[arg(long, default_value = "10", value_name = "K")]
    top: NonZero<usize>,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Next {
    pub fn run(self, session: &Session) -> Result<()> {
        session.outputs().protect([&self.model])?;
        let rows = self.output.open(session)?;
        let runtime = self.open.runtime(session, None)?;
        let predictor = Predictor::new(&self.open.open(&self.model, &runtime)?, 1.0, &runtime)?;
        let tokens = predictor.next_tokens(&self.context, self.top.get())?;
        let columns = [Column::text("token"), Column::number("probability")];
        let listing = Listing::new(columns, tokens.len(), |at, rows| {
            rows.push([Cell::Text(&tokens[at].0), Cell::Number(tokens[at].1)]);
        });
        session.list(&listing, rows)
    }
}
