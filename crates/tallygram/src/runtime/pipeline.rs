//! The one way that work is spread over threads: take in order, work at once, finish in order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};

use super::Runtime;
use crate::{Error, Result};

/// Results that may wait for an earlier one, per thread. It bounds memory.
const RESULTS_PER_THREAD: usize = 2;

impl Runtime {
    /// Runs `work` on every task that `next` gives, and hands the results to `finish` in the
    /// order of the tasks. The first error in that order ends the run.
    ///
    /// Each thread has a state `S`, and the states are returned. States and results are reused
    /// from task to task, because fresh memory is slow: `work` must overwrite its result.
    pub(crate) fn pipeline<S: Default + Send, T, R: Default + Send>(
        &self,
        next: impl FnMut(&mut S) -> Result<Option<T>> + Send,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let threads = self.thread_count();
        // Empty results cost nothing to keep, so a slow task need not hold up the others.
        let queue = Queue::new(threads * if size_of::<R>() == 0 { 64 } else { RESULTS_PER_THREAD });
        let source = Mutex::new(Some((next, 0)));
        let finish = Mutex::new(finish);

        let take = |state: &mut S| {
            let mut source = source.lock().ok()?;
            let (next, issued) = source.as_mut()?;
            let task = self.check_interrupted().and_then(|()| next(state));
            let number = std::mem::replace(issued, *issued + 1);
            if !matches!(task, Ok(Some(_))) {
                *source = None;
            }
            Some((number, task.transpose()?))
        };
        let worker = || {
            let _guard = StopOnPanic(&queue);
            let mut state = S::default();
            while let Some(mut result) = queue.wait_for_room() {
                let Some((number, task)) = take(&mut state) else {
                    queue.release(result);
                    break;
                };
                let outcome = task.and_then(|task| work(&mut state, task, &mut result));
                queue.deliver(number, outcome.map(|()| result), &finish);
            }
            state
        };
        let states = std::thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
            let others: Vec<_> = (1..threads).map_while(spawn).collect();
            let mut states = vec![worker()];
            for other in others {
                states.push(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            states
        });
        queue.state.into_inner().unwrap().error.map_or(Ok(states), Err)
    }

    /// [`pipeline`](Self::pipeline) over the items of an iterator.
    pub(crate) fn for_each<S: Default + Send, T, R: Default + Send>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let mut tasks = tasks.into_iter();
        self.pipeline(|_| Ok(tasks.next()), work, finish)
    }

    /// [`for_each`](Self::for_each) for work that has no result.
    pub(crate) fn unordered<S: Default + Send, T>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        self.for_each(tasks, |state, task, (): &mut ()| work(state, task), |()| Ok(()))
    }
}

/// Results on their way from `work` to `finish`.
struct Queue<R> {
    state: Mutex<QueueState<R>>,
    changed: Condvar,
}

struct QueueState<R> {
    spare: Vec<R>,
    waiting: BTreeMap<u64, Result<R>>,
    finished: u64,
    stopped: bool,
    error: Option<Error>,
}

impl<R: Default> Queue<R> {
    fn new(capacity: usize) -> Self {
        let spare = (0..capacity).map(|_| R::default()).collect();
        let state = QueueState {
            spare,
            waiting: BTreeMap::new(),
            finished: 0,
            stopped: false,
            error: None,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn wait_for_room(&self) -> Option<R> {
        let state = self.state.lock().unwrap();
        let mut state = self
            .changed
            .wait_while(state, |state| state.spare.is_empty() && !state.stopped)
            .ok()?;
        if state.stopped { None } else { state.spare.pop() }
    }

    fn release(&self, result: R) {
        self.state.lock().unwrap().spare.push(result);
        self.changed.notify_one();
    }

    /// Leaves a result, then finishes every result whose turn has come. While one is being
    /// finished it is out of `waiting` and not yet counted, so no other thread can go next.
    fn deliver(
        &self,
        number: u64,
        outcome: Result<R>,
        finish: &Mutex<impl FnMut(&mut R) -> Result<()>>,
    ) {
        let mut state = self.state.lock().unwrap();
        state.waiting.insert(number, outcome);
        loop {
            let turn = state.finished;
            let Some(outcome) = state.waiting.remove(&turn) else { return };
            drop(state);
            let outcome =
                outcome.and_then(|mut result| finish.lock().unwrap()(&mut result).map(|()| result));
            state = self.state.lock().unwrap();
            match outcome {
                Ok(result) => {
                    state.spare.push(result);
                    state.finished += 1;
                }
                Err(error) => (state.error, state.stopped) = (Some(error), true),
            }
            self.changed.notify_all();
        }
    }
}

/// Keeps the other threads from waiting forever for one that has panicked.
struct StopOnPanic<'a, R>(&'a Queue<R>);

impl<R> Drop for StopOnPanic<'_, R> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            if let Ok(mut state) = self.0.state.lock() {
                state.stopped = true;
            }
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn runtime() -> Runtime {
        Runtime { threads: 4.try_into().ok(), ..Runtime::default() }
    }

    fn unevenly(_: &mut (), task: u64, result: &mut u64) -> Result<()> {
        std::thread::sleep(Duration::from_micros(task * 7919 % 300));
        *result = task;
        if task >= 150 { Err(Error::option("task", task.to_string())) } else { Ok(()) }
    }

    #[test]
    fn results_and_the_first_error_come_in_order() {
        let mut seen = Vec::new();
        let error = runtime().for_each(0..200, unevenly, |result| {
            seen.push(*result);
            Ok(())
        });
        assert_eq!(seen, Vec::from_iter(0..150));
        assert_eq!(error.unwrap_err().to_string(), "invalid task: 150");
    }

    #[test]
    #[should_panic(expected = "task 3")]
    fn a_panic_reaches_the_caller() {
        let work = |_: &mut (), task, _: &mut ()| if task == 3 { panic!("task 3") } else { Ok(()) };
        runtime().for_each(0..100, work, |_| Ok(())).unwrap();
    }
}
