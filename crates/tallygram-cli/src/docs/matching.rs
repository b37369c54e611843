use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Join, Settings};
use tallygram::input::{Compression, Encoding, Format, Input, InputOptions};
use tallygram::internal::docs::{RIGHT_SETTINGS, check_threshold};
use tallygram::internal::figures::grouped;

use super::args::{ReadingArgs, VectorArgs};
use crate::args::{parse, parse_format};
use crate::session::{RowArgs, Session};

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
    #[command(flatten)]
    rows: RowArgs,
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
    /// The right table's --encoding, if that differs
    #[arg(long, value_name = "NAME", value_parser = parse::<Encoding>)]
    right_encoding: Option<Encoding>,
    /// The right table's --format, if that differs
    #[arg(long, value_name = "FORMAT", value_parser = parse_format)]
    right_format: Option<(Format, Option<Compression>)>,
    /// The right table's --sheet, if that differs
    #[arg(long, value_name = "NAME")]
    right_sheet: Option<String>,
    /// The right table has no header
    #[arg(long)]
    right_no_header: bool,
    /// The right table has a header, in spite of --no-header
    #[arg(long, conflicts_with = "right_no_header")]
    right_header: bool,
}

impl Match {
    pub fn run(self, session: &Session) -> Result<()> {
        check_threshold(self.min_similarity, true)?;
        let (left, options) =
            (self.reading.input.open([&self.left])?, self.reading.input.options());
        let options = InputOptions {
            field: self.right_field.unwrap_or(options.field),
            encoding: self.right_encoding.unwrap_or(options.encoding),
            format: self.right_format.map(|(format, _)| format).or(options.format),
            compression: self.right_format.map_or(options.compression, |(_, it)| it),
            sheet: self.right_sheet.or(options.sheet),
            header: self.right_header || (options.header && !self.right_no_header),
            settings: RIGHT_SETTINGS,
            ..options
        };
        let right = Input::files([&self.right], options)?;
        self.vectors.protect(&[&left, &right], session)?;
        let rows = self.rows.open(session)?;
        let settings = self.vectors.over(Settings::for_names(), &self.reading, session)?;
        let runtime = session.runtime_for(rows.output());
        let right_id = self.right_id_field.as_deref().or(self.reading.id_field.as_deref());
        let join = Join::between(
            self.reading.documents(&left).with_fields(),
            self.reading.documents(&right).id_field(right_id).with_fields(),
            &settings,
            &runtime,
        )?;
        let matches = join.matches(self.top.get(), self.min_similarity, &runtime)?;
        session.list(&join.listing(&matches, self.unmatched, &runtime)?, rows)?;
        let matched = grouped(matches.chunk_by(|a, b| a.left == b.left).count() as u64);
        let [left, right] = [join.left(), join.right()].map(|side| side.described());
        session.note(format!("left: {left}; right: {right}; matched: {matched} of the left"));
        Ok(())
    }
}
