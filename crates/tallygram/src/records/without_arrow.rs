//! Stands in for `arrow` in a build without the feature `parquet`, and refuses to write.

use std::path::{Path, PathBuf};

use super::{Cell, Field};
use crate::input::{Batch, Format, InputProblem};
use crate::{Result, Runtime};

#[expect(dead_code)]
#[derive(Clone, Copy)]
pub(crate) enum Own<'a> {
    Nothing,
    Row(usize),
    Json(&'a str),
}

pub(crate) struct ColumnRows;

pub(crate) enum Encoded {}

pub(crate) struct ColumnWriter(PathBuf);

type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

impl ColumnRows {
    pub(crate) fn new(_: &[Field]) -> Self {
        Self
    }

    pub(crate) fn push<'a>(&mut self, _: Own, _: impl IntoIterator<Item = Cell<'a>>) {}

    pub(crate) fn encode(self, _: Format, _: Option<&Batch>, name: &Path) -> Result<Encoded> {
        Err(InputProblem::NeedsFeature("parquet").in_file(name))
    }
}

impl ColumnWriter {
    pub(crate) fn new(_: Format, _: &[Field], name: &Path, _: &Runtime) -> Self {
        Self(name.to_owned())
    }

    pub(crate) fn append(&mut self, encoded: Encoded, _: Sink) -> Result<()> {
        match encoded {}
    }

    pub(crate) fn finish(self, _: Sink) -> Result<()> {
        Err(InputProblem::NeedsFeature("parquet").in_file(&self.0))
    }
}
