use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::docs::{MatrixFormat, Vectors};
use tallygram::input::Compression;
use tallygram::store::Output;
use tallygram::{Error, Result};

use super::args::{CollectionArgs, report_on};
use crate::args::parse;
use crate::listing::printable;
use crate::session::Session;

/// Write documents as a sparse matrix: a row for each, and a column for each term
#[derive(Args)]
#[command(after_help = "Example:\n  \
    tallygram docs vectorize posts.jsonl -o posts.npz --ngrams 1-2 --min-df 2 --unit-length")]
pub struct Vectorize {
    /// The matrix: .npz for scipy, or .mtx for Matrix Market
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// npz or mtx [default: by the output's extension]
    #[arg(long, value_name = "FORMAT", value_parser = parse::<MatrixFormat>)]
    to: Option<MatrixFormat>,
    /// Scale each row to a length of 1, as scikit-learn does
    #[arg(long)]
    unit_length: bool,
    /// The columns' terms, one a line [default: the output's name plus .vocab]
    #[arg(long, value_name = "FILE")]
    vocabulary: Option<PathBuf>,
    /// The rows' ids, one a line [default: the output's name plus .ids]
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Vectorize {
    pub fn run(self, session: &Session) -> Result<()> {
        let unnamed = || Error::option("output", "end its name in .npz or .mtx, or pass --to");
        let format = self.to.or(MatrixFormat::of_path(&self.output)).ok_or_else(unnamed)?;
        if format == MatrixFormat::Npz && Compression::of_path(&self.output) != Compression::None {
            return Err(Error::option("output", "only .mtx is compressed"));
        }
        let input = self.collection.open()?;
        let create = |path: &Path| Output::create_compressed(path, self.collection.paths(&input));
        let mut matrix = create(&self.output)?;
        let beside = |given: &Option<PathBuf>, extension: &str| {
            let default =
                || matrix.file_path().map(|_| self.output.with_added_extension(extension));
            given.clone().or_else(default)
        };
        let lists = [beside(&self.vocabulary, "vocab"), beside(&self.ids, "ids")];
        crate::args::check_outputs_differ(lists.iter().flatten().chain([&self.output]))?;
        let [vocabulary, ids] = lists.map(|path| path.as_deref().map(create).transpose());
        let (mut vocabulary, mut ids) = (vocabulary?, ids?);
        vocabulary.iter().chain(&ids).for_each(|output| drop(session.runtime_for(output)));

        let (settings, runtime) =
            (self.collection.settings(session)?, session.runtime_for(&matrix));
        let make = if self.unit_length { Vectors::unit } else { Vectors::of };
        let vectors = make(self.collection.reading.documents(&input), &settings, &runtime)?;
        let records = vectors.records();
        session.note_skipped(records.skipped());
        let entries = vectors.write(&mut matrix, format, &runtime)?;
        if let Some(output) = &mut vocabulary {
            output.write(String::from_iter(vectors.terms().flat_map(|t| [t, "\n"])).as_bytes())?;
        }
        if let Some(output) = &mut ids {
            let mut lines = String::new();
            (0..records.len())
                .for_each(|row| lines.extend([&printable(&records.id(row).text()), "\n"]));
            output.write(lines.as_bytes())?;
        }
        [Some(matrix), vocabulary, ids].into_iter().flatten().try_for_each(Output::finish)?;
        let mut report = report_on(records);
        let rows = records.len() as u64;
        if rows == records.documents() {
            report.fact("rows", rows)
        } else {
            report.count("rows", rows)
        };
        report.count("terms", vectors.terms().len() as u64);
        session.print(report.count("entries", entries))
    }
}
