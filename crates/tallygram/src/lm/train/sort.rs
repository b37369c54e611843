//! Turns the windows of a shard into its distinct windows, sorted and counted.

use super::windows::Layout;
use crate::Result;
use crate::lm::ngrams::packed::Packed;
use crate::store::Tape;

/// Windows are sorted this many at a time and then merged, so that memory follows the number of
/// distinct ones, however often they repeat.
const BATCH: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Sorter<R> {
    pub(super) rows: Vec<R>,
    batch: Vec<R>,
}

impl<R: Packed> Sorter<R> {
    /// Replaces `self.rows` by the distinct windows, and `counts` by how often each occurs.
    pub(super) fn run(
        &mut self,
        windows: Tape,
        layout: &Layout,
        counts: &mut Vec<u64>,
    ) -> Result<()> {
        self.rows.clear();
        counts.clear();
        let (packing, extra, mut left) =
            (layout.packing, layout.weight_bytes(), layout.windows_on(&windows));
        let mut reader = windows.reader();
        while left > 0 {
            self.batch.clear();
            packing.read(&mut reader, left.min(BATCH.max(self.rows.len())), extra, |row, _| {
                self.batch.push(row)
            })?;
            left -= self.batch.len();
            self.batch.sort_unstable();
            self.absorb_batch(counts);
        }
        if layout.is_weighted {
            counts.fill(0);
            packing.read(
                &mut windows.reader(),
                layout.windows_on(&windows),
                extra,
                |row, weight| {
                    let at = self.rows.partition_point(|other| *other < row);
                    counts[at] += bytemuck::pod_read_unaligned::<u64>(weight);
                },
            )?;
        }
        Ok(())
    }

    fn absorb_batch(&mut self, counts: &mut Vec<u64>) {
        let Self { rows, batch } = self;
        let (mut old, mut new) = (rows.len(), batch.len());
        if old == 0 {
            std::mem::swap(rows, batch);
            counts.resize(new, 1);
        } else {
            rows.resize(old + new, R::default());
            counts.resize(old + new, 0);
            while new > 0 {
                let place = old + new - 1;
                if old > 0 && rows[old - 1] > batch[new - 1] {
                    old -= 1;
                    (rows[place], counts[place]) = (rows[old], counts[old]);
                } else {
                    new -= 1;
                    (rows[place], counts[place]) = (batch[new], 1);
                }
            }
        }
        let (mut last, mut last_row, mut sum) = (0, rows[0], 0);
        for index in 0..rows.len() {
            let (row, count) = (rows[index], counts[index]);
            let repeats = row == last_row;
            last += usize::from(!repeats);
            sum = std::hint::select_unpredictable(repeats, sum, 0) + count;
            (rows[last], counts[last], last_row) = (row, sum, row);
        }
        rows.truncate(last + 1);
        counts.truncate(last + 1);
    }
}
