//! Plots.

use std::path::PathBuf;

use pyo3::prelude::*;
use tallygram::plot::{self, ImageFormat};
use tallygram::store::Output;

use crate::error::OrRaise;

/// A plot. It shows itself in a notebook.
///
/// >>> figure = tg.Dirichlet([2, 3, 4]).plot()
/// >>> figure.save("prior.png")
/// >>> figure.to_svg().startswith("<svg")
/// True
#[pyclass(frozen, module = "tallygram")]
pub struct Figure(plot::Figure);

impl Figure {
    pub fn draw(
        py: Python,
        draw: impl FnOnce() -> tallygram::Result<plot::Figure> + Send,
    ) -> PyResult<Self> {
        py.detach(draw).or_raise().map(Self)
    }
}

#[pymethods]
impl Figure {
    /// As an SVG document.
    fn to_svg(&self) -> String {
        self.0.to_svg()
    }

    /// As the bytes of a PNG file, whose font lacks Chinese, Japanese and Korean.
    fn to_png(&self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.to_png()).or_raise()
    }

    /// Writes it to a file whose name ends in `.svg` or `.png`.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let format = ImageFormat::of_path(&path).or_raise()?;
        py.detach(|| self.0.save(Output::create(&path, [])?, format)).or_raise()
    }

    fn _repr_svg_(&self) -> String {
        self.to_svg()
    }
}
