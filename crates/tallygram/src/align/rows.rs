//! Links as rows: a line of `0-0 1-2` for each pair, or fields in any other format.

use super::{Aligner, Alignments, Decoding, Link, Links, PairFiles};
use crate::records::{Batch, Cell, Column, Kind, Listing, RowFormat, RowWriter, Style};
use crate::{Result, Runtime};

/// A row of links is as much work as so many plain ones.
const ROW_WEIGHT: usize = 8;

impl Links {
    /// A row for each pair, with its `links`.
    pub fn listing(&self) -> Listing<'_> {
        listing(self.len(), false, |pair, rows| push_row(self.get(pair), None, rows))
    }
}

impl Alignments {
    /// A row for each pair, with its `links`. If there are scores, formats other than plain text
    /// also get the links' `probabilities` and the pair's `score`.
    pub fn listing(&self) -> Listing<'_> {
        listing(self.links.len(), !self.scores.is_empty(), |pair, rows| self.push_row(pair, rows))
    }

    fn push_row(&self, pair: usize, rows: &mut Batch) {
        push_row(self.links.get(pair), self.scores.get(pair).copied(), rows);
    }
}

impl Aligner {
    /// Writes the rows of [`Alignments::listing`] for any amount of text, in constant memory, and
    /// answers a pipe line by line.
    pub fn align_files(
        &self,
        files: &PairFiles,
        decoding: &Decoding,
        mut rows: RowWriter,
        runtime: &Runtime,
    ) -> Result<()> {
        self.options.check(decoding)?;
        rows.start(&columns(decoding.scores), Style::Bare)?;
        // Reading is the one stage that is shown.
        let unseen = Runtime { progress: None, ..runtime.clone() };
        files.for_each_batch(&self.tokenizer, runtime, |pairs| {
            let aligned = self.align(pairs, decoding, &unseen)?;
            rows.extend(pairs.len(), ROW_WEIGHT, runtime, |pair, rows| aligned.push_row(pair, rows))
        })?;
        rows.finish()
    }
}

fn listing<'a>(
    pairs: usize,
    has_scores: bool,
    fill: impl Fn(usize, &mut Batch) + Send + Sync + 'a,
) -> Listing<'a> {
    Listing::new(columns(has_scores), pairs, fill).styled(Style::Bare).rows_each(ROW_WEIGHT)
}

fn columns(has_scores: bool) -> Vec<Column> {
    let scores = [
        Column::new("probabilities", Kind::List(&Kind::Number)).for_programs(),
        Column::number("score"),
    ];
    [Column::new("links", Kind::List(&Kind::List(&Kind::Count)))]
        .into_iter()
        .chain(scores.into_iter().filter(|_| has_scores))
        .collect()
}

fn push_row(links: &[Link], score: Option<f32>, rows: &mut Batch) {
    let rounded = |number: f32| f64::from((number * 1e4).round()) / 1e4;
    // Formats that have lists take them as JSON.
    let is_json =
        !matches!(rows.format(), RowFormat::Text | RowFormat::Separated(_) | RowFormat::Workbook);
    let positions = match is_json {
        true => list(links, true, |link, list| {
            list.push('[');
            push_link(link, ',', list);
            list.push(']');
        }),
        false => list(links, false, |link, list| push_link(link, '-', list)),
    };
    let cell = if is_json { Cell::Json } else { Cell::Text };
    let Some(score) = score else { return rows.push([cell(&positions)]) };
    let shares = list(links, is_json, |link, list| {
        list.push_str(zmij::Buffer::new().format(rounded(link.probability)));
    });
    rows.push([cell(&positions), cell(&shares), Cell::Number(rounded(score))]);
}

/// What `push` makes of each link: as a JSON array, or between spaces.
fn list(links: &[Link], is_json: bool, push: impl Fn(&Link, &mut String)) -> String {
    let mut list = String::with_capacity(8 * links.len() + 2);
    for link in links {
        if !list.is_empty() {
            list.push(if is_json { ',' } else { ' ' });
        }
        push(link, &mut list);
    }
    if is_json { format!("[{list}]") } else { list }
}

pub(super) fn push_link(link: &Link, joint: char, text: &mut String) {
    text.push_str(itoa::Buffer::new().format(link.source));
    text.push(joint);
    text.push_str(itoa::Buffer::new().format(link.target));
}
