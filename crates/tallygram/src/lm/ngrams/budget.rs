//! Shares a job's memory among its per-word tables, its threads and its scratch pages.

use crate::Runtime;
use crate::store::Scratch;

/// For the program itself, its stacks and its input and output buffers.
const OVERHEAD: u64 = 32 << 20;
/// What a thread needs for each n-gram of the shard that it holds, in any stage.
const BYTES_PER_NGRAM: u64 = 64;

pub(crate) struct Budget {
    pub(crate) scratch: Scratch,
    memory: u64,
}

impl Budget {
    /// Until the vocabulary is known, scratch pages get little: they are never given back.
    pub(crate) fn new(runtime: &Runtime) -> Self {
        let memory = runtime.memory_limit();
        Self { scratch: Scratch::new(runtime.scratch_dir(), memory, memory / 4), memory }
    }

    /// The share of the threads while they read text, before anything else is known.
    pub(crate) fn for_reading(&self) -> u64 {
        self.memory / 4
    }

    /// Returns the runtime with as many threads as fit, which is at least one, and leaves the rest
    /// to scratch pages.
    pub(crate) fn divide(&self, runtime: &Runtime, needs: Needs) -> Runtime {
        // A sixteenth is kept back, since the needs are estimates.
        let free = (self.memory - self.memory / 16).saturating_sub(OVERHEAD + needs.fixed);
        let per_thread = needs.per_thread + needs.ngrams * BYTES_PER_NGRAM;
        let runtime = runtime.fitting(free / 3 * 2, per_thread);
        let pages = free.saturating_sub(per_thread * runtime.thread_count() as u64);
        self.scratch.set_budget(pages, needs.open_tapes);
        runtime
    }
}

/// What a stage takes besides scratch pages.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// Bytes for all threads together.
    pub(crate) fixed: u64,
    /// Bytes for each thread, besides its shard.
    pub(crate) per_thread: u64,
    /// The size of the largest shard.
    pub(crate) ngrams: u64,
    pub(crate) open_tapes: usize,
}
