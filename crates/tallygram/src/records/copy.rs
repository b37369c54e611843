//! Copies records that are chosen by their numbers.

use super::{Destination, Field, Rows, Value, Written};
use crate::input::Reader;
use crate::{Result, Runtime, Unit};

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
        choose: impl Fn(u64, &mut dyn FnMut(usize, &[Value])) + Sync,
        runtime: &Runtime,
    ) -> Result<Written> {
        let mut starts = vec![0];
        if self.folder().is_some() {
            self.make_replayable(runtime)?;
            runtime.start("Counting", self.input.size(), Unit::Bytes);
            for part in self.parts() {
                let mut end = starts[starts.len() - 1];
                Reader::within_stage(&part, runtime).with_records(&[]).for_each_block(
                    |(), block, count: &mut usize| {
                        *count = block.decoded().records().len();
                        Ok(())
                    },
                    |count| {
                        end += *count as u64;
                        Ok(())
                    },
                )?;
                starts.push(end);
            }
        }
        let job = self.job(added, || format!("{:?}", std::time::SystemTime::now()))?;
        let work = |(): &mut (), rows: &mut Rows, (): &mut ()| {
            let (block, start) = (rows.block(), starts[rows.part()]);
            for (index, _) in block.decoded().records().enumerate().filter(|(_, r)| r.is_valid) {
                let number = start + block.first_record + index as u64;
                choose(number, &mut |output, values| rows.put(output, index, values));
            }
            Ok(())
        };
        job.run("Writing", runtime, work).map(|((), written)| written)
    }
}
