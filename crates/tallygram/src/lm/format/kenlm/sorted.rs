//! A rising array of `u64` in a file, searched in about constant time.

use prefetch_index::prefetch_index;

use super::bits::{u64_at, width_of};

#[derive(Default)]
pub(super) struct Sorted {
    pub(super) start: usize,
    pub(super) len: usize,
    /// For each value of the leading bits, how many numbers lead with less.
    directory: Vec<u32>,
    shift: u32,
}

impl Sorted {
    pub(super) fn new(start: usize, len: usize) -> Self {
        Self { start, len, ..Self::default() }
    }

    /// Readies it for searches. `most` bounds its numbers.
    pub(super) fn index(&mut self, file: &[u8], most: u64) {
        self.shift = width_of(most as usize).saturating_sub(width_of(self.len).max(1));
        self.directory = vec![0; (most >> self.shift) as usize + 2];
        for index in 0..self.len {
            let leading = self.get(file, index).min(most) >> self.shift;
            self.directory[leading as usize + 1] += 1;
        }
        let mut sum = 0;
        for count in &mut self.directory {
            sum += *count;
            *count = sum;
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, file: &[u8], index: usize) -> u64 {
        u64_at(file, self.start + 8 * index)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, file: &[u8], value: u64) {
        let first = self.directory[(value >> self.shift) as usize];
        prefetch_index(file, self.start + 8 * first as usize);
    }

    /// How many of its numbers are at most `value`, which must be within the bound.
    #[inline(always)]
    pub(super) fn rank(&self, file: &[u8], value: u64) -> usize {
        const FEW: usize = 4;
        let leading = (value >> self.shift) as usize;
        let (mut low, mut high) =
            (self.directory[leading] as usize, self.directory[leading + 1] as usize);
        while high - low > FEW {
            let middle = low.midpoint(high);
            (low, high) =
                if self.get(file, middle) <= value { (middle + 1, high) } else { (low, middle) };
        }
        let counts = |index| usize::from((index < high) & (self.get(file, index) <= value));
        low + (0..FEW).map(|after| counts(low + after)).sum::<usize>()
    }
}
