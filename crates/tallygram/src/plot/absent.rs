//! Stands in for `draw` in a build without the feature `plots`.

use super::{CellGrid, Chart, HeatMap, Triangle};
use crate::{Error, Result};

/// A plot that has been laid out, which this build cannot do.
pub enum Figure {}

impl Figure {
    /// As an SVG document.
    pub fn to_svg(&self) -> String {
        match *self {}
    }

    /// As the bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        match *self {}
    }
}

macro_rules! refuse_to_draw {
    ($($plot:ident $(<$function:ident>)?),+) => {$(
        impl$(<$function>)? $plot$(<$function>)? {
            /// Says that this build cannot.
            pub fn draw(&self) -> Result<Figure> {
                Err(Error::option("plot", "tallygram was built without its feature `plots`"))
            }
        }
    )+};
}

refuse_to_draw!(CellGrid, Chart, HeatMap, Triangle<F>);
