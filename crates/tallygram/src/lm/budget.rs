//! Shares a job's memory among its per-word tables, its threads and its scratch pages.

use crate::Runtime;
use crate::store::Scratch;

/// For the program itself, its stacks and its input and output buffers.
const OVERHEAD: u64 = 32 << 20;
/// What a thread needs for each n-gram of the shard that it holds, in any stage.
const BYTES_PER_NGRAM: u64 = 64;

pub(super) struct Budget {
    pub(super) scratch: Scratch,
    memory: u64,
}

impl Budget {
    /// Until the vocabulary is known, scratch pages get little: they are never given back.
    pub(super) fn new(runtime: &Runtime) -> Self {
        let memory = runtime.memory_limit();
        Self { scratch: Scratch::new(runtime.scratch_dir(), memory, memory / 4), memory }
    }

    /// The share of the threads while they read text, before anything else is known.
    pub(super) fn for_reading(&self) -> u64 {
        self.memory / 4
    }

    /// Returns the runtime with as many threads as fit, which is at least one, and leaves the rest
    /// to scratch pages.
    pub(super) fn divide(&self, runtime: &Runtime, needs: Needs) -> Runtime {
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
pub(super) struct Needs {
    /// Bytes for all threads together.
    pub(super) fixed: u64,
    /// Bytes for each thread, besides its shard.
    pub(super) per_thread: u64,
    /// The size of the largest shard.
    pub(super) ngrams: u64,
    pub(super) open_tapes: usize,
}
