//! Tables for people to read: as text at a prompt, and as HTML in a notebook.

/// The most rows, and the most columns, that are shown of something that may be huge.
pub const SHOWN: usize = 30;

pub struct Table {
    pub caption: String,
    /// The headings, and then each row. The first cell of a row is its label.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn to_text(&self) -> String {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let widths = Vec::from_iter((0..self.rows[0].len()).filter_map(width));
        let mut text = self.caption.clone();
        for row in &self.rows {
            text += &format!("\n{:1$}", row[0], widths[0]);
            text.extend(
                row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}")),
            );
        }
        text
    }

    pub fn to_html(&self) -> String {
        let mut html = format!("<table><caption>{}</caption>", escaped(&self.caption));
        for (number, row) in self.rows.iter().enumerate() {
            html += "<tr>";
            for (column, cell) in row.iter().enumerate() {
                let tag = if number == 0 || column == 0 { "th" } else { "td" };
                html += &format!("<{tag}>{}</{tag}>", escaped(cell));
            }
            html += "</tr>";
        }
        html + "</table>"
    }
}

/// A whole number as it is, and any other to about four digits.
pub fn cell(number: Option<f64>) -> String {
    match number {
        None => "-".to_owned(),
        Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => whole.to_string(),
        Some(plain) if (1e-3..1e6).contains(&plain.abs()) => format!("{plain:.4}"),
        Some(other) => format!("{other:.3e}"),
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
