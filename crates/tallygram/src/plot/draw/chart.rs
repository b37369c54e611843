//! Lines and points on two axes.

use std::sync::Arc;

use kuva::plot::{LegendPosition, LinePlot, LineStyle, ScatterPlot};
use kuva::render::plots::Plot;
use kuva::render::render::render_multiple;
use kuva::{AxisLabelOverlap, TickFormat};

use super::Figure;
use super::style::{self, COLOURS, LONG, Point, between, legible, round_step, tick_label};
use crate::plot::{Axis, Chart, Mark, Series};
use crate::{Error, Result};

/// Values beyond this, or below its inverse on a log axis, cannot be placed.
const LARGEST: f64 = 1e150;

impl Axis {
    /// Where a value lies. A log axis is drawn as a linear one of exponents, since kuva's own
    /// has no ticks below 1e-10.
    fn place(&self, value: f64) -> Option<f64> {
        Some(if self.is_log { value.log10() } else { value }).filter(|place| place.abs() < LARGEST)
    }

    fn scale(&self, places: impl Iterator<Item = f64>) -> Scale {
        let given = self.range.and_then(|(low, high)| self.place(low).zip(self.place(high)));
        let given = given.filter(|(low, high)| low < high);
        let (mut low, mut high) = given.unwrap_or_else(|| {
            places.fold((LARGEST, -LARGEST), |(low, high), place| (low.min(place), high.max(place)))
        });
        let least = (low.abs().max(high.abs()) * 1e-9).max(LARGEST.recip());
        if high - low < least {
            let margin = if low == high { 0.5 * low.abs().max(1.0) } else { least };
            (low, high) = (low - margin, high + margin);
        } else if given.is_none() {
            let margin = 0.04 * (high - low);
            (low, high) = (low - margin, high + margin);
        }
        let step = round_step((high - low) / 7.0).max(self.least_step);
        if !self.is_log {
            return Scale {
                low,
                high,
                step,
                format: TickFormat::Custom(Arc::new(move |x| tick_label(x, step))),
            };
        }
        if high - low < 2.0 && given.is_none() {
            (low, high) = (low.min(low.round()), high.ceil());
        }
        let power = |exponent: f64| {
            let value = 10f64.powf(exponent.round());
            tick_label(value, value)
        };
        Scale { low, high, step: step.max(1.0), format: TickFormat::Custom(Arc::new(power)) }
    }
}

struct Scale {
    low: f64,
    high: f64,
    step: f64,
    format: TickFormat,
}

impl Scale {
    fn share(&self, place: f64) -> f64 {
        (place - self.low) / (self.high - self.low)
    }
}

impl Chart {
    /// Lays the chart out. It must have a point to show.
    pub fn draw(&self) -> Result<Figure> {
        let place = |&(x, y): &(f64, f64)| self.x.place(x).zip(self.y.place(y));
        let placed = |series: &Series| Vec::from_iter(series.points.iter().filter_map(place));
        let placed = Vec::from_iter(self.series.iter().map(placed));
        if placed.iter().all(Vec::is_empty) {
            return Err(Error::option("plot", "there are no points to draw"));
        }
        let x = self.x.scale(placed.iter().flatten().map(|point| point.0));
        let y = self.y.scale(placed.iter().flatten().map(|point| point.1));

        let legend = self.free_corner(&placed, &x, &y);
        let mut plots = Vec::new();
        for ((series, points), colour) in self.series.iter().zip(placed).zip(COLOURS.iter().cycle())
        {
            let name = (self.series.len() > 1).then(|| legible(&series.name, LONG));
            plots.extend((!points.is_empty()).then(|| plot(points, series.mark, colour, name)));
        }
        let layout = style::layout(&plots, &self.title, &self.x.label, &self.y.label)
            .with_width(720.0)
            .with_height(480.0)
            .with_legend_position(legend)
            .with_x_label_overlap(AxisLabelOverlap::Thin)
            .with_x_axis_min(x.low)
            .with_x_axis_max(x.high)
            .with_x_tick_step(x.step)
            .with_x_tick_format(x.format)
            .with_y_axis_min(y.low)
            .with_y_axis_max(y.high)
            .with_y_tick_step(y.step)
            .with_y_tick_format(y.format);
        Ok(Figure::new(render_multiple(plots, layout)))
    }

    /// Where the legend covers nothing: in a corner, or else below the plot.
    fn free_corner(&self, placed: &[Vec<Point>], x: &Scale, y: &Scale) -> LegendPosition {
        // As shares of the plot, and generous.
        let longest =
            self.series.iter().map(|series| series.name.chars().count()).max().unwrap_or(0);
        let (width, height) = (0.09 + 0.0105 * longest as f64, 0.06 + 0.05 * placed.len() as f64);
        let lines =
            placed.iter().zip(&self.series).filter(|(_, series)| series.mark != Mark::Points);
        let on_lines =
            lines.flat_map(|(points, _)| points.array_windows()).flat_map(|&[from, to]| {
                (1..16).map(move |step| between(from, to, f64::from(step) / 16.0))
            });
        let inked = placed
            .iter()
            .flatten()
            .copied()
            .chain(on_lines)
            .map(|at| (x.share(at.0), y.share(at.1)));
        let corners = [
            (LegendPosition::InsideTopRight, 1.0, 1.0),
            (LegendPosition::InsideTopLeft, 0.0, 1.0),
            (LegendPosition::InsideBottomRight, 1.0, 0.0),
            (LegendPosition::InsideBottomLeft, 0.0, 0.0),
        ];
        let is_free = |&(_, x, y): &(_, f64, f64)| {
            !inked.clone().any(|at| (at.0 - x).abs() < width && (at.1 - y).abs() < height)
        };
        corners
            .into_iter()
            .find(is_free)
            .map_or(LegendPosition::OutsideBottomCenter, |corner| corner.0)
    }
}

fn plot(points: Vec<(f64, f64)>, mark: Mark, colour: &str, legend_label: Option<String>) -> Plot {
    if mark == Mark::Points {
        let dots = ScatterPlot::new().with_data(points).with_color(colour).with_size(2.5);
        return Plot::Scatter(ScatterPlot { legend_label, ..dots });
    }
    let line = LinePlot::new().with_data(points).with_color(colour).with_stroke_width(2.0);
    let line = LinePlot { legend_label, ..line };
    Plot::Line(match mark {
        Mark::Dashed => line.with_line_style(LineStyle::Custom("5 5".into())),
        Mark::Dotted => line.with_line_style(LineStyle::Custom("1.5 4".into())),
        Mark::Area => line.with_fill(),
        _ => line,
    })
}
