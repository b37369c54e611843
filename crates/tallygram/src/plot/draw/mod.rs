//! Lays plots out and renders them, with the crate kuva.

mod cell_grid;
mod chart;
mod contour;
mod dashes;
mod heat_map;
mod style;
mod triangle;

use std::io;
use std::path::Path;

use kuva::RasterBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::render::{Primitive, Scene};

use crate::{Error, Result};

/// Pixels for each unit of a drawing: about 300 to the inch across a page.
const PNG_SCALE: f32 = 3.0;

/// A plot that has been laid out.
pub struct Figure(Scene);

impl Figure {
    fn new(mut scene: Scene) -> Self {
        for element in &mut scene.elements {
            match element {
                // kuva reads text between dollar signs as a formula. Escaping them only now keeps
                // the backslashes out of the layout's measurements.
                Primitive::Text { content, .. } => *content = content.replace('$', "\\$"),
                // kuva numbers clips by how many it has drawn. A name that follows from the shape
                // gives the same bytes every time, and is safe on a page with other plots.
                Primitive::ClipStart { x, y, width, height, id } => {
                    let name = format!("clip-{x:.0}-{y:.0}-{width:.0}-{height:.0}");
                    for definition in &mut scene.defs {
                        *definition =
                            definition.replace(&format!("\"{id}\""), &format!("\"{name}\""));
                    }
                    *id = name;
                }
                _ => {}
            }
        }
        scene.elements = scene.elements.into_iter().flat_map(dashes::cut).collect();
        Self(scene)
    }

    /// As an SVG document.
    pub fn to_svg(&self) -> String {
        SvgBackend.render_scene(&self.0)
    }

    /// As the bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let png = RasterBackend::new().with_scale(PNG_SCALE).render_scene(&self.0);
        png.map_err(|reason| Error::io("draw", Path::new("the plot"))(io::Error::other(reason)))
    }
}
