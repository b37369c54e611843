use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Columns, Id, Join, Settings};
use tallygram::input::{Input, InputOptions};
use tallygram::internal::figures::counted;

use super::args::{ReadingArgs, VectorArgs, described};
use super::rows::{Rows, Value};
use crate::args::check_stdin_once;
use crate::session::Session;

/// Join two tables on similar text, such as names
#[derive(Args)]
#[command(after_help = "Example:\n  \
    tallygram docs match ours.csv theirs.csv --field name --min-similarity 0.6 -o joined.xlsx")]
pub struct Match {
    /// The records to find matches for
    left: PathBuf,
    /// The records to find them among
    right: PathBuf,
    /// How many matches for each left record
    #[arg(long, default_value = "1", value_name = "K")]
    top: NonZero<usize>,
    /// The least cosine of a match
    #[arg(long, default_value_t = 0.0, value_name = "X")]
    min_similarity: f64,
    /// List the left records that have no match too
    #[arg(long)]
    unmatched: bool,
    /// Write to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl or text
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    vectors: VectorArgs,
    #[command(flatten)]
    reading: ReadingArgs,
    /// The right table's --field, if that differs
    #[arg(long, value_name = "NAME")]
    right_field: Option<String>,
    /// The right table's --id-field, if that differs
    #[arg(long, value_name = "NAME")]
    right_id_field: Option<String>,
}

impl Match {
    pub fn run(self, session: &Session) -> Result<()> {
        Join::check_threshold(self.min_similarity, true)?;
        let (left, options) =
            (self.reading.input.open([&self.left])?, self.reading.input.options());
        let field = self.right_field.clone().unwrap_or(options.field);
        let right = Input::files([&self.right], InputOptions { field, ..options })?;
        let inputs = || left.paths().chain(right.paths()).chain(self.vectors.stop_words.as_deref());
        check_stdin_once(inputs())?;
        let mut rows = Rows::create(&self.output, inputs(), session)?.marked_like([&left, &right]);
        let settings = self.vectors.over(Settings::for_names(), &self.reading, session)?;
        let runtime = session.runtime_for(&rows.output);
        let right_id = self.right_id_field.as_deref().or(self.reading.id_field.as_deref());
        let join = Join::between(
            self.reading.documents(&left).with_fields(),
            self.reading.documents(&right).id_field(right_id).with_fields(),
            &settings,
            &runtime,
        )?;
        [join.left(), join.right()].iter().for_each(|side| session.note_skipped(side.skipped()));
        let pairs = join.matches(self.top.get(), self.min_similarity, &runtime)?;

        let (left, right) = (join.left(), join.right());
        let (mut lefts, mut rights) = (Columns::of(left), Columns::of(right));
        let mut others = Vec::from_iter(lefts.names().map(|name| format!("left_{name}")));
        others.extend(rights.names().map(|name| format!("right_{name}")));
        let headings = ["left", "right", "similarity"].into_iter();
        rows.start(&Vec::from_iter(headings.chain(others.iter().map(String::as_str))))?;
        let mut matches = pairs.chunk_by(|a, b| a.left == b.left).peekable();
        let (mut matched, width) = (0, rights.names().count());
        let cell = |json: Option<_>| json.map_or(Value::Missing, |json| Value::Id(Id::Json(json)));
        for row in 0..left.len() {
            let id = Value::Id(left.id(row));
            if let Some(pairs) = matches.next_if(|pairs| pairs[0].left == row) {
                matched += 1;
                for pair in pairs {
                    let ids = [id, Value::Id(right.id(pair.right)), Value::Number(pair.similarity)];
                    let cells = lefts.cells(row).chain(rights.cells(pair.right));
                    rows.push(ids.into_iter().chain(cells.map(cell)))?;
                }
            } else if self.unmatched && left.is_document(row) {
                let cells = lefts.cells(row).chain(std::iter::repeat_n(None, width));
                rows.push([id, Value::Missing, Value::Missing].into_iter().chain(cells.map(cell)))?;
            }
        }
        rows.finish(session)?;
        session.note(format!(
            "left: {}; right: {}; matched: {}",
            described(left, "record"),
            described(right, "record"),
            counted(matched, "left record"),
        ));
        Ok(())
    }
}
