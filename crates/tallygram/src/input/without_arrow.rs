//! Stands in for `arrow` in a build without the feature `parquet`, where no batch can be made.

use super::{Decoded, Request};
use crate::Result;

#[derive(Clone)]
pub(crate) enum Batch {}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        match *self {}
    }

    pub(crate) fn decode(&self, _: &mut Decoded, _: &Request) -> Result<()> {
        match *self {}
    }
}
