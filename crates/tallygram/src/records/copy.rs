//! Copies records that are chosen by their numbers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Cell, Destination, Field, Rows, Written};
use crate::input::Reader;
use crate::{Result, Runtime};

impl Destination {
    /// Writes each record, unchanged, to the output whose index `choose` gives for its number.
    ///
    /// Records are numbered from 0 through the whole input. Those without text have numbers, as
    /// do blank lines of text and the records that `skip_invalid` leaves out, which are not
    /// written. Nothing is known of `choose`, so no shard of an earlier run is reused.
    pub fn copy(
        self,
        choose: impl Fn(u64) -> Option<usize> + Sync,
        runtime: &Runtime,
    ) -> Result<Written> {
        self.copy_with(
            &[],
            |record, put| choose(record).into_iter().for_each(|to| put(to, &[])),
            runtime,
        )
    }

    /// Like [`copy`](Self::copy), and adds fields. `choose` gets a record's number, and a function
    /// to call with an output's index and the record's value for each field.
    pub fn copy_with(
        mut self,
        added: &[Field],
        choose: impl Fn(u64, &mut dyn FnMut(usize, &[Cell])) + Sync,
        runtime: &Runtime,
    ) -> Result<Written> {
        let counts = match self.record_counts.take() {
            Some(counts) => counts,
            None if self.input.sources().len() == 1 => vec![0],
            None => self.count_records(runtime)?,
        };
        let starts = Vec::from_iter(
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))),
        );
        let job = self.job(added, || None)?;
        let work = |(): &mut (), rows: &mut Rows, (): &mut ()| {
            let (block, start) = (rows.block(), starts[rows.block().file]);
            for (index, _) in block.decoded().records().enumerate().filter(|(_, r)| r.is_valid) {
                let number = start + block.first_record + index as u64;
                choose(number, &mut |output, values| rows.put(output, index, values));
            }
            Ok(())
        };
        job.run("Writing", runtime, work).map(|((), written)| written)
    }

    /// Saves copying a pass to count the records in each file of the input.
    pub(crate) fn with_record_counts(self, mut counts: Vec<u64>) -> Self {
        counts.resize(self.input.sources().len(), 0);
        Self { record_counts: Some(counts), ..self }
    }

    fn count_records(&mut self, runtime: &Runtime) -> Result<Vec<u64>> {
        self.make_replayable(runtime)?;
        let counts = Vec::from_iter(self.input.sources().iter().map(|_| AtomicU64::new(0)));
        let reader = Reader::new(&self.input, runtime, "Counting").with_records(&[]);
        reader.keeping_files_apart().for_each_unordered(|(): &mut (), block| {
            counts[block.file].fetch_add(block.decoded().records().len() as u64, Relaxed);
            Ok(())
        })?;
        Ok(counts.into_iter().map(AtomicU64::into_inner).collect())
    }
}
