//! A value that is made on first use, and that `fork` cannot leave locked.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use once_cell::race::OnceBox;

const PAUSE: Duration = Duration::from_micros(50);

/// Stands in for `OnceLock` in whatever outlives a call. A child process would wait for ever on a
/// lock that another thread of its parent held; this waits only for threads of its own process.
#[derive(Debug)]
pub(crate) struct Memo<T> {
    value: OnceBox<T>,
    /// The process in which a thread is making the value, or 0.
    maker: AtomicU32,
}

impl<T> Memo<T> {
    pub(crate) const fn new() -> Self {
        Self { value: OnceBox::new(), maker: AtomicU32::new(0) }
    }

    #[inline]
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.value.get().unwrap_or_else(|| self.make_or_wait(make))
    }

    #[cold]
    fn make_or_wait(&self, make: impl FnOnce() -> T) -> &T {
        let process = std::process::id();
        while self.maker.swap(process, Ordering::AcqRel) == process {
            std::thread::sleep(PAUSE);
            if let Some(value) = self.value.get() {
                return value;
            }
        }
        let _turn = Turn(&self.maker);
        self.value.get_or_init(|| Box::new(make()))
    }
}

/// Lets another thread try, if this one panics.
struct Turn<'a>(&'a AtomicU32);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.store(0, Ordering::Release);
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), maker: AtomicU32::new(0) }
    }
}
