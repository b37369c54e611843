//! Every way that an operation can fail. A message names the place, the cause and the remedy.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system or a decompressor refused.
    #[error("cannot {action} {}: {}", path.display(), without_number(source))]
    Io {
        /// What was being done, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The underlying failure.
        source: io::Error,
    },
    /// Something is wrong with the contents of an input.
    #[error("{place}: {problem}")]
    Data {
        /// Where it is.
        place: Place,
        /// What it is.
        problem: Problem,
    },
    /// Counts, probabilities or a prior that a calculation cannot use.
    #[error(transparent)]
    Value(#[from] crate::stats::Invalid),
    /// A setting makes no sense, whatever the input.
    #[error("invalid {option}: {reason}")]
    InvalidOption {
        /// The setting's name.
        option: &'static str,
        /// What is wrong with its value.
        reason: String,
    },
    /// [`Progress::interrupted`](crate::Progress::interrupted) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`: turns an I/O failure into an error that names the action and the path.
    pub fn io<'a>(action: &'static str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        // A reader that is interrupted can say so only within an I/O error.
        move |source| {
            source.downcast().unwrap_or_else(|source| Self::Io {
                action,
                path: path.into(),
                source,
            })
        }
    }

    /// The error for a setting with a value that makes no sense.
    pub fn option(option: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidOption { option, reason: reason.into() }
    }
}

/// The system's words for an error, less the `(os error 2)` that Rust adds.
fn without_number(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error ").map_or(&*text, |(words, _)| words).to_owned()
}

/// A file, and a line of it where that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file, or a description such as `standard input`.
    pub path: PathBuf,
    /// The line, or a Parquet file's row, counted from 1.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

/// What is wrong with an input. Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Problem {
    #[error(
        "not valid {0}. Name the file's encoding with --encoding (such as windows-1252), \
         or leave such lines out with --skip-invalid"
    )]
    InvalidEncoding(&'static str),
    #[error("this is not text but looks like {0}")]
    NotText(&'static str),
    #[error("the line is longer than the limit of {0} bytes. Put one sentence on each line")]
    LineTooLong(usize),
    #[error(
        "the row is longer than the limit of {0} bytes. \
         If a quote in it is ordinary text, pass --no-quoting"
    )]
    RowTooLong(usize),
    #[error("the file is longer than the limit of {0} bytes for one document. Pass --per line")]
    DocumentTooLong(usize),
    #[error("the folder holds no files")]
    EmptyFolder,
    #[error(
        "not a JSON object ({0}). JSON Lines has one object on each line; \
         `jq -c '.[]'` makes that of an array, and --skip-invalid leaves out the lines that are not"
    )]
    InvalidJson(String),
    #[error("no field {wanted:?} among {found:?}. Choose one with --field")]
    NoSuchField { wanted: String, found: Vec<String> },
    #[error(
        "the field {0:?} does not hold text. Choose another with --field, or use --skip-invalid"
    )]
    FieldNotText(String),
    #[error("the record already has a field {0:?}. Give the new fields a --prefix")]
    FieldClash(String),
    #[error(
        "the row has {found} fields and the header {expected}. \
         Put quotes around text that holds the separator, or use --skip-invalid"
    )]
    TooManyFields { expected: usize, found: usize },
    #[error(
        "a field opens with a quote but does not end with one. \
         If quotes are ordinary text in this file, pass --no-quoting"
    )]
    UnclosedQuote,
    #[error("not readable as Parquet: {0}")]
    InvalidParquet(String),
    #[error(
        "its columns differ from those of {0}, so the two cannot share a file. \
         Write to a folder, or to .jsonl"
    )]
    OtherColumns(String),
    #[error("it changed during the run. Run again once nothing is writing to it")]
    InputChanged,
    #[error(
        "another writer has changed it since it was opened, and saving would undo that. \
         Open it again, and repeat the addition"
    )]
    Overtaken,
    #[error(
        "this shard was made from {}, which is gone or has another name now{}. Remove the shard. \
         To keep it, move it to another folder",
        input.display(),
        if *others > 0 { format!(", as with {others} more here") } else { String::new() }
    )]
    OrphanedShard { input: PathBuf, others: usize },
    #[error(
        "this shard was made under other settings or from other inputs, and this run would not \
         replace it. Remove it, or choose another folder"
    )]
    StaleShard,
    #[error(
        "a shard would replace this file, which no earlier run made here. \
         Remove it, or choose another folder"
    )]
    NotAShard,
    #[error(
        "it looks like JSON Lines, but its name does not say so. \
         Pass --format jsonl, or --format text to take its lines as they are"
    )]
    UnnamedJsonLines,
    #[error("not usable as a SentencePiece model: {0}")]
    InvalidSentencePiece(&'static str),
    #[error("holds no sentences")]
    NoSentences,
    #[error("more than the limit of {0} distinct words")]
    VocabularyTooLarge(usize),

    #[error("holds no counts")]
    NoCounts,
    #[error(
        "much of it is not in the letters a to z, and `letters` would drop that. \
         Count with --tokens chars --lowercase"
    )]
    NotLatin,
    #[error("{0:?} is not a count. Write a number from 0 to 1e100, such as 1250 or 0.5")]
    NotACount(String),
    #[error("{0:?} could be a whole number or a fraction. Write it as 1234, or as 1.2340")]
    AmbiguousNumber(String),
    #[error("{0:?} is the sum of the others, not an outcome. Remove it, or rename it")]
    TotalAmongCounts(String),
    #[error("the row has a count but no label. Fill in its column {0:?}")]
    MissingLabel(String),
    #[error("no column {wanted:?} among {found:?}. Correct --columns")]
    NoSuchColumn { wanted: String, found: Vec<String> },
    #[error(
        "cannot tell the labels and the counts among the columns {0:?}. \
         Name them with --columns, or name a column of text with --field"
    )]
    UnclearColumns(Vec<String>),
    #[error(
        "this is read line by line, so save it as plain text or TSV. If it is that, pass --format text"
    )]
    NotLines,

    #[error("not a tallygram {0}")]
    ForeignFile(&'static str),
    #[error("format version {found} is newer than version {supported}. Upgrade tallygram")]
    NewerFormat { found: u32, supported: u32 },
    #[error("the file is cut short. Copy or build it again")]
    Truncated,
    #[error("the file is damaged ({0}). Copy or build it again")]
    Damaged(&'static str),

    #[error(transparent)]
    Documents(#[from] crate::docs::DocumentProblem),
    #[error(transparent)]
    Align(#[from] crate::align::AlignProblem),
    #[error(transparent)]
    Model(#[from] crate::lm::ModelProblem),
}

/// Lets a kind of problem become an error at a place.
macro_rules! placed {
    ($problem:ty) => {
        impl $problem {
            /// The error for this problem in a file as a whole.
            pub fn in_file(self, path: &std::path::Path) -> $crate::Error {
                let place = $crate::Place { path: path.to_owned(), line: None };
                $crate::Error::Data { place, problem: self.into() }
            }

            /// The error for this problem at a line of a file.
            pub fn at(self, path: &std::path::Path, line: u64) -> $crate::Error {
                let place = $crate::Place { path: path.to_owned(), line: Some(line) };
                $crate::Error::Data { place, problem: self.into() }
            }
        }
    };
}
pub(crate) use placed;

placed!(Problem);
