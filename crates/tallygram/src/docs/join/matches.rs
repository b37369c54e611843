//! The best matches of one collection in another.

use super::finder::{Finder, Probe};
use super::groups::Goal;
use super::{Join, Pair, check_threshold};
use crate::docs::search::{Postings, Ranker};
use crate::docs::{Columns, Hit};
use crate::records::{Cell, Column, Listing, Style};
use crate::{Result, Runtime, Unit};

/// Below this, a threshold rules little out, and a search for the best is faster.
const THRESHOLD_PAYS_FROM: f64 = 0.65;
const TASK: usize = 64;

enum Method<'a> {
    Threshold(Box<Finder<'a>>),
    Best(Postings),
}

#[derive(Default)]
struct Buffers {
    probe: Probe,
    ranker: Ranker,
    weights: Vec<(u32, f64)>,
    groups: Vec<Hit>,
    hits: Vec<Hit>,
}

impl Join {
    /// For each left row in turn, its `top` most similar right rows, best first. They must reach
    /// the threshold, and be above 0.
    pub fn matches(&self, top: usize, threshold: f64, runtime: &Runtime) -> Result<Vec<Pair>> {
        check_threshold(threshold, true)?;
        let (space, lefts, rights) = (&self.space, self.left().len(), self.right().len());
        let is_first = |row| self.copies.is_first(row);
        let method = if threshold >= THRESHOLD_PAYS_FROM {
            // One collection that is matched with itself has no other side.
            let first_left = Some(rights).filter(|&rights| rights < space.len());
            let rows = (0..space.len()).filter(|&row| row >= rights || is_first(row));
            let mut index = Finder::new(Goal { space, threshold, first_left }, rows, runtime)?;
            (0..rights).filter(|&row| is_first(row)).for_each(|row| index.push(row));
            Method::Threshold(Box::new(index))
        } else {
            Method::Best(Postings::of(space, rights, is_first, runtime)?)
        };
        runtime.start("Matching", Some(lefts as u64), Unit::Items("documents"));
        let work = |buffers: &mut Buffers, first: usize, pairs: &mut Vec<Pair>| {
            let Buffers { probe, ranker, weights, groups, hits } = buffers;
            let task = first..lefts.min(first + TASK);
            runtime.advance(task.len() as u64);
            for left in task {
                let row = space.len() - lefts + left;
                match &method {
                    Method::Threshold(index) => {
                        let row = if row < rights { self.copies.first(row) } else { row };
                        index.find(row, rights, probe, groups);
                    }
                    Method::Best(postings) => {
                        weights.clear();
                        weights.extend(space.weights(row));
                        *groups = ranker.best(space, postings, weights, top, threshold);
                    }
                }
                groups.extend(self.same_text(row, rights));
                groups.sort_unstable();
                for group in groups.drain(..).take(top) {
                    let rows = self.copies.group(group.document, rights).take(top);
                    hits.extend(rows.map(|document| Hit { document, ..group }));
                }
                hits.sort_unstable();
                // Of names that fold to the same, the one that needs no folding is the best.
                if let (Some(&Some(twin)), Some(&best)) = (self.twins.get(left), hits.first()) {
                    hits.retain(|hit| hit.document != twin as usize);
                    hits.insert(0, Hit { document: twin as usize, ..best });
                }
                let pair = |hit: Hit| Pair { left, right: hit.document, similarity: hit.score };
                pairs.extend(hits.drain(..).take(top).map(pair));
            }
            Ok(())
        };
        let mut all = Vec::new();
        runtime.for_each((0..lefts).step_by(TASK), work, |pairs| {
            all.append(pairs);
            Ok(())
        })?;
        Ok(all)
    }

    /// A left row's own among some [matches](Self::matches). `with_unmatched`, a document that has
    /// none has one `None`.
    pub fn of_left<'a>(
        &self,
        row: usize,
        matches: &'a [Pair],
        with_unmatched: bool,
    ) -> impl Iterator<Item = Option<&'a Pair>> {
        let later = &matches[matches.partition_point(|pair| pair.left < row)..];
        let own = later.iter().take_while(move |pair| pair.left == row);
        let is_unmatched = own.clone().next().is_none() && self.left().is_document(row);
        own.map(Some).chain((with_unmatched && is_unmatched).then_some(None))
    }

    /// Rows of `left`, `right` and `similarity` for some [matches](Self::matches), and then each
    /// side's [own fields](crate::docs::Documents::with_fields) as `left_NAME` and `right_NAME`.
    pub fn listing<'a>(
        &'a self,
        matches: &'a [Pair],
        with_unmatched: bool,
        runtime: &Runtime,
    ) -> Result<Listing<'a>> {
        let (left, right) = (self.left(), self.right());
        let (lefts, rights) = (Columns::of(left, runtime)?, Columns::of(right, runtime)?);
        let mut columns =
            vec![left.id_column("left"), right.id_column("right"), Column::number("similarity")];
        columns.extend(lefts.prefixed("left").chain(rights.prefixed("right")));
        columns.extend(left.place_columns("left_id").chain(right.place_columns("right_id")));
        let listing = Listing::new(columns, left.len(), move |row, rows| {
            for pair in self.of_left(row, matches, with_unmatched) {
                let other = pair.map(|pair| pair.right);
                let found =
                    |pair: &Pair| [right.id(pair.right).cell(), Cell::Number(pair.similarity)];
                let ids =
                    [left.id(row).cell()].into_iter().chain(pair.map_or([Cell::Null; 2], found));
                let fields = lefts.cells(Some(row)).chain(rights.cells(other));
                let places = left.place_cells(Some(row)).chain(right.place_cells(other));
                rows.push(
                    ids.chain(fields.map(|json| json.map_or(Cell::Null, Cell::Json))).chain(places),
                );
            }
        });
        Ok(listing.styled(Style::Tabs).rows_each(matches.len().div_ceil(left.len().max(1))))
    }
}
