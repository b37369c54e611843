//! `--alpha`

use clap::Args;
use tallygram::stats::{Counts, Dirichlet};
use tallygram::{Error, Result};

use super::data::parse_inline;

#[derive(Args)]
pub struct PriorArgs {
    /// The prior's pseudo-counts: one for all outcomes, or one each, as 2,3 or heads=2,tails=3
    /// [default: 1]
    #[arg(long, value_name = "ALPHA", allow_hyphen_values = true)]
    alpha: Option<String>,
}

impl PriorArgs {
    pub fn is_given(&self) -> bool {
        self.alpha.is_some()
    }

    pub fn over(&self, counts: &Counts) -> Result<Dirichlet> {
        let alpha = self.alpha.as_deref().map(|text| numbers("alpha", text)).transpose()?;
        counts.labels().prior(&alpha.unwrap_or_default())
    }
}

pub fn numbers<'a>(option: &'static str, text: &'a str) -> Result<Vec<(Option<&'a str>, f64)>> {
    let malformed =
        || Error::option(option, format!("{text:?} is not like 2,3 or heads=2,tails=3"));
    parse_inline(text).ok_or_else(malformed)
}
