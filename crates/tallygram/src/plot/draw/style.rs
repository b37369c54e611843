//! What all plots share, so that they look alike.

use kuva::plot::ColorMap;
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;
use kuva::render::render::{Primitive, TextAnchor};

pub(super) const FONT: &str = "DejaVu Sans, Verdana, Liberation Sans, Arial, sans-serif";
pub(super) const TITLE_SIZE: u32 = 16;
pub(super) const LABEL_SIZE: u32 = 14;
pub(super) const TICK_SIZE: u32 = 12;

/// From light to dark, so that it survives being printed in grey.
pub(super) const SHADES: ColorMap = ColorMap::YellowGreenBlue;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

/// The most characters of a title or of an axis's label.
pub(super) const LONG: usize = 90;
/// The most characters of a category's name.
pub(super) const SHORT: usize = 20;

pub(super) fn layout(plots: &[Plot], title: &str, x_label: &str, y_label: &str) -> Layout {
    Layout::auto_from_plots(plots)
        .with_title(legible(title, LONG))
        .with_title_wrap(60)
        .with_x_label(legible(x_label, LONG))
        .with_y_label(legible(y_label, LONG))
        .with_font_family(FONT)
        .with_title_size(TITLE_SIZE)
        .with_label_size(LABEL_SIZE)
        .with_tick_size(TICK_SIZE)
}

/// Cut to a length, with escapes for the characters that XML forbids or that show as nothing.
pub(super) fn legible(text: &str, length: usize) -> String {
    let mut shown = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == length => return shown + "…",
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => {
                shown.extend(character.escape_default());
            }
            _ => shown.push(character),
        }
    }
    shown
}

/// A number on a scale, with enough digits to tell it from one that is `step` away.
pub(super) fn tick_label(value: f64, step: f64) -> String {
    let magnitude = |x: f64| x.abs().log10().floor() as i32;
    if value.abs() < step * 1e-6 || value == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e7).contains(&value.abs()) && step < 1e6 {
        let decimals = magnitude(step).saturating_neg().clamp(0, 15) as usize;
        let label = format!("{value:.*}", decimals + 1);
        label.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        let decimals = magnitude(value).saturating_sub(magnitude(step)).clamp(0, 15) as usize;
        let rounded: f64 = format!("{value:.*e}", decimals + 1).parse().unwrap_or(value);
        format!("{rounded:e}")
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, at any power of ten, that reaches `rough`.
pub(super) fn round_step(rough: f64) -> f64 {
    let decade = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * decade);
    steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * decade)
}

/// A place in a drawing, from its top left.
pub(super) type Point = (f64, f64);

pub(super) fn between(from: Point, to: Point, part: f64) -> Point {
    (from.0 + part * (to.0 - from.0), from.1 + part * (to.1 - from.1))
}

/// Text whose middle is at the height of the point.
pub(super) fn text(
    (x, y): Point,
    content: String,
    size: u32,
    anchor: TextAnchor,
    rotate: Option<f64>,
) -> Primitive {
    let (sin, cos) = rotate.unwrap_or(0.0).to_radians().sin_cos();
    let drop = 0.35 * f64::from(size);
    let (x, y) = (x - drop * sin, y + drop * cos);
    Primitive::Text { x, y, content, size, anchor, rotate, bold: false, color: None }
}
