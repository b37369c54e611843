use std::path::PathBuf;

use clap::Args;
use tallygram::docs::Vectors;
use tallygram::plot::HeatMap;
use tallygram::{Error, Result};
use unicode_width::UnicodeWidthStr;

use super::args::{CollectionArgs, described};
use super::rows::{Rows, Value};
use crate::listing::printable;
use crate::plot_args::PlotArgs;
use crate::session::Session;

const MOST_DOCUMENTS: usize = 2000;

/// Show the cosine of every two of a few documents
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs similarity essays/ --plot essays.svg")]
pub struct Similarity {
    /// Write to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl or text
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Similarity {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.collection.open()?;
        let plot = self.plot.create(self.collection.paths(&input))?;
        let mut rows = Rows::create(&self.output, self.collection.paths(&input), session)?
            .marked_like([&input]);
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
        if rows.is_json() {
            rows.start(&["left", "right", "similarity"])?;
            for (at, &row) in shown.iter().enumerate() {
                for (&other, cosine) in shown.iter().zip(of_row(row)).skip(at + 1) {
                    let [left, right] = [row, other].map(|row| Value::Id(records.id(row)));
                    rows.push([left, right, Value::Number(cosine)])?;
                }
            }
        } else if rows.is_plain() {
            push_grid(&mut rows, &names, shown.iter().map(|&row| of_row(row)))?;
        } else {
            rows.start(&Vec::from_iter(
                ["id"].into_iter().chain(names.iter().map(String::as_str)),
            ))?;
            for &row in &shown {
                let id = Value::Id(records.id(row));
                rows.push([id].into_iter().chain(of_row(row).map(Value::Number)))?;
            }
        }
        rows.finish(session)?;
        session.note(described(records, "document"));
        Ok(())
    }
}

/// In aligned columns. There can be millions of cosines, so none is formatted in the usual way.
fn push_grid(
    rows: &mut Rows,
    names: &[String],
    cosines: impl Iterator<Item: Iterator<Item = f64>>,
) -> Result<()> {
    const WIDTH: usize = "0.000000".len();
    let names = Vec::from_iter(names.iter().map(|name| printable(name)));
    let widest = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let spaces = |wanted: usize, taken: usize| " ".repeat(wanted.saturating_sub(taken));
    let gaps = Vec::from_iter(names.iter().map(|name| spaces(name.width(), WIDTH) + "  "));
    let mut line = spaces(widest, 0);
    names.iter().for_each(|name| line.extend(["  ", &spaces(WIDTH, name.width()), name]));
    rows.push_line(&line)?;
    for (name, cosines) in names.iter().zip(cosines) {
        line.clear();
        line.extend([name, &*spaces(widest, name.width())]);
        for (gap, cosine) in gaps.iter().zip(cosines) {
            // The first digit only keeps the zeros after it.
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(10_000_000 + (cosine * 1e6 + 0.5) as u32);
            line.extend(match cosine {
                0.0 => [gap, "       0", "", ""],
                _ => [gap, &digits[1..2], ".", &digits[2..]],
            });
        }
        rows.push_line(&line)?;
    }
    Ok(())
}
