//! The outlines of the regions of a triangle where a function reaches a level.

use std::collections::BTreeMap;

/// Steps along each side.
const STEPS: i32 = 180;

/// A point of the mesh, by its steps towards the first corner and towards the second.
type Node = (i32, i32);

/// A function's values on a mesh of small triangles. A point is its share of each corner.
pub(super) struct Mesh(Vec<Vec<f64>>);

impl Mesh {
    /// The function is asked for points just inside the sides, where it may be infinite.
    pub(super) fn new(function: impl Fn([f64; 3]) -> f64) -> Self {
        let inset = 0.25 / f64::from(STEPS);
        let value =
            |node| function(shares(node).map(|share| (share + inset) / (1.0 + 3.0 * inset)));
        Self((0..=STEPS).map(|i| (0..=STEPS - i).map(|j| value((i, j))).collect()).collect())
    }

    /// The highest finite value at least `margin` from the sides.
    pub(super) fn highest(&self, margin: f64) -> f64 {
        let nodes = (0..=STEPS).flat_map(|i| (0..=STEPS - i).map(move |j| (i, j)));
        let inner = nodes.filter(|&node| shares(node).iter().all(|&share| share >= margin));
        inner.filter_map(|node| self.value(node)).fold(0.0, f64::max)
    }

    fn value(&self, (i, j): Node) -> Option<f64> {
        let value = self.0.get(usize::try_from(i).ok()?)?.get(usize::try_from(j).ok()?)?;
        Some(*value).filter(|value| value.is_finite())
    }

    /// Closed loops, with those around holes running the other way.
    pub(super) fn outlines(&self, level: f64) -> Vec<Vec<[f64; 3]>> {
        let reaches = |node| self.value(node).is_some_and(|value| value >= level);
        // Within a small triangle, the outline runs from the side that leaves the region to the
        // side that enters it. A ring of triangles around the mesh closes every loop.
        let mut next = BTreeMap::new();
        for (i, j) in (-1..=STEPS).flat_map(|i| (-1..=STEPS - i).map(move |j| (i, j))) {
            for [a, b, c] in
                [[(i, j), (i + 1, j), (i, j + 1)], [(i + 1, j), (i + 1, j + 1), (i, j + 1)]]
            {
                let leaving = |sides: [(Node, Node); 3]| {
                    sides.into_iter().find(|&(from, to)| reaches(from) && !reaches(to))
                };
                next.extend(leaving([(a, b), (b, c), (c, a)]).zip(leaving([
                    (b, a),
                    (c, b),
                    (a, c),
                ])));
            }
        }
        let mut loops = Vec::new();
        while let Some((&first, _)) = next.first_key_value() {
            let sides = std::iter::successors(next.remove(&first), |side| next.remove(side));
            let mut points = Vec::from_iter(sides.map(|side| self.crossing(side, level)));
            points.dedup();
            loops.push(points);
        }
        loops
    }

    fn crossing(&self, (inside, outside): (Node, Node), level: f64) -> [f64; 3] {
        let values = self.value(inside).zip(self.value(outside));
        let part = values.map_or(0.0, |(high, low)| (high - level) / (high - low));
        let (from, to) = (shares(inside), shares(outside));
        std::array::from_fn(|corner| from[corner] + part * (to[corner] - from[corner]))
    }
}

fn shares((i, j): Node) -> [f64; 3] {
    [i, j, STEPS - i - j].map(|steps| f64::from(steps) / f64::from(STEPS))
}
