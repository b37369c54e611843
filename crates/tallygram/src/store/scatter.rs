//! Groups records by destination, so that each of many tapes is visited once for many records.

/// Fixed-size records, grouped by a counting sort. Within a group they keep their order.
#[derive(Default)]
pub(crate) struct Scatter {
    bytes: Vec<u8>,
    /// Where each group begins and ends in `bytes`.
    groups: Vec<(usize, usize)>,
}

impl Scatter {
    /// Groups records of `stride` bytes, the `i`th of which goes to `destinations[i]`.
    ///
    /// `write` is given `i` and a place to put that record. So that it can use stores of a fixed
    /// size, it may overrun the record by up to `overrun` bytes.
    #[inline(always)]
    pub(crate) fn fill(
        &mut self,
        destinations: &[u16],
        group_count: usize,
        (stride, overrun): (usize, usize),
        mut write: impl FnMut(usize, &mut [u8]),
    ) {
        self.groups.clear();
        self.groups.resize(group_count, (0, 0));
        for &destination in destinations {
            self.groups[usize::from(destination)].1 += stride;
        }
        let mut start = 0;
        for group in &mut self.groups {
            let length = group.1;
            *group = (start, start);
            start += length + overrun;
        }
        if self.bytes.len() < start {
            self.bytes.resize(start, 0);
        }
        for (index, &destination) in destinations.iter().enumerate() {
            let end = &mut self.groups[usize::from(destination)].1;
            write(index, &mut self.bytes[*end..]);
            *end += stride;
        }
    }

    /// Each destination that has records, and their bytes.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let groups = self.groups.iter().map(|&(start, end)| &self.bytes[start..end]);
        groups.enumerate().filter(|(_, bytes)| !bytes.is_empty())
    }
}
