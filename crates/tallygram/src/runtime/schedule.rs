//! Decides which task a free thread takes, and whose turn it is to be finished.
//!
//! Tasks come from *lanes*, each of which gives one at a time. A thread takes from the earliest lane
//! that is free and has room, so a further lane opens only when those before it cannot keep up.

use foldhash::HashMap;

use super::task_log::Times;
use crate::Error;

/// Results that may wait for an earlier one of their lane, per thread. It bounds memory.
const RESULTS_PER_THREAD: usize = 2;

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

impl Overlap {
    pub(super) const NONE: Self = Self { is_one_order: true, most_open: 1, most_ahead: 0 };
}

/// A part, and a piece of it.
type LaneId = (usize, u32);

/// A lane and a step of it. Places sort as one thread would go through them.
pub(crate) type Place = (LaneId, u64);

pub(super) struct Lane<L> {
    pub(super) source: L,
    /// Of its next step.
    pub(super) place: Place,
    pub(super) is_split: bool,
}

/// A step that waits to be finished.
pub(super) struct Done<R> {
    pub(super) outcome: Outcome<R>,
    /// Its share of what is ahead.
    pub(super) weight: u64,
    pub(super) times: Times,
}

pub(super) enum Outcome<R> {
    Result(R),
    Split,
    End { is_split: bool },
}

pub(super) struct Schedule<L, R> {
    overlap: Overlap,
    window: usize,
    /// The lanes that no thread is taking from, in order.
    free: Vec<Lane<L>>,
    busy: usize,
    open: usize,
    /// For each lane whose turn it is, how many steps are finished.
    turns: HashMap<LaneId, u64>,
    waiting: HashMap<Place, Done<R>>,
    ahead: u64,
    spare: Vec<R>,
    /// The earliest so far. Only what comes before it goes on.
    pub(super) error: Option<(Place, Error)>,
}

/// How many results may wait in the lanes whose turn it is.
pub(super) fn window_per_thread<R>() -> usize {
    // Empty results cost nothing to keep, so a slow task need not hold up the others.
    if size_of::<R>() == 0 { 64 } else { RESULTS_PER_THREAD }
}

impl<L, R> Schedule<L, R> {
    pub(super) fn new(threads: usize, overlap: Overlap) -> Self {
        Self {
            overlap,
            window: threads * window_per_thread::<R>(),
            free: Vec::new(),
            busy: 0,
            open: 0,
            turns: HashMap::from_iter([((0, 0), 0)]),
            waiting: HashMap::default(),
            ahead: 0,
            spare: Vec::new(),
            error: None,
        }
    }

    /// Adds a lane that has given nothing yet.
    pub(super) fn add(&mut self, id: LaneId, source: L) {
        self.insert(Lane { source, place: (id, 0), is_split: false });
    }

    fn insert(&mut self, lane: Lane<L>) {
        if self.goes_on(lane.place) {
            self.free.insert(self.free.partition_point(|other| other.place < lane.place), lane);
        }
    }

    fn goes_on(&self, place: Place) -> bool {
        self.error.as_ref().is_none_or(|(failed, _)| place < *failed)
    }

    /// Whether no lane will give anything more.
    pub(super) fn is_over(&self) -> bool {
        self.free.is_empty() && self.busy == 0
    }

    pub(super) fn has_room(&self) -> bool {
        self.free.iter().any(|lane| self.may_take(lane.place))
    }

    fn may_take(&self, (id, step): Place) -> bool {
        let share = (self.window / self.turns.len().max(1)).max(RESULTS_PER_THREAD);
        match self.turns.get(&id) {
            Some(finished) => step - finished < share as u64,
            None if step == 0 && self.open >= self.overlap.most_open => false,
            None if self.has_own_order(id) => self.turns.len() < self.overlap.most_open,
            None => self.ahead < self.overlap.most_ahead,
        }
    }

    fn has_own_order(&self, (_, piece): LaneId) -> bool {
        !self.overlap.is_one_order && piece == 0
    }

    /// Lends out the earliest lane that has room, with a result to reuse.
    pub(super) fn lend(&mut self) -> Option<(Lane<L>, Option<R>)> {
        let lane = self.free.remove(self.free.iter().position(|lane| self.may_take(lane.place))?);
        if let (id, 0) = lane.place {
            self.open += 1;
            if self.has_own_order(id) {
                self.turns.insert(id, 0);
            }
        }
        self.busy += 1;
        Some((lane, self.spare.pop()))
    }

    /// Takes back a lane, unless it has ended. Returns how much of its task's weight is ahead.
    pub(super) fn take_back(&mut self, lane: Option<Lane<L>>, weight: u64) -> u64 {
        self.busy -= 1;
        let Some(lane) = lane else {
            self.open -= 1;
            return 0;
        };
        let weight = if self.turns.contains_key(&lane.place.0) { 0 } else { weight };
        self.ahead += weight;
        self.insert(lane);
        weight
    }

    /// Leaves a step, or gives it back if its turn has come.
    pub(super) fn deliver(&mut self, place: Place, done: Done<R>) -> Option<Done<R>> {
        if self.turns.get(&place.0) == Some(&place.1) {
            return Some(done);
        }
        self.waiting.insert(place, done);
        None
    }

    /// Passes the turn on from a finished step, and gives the next one if that is waiting.
    pub(super) fn pass(&mut self, (id, step): Place, done: Done<R>) -> Option<(Place, Done<R>)> {
        self.ahead -= done.weight;
        self.turns.remove(&id);
        let next = match done.outcome {
            Outcome::End { is_split: true } => ((id.0, id.1 + 1), 0),
            Outcome::End { .. } if self.overlap.is_one_order => ((id.0 + 1, 0), 0),
            Outcome::End { .. } => return None,
            Outcome::Split => (id, step + 1),
            Outcome::Result(result) => {
                self.keep(result);
                (id, step + 1)
            }
        };
        self.turns.insert(next.0, next.1);
        Some((next, self.waiting.remove(&next)?))
    }

    /// Keeps a result for reuse.
    pub(super) fn keep(&mut self, result: R) {
        if self.spare.len() < self.window {
            self.spare.push(result);
        }
    }

    pub(super) fn fail(&mut self, place: Place, error: Error) {
        if self.goes_on(place) {
            self.error = Some((place, error));
            self.free.retain(|lane| lane.place < place);
        }
    }
}
