//! Where the bytes of a model go.

use crate::store::Output;
use crate::{Result, Runtime};

pub(crate) enum Sink<'a> {
    Output(&'a mut Output),
    /// Memory, a scratch file, or a count of bytes.
    Other(&'a mut (dyn FnMut(&[u8]) -> Result<()> + Send)),
}

impl Sink<'_> {
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Output(output) => output.write(bytes),
            Self::Other(write) => write(bytes),
        }
    }

    /// As [`Output::write_each`].
    #[track_caller]
    pub(crate) fn write_each<S: Default + Send, T, R: Send>(
        &mut self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut Vec<u8>) -> Result<R> + Sync,
        runtime: &Runtime,
    ) -> Result<Vec<R>> {
        match self {
            Self::Output(output) => output.write_each(tasks, work, runtime),
            Self::Other(write) => runtime.write_each(tasks, work, |bytes| write(bytes)),
        }
    }
}
