//! The one way that work is spread over threads: take in order, work at once, finish in order.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Runtime;
use super::schedule::{Done, Lane, Outcome, Overlap, Place, Schedule, window_per_thread};
use super::task_log::{TaskLog, Times, now};
use crate::Result;

/// What a lane gives when it is taken from.
pub(crate) enum Step<T, L> {
    /// A task, and what its result will weigh.
    Task(T, u64),
    /// A lane with the later piece of its part, which can be taken from at the same time. A lane
    /// splits at most once.
    Split(L),
    End,
}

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
            Overlap::NONE,
            |(), _, state| Ok(next.lock().unwrap()(state)?.map_or(Step::End, |t| Step::Task(t, 0))),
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
    /// `finish` gets a part's index with each of its results, and then with `None`. The error is
    /// the one that a single thread would have met, and all that comes before it is finished.
    #[track_caller]
    pub(crate) fn lanes<L: Send, S: Default + Send, T, R: Default + Send>(
        &self,
        parts: Vec<L>,
        overlap: Overlap,
        take: impl Fn(&mut L, Place, &mut S) -> Result<Step<T, L>> + Sync,
        work: impl Fn(&mut S, T, &mut R) -> Result<()> + Sync,
        finish: impl Fn(usize, Option<&mut R>) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let threads = self.thread_count();
        let log = match threads {
            1 => None,
            _ => TaskLog::begin(threads, window_per_thread::<R>(), overlap),
        };
        let board = Board::new(parts, Schedule::new(threads, overlap), log.as_ref());
        let states = Mutex::new(Vec::new());
        let delegated = on_threads(threads, log.as_ref(), &|| {
            let _guard = StopOnPanic(&board);
            let mut state = S::default();
            while let Some((mut lane, spare)) = board.wait_for_lane() {
                let (place, began) = (lane.place, now(board.log));
                let step = self.check_interrupted();
                let step = step.and_then(|()| take(&mut lane.source, place, &mut state));
                let Some((task, mut done)) = board.take_back(lane, step, began) else { continue };
                if let Some(task) = task {
                    let (began, mut result) = (now(board.log), spare.unwrap_or_default());
                    if let Err(error) = work(&mut state, task, &mut result) {
                        board.change(|schedule| schedule.fail(place, error));
                        continue;
                    }
                    done.outcome = Outcome::Result(result);
                    done.times.work = now(board.log) - began;
                } else if let Some(spare) = spare {
                    board.change(|schedule| schedule.keep(spare));
                }
                board.deliver(place, done, &finish);
            }
            states.lock().unwrap().push(state);
        });
        let error = board.state.into_inner().unwrap().schedule.error;
        log.into_iter().for_each(|log| log.end(delegated));
        error.map_or(Ok(states.into_inner().unwrap()), |(_, error)| Err(error))
    }
}

/// Runs `worker` on this thread and on others. Returns the others' CPU time, if there is a log.
fn on_threads(threads: usize, log: Option<&TaskLog>, worker: &(dyn Fn() + Sync)) -> u64 {
    let timed = || {
        log.inspect(|log| log.enter());
        worker();
        now(log)
    };
    std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, timed).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        timed();
        let joined = others.into_iter().map(|other| other.join());
        joined.map(|time| time.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).sum()
    })
}

/// The schedule, as threads share it and wait for it.
struct Board<'a, L, R> {
    state: Mutex<BoardState<L, R>>,
    changed: Condvar,
    log: Option<&'a TaskLog>,
}

struct BoardState<L, R> {
    schedule: Schedule<L, R>,
    /// Those after the first that is still to be opened.
    parts: std::vec::IntoIter<L>,
    sleepers: usize,
    has_panicked: bool,
}

impl<'a, L, R> Board<'a, L, R> {
    fn new(parts: Vec<L>, mut schedule: Schedule<L, R>, log: Option<&'a TaskLog>) -> Self {
        let mut parts = parts.into_iter();
        parts.next().into_iter().for_each(|first| schedule.add((0, 0), first));
        let state = BoardState { schedule, parts, sleepers: 0, has_panicked: false };
        Self { state: Mutex::new(state), changed: Condvar::new(), log }
    }

    fn lock(&self) -> MutexGuard<'_, BoardState<L, R>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Schedule<L, R>) -> T) -> T {
        let mut state = self.lock();
        let answer = change(&mut state.schedule);
        self.wake(state);
        answer
    }

    /// Wakes one thread if there is something for it to do. That one wakes the next.
    fn wake(&self, state: MutexGuard<BoardState<L, R>>) {
        if state.sleepers > 0 && (state.schedule.is_over() || state.schedule.has_room()) {
            drop(state);
            self.changed.notify_one();
        }
    }

    fn wait_for_lane(&self) -> Option<(Lane<L>, Option<R>)> {
        let mut state = self.lock();
        while !state.has_panicked && !state.schedule.is_over() {
            if let Some((lane, spare)) = state.schedule.lend() {
                if let ((part, 0), 0) = lane.place
                    && let Some(next) = state.parts.next()
                {
                    state.schedule.add((part + 1, 0), next);
                }
                self.wake(state);
                return Some((lane, spare));
            }
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        self.wake(state);
        None
    }

    /// Lets other threads have a lane that has given a step. Returns the step's task, if it has one.
    fn take_back<T>(
        &self,
        mut lane: Lane<L>,
        step: Result<Step<T, L>>,
        began: u64,
    ) -> Option<(Option<T>, Done<R>)> {
        let (place @ ((part, piece), _), is_split) = (lane.place, lane.is_split);
        lane.place.1 += 1;
        lane.is_split |= matches!(step, Ok(Step::Split(_)));
        // A lane that has ended is closed here, and not under the lock.
        let lane = Some(lane).filter(|_| matches!(step, Ok(Step::Task(..) | Step::Split(_))));
        let take = now(self.log) - began;
        self.change(|schedule| {
            let weight = if let Ok(Step::Task(_, weight)) = step { weight } else { 0 };
            let (times, weight) =
                (Times { take, work: 0, weight }, schedule.take_back(lane, weight));
            let mut done = Done { outcome: Outcome::End { is_split }, weight, times };
            match step.map_err(|error| schedule.fail(place, error)).ok()? {
                Step::Task(task, _) => return Some((Some(task), done)),
                Step::Split(rest) => {
                    schedule.add((part, piece + 1), rest);
                    done.outcome = Outcome::Split;
                }
                Step::End => {}
            }
            Some((None, done))
        })
    }

    /// Leaves a step, or finishes it and every one that was waiting behind it. The turn passes only
    /// once a step is finished, so no other thread can go next.
    fn deliver(
        &self,
        place: Place,
        done: Done<R>,
        finish: &dyn Fn(usize, Option<&mut R>) -> Result<()>,
    ) {
        let mut next = self.lock().schedule.deliver(place, done).map(|done| (place, done));
        while let Some((place @ ((part, _), _), mut done)) = next {
            let began = now(self.log);
            let finished = match &mut done.outcome {
                Outcome::Result(result) => finish(part, Some(result)),
                Outcome::End { is_split: false } => finish(part, None),
                Outcome::End { .. } | Outcome::Split => Ok(()),
            };
            if let Some(log) = self.log {
                let splits = matches!(done.outcome, Outcome::Split);
                log.add(place, splits, done.times, now(self.log) - began);
            }
            next = self.change(|schedule| {
                finished.map_err(|error| schedule.fail(place, error)).ok()?;
                schedule.pass(place, done)
            });
        }
    }
}

/// Keeps the other threads from waiting forever for one that has panicked.
struct StopOnPanic<'a, L, R>(&'a Board<'a, L, R>);

impl<L, R> Drop for StopOnPanic<'_, L, R> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().has_panicked = true;
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;
    use std::time::Duration;

    use rand::prelude::*;

    use super::*;
    use crate::Error;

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

    fn take_number(
        pieces: &mut Vec<Range<u64>>,
        _: Place,
        (): &mut (),
    ) -> Result<Step<u64, Vec<Range<u64>>>> {
        Ok(match pieces.len() {
            1 => pieces[0].next().map_or(Step::End, |number| Step::Task(number, 1)),
            _ => Step::Split(pieces.split_off(1)),
        })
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
            let outcome = runtime().lanes(parts.clone(), overlap, take_number, unevenly, finish);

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
