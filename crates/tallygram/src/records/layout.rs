//! Which form records take in a file, and what a shard is called.

use std::path::{Path, PathBuf};

use super::OutputOptions;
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
    /// Parquet or Arrow: with the input's own columns, or else with those of its records as JSON.
    Columns { format: Format, is_copied: bool },
}

/// Whether a spreadsheet would take the file for a workbook, and so refuse text in it or run its
/// formulas.
pub fn names_workbook(path: &Path) -> bool {
    ["xlsx", "xlsm", "xlsb", "xls", "ods"].contains(&&*Compression::inner_extension(path))
}

impl Layout {
    /// For one file that takes the whole input.
    pub(super) fn of_file(path: &Path, input: &Input, options: &OutputOptions) -> Result<Self> {
        if names_workbook(path) {
            let reason =
                "records are not written as a workbook. Use the input's extension, or .jsonl";
            return Err(Error::option("output", reason));
        }
        // An empty file, such as Spark's `_SUCCESS`, suits any format.
        let is_filled = |source: &&Source| source.size() != Some(0);
        let format_of = |source| input.options().format_of(source);
        let named = Format::named_by(path);
        let wanted = named.or_else(|| input.sources().iter().find(is_filled).map(format_of));
        // Lines that are copied as text are in whatever format they were.
        let keeps_name = |source: &Source| {
            !options.answers
                && named.is_some()
                && Format::named_by(source.name()).or(Some(Format::Tsv)) == named
        };
        let fits = |source| match format_of(source) {
            Format::Text if keeps_name(source) => true,
            format => Some(format) == wanted,
        };
        let mut others = input.sources().iter().filter(|source| !fits(source));
        let misfit = others.find(is_filled);
        let is_plain = match named {
            None | Some(Format::Text) => true,
            Some(format) => format == Format::Tsv && misfit.is_some(),
        };
        let first = input.sources().iter().find(is_filled).map(format_of);
        let is_uniform =
            input.sources().iter().filter(is_filled).all(|s| Some(format_of(s)) == first);
        match misfit {
            _ if named == Some(Format::JsonLines) => Ok(Self::Json),
            _ if is_plain && options.answers => Ok(Self::of_answers(path, options)),
            _ if let Some(format @ (Format::Parquet | Format::Arrow)) = wanted
                && (named.is_some() || is_uniform) =>
            {
                let is_copied =
                    is_uniform && matches!(first, Some(Format::Parquet | Format::Arrow));
                Ok(Self::Columns { format, is_copied })
            }
            None => Ok(Self::Own),
            Some(source) => Err(Error::option(
                "output",
                format!(
                    "records keep their format, and {} is not in that of {}. \
                     Use the input's extension, .jsonl, or a folder",
                    source.name().display(),
                    if named.is_some() { "the output" } else { "the inputs before it" },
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
        if format != Format::Text || !options.answers {
            return (Self::Own, name.to_owned());
        }
        let renamed = match Compression::of_path(name) {
            _ if !options.json => name.to_owned(),
            Compression::None => name.with_extension("jsonl"),
            _ => (name.with_extension("").with_extension("jsonl"))
                .with_added_extension(name.extension().unwrap_or_default()),
        };
        (Self::of_answers(name, options), renamed)
    }

    /// What records must keep to be written in all of these.
    pub(super) fn keeps(layouts: impl Iterator<Item = Self>) -> Keeps {
        layouts.fold(Keeps::default(), |keeps, layout| match layout {
            Self::Own | Self::Columns { is_copied: true, .. } => Keeps { own: true, ..keeps },
            Self::Json | Self::Columns { .. } => Keeps { json: true, ..keeps },
            Self::Answers { .. } => keeps,
        })
    }

    fn of_answers(path: &Path, options: &OutputOptions) -> Self {
        let is_quoted = Format::named_by(path) == Some(Format::Tsv);
        if options.json { Self::Json } else { Self::Answers { is_quoted } }
    }
}
