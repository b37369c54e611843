//! Which form records take in a file, and what a shard is called.

use std::path::{Path, PathBuf};

use super::{OutputOptions, RowFormat};
use crate::input::{Compression, Format, Input, Keeps, Source};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Layout {
    /// The format that they came in.
    #[default]
    Own,
    /// JSON Lines, whatever they came in.
    Json,
    /// The added fields alone, between tabs, and quoted if the file is named as a table.
    Answers { is_quoted: bool },
    /// CSV, TSV or a workbook, with a column for each field of records that came in another format.
    Converted,
    /// Parquet or Arrow: with the input's own columns, or else with those of its records as JSON.
    Columns { format: Format, is_copied: bool },
}

impl Layout {
    /// For one file that takes the whole input.
    pub(super) fn of_file(path: &Path, input: &Input, options: &OutputOptions) -> Result<Self> {
        let named = Format::named_by(path).filter(|&format| format != Format::Text);
        // An empty file suits any format.
        let sources = Vec::from_iter(input.sources().iter().filter(|it| it.size() != Some(0)));
        let format_of = |source: &Source| input.options().format_of(source);
        let first = sources.first().map(|source| format_of(source));
        let other = sources.iter().find(|source| Some(format_of(source)) != first);
        let is_columnar = other.is_none() && matches!(first, Some(Format::Parquet | Format::Arrow));
        let fits = |source: &&Source| match format_of(source) {
            // Lines that are copied as text are in whatever format they were.
            Format::Text if named.is_some() => {
                !options.answers && Format::named_by(source.name()).or(Some(Format::Tsv)) == named
            }
            format => Some(format) == Format::named_by(path).or(first),
        };
        match (named, sources.iter().find(|source| !fits(source))) {
            (Some(Format::JsonLines), _) => Ok(Self::Json),
            (None, _) | (Some(Format::Tsv), Some(_)) if options.answers => {
                Ok(Self::of_answers(path, options))
            }
            (Some(format @ (Format::Parquet | Format::Arrow)), _) => {
                Ok(Self::Columns { format, is_copied: is_columnar })
            }
            (Some(Format::Csv | Format::Tsv), None) => Ok(Self::Own),
            (Some(_), _) => RowFormat::of_path(path).map(|_| Self::Converted),
            (None, None) => Ok(match first.filter(|_| is_columnar) {
                Some(format) => Self::Columns { format, is_copied: true },
                None if matches!(first, Some(Format::Workbook | Format::Tmx)) => Self::Converted,
                None => Self::Own,
            }),
            (None, Some(source)) => Err(Error::option(
                "output",
                format!(
                    "records keep their format, and {} is not in that of {}. Give the output \
                     an extension such as .jsonl, or give a folder",
                    source.name().display(),
                    if Format::named_by(path).is_some() {
                        "the output"
                    } else {
                        "the inputs before it"
                    },
                ),
            )),
        }
    }

    /// For the shard that is made from one file, with the shard's name.
    pub(super) fn of_shard(
        name: &Path,
        format: Format,
        options: &OutputOptions,
    ) -> (Self, PathBuf) {
        if let Format::Parquet | Format::Arrow = format {
            return (Self::Columns { format, is_copied: true }, name.to_owned());
        }
        if let Format::Workbook | Format::Tmx = format {
            let is_written = matches!(RowFormat::of_path(name), Ok(RowFormat::Workbook));
            return (
                Self::Converted,
                if is_written { name.to_owned() } else { renamed(name, "csv") },
            );
        }
        if format != Format::Text || !options.answers {
            return (Self::Own, name.to_owned());
        }
        let shard = if options.json { renamed(name, "jsonl") } else { name.to_owned() };
        (Self::of_answers(name, options), shard)
    }

    /// What records must keep to be written in all of these.
    pub(super) fn keeps(layouts: impl Iterator<Item = Self>) -> Keeps {
        layouts.fold(Keeps::default(), |keeps, layout| match layout {
            Self::Own | Self::Columns { is_copied: true, .. } => Keeps { own: true, ..keeps },
            Self::Json | Self::Converted | Self::Columns { .. } => Keeps { json: true, ..keeps },
            Self::Answers { .. } => keeps,
        })
    }

    fn of_answers(path: &Path, options: &OutputOptions) -> Self {
        let is_quoted = Format::named_by(path) == Some(Format::Tsv);
        if options.json { Self::Json } else { Self::Answers { is_quoted } }
    }
}

/// With another extension before that of any compression.
pub(super) fn renamed(name: &Path, extension: &str) -> PathBuf {
    match Compression::of_path(name) {
        Compression::None => name.with_extension(extension),
        _ => (name.with_extension("").with_extension(extension))
            .with_added_extension(name.extension().unwrap_or_default()),
    }
}
