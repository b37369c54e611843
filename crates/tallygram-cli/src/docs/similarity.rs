use clap::Args;
use tallygram::docs::Vectors;
use tallygram::plot::HeatMap;
use tallygram::{Error, Result};

use super::args::{CollectionArgs, described};
use super::rows::{Rows, Value};
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

const MOST_DOCUMENTS: usize = 2000;

/// Show the cosine of every two of a few documents
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs similarity essays/ --plot essays.svg")]
pub struct Similarity {
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Similarity {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.collection.open()?;
        let plot = self.plot.create(self.collection.paths(&input))?;
        let mut pairs = Rows::create("-".as_ref(), self.collection.paths(&input), session)?;
        let (settings, runtime) = (self.collection.settings(session)?, session.runtime());
        let vectors = Vectors::of(self.collection.reading.documents(&input), &settings, &runtime)?;
        let (records, size) = (vectors.records(), vectors.records().len());
        session.note_skipped(records.skipped());
        if size > MOST_DOCUMENTS {
            let reason = format!(
                "{size} documents are more than the {MOST_DOCUMENTS} of a table. \
                 `docs dedup --pairs` lists the similar ones among any number"
            );
            return Err(Error::option("input", reason));
        }
        let mut cosines = vec![0.0; size * size];
        vectors.cosines(0..size, 0..size, &mut cosines, &runtime)?;
        let shown = Vec::from_iter((0..size).filter(|&row| records.is_document(row)));
        let names = Vec::from_iter(shown.iter().map(|&row| records.id(row).to_string()));
        let of_row =
            |row: usize| shown.iter().map(move |other| row * size + other).map(|at| cosines[at]);
        plot.draw(|| {
            HeatMap {
                title: format!("Similarity under {}", settings.weighting),
                row_axis: "document".into(),
                column_axis: "document".into(),
                value_axis: "cosine".into(),
                rows: names.clone(),
                columns: names.clone(),
                values: shown.iter().flat_map(|&row| of_row(row)).collect(),
            }
            .draw()
        })?;
        if session.wants_json() {
            pairs.start(&["left", "right", "similarity"])?;
            for (at, &row) in shown.iter().enumerate() {
                for (&other, cosine) in shown.iter().zip(of_row(row)).skip(at + 1) {
                    let [left, right] = [row, other].map(|row| Value::Id(records.id(row)));
                    pairs.push([left, right, Value::Number(cosine)])?;
                }
            }
            pairs.finish(session)?;
        } else {
            let lines = shown.iter().zip(&names).map(|(&row, name)| {
                Vec::from_iter([Cell::Text(name)].into_iter().chain(of_row(row).map(Cell::Number)))
            });
            let headings = [""].into_iter().chain(names.iter().map(String::as_str));
            Listing::new(headings, lines).print(session)?;
        }
        session.note(described(records, "document"));
        Ok(())
    }
}
