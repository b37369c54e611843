//! Cuts dashed curves into their dashes. kuva's PNG starts the pattern anew at every point, which
//! makes a smooth curve solid.

use kuva::render::render::Primitive;

use super::style::{Point, between};

/// A longer curve lies far outside its plot, and is left whole.
const MAX_LENGTH: f64 = 1e5;

/// The dashes of a dashed curve, or else the element itself.
pub(super) fn cut(element: Primitive) -> Vec<Primitive> {
    let (points, stroke, stroke_width, pattern) = match &element {
        Primitive::PolyLine { points, stroke, stroke_width, stroke_dasharray: Some(pattern) } => {
            (points.clone(), stroke, stroke_width, pattern)
        }
        // A legend's sample, which must look like its curve.
        Primitive::Line {
            x1,
            y1,
            x2,
            y2,
            stroke,
            stroke_width,
            stroke_dasharray: Some(pattern),
        } => (vec![(*x1, *y1), (*x2, *y2)], stroke, stroke_width, pattern),
        _ => return vec![element],
    };
    let pattern = Vec::from_iter(pattern.split(' ').filter_map(|length| length.parse().ok()));
    let length: f64 = points.array_windows().map(|&[from, to]| distance(from, to)).sum();
    let (&[dash, gap], true) = (&pattern[..], length < MAX_LENGTH) else { return vec![element] };
    let line = |points| Primitive::PolyLine {
        points,
        stroke: stroke.clone(),
        stroke_width: *stroke_width,
        stroke_dasharray: None,
    };
    dashes(&points, dash, gap).into_iter().map(line).collect()
}

/// Each is short enough to be straight.
fn dashes(points: &[Point], dash: f64, gap: f64) -> Vec<Vec<Point>> {
    let (mut ends, mut to_next_end) = (Vec::new(), 0.0);
    for &[from, to] in points.array_windows() {
        let length = distance(from, to);
        while to_next_end < length {
            ends.push(between(from, to, to_next_end / length));
            to_next_end += if ends.len() % 2 == 1 { dash } else { gap };
        }
        to_next_end -= length;
    }
    ends.extend(points.last());
    ends.chunks_exact(2).map(<[_]>::to_vec).collect()
}

fn distance(from: Point, to: Point) -> f64 {
    (to.0 - from.0).hypot(to.1 - from.1)
}
