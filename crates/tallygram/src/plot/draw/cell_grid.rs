//! A grid in which some cells are marked.

use kuva::render::render::{Primitive, Scene, TextAnchor};

use super::Figure;
use super::style::{self, FONT, Point, SHORT, TICK_SIZE, legible};
use crate::plot::{CellGrid, CellMark, HeatMap};
use crate::{Error, Result};

const CELL: f64 = 20.0;
const MARGIN: f64 = 16.0;
/// About the width of a letter.
const LETTER: f64 = 7.5;
const LEGEND_ENTRY: f64 = 100.0;

impl CellGrid {
    /// Lays the grid out.
    pub fn draw(&self) -> Result<Figure> {
        let (rows, columns, most) = (self.rows.len(), self.columns.len(), HeatMap::MAX_SIDE);
        if rows.max(columns) > most {
            let reason = format!(
                "it would have {rows} rows and {columns} columns, and takes {most} of each"
            );
            return Err(Error::option("plot", reason));
        }
        let [row_names, column_names] = [&self.rows, &self.columns]
            .map(|names| Vec::from_iter(names.iter().map(|name| legible(name, SHORT))));
        let room = |names: &[String]| {
            let width = |name: &String| {
                name.chars().map(|c| if c < '\u{1100}' { 1 } else { 2 }).sum::<u32>()
            };
            MARGIN + LETTER * f64::from(names.iter().map(width).max().unwrap_or(0) + 1)
        };
        let (left, top) = (room(&row_names), room(&column_names));
        let corner =
            |row: usize, column: usize| (left + CELL * column as f64, top + CELL * row as f64);
        let (right, bottom) = corner(rows, columns);
        let legend = if self.layers.len() > 1 { &self.layers[..] } else { &[] };
        let mut scene = Scene::new(
            right.max(MARGIN + LEGEND_ENTRY * legend.len() as f64) + MARGIN,
            bottom + MARGIN + if legend.is_empty() { 0.0 } else { MARGIN + CELL },
        );
        scene.font_family = Some(FONT.to_owned());
        for (_, mark, cells) in &self.layers {
            cells.iter().for_each(|&(row, column)| scene.add(marked(corner(row, column), *mark)));
        }
        let across = (0..=rows).map(|row| (corner(row, 0), corner(row, columns)));
        for ((x1, y1), (x2, y2)) in
            across.chain((0..=columns).map(|column| (corner(0, column), corner(rows, column))))
        {
            let stroke = "#c8c8c8".into();
            scene.add(Primitive::Line {
                x1,
                y1,
                x2,
                y2,
                stroke,
                stroke_width: 1.0,
                stroke_dasharray: None,
            });
        }
        for (row, name) in row_names.into_iter().enumerate() {
            let at = (left - LETTER, corner(row, 0).1 + CELL / 2.0);
            scene.add(style::text(at, name, TICK_SIZE, TextAnchor::End, None));
        }
        for (column, name) in column_names.into_iter().enumerate() {
            let at = (corner(0, column).0 + CELL / 2.0, top - LETTER);
            scene.add(style::text(at, name, TICK_SIZE, TextAnchor::Start, Some(-90.0)));
        }
        for (index, (name, mark, _)) in legend.iter().enumerate() {
            let (x, y) = (MARGIN + LEGEND_ENTRY * index as f64, bottom + MARGIN);
            scene.add(marked((x, y), *mark));
            let at = (x + CELL + LETTER, y + CELL / 2.0);
            scene.add(style::text(at, legible(name, SHORT), TICK_SIZE, TextAnchor::Start, None));
        }
        Ok(Figure::new(scene))
    }
}

fn marked((x, y): Point, mark: CellMark) -> Primitive {
    let shade = |fill: &str| Primitive::Rect {
        x,
        y,
        width: CELL,
        height: CELL,
        fill: fill.into(),
        stroke: None,
        stroke_width: None,
        opacity: None,
    };
    match mark {
        CellMark::LightShade => shade("#d5ebf8"),
        CellMark::DarkShade => shade("#56b4e9"),
        CellMark::Dot => Primitive::Circle {
            cx: x + CELL / 2.0,
            cy: y + CELL / 2.0,
            r: CELL / 4.0,
            fill: "#000000".into(),
            fill_opacity: None,
            stroke: None,
            stroke_width: None,
        },
    }
}
