//! Makes one set of links of the two directions' (Och and Ney 2003; Koehn, Och and Marcu 2003).

use super::links::find;
use super::{Direction, Link, Links};
use crate::Result;
use crate::names::named;

/// A way to combine two directions' links. Each gives the same links as fast_align's `atools`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symmetrization {
    /// Those that both have.
    Intersect,
    /// Those that either has.
    Union,
    /// The intersection, grown by neighbouring links of the union that reach an unlinked token.
    GrowDiag,
    /// That, and then any link of the union that reaches an unlinked token.
    GrowDiagFinal,
    /// That, but only links between two unlinked tokens.
    #[default]
    GrowDiagFinalAnd,
}
named!(Symmetrization, "method", [
    Intersect: "intersect",
    Union: "union",
    GrowDiag: "grow-diag",
    GrowDiagFinal: "grow-diag-final",
    GrowDiagFinalAnd: "grow-diag-final-and",
]);

impl Symmetrization {
    /// Combines the links of each pair. Both have the source position first.
    pub fn apply(self, forward: &Links, reverse: &Links) -> Result<Links> {
        if forward.filled().max(reverse.filled()) > forward.len().min(reverse.len()) {
            return Err(forward.out_of_step(reverse.name(), reverse.len()));
        }
        let (mut combiner, mut combined) = (Combiner::default(), Links::default());
        for (forward, reverse) in forward.iter().zip(reverse.iter()) {
            combined.rows.push(combiner.combine(self, [forward, reverse]));
        }
        Ok(combined)
    }
}

/// Each direction's best links for one pair.
#[derive(Default)]
pub(super) struct BestLinks {
    pub(super) links: [Vec<Link>; 2],
    combiner: Combiner,
}

impl BestLinks {
    /// Makes them the next pair's links, combined if both directions are wanted.
    pub(super) fn move_to(&mut self, all: &mut Links, wanted: Direction, method: Symmetrization) {
        self.links.iter_mut().for_each(|links| links.sort_unstable_by_key(Link::cell));
        match wanted.given() {
            &[given] => all.rows.push(self.links[given].iter().copied()),
            _ => all.rows.push(self.combiner.combine(method, [&self.links[0], &self.links[1]])),
        }
        self.links.iter_mut().for_each(Vec::clear);
    }
}

#[derive(Default)]
struct Combiner {
    /// Each link that either direction has, in order, and whether it is chosen.
    union: Vec<(Link, bool)>,
    /// Whether each position of each side has a chosen link.
    is_linked: [Vec<bool>; 2],
}

impl Combiner {
    /// From each direction's sorted links. A link that both have gets the mean of its probabilities.
    fn combine(
        &mut self,
        method: Symmetrization,
        directions: [&[Link]; 2],
    ) -> impl Iterator<Item = Link> {
        self.union.clear();
        self.union.extend(directions.into_iter().flatten().map(|&link| (link, false)));
        self.union.sort_by_key(|(link, _)| link.cell());
        self.union.dedup_by(|(second, _), (first, is_shared)| {
            if first.cell() == second.cell() {
                (first.probability, *is_shared) =
                    (first.probability.midpoint(second.probability), true);
            }
            first.cell() == second.cell()
        });
        let ends = |link: &Link| usize::from(link.source.max(link.target)) + 1;
        let positions = self.union.iter().map(|(link, _)| ends(link)).max().unwrap_or(0);
        for is_linked in &mut self.is_linked {
            is_linked.clear();
            is_linked.resize(positions, false);
        }
        for at in 0..self.union.len() {
            if self.union[at].1 || method == Symmetrization::Union {
                self.choose(at);
            }
        }
        if method != Symmetrization::Intersect {
            while self.grow(1, |combiner, link| combiner.has_neighbour(link)) {}
        }
        let unlinked_ends = match method {
            Symmetrization::GrowDiagFinal => Some(1),
            Symmetrization::GrowDiagFinalAnd => Some(2),
            _ => None,
        };
        for (ends, links) in unlinked_ends.into_iter().cycle().zip(directions) {
            self.grow(ends, |_, link| find(links, link.cell()).is_some());
        }
        self.union.iter().filter(|(_, is_chosen)| *is_chosen).map(|(link, _)| *link)
    }

    /// Chooses in turn each link that qualifies and has so many unlinked ends. Says if any did.
    fn grow(&mut self, unlinked_ends: usize, qualifies: impl Fn(&Self, Link) -> bool) -> bool {
        let mut has_grown = false;
        for at in 0..self.union.len() {
            let link = self.union[at].0;
            let ends = self.is_linked.iter().zip([link.source, link.target]);
            let unlinked = ends.filter(|(is_linked, end)| !is_linked[usize::from(*end)]).count();
            if unlinked >= unlinked_ends && qualifies(self, link) {
                self.choose(at);
                has_grown = true;
            }
        }
        has_grown
    }

    fn choose(&mut self, at: usize) {
        let (link, is_chosen) = &mut self.union[at];
        *is_chosen = true;
        self.is_linked[0][usize::from(link.source)] = true;
        self.is_linked[1][usize::from(link.target)] = true;
    }

    fn has_neighbour(&self, Link { source, target, .. }: Link) -> bool {
        (source.saturating_sub(1)..=source.saturating_add(1)).any(|row| {
            let start = self
                .union
                .partition_point(|(link, _)| link.cell() < (row, target.saturating_sub(1)));
            (self.union[start..].iter())
                .take_while(|(link, _)| link.cell() <= (row, target.saturating_add(1)))
                .any(|(_, is_chosen)| *is_chosen)
        })
    }
}
