//! The one way that work is spread over threads: take in order, work at once, finish in order.

use std::sync::Mutex;

use super::Runtime;
use super::schedule::{Overlap, Place, Schedule};
use super::task_log::{TaskLog, stopwatch};
use crate::{Error, Result};

/// Results that may wait for an earlier one, per thread. It bounds memory.
const RESULTS_PER_THREAD: usize = 2;

impl Runtime {
    /// Runs `work` on every task that `next` gives, and hands the results to `finish` in the
    /// order of the tasks. The first error in that order ends the run.
    ///
    /// Each thread has a state `S`, and the states are returned. States and results are reused
    /// from task to task, because fresh memory is slow: `work` must overwrite its result.
    #[track_caller]
    pub(crate) fn pipeline<S: Default + Send, T, R: Default + Send>(
        &self,
        next: impl FnMut(&mut S) -> Result<Option<T>> + Send,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let (next, finish) = (Mutex::new(next), Mutex::new(finish));
        self.lanes(
            vec![()],
            Overlap { is_one_order: true, most_open: 1, most_ahead: 0 },
            |()| Ok(None),
            |(), _, state| Ok(next.lock().unwrap()(state)?.map(|task| (task, 0))),
            work,
            |_, result| result.map_or(Ok(()), &mut *finish.lock().unwrap()),
        )
    }

    /// [`pipeline`](Self::pipeline) over the items of an iterator.
    #[track_caller]
    pub(crate) fn for_each<S: Default + Send, T, R: Default + Send>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut R) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let mut tasks = tasks.into_iter();
        let most = tasks.size_hint().1.map_or(u64::MAX, |most| most as u64);
        self.fitting(most, 1).pipeline(|_| Ok(tasks.next()), work, finish)
    }

    /// [`for_each`](Self::for_each) for work that has no result.
    #[track_caller]
    pub(crate) fn unordered<S: Default + Send, T>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        self.for_each(tasks, |state, task, (): &mut ()| work(state, task), |()| Ok(()))
    }

    /// What `work` makes of each task, in their order. No task waits for an earlier one.
    #[track_caller]
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut slots = Vec::from_iter(tasks.into_iter().map(|task| (Some(task), None)));
        self.unordered(&mut slots, |(): &mut (), (task, result)| {
            task.take().map(&work).transpose().map(|made| *result = made)
        })?;
        Ok(slots.into_iter().filter_map(|(_, result)| result).collect())
    }

    /// [`pipeline`](Self::pipeline) over several parts, whose tasks are taken at the same time.
    ///
    /// `split` is asked first, and may cut off the later piece of a part as a lane of its own.
    /// `take` gives a task and what its result will weigh. `finish` gets a part's index with each of
    /// its results, and then with `None`. The error is the one that a single thread would have met,
    /// and all that comes before it is finished.
    #[track_caller]
    pub(crate) fn lanes<L: Send, S: Default + Send, T, R: Default + Send>(
        &self,
        parts: Vec<L>,
        overlap: Overlap,
        split: impl Fn(&mut L) -> Result<Option<L>> + Sync,
        take: impl Fn(&mut L, Place, &mut S) -> Result<Option<(T, u64)>> + Sync,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl Fn(usize, Option<&mut R>) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let threads = self.thread_count();
        // Empty results cost nothing to keep, so a slow task need not hold up the others.
        let window = threads * if size_of::<R>() == 0 { 64 } else { RESULTS_PER_THREAD };
        let log = TaskLog::begin(threads, window, overlap);
        let (schedule, states) = (Schedule::new(parts, window, overlap), Mutex::new(Vec::new()));
        let worker = || {
            let _guard = OnPanic(&|| schedule.fail(Place::default(), Error::Interrupted));
            let mut state = S::default();
            while let Some((mut lane, mut step)) = schedule.wait_for_lane() {
                let (place, mut lap) = (step.place, stopwatch(log.as_ref()));
                let fail = |error| schedule.fail(place, error);
                let task = self.check_interrupted().and_then(|()| {
                    if let (_, 0) = place
                        && let Some(rest) = split(&mut lane.source)?
                    {
                        schedule.split(&mut lane, rest);
                        step.times[0] = lap();
                    }
                    take(&mut lane.source, place, &mut state)
                });
                let (task, weight) = task.map_err(fail).ok().flatten().unzip();
                (step.weight, step.times[1]) = (weight, lap());
                schedule.take_back(lane, &mut step);
                if let Some(task) = task {
                    work(&mut state, task, &mut step.result).unwrap_or_else(fail);
                }
                step.times[2] = lap();

                let mut due = schedule.deliver(step);
                while let Some(mut step) = due {
                    let (place @ ((part, _), _), mut lap) = (step.place, stopwatch(log.as_ref()));
                    if step.weight.is_some() || !step.is_split {
                        let finished = finish(part, step.weight.and(Some(&mut step.result)));
                        finished.unwrap_or_else(|error| schedule.fail(place, error));
                    }
                    step.times[3] = lap();
                    log.iter().for_each(|log| log.add(&step));
                    due = schedule.pass(step);
                }
            }
            states.lock().unwrap().push(state);
        };
        let delegated = on_threads(threads, log.as_ref(), &worker);
        log.into_iter().for_each(|log| log.end(delegated));
        schedule.error().map_or(Ok(states.into_inner().unwrap()), Err)
    }
}

/// Runs `worker` on this thread and on others. Returns the others' CPU time, if that is logged.
fn on_threads(threads: usize, log: Option<&TaskLog>, worker: &(dyn Fn() + Sync)) -> u64 {
    let run = || TaskLog::watch(log, worker);
    std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, run).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        run();
        let joined = others.into_iter().map(|other| other.join());
        joined.map(|time| time.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).sum()
    })
}

/// Keeps the other threads from waiting forever for one that has panicked.
struct OnPanic<'a>(&'a dyn Fn());

impl Drop for OnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;
    use std::time::Duration;

    use rand::prelude::*;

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

    /// Each part is pieces of numbers, which rise through all of them.
    fn random_parts(rng: &mut StdRng) -> Vec<Vec<Range<u64>>> {
        let mut end = 0;
        let mut piece = |rng: &mut StdRng| {
            let start = end;
            end += rng.random_range(0..12);
            start..end
        };
        let part = |_| Vec::from_iter((0..rng.random_range(1..4)).map(|_| piece(rng)));
        (0..14).map(part).collect()
    }

    #[test]
    fn lanes_keep_their_order_under_any_limits() {
        for mut rng in (0..60).map(StdRng::seed_from_u64) {
            let overlap = Overlap {
                is_one_order: rng.random(),
                most_open: rng.random_range(1..6),
                most_ahead: rng.random_range(0..20),
            };
            let (parts, seen) = (random_parts(&mut rng), Mutex::new(Vec::new()));
            let finish = |part, result: Option<&mut u64>| {
                seen.lock().unwrap().push((part, result.copied()));
                Ok(())
            };
            let outcome = runtime().lanes(
                parts.clone(),
                overlap,
                |pieces| Ok((pieces.len() > 1).then(|| pieces.split_off(1))),
                |pieces, _, ()| Ok(pieces[0].next().map(|number| (number, 1))),
                unevenly,
                finish,
            );

            let steps = parts.into_iter().enumerate().flat_map(|(part, pieces)| {
                pieces.into_iter().flatten().map(Some).chain([None]).map(move |step| (part, step))
            });
            let expected = Vec::from_iter(steps.clone().take_while(|step| step.1 != Some(150)));
            let mut seen = seen.into_inner().unwrap();
            if !overlap.is_one_order {
                seen.sort_by_key(|step| step.0);
                // A later part may have ended before the error, but only if it had no task.
                seen.retain(|step| step.1.is_some() || expected.contains(step));
            }
            assert_eq!(seen, expected, "{overlap:?}");
            let error = (steps.count() > expected.len()).then(|| "invalid task: 150".to_owned());
            assert_eq!(outcome.err().map(|error| error.to_string()), error);
        }
    }

    #[test]
    #[should_panic(expected = "task 3")]
    fn a_panic_reaches_the_caller() {
        let work = |_: &mut (), task, _: &mut ()| if task == 3 { panic!("task 3") } else { Ok(()) };
        runtime().for_each(0..100, work, |_| Ok(())).unwrap();
    }
}
