//! The held-out estimate: an n-gram is worth what those of the same count got in other text.

use std::collections::BTreeMap;

use super::{Context, Formula, Spare};
use crate::stats::estimate;

/// Counts that are looked up without a search.
const SMALL: u64 = 64;

/// The estimate for each count at one order.
#[derive(Clone)]
pub(in crate::lm::train) struct Classes {
    /// The least count of each class, and the estimate for its n-grams.
    classes: Vec<(u64, f64)>,
    small: Vec<f64>,
}

impl Classes {
    /// From each count's number of n-grams and their held-out count. A class without any is pooled
    /// with the next that has some, or at the end with the one before.
    pub(in crate::lm::train) fn pool(by_count: &BTreeMap<u64, (f64, f64)>) -> Self {
        let mut pools: Vec<(u64, f64, f64)> = Vec::new();
        for (&count, &(size, held_out)) in by_count.iter().filter(|(_, (size, _))| *size > 0.0) {
            match pools.last_mut() {
                Some(open) if open.2 == 0.0 => *open = (open.0, open.1 + size, held_out),
                _ => pools.push((count, size, held_out)),
            }
        }
        if let [.., before, (_, size, 0.0)] = &mut pools[..] {
            before.1 += *size;
            pools.pop();
        }
        let total: f64 = pools.iter().map(|pool| pool.2).sum();
        let estimated =
            |(count, size, held_out)| (count, estimate::held_out(held_out, size, total));
        // With no held-out n-gram at all, every count is worth the same.
        let classes =
            if total > 0.0 { pools.into_iter().map(estimated).collect() } else { vec![(0, 1.0)] };
        let searched = Self { classes, small: Vec::new() };
        Self { small: (0..SMALL).map(|count| searched.of(count)).collect(), ..searched }
    }

    /// A count that tuning did not meet takes the nearest class below it. Tuning knows counts only
    /// as `f32`.
    fn of(&self, count: u64) -> f64 {
        let after = || self.classes.partition_point(|class| class.0 <= count as f32 as u64);
        let search = || self.classes[after().max(1) - 1].1;
        self.small.get(count as usize).copied().unwrap_or_else(search)
    }
}

pub(super) struct HeldOut {
    pub(super) classes: Classes,
    pub(super) outcomes: f64,
}

impl HeldOut {
    fn unseen_weight(&self, context: &Context) -> f64 {
        (self.outcomes - context.types).max(0.0) * self.classes.small[0]
    }
}

impl Formula for HeldOut {
    fn weight(&self, count: u64) -> f64 {
        self.classes.of(count)
    }

    fn own(&self, weight: f64, context: &Context) -> f64 {
        weight / (context.weight + self.unseen_weight(context))
    }

    fn unseen(&self, context: &Context) -> f64 {
        self.own(self.unseen_weight(context), context)
    }

    fn spare(&self) -> Spare {
        Spare::Even
    }
}
