//! Random draws.

mod alias;
mod binomial;
mod gamma;

pub(super) use alias::Alias;
pub(super) use binomial::{share_out, tail_sums};
pub(super) use gamma::Gammas;

use super::rows::fill_rows;
pub(super) use super::seed::{Generator, Seed};
use crate::{Result, Runtime};

impl Seed {
    /// Has `draw` write each row of `out`, with scratch space `S`. A row takes about `cost` steps.
    pub(super) fn fill<T: Send, S: Default + Send>(
        self,
        out: &mut [T],
        width: usize,
        cost: usize,
        runtime: &Runtime,
        draw: impl Fn(&mut S, &mut Generator, &mut [T]) + Sync,
    ) -> Result<()> {
        fill_rows(out, width, cost, runtime, |scratch, row, out| {
            draw(scratch, &mut self.skip(row as u64).generator(), out);
            Ok(())
        })
    }
}
