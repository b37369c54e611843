use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::Symmetrization;

use super::pair_args::read_links;
use crate::args::{check_stdin_once, parse};
use crate::session::{RowArgs, Session};

/// Combine the links of the two directions, as fast_align's atools does
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram align symmetrize forward.links reverse.links --method intersect"
)]
pub struct Symmetrize {
    /// A line of links for each pair
    forward: PathBuf,
    /// The same from the other direction, also with the source position first
    reverse: PathBuf,
    #[command(flatten)]
    rows: RowArgs,
    /// intersect, union, grow-diag, grow-diag-final or grow-diag-final-and
    #[arg(long, default_value_t, value_parser = parse::<Symmetrization>)]
    method: Symmetrization,
}

impl Symmetrize {
    pub fn run(self, session: &Session) -> Result<()> {
        let (paths, runtime) = ([&*self.forward, &*self.reverse], session.runtime());
        check_stdin_once(paths)?;
        session.outputs().protect(paths)?;
        let rows = self.rows.open(session)?;
        let (forward, reverse) = (read_links(paths[0], &runtime)?, read_links(paths[1], &runtime)?);
        session.list(&self.method.apply(&forward, &reverse)?.listing(), rows)
    }
}
