//! What can be drawn.

/// Several series against the same axes.
#[derive(Clone, Debug)]
pub struct Chart {
    /// Above the plot.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// Later ones are drawn on top. Two or more get a legend.
    pub series: Vec<Series>,
}

/// A scale and what it measures.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "plots"), allow(dead_code))]
pub struct Axis {
    pub(super) label: String,
    pub(super) is_log: bool,
    pub(super) least_step: f64,
    pub(super) range: Option<(f64, f64)>,
}

/// Points that belong together. Those that an axis has no place for, such as NaN, are left out.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Each as x and y.
    pub points: Vec<(f64, f64)>,
    /// How it is drawn.
    pub mark: Mark,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// A solid line.
    Line,
    /// A dashed line.
    Dashed,
    /// A dotted line.
    Dotted,
    /// A dot for each point.
    Points,
    /// A solid line, shaded down to zero.
    Area,
}

impl Series {
    /// Drawn as a solid line.
    pub fn line(name: impl Into<String>, points: Vec<(f64, f64)>) -> Self {
        Self::new(name, points, Mark::Line)
    }

    /// Drawn in the given way.
    pub fn new(name: impl Into<String>, points: Vec<(f64, f64)>, mark: Mark) -> Self {
        Self { name: name.into(), points, mark }
    }
}

impl Axis {
    /// Evenly spaced.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_log: false, least_step: 0.0, range: None }
    }

    /// Evenly spaced, with ticks on whole numbers only.
    pub fn whole(label: impl Into<String>) -> Self {
        Self { least_step: 1.0, ..Self::linear(label) }
    }

    /// Spaced by ratios.
    pub fn log(label: impl Into<String>) -> Self {
        Self { is_log: true, ..Self::linear(label) }
    }

    /// Between the given ends, instead of around the data.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }
}

/// A value for each pair of a row and a column.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// Above the plot.
    pub title: String,
    /// What the rows are.
    pub row_axis: String,
    /// What the columns are.
    pub column_axis: String,
    /// What the values are.
    pub value_axis: String,
    /// The rows' names, from the top down.
    pub rows: Vec<String>,
    /// The columns' names, from the left.
    pub columns: Vec<String>,
    /// Row after row. One that is not finite is shaded as 0.
    pub values: Vec<f64>,
}

impl HeatMap {
    /// The most rows, or columns, that a heat map has.
    pub const MAX_SIDE: usize = 200;
}

/// How a cell is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellMark {
    /// Filled lightly.
    LightShade,
    /// Filled strongly.
    DarkShade,
    /// With a black dot.
    Dot,
}

/// Named rows and columns, with marks where they cross.
#[derive(Clone, Debug)]
pub struct CellGrid {
    /// The rows' names, from the top down.
    pub rows: Vec<String>,
    /// The columns' names, from the left.
    pub columns: Vec<String>,
    /// Later ones are drawn on top, and two or more get a legend.
    pub layers: Vec<CellLayer>,
}

/// A name, a mark, and the row and column of each cell that has it.
pub type CellLayer = (String, CellMark, Vec<(usize, usize)>);

/// A function on the triangle of three shares.
pub struct Triangle<F> {
    /// Above the plot.
    pub title: String,
    /// What each share is.
    pub axes: [String; 3],
    /// What the function's values are.
    pub value_axis: String,
    /// The least of each share that is shown. Zeros give the whole triangle.
    pub least: [f64; 3],
    /// From three shares to a value of 0 or more.
    pub function: F,
}
