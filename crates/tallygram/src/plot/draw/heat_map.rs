//! A grid of values as shades.

use std::sync::Arc;

use kuva::plot::{ColorMap, Heatmap};
use kuva::render::plots::Plot;
use kuva::render::render::{TextAnchor, render_multiple};

use super::Figure;
use super::style::{self, LABEL_SIZE, LONG, SHADES, SHORT, legible, tick_label};
use crate::plot::HeatMap;
use crate::{Error, Result};

impl HeatMap {
    /// Lays the heat map out.
    pub fn draw(&self) -> Result<Figure> {
        let (height, width) = (self.rows.len(), self.columns.len());
        let fits = |side| (1..=Self::MAX_SIDE).contains(&side);
        if !fits(height) || !fits(width) || self.values.len() != height * width {
            let (values, most) = (self.values.len(), Self::MAX_SIDE);
            let reason = format!(
                "{values} values in {height} rows and {width} columns make no heat map. \
                 It takes 1 to {most} of each, and a value for every pair"
            );
            return Err(Error::option("plot", reason));
        }
        // kuva counts rows from the bottom.
        let shaded =
            |row: &[f64]| Vec::from_iter(row.iter().map(|&v| if v.is_finite() { v } else { 0.0 }));
        let data = Vec::from_iter(self.values.chunks(width).rev().map(shaded));
        let (least, most) = (data.iter().flatten())
            .fold((f64::MAX, f64::MIN), |(least, most), &v| (least.min(v), most.max(v)));
        let map = Heatmap::new()
            .with_color_map(shades_from_zero(least, most))
            .with_data(data)
            .with_cell_size(1.0);
        let rows = Vec::from_iter(self.rows.iter().rev().map(|name| legible(name, SHORT)));
        let columns = Vec::from_iter(self.columns.iter().map(|name| legible(name, SHORT)));

        let longest =
            |names: &[String]| names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let room = |names: &[String]| 8.0 * longest(names) as f64;
        let side = |cells: usize| (360.0 / cells as f64).max(19.0);
        let is_crowded = room(&columns) > side(width);
        let plots = vec![Plot::Heatmap(map)];
        let mut layout = style::layout(&plots, &self.title, &self.column_axis, &self.row_axis)
            .with_width(side(width) * width as f64 + room(&rows) + 200.0)
            .with_height(
                side(height) * height as f64
                    + 110.0
                    + if is_crowded { room(&columns) } else { 0.0 },
            )
            .with_show_grid(false)
            .with_x_categories(columns)
            .with_y_categories(rows);
        if is_crowded {
            layout = layout.with_x_tick_rotate(-60.0);
        }
        let mut scene = render_multiple(plots, layout);
        // kuva gives a heat map's colour bar no label.
        scene.width += 20.0;
        let (at, mut label) =
            ((scene.width - 18.0, scene.height / 2.0), legible(&self.value_axis, LONG));
        // Nor any ticks, if there is one value.
        if least == most {
            label += &format!(": {} in every cell", tick_label(most, most.abs() / 100.0));
        }
        scene.add(style::text(at, label, LABEL_SIZE, TextAnchor::Middle, Some(-90.0)));
        Ok(Figure::new(scene))
    }
}

/// kuva spreads its shades from the least value up, which would set 0.49 and 0.51 worlds apart.
fn shades_from_zero(least: f64, most: f64) -> ColorMap {
    let start = if least > 0.0 { least / most } else { 0.0 };
    ColorMap::Custom(Arc::new(move |part| SHADES.map(start + part * (1.0 - start))))
}
