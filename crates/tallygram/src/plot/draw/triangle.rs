//! A function of three shares that sum to 1, as filled contours on their triangle.

use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

use super::Figure;
use super::contour::Mesh;
use super::style::{
    self, FONT, LABEL_SIZE, LONG, Point, SHADES, TICK_SIZE, TITLE_SIZE, between, legible,
    round_step, tick_label,
};
use crate::plot::Triangle;
use crate::{Error, Result};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 570.0;
/// Where each share is highest: the top, the left and the right.
const CORNERS: [Point; 3] = [(310.0, 70.0), (70.0, 485.7), (550.0, 485.7)];
/// The most shades.
const BANDS: f64 = 12.0;
const INK: &str = "#000000";

impl<F: Fn([f64; 3]) -> f64> Triangle<F> {
    /// Lays the triangle out.
    pub fn draw(&self) -> Result<Figure> {
        let span = 1.0 - self.least.iter().sum::<f64>();
        if !(1e-12..=1.0).contains(&span) {
            return Err(Error::option(
                "plot",
                format!("the least shares {:?} leave no triangle", self.least),
            ));
        }
        let mesh = Mesh::new(|at| (self.function)([0, 1, 2].map(|k| self.least[k] + span * at[k])));
        // A function that soars at the sides would leave one shade for all the rest.
        let (highest, inner) = (mesh.highest(0.0), mesh.highest(0.02));
        let top = highest.min(2.0 * inner).max(1e-300);
        let step = round_step(top / BANDS);
        let bands = (top / step).ceil().max(1.0) as usize;
        let shade = |band: usize| SHADES.map(band as f64 / (bands - 1).max(1) as f64);

        let mut canvas = Canvas(Scene::new(WIDTH, HEIGHT));
        canvas.0.font_family = Some(FONT.to_owned());
        canvas.shape(&[CORNERS.to_vec()], Some(shade(0)));
        for band in 1..bands {
            let outlines = mesh.outlines(band as f64 * step).into_iter();
            let outlines =
                Vec::from_iter(outlines.map(|points| points.into_iter().map(place).collect()));
            canvas.shape(&outlines, Some(shade(band)));
        }
        canvas.shape(&[CORNERS.to_vec()], None);
        (0..3).for_each(|axis| self.draw_axis(&mut canvas, axis, span));

        let (left, right, bottom) = (600.0, 618.0, CORNERS[1].1);
        let height = |band: usize| bottom - (bottom - CORNERS[0].1) * band as f64 / bands as f64;
        let bar = |low, high| [vec![(left, low), (right, low), (right, high), (left, high)]];
        for band in 0..=bands {
            let is_open = band == bands && highest > bands as f64 * step * (1.0 + 1e-9);
            let label =
                if is_open { "more".to_owned() } else { tick_label(band as f64 * step, step) };
            canvas.text((right + 6.0, height(band)), label, TICK_SIZE, TextAnchor::Start, None);
        }
        (0..bands)
            .for_each(|band| canvas.shape(&bar(height(band), height(bands)), Some(shade(band))));
        canvas.shape(&bar(bottom, height(bands)), None);
        let (label, middle) = (legible(&self.value_axis, LONG), (bottom + CORNERS[0].1) / 2.0);
        canvas.text((WIDTH - 30.0, middle), label, LABEL_SIZE, TextAnchor::Middle, Some(-90.0));
        canvas.text(
            (WIDTH / 2.0, 26.0),
            legible(&self.title, LONG),
            TITLE_SIZE,
            TextAnchor::Middle,
            None,
        );
        Ok(Figure::new(canvas.0))
    }

    /// A share is read on the side that runs to its corner from the one before. Each tick points
    /// along the line on which the share stays the same.
    fn draw_axis(&self, canvas: &mut Canvas, axis: usize, span: f64) {
        let (to, opposite, from) =
            (CORNERS[axis], CORNERS[(axis + 1) % 3], CORNERS[(axis + 2) % 3]);
        let outward = |at: Point, by: f64| {
            (at.0 + by * (from.0 - opposite.0), at.1 + by * (from.1 - opposite.1))
        };
        let (least, step) = (self.least[axis], round_step(span / 5.5));
        let first = (least / step).ceil();
        for value in (0..)
            .map(|tick| (first + f64::from(tick)) * step)
            .take_while(|&v| v <= least + span * 1.001)
        {
            let at = between(from, to, (value - least) / span);
            canvas.shape(&[vec![at, outward(at, 0.015)]], None);
            let (anchor, gap) = match axis {
                0 => (TextAnchor::Start, 0.022),
                1 => (TextAnchor::End, 0.026),
                _ => (TextAnchor::Middle, 0.042),
            };
            canvas.text(outward(at, gap), tick_label(value, step), TICK_SIZE, anchor, None);
        }
        let distance = if axis == 2 { 1.12 } else { 1.14 + 0.012 * -step.log10() };
        let at = between(opposite, between(from, to, 0.5), distance);
        let turn = [Some(60.0), Some(-60.0), None][axis];
        canvas.text(at, legible(&self.axes[axis], LONG / 2), LABEL_SIZE, TextAnchor::Middle, turn);
    }
}

fn place(shares: [f64; 3]) -> Point {
    let weighted = CORNERS.iter().zip(shares);
    weighted
        .fold((0.0, 0.0), |(x, y), (corner, share)| (x + share * corner.0, y + share * corner.1))
}

/// kuva's own triangle takes only points, so this one is put together from its shapes.
struct Canvas(Scene);

impl Canvas {
    /// Closed loops, filled with a colour or else outlined.
    fn shape(&mut self, loops: &[Vec<Point>], fill: Option<String>) {
        let Some(start) = loops.first().and_then(|points| points.first()) else { return };
        // kuva's PNG fills each loop by itself, holes too. So they become one, joined by bridges
        // of no width.
        let joined =
            loops.iter().flat_map(|points| points.iter().chain(points.first()).chain([start]));
        let points = Vec::from_iter(joined.map(|(x, y)| format!("{x:.1},{y:.1}")));
        self.0.add(Primitive::Path(Box::new(PathData {
            d: format!("M {} Z", points.join(" L ")),
            stroke: if fill.is_some() { "none" } else { INK }.into(),
            stroke_width: if fill.is_some() { 0.0 } else { 1.0 },
            fill: fill.map(Into::into),
            opacity: None,
            stroke_dasharray: None,
        })));
    }

    fn text(
        &mut self,
        at: Point,
        content: String,
        size: u32,
        anchor: TextAnchor,
        turn: Option<f64>,
    ) {
        self.0.add(style::text(at, content, size, anchor, turn));
    }
}
