//! The cosine of every two of a few documents.

use super::{Documents, Records, Settings, Vectors, Weighting};
use crate::plot::{Figure, HeatMap};
use crate::records::{Cell, Column, Kind, Listing, RowFormat, Style};
use crate::store::printable;
use crate::{Error, Result, Runtime, Setting, message};

const MOST_DOCUMENTS: usize = 2000;

/// The cosine of every two of up to 2,000 documents.
pub struct Similarities {
    records: Records,
    weighting: Weighting,
    /// The rows that are documents.
    rows: Vec<usize>,
    cosines: Vec<f64>,
}

impl Similarities {
    /// Reads and compares the documents.
    pub fn among(documents: Documents, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        let vectors = Vectors::of(documents, settings, runtime)?;
        let size = vectors.records.len();
        if size > MOST_DOCUMENTS {
            let reason = message!(
                "{size} documents are more than the {MOST_DOCUMENTS} of a table. \
                 `dedup` with {} lists the similar ones among any number",
                Setting::on("pairs")
            );
            return Err(Error::option("input", reason));
        }
        let mut cosines = vec![0.0; size * size];
        vectors.cosines(0..size, 0..size, &mut cosines, runtime)?;
        let rows = Vec::from_iter((0..size).filter(|&row| vectors.records.is_document(row)));
        Ok(Self { records: vectors.records, weighting: settings.weighting, rows, cosines })
    }

    /// The rows.
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// A row's cosine with each document.
    pub fn of_row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.rows.iter().map(move |other| self.cosines[row * self.records.len() + other])
    }

    fn names(&self) -> Vec<String> {
        self.rows.iter().map(|&row| self.records.id(row).to_string()).collect()
    }

    /// A heat map of up to 200 documents.
    pub fn plot(&self) -> Result<Figure> {
        let map = HeatMap {
            title: format!("Similarity under {}", self.weighting),
            row_axis: "document".into(),
            column_axis: "document".into(),
            value_axis: "cosine".into(),
            rows: self.names(),
            columns: self.names(),
            values: self.rows.iter().flat_map(|&row| self.of_row(row)).collect(),
        };
        map.draw()
    }

    /// A matrix where people will read it, and for JSON and Parquet a row for each pair.
    pub fn listing(&self, format: RowFormat) -> Listing<'_> {
        match format {
            RowFormat::JsonLines | RowFormat::Columnar => self.pairs().rows_each(self.rows.len()),
            _ => self.matrix(format == RowFormat::Text),
        }
    }

    fn pairs(&self) -> Listing<'_> {
        let records = &self.records;
        Listing::new(records.pair_columns(["left", "right"]), self.rows.len(), |at, rows| {
            let left = self.rows[at];
            for (&right, similarity) in self.rows.iter().zip(self.of_row(left)).skip(at + 1) {
                rows.push(records.pair_cells(super::Pair { left, right, similarity }));
            }
        })
    }

    fn matrix(&self, is_plain: bool) -> Listing<'_> {
        let names = self.names();
        let width = names.iter().map(|name| printable(name).chars().count()).max().unwrap_or(0);
        // A heading gives its column's width.
        let (corner, least) =
            if is_plain { (" ".repeat(width), "0.000000".len()) } else { ("id".into(), 0) };
        let columns =
            names.iter().map(|name| Column::labelled(format!("{name:>least$}"), Kind::Number));
        let columns =
            Vec::from_iter([Column::labelled(corner, Kind::Text)].into_iter().chain(columns));
        let listing = Listing::new(columns, self.rows.len(), move |at, rows| {
            let cosines = self.of_row(self.rows[at]).map(|cosine| Cell::Rounded(cosine, 6));
            let padded = format!("{:width$}", printable(&names[at]));
            let id =
                if is_plain { Cell::Text(&padded) } else { self.records.id(self.rows[at]).cell() };
            rows.push([id].into_iter().chain(cosines));
        });
        listing.styled(Style::Fixed(0))
    }
}
