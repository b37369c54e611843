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

#[cfg_attr(not(feature = "plots"), path = "absent.rs")]
mod draw;
mod histogram;
mod kinds;

use std::path::Path;

pub use draw::Figure;
pub use histogram::Histogram;
pub use kinds::{Axis, CellGrid, CellLayer, CellMark, Chart, HeatMap, Mark, Series, Triangle};

use crate::store::Output;
use crate::{Error, Result};

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Vector graphics, whose text is set by the viewer, in any script.
    Svg,
    /// Pixels. The built-in font lacks Chinese, Japanese and Korean.
    Png,
}

impl ImageFormat {
    /// The format that a file's name says.
    pub fn of_path(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            Some(extension) if extension == "png" => Ok(Self::Png),
            _ => Err(Error::option("plot", format!("{} must end in .svg or .png", path.display()))),
        }
    }
}

impl Figure {
    /// Writes it, and finishes the output.
    pub fn save(&self, mut output: Output, format: ImageFormat) -> Result<()> {
        output.write(&match format {
            ImageFormat::Svg => self.to_svg().into_bytes(),
            ImageFormat::Png => self.to_png()?,
        })?;
        output.finish()
    }
}
