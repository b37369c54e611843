//! Makes blocks of a file's batches.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;

use super::{ColumnFile, Group};
use crate::input::open::Blocks;
use crate::input::{Block, Format, Request, Shape};
use crate::{Result, Runtime};

pub(crate) struct ColumnBlocks {
    /// Those that are still to be read.
    groups: VecDeque<Group>,
    /// Whether the file's bytes have counted as progress already.
    is_reported: bool,
}

impl ColumnBlocks {
    pub(crate) fn open(
        file: File,
        is_reported: bool,
        format: Format,
        name: &Path,
        request: &Request,
    ) -> Result<Self> {
        Ok(Self {
            groups: ColumnFile::open(file, format, name)?
                .groups(request)
                .map_err(|problem| problem.in_file(name))?
                .into(),
            is_reported,
        })
    }
}

impl Blocks for ColumnBlocks {
    fn read(&mut self, block: &mut Block, _: &Request, runtime: &Runtime) -> Result<bool> {
        block.decoded.shape = Shape::Columns;
        while let Some(group) = self.groups.front_mut() {
            if let Some(batch) = group.read()? {
                runtime.advance(if self.is_reported { 0 } else { batch.stored_bytes });
                (block.first_line, block.decoded.batch) = (batch.first_row, Some(batch));
                return Ok(true);
            }
            self.groups.pop_front();
        }
        Ok(false)
    }

    fn split_off(&mut self) -> Option<(Box<dyn Blocks>, u64)> {
        let records = self.groups.get(1)?.next_row - 1;
        let current = VecDeque::from_iter(self.groups.pop_front());
        let groups = std::mem::replace(&mut self.groups, current);
        Some((Box::new(Self { groups, ..*self }), records))
    }
}
