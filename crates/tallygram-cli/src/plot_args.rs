//! `--plot FILE`

use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::plot::{Figure, ImageFormat};
use tallygram::store::Output;

use crate::session::Session;

#[derive(Args)]
pub struct PlotArgs {
    /// Draw the result too, as an .svg or a .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// Where a plot goes, if one is wanted.
pub struct Plot(Option<(Output, ImageFormat)>);

impl PlotArgs {
    pub fn is_given(&self) -> bool {
        self.plot.is_some()
    }

    /// Opens the file before the work is done, so that a bad name is found at once.
    pub fn open(&self, session: &Session) -> Result<Plot> {
        let open = |path: &PathBuf| {
            let format = ImageFormat::of_path(path)?;
            Ok((session.outputs().create(path)?, format))
        };
        self.plot.as_ref().map(open).transpose().map(Plot)
    }
}

impl Plot {
    pub fn draw(self, figure: impl FnOnce() -> Result<Figure>) -> Result<()> {
        self.0.map_or(Ok(()), |(output, format)| figure()?.save(output, format))
    }
}
