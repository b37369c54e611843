//! Arrays that are read alike whether they were just built or lie in a mapped file.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;
use bytes::Bytes;

#[derive(Clone)]
pub(crate) struct Array<T>(Bytes, PhantomData<T>);

impl<T: Pod> Array<T> {
    /// The bytes must be aligned for `T`, and a whole number of them.
    pub(super) fn of_bytes(bytes: Bytes) -> Self {
        Self(bytes, PhantomData)
    }
}

impl<T: Pod + Send> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        struct Owner<T>(Vec<T>);
        impl<T: Pod> AsRef<[u8]> for Owner<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }
        Self::of_bytes(Bytes::from_owner(Owner(items)))
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // Only an empty array can be out of alignment.
        bytemuck::try_cast_slice(&self.0).unwrap_or_default()
    }
}
