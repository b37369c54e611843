use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::Symmetrization;
use tallygram::store::Output;

use super::pair_args::read_links;
use super::rows;
use crate::args::{check_stdin_once, parse};
use crate::session::Session;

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
    /// intersect, union, grow-diag, grow-diag-final or grow-diag-final-and
    #[arg(long, default_value = "grow-diag-final-and", value_parser = parse::<Symmetrization>)]
    method: Symmetrization,
}

impl Symmetrize {
    pub fn run(self, session: &Session) -> Result<()> {
        let (paths, runtime) = ([&*self.forward, &*self.reverse], session.runtime());
        check_stdin_once(paths)?;
        let mut output = Output::create("-".as_ref(), paths)?;
        let links = self
            .method
            .apply(&read_links(paths[0], &runtime)?, &read_links(paths[1], &runtime)?)?;
        session.clear_progress();
        rows::write_links(&links, session.wants_json(), &mut output)
    }
}
