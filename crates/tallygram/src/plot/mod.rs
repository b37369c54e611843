//! Plain series to SVG or PNG. Nothing here knows what the numbers mean.
//!
//! ```
//! use tallygram::plot::{Axis, Chart, Series};
//!
//! let chart = Chart {
//!     title: "Squares".into(),
//!     x: Axis::linear("n"),
//!     y: Axis::log("n²"),
//!     series: vec![Series::line("n²", vec![(1.0, 1.0), (2.0, 4.0), (3.0, 9.0)])],
//! };
//! assert!(chart.draw()?.to_svg().contains("Squares"));
//! # Ok::<(), tallygram::Error>(())
//! ```

mod cell_grid;
mod chart;
mod contour;
mod dashes;
mod figure;
mod heat_map;
mod histogram;
mod style;
mod triangle;

pub use cell_grid::{CellGrid, CellLayer, CellMark};
pub use chart::{Axis, Chart, Mark, Series};
pub use figure::{Figure, ImageFormat};
pub use heat_map::HeatMap;
pub use histogram::Histogram;
pub use triangle::Triangle;
