//! Decides which task a free thread takes, and whose turn it is to be finished.
//!
//! Tasks come from *lanes*, each of which gives one at a time. A thread takes from the earliest lane
//! that is free and has room, so a further lane opens only when those before it cannot keep up.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::Error;

/// How the lanes of a run may overlap.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Overlap {
    /// Whether the parts are finished one after another. If not, each has an order of its own.
    pub(crate) is_one_order: bool,
    /// The most lanes that are open at once.
    pub(crate) most_open: usize,
    /// The most that the tasks may weigh whose lane's turn has not come.
    pub(crate) most_ahead: u64,
}

/// A part, and a piece of it.
type LaneId = (usize, u32);

/// A lane and a step of it. Places sort as one thread would go through them.
pub(crate) type Place = (LaneId, u64);

pub(super) struct Lane<L> {
    pub(super) source: L,
    /// Of its next step.
    place: Place,
    is_split: bool,
}

/// One taking from a lane, which gave a task or found the end.
#[derive(Default)]
pub(super) struct Step<R> {
    pub(super) place: Place,
    /// Of its task, if it has one.
    pub(super) weight: Option<u64>,
    pub(super) result: R,
    /// Whether its part has another piece.
    pub(super) is_split: bool,
    /// To split, take, work and finish, if there is a log.
    pub(super) times: [u64; 4],
    is_ahead: bool,
}

pub(super) struct Schedule<L, R> {
    state: Mutex<State<L, R>>,
    changed: Condvar,
}

struct State<L, R> {
    overlap: Overlap,
    /// How many steps may be unfinished in the lanes whose turn it is.
    window: usize,
    /// The lanes that no thread is taking from, in order. The last part among them is unopened.
    free: Vec<Lane<L>>,
    later_parts: std::vec::IntoIter<L>,
    lent: usize,
    open: usize,
    /// For each lane whose turn it is, how many steps are finished.
    turns: HashMap<LaneId, u64>,
    waiting: HashMap<Place, Step<R>>,
    weight_ahead: u64,
    spare: Vec<R>,
    sleepers: usize,
    /// The earliest so far. Only what comes before it goes on.
    error: Option<(Place, Error)>,
}

impl<L, R: Default> Schedule<L, R> {
    pub(super) fn new(parts: Vec<L>, window: usize, overlap: Overlap) -> Self {
        let mut state = State {
            overlap,
            window,
            free: Vec::new(),
            later_parts: parts.into_iter(),
            lent: 0,
            open: 0,
            turns: HashMap::from_iter([((0, 0), 0)]),
            waiting: HashMap::default(),
            weight_ahead: 0,
            spare: Vec::new(),
            sleepers: 0,
            error: None,
        };
        state.add_part(0);
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Lends out the earliest lane that has room, for its next step, unless all have ended.
    pub(super) fn wait_for_lane(&self) -> Option<(Lane<L>, Step<R>)> {
        let mut state = self.lock();
        while !state.needs_thread() {
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        let lent = state.lend();
        self.wake(state);
        lent
    }

    /// Adds the later piece of a lane's part.
    pub(super) fn split(&self, lane: &mut Lane<L>, source: L) {
        let ((part, piece), _) = lane.place;
        lane.is_split = true;
        self.change(|state| {
            state.add(Lane { source, place: ((part, piece + 1), 0), is_split: false })
        });
    }

    /// Lets other threads have the lane that has given a step.
    pub(super) fn take_back(&self, mut lane: Lane<L>, step: &mut Step<R>) {
        (lane.place.1, step.is_split) = (lane.place.1 + 1, lane.is_split);
        // One that has ended is closed here, and not under the lock.
        let going_on = step.weight.zip(Some(lane));
        self.change(|state| {
            state.lent -= 1;
            let Some((weight, lane)) = going_on else { return state.open -= 1 };
            step.is_ahead = !state.turns.contains_key(&lane.place.0);
            state.weight_ahead += if step.is_ahead { weight } else { 0 };
            state.add(lane);
        });
    }

    /// Leaves a step to wait for its turn, or gives it back to be finished.
    pub(super) fn deliver(&self, step: Step<R>) -> Option<Step<R>> {
        let (mut state, place) = (self.lock(), step.place);
        state.waiting.insert(place, step);
        state.due(place)
    }

    /// Passes the turn on from a finished step, and gives the next one if that is waiting. The turn
    /// passes only now, so no other thread can have gone next.
    pub(super) fn pass(&self, step: Step<R>) -> Option<Step<R>> {
        // A result that is not kept is freed here, and not under the lock.
        let mut result = Some(step.result);
        self.change(|state| {
            let (id @ (part, piece), number) = step.place;
            state.weight_ahead -= step.weight.filter(|_| step.is_ahead).unwrap_or(0);
            let has_room = state.spare.len() < state.window;
            state.spare.extend(result.take_if(|_| has_room));
            state.turns.remove(&id);
            let next = match step.weight {
                Some(_) => (id, number + 1),
                None if step.is_split => ((part, piece + 1), 0),
                None if state.overlap.is_one_order => ((part + 1, 0), 0),
                None => return None,
            };
            state.turns.insert(next.0, next.1);
            state.due(next)
        })
    }

    /// Stops everything from that place on.
    pub(super) fn fail(&self, place: Place, error: Error) {
        self.change(|state| {
            if state.goes_on(place) {
                state.error = Some((place, error));
                state.free.retain(|lane| lane.place < place);
            }
        });
    }

    pub(super) fn error(&self) -> Option<Error> {
        self.lock().error.take().map(|(_, error)| error)
    }

    fn lock(&self) -> MutexGuard<'_, State<L, R>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State<L, R>) -> T) -> T {
        let mut state = self.lock();
        let answer = change(&mut state);
        self.wake(state);
        answer
    }

    /// Wakes one thread if there is something for it to do. That one wakes the next.
    fn wake(&self, state: MutexGuard<State<L, R>>) {
        if state.sleepers > 0 && state.needs_thread() {
            drop(state);
            self.changed.notify_one();
        }
    }
}

impl<L, R: Default> State<L, R> {
    fn add_part(&mut self, part: usize) {
        if let Some(source) = self.later_parts.next() {
            self.add(Lane { source, place: ((part, 0), 0), is_split: false });
        }
    }

    fn add(&mut self, lane: Lane<L>) {
        if self.goes_on(lane.place) {
            self.free.insert(self.free.partition_point(|other| other.place < lane.place), lane);
        }
    }

    fn goes_on(&self, place: Place) -> bool {
        self.error.as_ref().is_none_or(|(failed, _)| place < *failed)
    }

    /// Whether a thread can take a task, or can leave. A lane that was lent to one that panicked
    /// never comes back.
    fn needs_thread(&self) -> bool {
        let is_over = self.free.is_empty() && (self.lent == 0 || !self.goes_on(Place::default()));
        is_over || self.free.iter().any(|lane| self.may_take(lane.place))
    }

    fn may_take(&self, (id, step): Place) -> bool {
        let share = (self.window / self.turns.len().max(1)).max(2);
        match self.turns.get(&id) {
            Some(finished) => step - finished < share as u64,
            None if step == 0 && self.open >= self.overlap.most_open => false,
            None if self.has_own_order(id) => self.turns.len() < self.overlap.most_open,
            None => self.weight_ahead < self.overlap.most_ahead,
        }
    }

    fn has_own_order(&self, (_, piece): LaneId) -> bool {
        !self.overlap.is_one_order && piece == 0
    }

    fn lend(&mut self) -> Option<(Lane<L>, Step<R>)> {
        let lane = self.free.remove(self.free.iter().position(|lane| self.may_take(lane.place))?);
        self.lent += 1;
        if let (id @ (part, piece), 0) = lane.place {
            self.open += 1;
            if self.has_own_order(id) {
                self.turns.insert(id, 0);
            }
            if piece == 0 {
                self.add_part(part + 1);
            }
        }
        let (place, result) = (lane.place, self.spare.pop().unwrap_or_default());
        Some((lane, Step { place, result, ..Step::default() }))
    }

    /// The step at that place, if it is waiting and its turn has come.
    fn due(&mut self, place: Place) -> Option<Step<R>> {
        let is_due = self.turns.get(&place.0) == Some(&place.1) && self.goes_on(place);
        is_due.then(|| self.waiting.remove(&place))?
    }
}
