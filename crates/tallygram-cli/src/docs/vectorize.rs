use std::path::PathBuf;

use clap::Args;
use tallygram::docs::{MatrixFormat, Settings, Vectors};
use tallygram::input::Compression;
use tallygram::records::RowWriter;
use tallygram::{Error, Result};

use super::args::CollectionArgs;
use crate::args::parse;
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
        let input = self.collection.open(session)?;
        let matrix = session.outputs().create(&self.output)?.compressed();
        let beside = |given: Option<PathBuf>, extension: &str| {
            let default = matrix.file_path().map(|_| self.output.with_added_extension(extension));
            given
                .or(default)
                .map(|path| RowWriter::new(session.outputs().create(path)?))
                .transpose()
        };
        let lists = [beside(self.vocabulary, "vocab")?, beside(self.ids, "ids")?];
        let settings = self.collection.settings(Settings::default(), session)?;
        let runtime = session.runtime_for(&matrix);
        let make = if self.unit_length { Vectors::unit } else { Vectors::of };
        let vectors = make(self.collection.reading.documents(&input), &settings, &runtime)?;
        let summary = vectors.write(matrix, format, &runtime)?;
        for (rows, listing) in lists.into_iter().zip(vectors.label_listings()) {
            rows.map(|rows| session.list(&listing, rows)).transpose()?;
        }
        session.print(&summary)
    }
}
