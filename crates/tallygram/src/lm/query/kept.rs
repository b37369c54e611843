//! Buffers that a thread keeps from one short call to the next.

use std::cell::Cell;
use std::thread::LocalKey;

use crate::input::BLOCK_BYTES;

pub(crate) type Kept<B> = Cell<Option<Box<B>>>;

/// Lends a thread's buffers, which are kept unless a text of this size has made them large.
#[inline]
pub(crate) fn lend<B: Default, T>(
    kept: &'static LocalKey<Kept<B>>,
    text_bytes: usize,
    work: impl FnOnce(&mut B) -> T,
) -> T {
    let mut buffers = kept.take().unwrap_or_default();
    let result = work(&mut buffers);
    kept.set(Some(buffers).filter(|_| text_bytes <= BLOCK_BYTES));
    result
}
