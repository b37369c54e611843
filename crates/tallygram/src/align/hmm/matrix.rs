//! A number for each cell of a pair, in rows that are whole vectors.

use fearless_simd::{f32x16, prelude::*};

use crate::{Result, Runtime};

pub(super) const LANES: usize = 16;
/// How many blocks are allocated between looks for an interruption. Fresh memory is slow.
const GROWTH: usize = 1 << 16;
pub(super) type Lanes = [f32; LANES];

/// On a cache line of its own.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block(pub(super) Lanes);

/// Its rows and columns are the positions of two sentences, each with one more at both ends.
#[derive(Default)]
pub(super) struct Matrix {
    blocks: Vec<Block>,
    rows: usize,
    columns: usize,
}

impl Matrix {
    /// Gives it a size, and leaves its contents to be overwritten.
    pub(super) fn reshape(&mut self, rows: usize, columns: usize, runtime: &Runtime) -> Result<()> {
        (self.rows, self.columns) = (rows, columns);
        let size = rows * self.width();
        self.blocks.reserve(size.saturating_sub(self.blocks.len()));
        while self.blocks.len() < size {
            runtime.check_interrupted()?;
            self.blocks.resize(size.min(self.blocks.len() + GROWTH), Block::default());
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn columns(&self) -> usize {
        self.columns
    }

    /// The blocks in a row.
    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[Block] {
        &self.blocks[row * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [Block] {
        let width = self.width();
        &mut self.blocks[row * width..][..width]
    }

    /// A row's numbers, with the padding.
    #[inline(always)]
    pub(super) fn cells(&self, row: usize) -> &[f32] {
        bytemuck::cast_slice(self.row(row))
    }

    #[inline(always)]
    pub(super) fn cells_mut(&mut self, row: usize) -> &mut [f32] {
        bytemuck::cast_slice_mut(self.row_mut(row))
    }

    pub(super) fn copy_row(&mut self, from: usize, to: usize) {
        let width = self.width();
        self.blocks.copy_within(from * width..(from + 1) * width, to * width);
    }

    /// Makes this the other with rows for columns. The padding is 0.
    #[inline(always)]
    pub(super) fn transpose_from<S: Simd>(
        &mut self,
        simd: S,
        other: &Self,
        runtime: &Runtime,
    ) -> Result<()> {
        self.reshape(other.columns, other.rows, runtime)?;
        for (down, across) in
            (0..self.width()).flat_map(|down| (0..other.width()).map(move |across| (down, across)))
        {
            if across == 0 {
                check_row(down * LANES, runtime)?;
            }
            let mut square = [f32x16::splat(simd, 0.0); LANES];
            for (vector, row) in square.iter_mut().zip(down * LANES..other.rows) {
                *vector = f32x16::from_slice(simd, &other.row(row)[across].0);
            }
            for (vector, row) in transposed(square).into_iter().zip(across * LANES..self.rows) {
                self.row_mut(row)[down].0 = vector.into();
            }
        }
        Ok(())
    }
}

/// Lets an interruption end the work on a long pair, and costs a short one nothing.
#[inline(always)]
pub(super) fn check_row(row: usize, runtime: &Runtime) -> Result<()> {
    if row > 0 && row.is_multiple_of(64) { runtime.check_interrupted() } else { Ok(()) }
}

#[inline(always)]
pub(super) fn transposed<S: Simd>(mut square: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    // Four perfect shuffles of sixteen rows do it.
    for _ in 0..LANES.ilog2() {
        let old = square;
        for row in 0..LANES / 2 {
            (square[2 * row], square[2 * row + 1]) = old[row].interleave(old[row + LANES / 2]);
        }
    }
    square
}
