//! A pipe whose reader can be interrupted while it waits.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::BLOCK_BYTES;
use crate::Runtime;

const PATIENCE: Duration = Duration::from_millis(50);

/// No portable call ends a blocked read, so a thread that can be left behind makes it. That thread
/// ends with the pipe, or at the first bytes that nobody wants.
pub(super) struct WatchedPipe {
    /// An empty one is the end.
    chunks: Receiver<io::Result<Vec<u8>>>,
    has_ended: bool,
    current: Cursor<Vec<u8>>,
    runtime: Runtime,
}

impl WatchedPipe {
    /// Opening a named pipe waits for its writer, so that is the thread's work too.
    pub(super) fn new<R: Read>(
        open: impl FnOnce() -> io::Result<R> + Send + 'static,
        runtime: &Runtime,
    ) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            let pump = || {
                let (mut pipe, mut buffer) = (open()?, vec![0; BLOCK_BYTES]);
                loop {
                    let count = match pipe.read(&mut buffer) {
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                        read => read?,
                    };
                    if sender.send(Ok(buffer[..count].to_vec())).is_err() || count == 0 {
                        return Ok(());
                    }
                }
            };
            pump().or_else(|error| sender.send(Err(error))).ok();
        })?;
        Ok(Self { chunks, has_ended: false, current: Cursor::default(), runtime: runtime.clone() })
    }
}

impl Read for WatchedPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.has_ended && self.current.fill_buf()?.is_empty() {
            self.runtime.check_interrupted().map_err(io::Error::other)?;
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => {
                    self.current = Cursor::new(chunk?);
                    self.has_ended = self.current.get_ref().is_empty();
                }
                Err(RecvTimeoutError::Timeout) => {}
                // Nothing else ends the thread without a word.
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(io::ErrorKind::OutOfMemory.into());
                }
            }
        }
        self.current.read(buffer)
    }
}
