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
    #[error("it changed while it was being read. Run the command again")]
    InputChanged,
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

    #[error("holds no documents")]
    NoDocuments,
    #[error("more than the limit of {0} documents")]
    TooManyDocuments(usize),
    #[error(
        "{missing} of the {all} documents have no {field:?}. \
         Name a field that all have with --id-field, or give it an empty name to number them"
    )]
    MissingIds { field: String, missing: u64, all: u64 },
    #[error("{found} documents have the id {id:?}, and there must be one")]
    UnclearId { id: String, found: usize },
    #[error(
        "the index already has a document with the id {0:?}. Leave it out, or build the index afresh"
    )]
    RepeatedId(String),
    #[error("a workbook holds at most {0}. Write .csv instead")]
    TooMuchForWorkbook(&'static str),
    #[error("{0:?} cannot be a name in a TREC run, whose fields lie between spaces")]
    NotATrecName(String),
    #[error("no term is within the limits. Lower --min-df, or raise --max-df")]
    NoTermsWithinLimits,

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

    #[error("holds no pair with words on both sides")]
    NoPairs,
    #[error(
        "expected `source ||| target`, or a tab between the two. \
         If the translations are in another file, name it with --target"
    )]
    NotAPair,
    #[error(
        "expected {0} between two sides. Correct the line; or, for a table whose cells hold line \
         breaks, give its header's names to --columns"
    )]
    NoSeparator(&'static str),
    #[error("the line has {0} fields. Choose the two sides with --columns, or use --skip-invalid")]
    UnclearSides(usize),
    #[error("the line has only {0} fields. Correct --columns, or use --skip-invalid")]
    TooFewColumns(usize),
    #[error("both files hold whole pairs, where each should hold one side. Join them into one")]
    PairsInBothFiles,
    #[error("name the source's and the target's field with --columns, as two of {0:?}")]
    UnnamedSides(Vec<String>),
    #[error(
        "most pairs look like no translations, so they are too few to learn from, or out of step. \
         Give a --model that was trained on others, or a --min-score to go on"
    )]
    TooFewToJudge,
    #[error(
        "this is read line by line, so save it as plain text or TSV. If it is that, pass --format text"
    )]
    NotLines,
    #[error(
        "has {lines} lines, but {other} has {other_lines}. Each line must go with one of the other"
    )]
    LengthsDiffer { lines: u64, other: String, other_lines: u64 },
    #[error(
        "a side has more than the limit of {0} tokens. Cut it into sentences, or use --skip-invalid"
    )]
    SentenceTooLong(usize),
    #[error(
        "{0:?} is not a link. Write i-j or i?j from 0 up, or `sentence i j S|P` from 1 up on every line"
    )]
    NotALink(String),
    #[error("sentence {sentence} is too high a number for a file of {links} links")]
    SentenceNumber { sentence: usize, links: usize },
    #[error("holds no links")]
    NoLinks,
    #[error(
        "the link {}-{} of its pair {own}, counted from 0, lies outside line {line} of the text, \
         which has {} and {} tokens. Give the --tokens that the links were made with. \
         Links for only some pairs describe the last ones, unless --gold-first is given",
        link.0, link.1, lengths[0], lengths[1]
    )]
    LinkOutside { link: (u16, u16), own: usize, line: usize, lengths: [usize; 2] },
    #[error(
        "it was taken to start at line {taken} of the links, but matches far better from line \
         {better}. It must describe the last pairs, or with --gold-first the first ones"
    )]
    GoldMisplaced { taken: usize, better: usize },
    #[error("no link has a position 0, so they seem to count from 1. Make them count from 0")]
    GoldFromOne,
    #[error(
        "describes {gold} pairs, but only {pairs} were aligned. Append the gold text to the corpus"
    )]
    TooMuchGold { gold: usize, pairs: usize },
    #[error("expected a word, its translation and the natural log of its probability")]
    NotAParameter,

    #[error("not a tallygram {0}")]
    ForeignFile(&'static str),
    #[error("format version {found} is newer than version {supported}. Upgrade tallygram")]
    NewerFormat { found: u32, supported: u32 },
    #[error("the file is cut short. Copy or build it again")]
    Truncated,
    #[error("the file is damaged ({0}). Copy or build it again")]
    Damaged(&'static str),

    #[error("neither a tallygram model nor ARPA (there is no \\data\\ line) nor a KenLM binary")]
    NotAModel,
    #[error(
        "this KenLM binary is damaged, or is not in format 5 of a little-endian machine. \
         Build it again from its ARPA file"
    )]
    KenlmVersion,
    #[error(
        "a probing binary keeps only the hashes of its n-grams, so it can score text but cannot \
         list them. Give the ARPA file that it was built from, or a trie"
    )]
    KenlmProbing,
    #[error(
        "this binary keeps only the hashes of its words, so it can score text but cannot spell \
         them. Give the ARPA file, or a binary that was built without -v"
    )]
    KenlmWithoutWords,
    #[error(
        "a KenLM binary has no checksums to verify. Compare it with the file that it was copied from"
    )]
    KenlmUnverifiable,
    #[error("{0} is not among the 1-grams. Add it there, or pass -s to take it as <unk>")]
    MissingMarker(&'static str),
    #[error(
        "this is IRSTLM's iARPA, whose values are not ARPA's. \
         Convert it with IRSTLM's `compile-lm --text=yes`"
    )]
    IrstlmArpa,
    #[error("expected {expected}, found {found:?}")]
    ArpaSyntax { expected: String, found: String },
    #[error(
        "the header announces {announced} {order}-grams, but {found} follow. \
         If the file was edited on purpose, correct its header"
    )]
    ArpaCount { order: usize, announced: u64, found: u64 },
    #[error("the word {0:?} is not among the 1-grams. Add it there")]
    ArpaUnknownWord(String),
    #[error("{0:?} is listed twice with different values. Remove one")]
    ArpaDuplicate(String),
    #[error("this model has no exact ARPA form: {0}. Save it as .tgm")]
    NoArpaForm(&'static str),
    #[error("stupid-backoff gives scores, not probabilities. Use `lm score`, or another smoothing")]
    NotProbabilities,
    #[error("expected an n-gram and then its count, a whole number")]
    NotAnNgramCount,
    #[error("<s> can only open an n-gram, and </s> can only end one")]
    CountAcrossSentences,
    #[error(
        "these are not all the {0}-gram counts of a text with <s> and </s>. \
         Check --order, and that no counts were cut off"
    )]
    IncompleteCounts(usize),
    #[error("the counts add up to more than 2^63")]
    CountsTooLarge,
    #[error(
        "more than the limit of {0} distinct n-grams of one order share a shard. \
         Lower the order or the vocabulary's size"
    )]
    ShardTooLarge(usize),
    #[error("{word:?} is not a token under {tokenizer}. Give the options that `lm count` had")]
    NotAToken { word: String, tokenizer: String },
    #[error("one distinct sentence is too little to tune on. Give a second text with --dev")]
    TooLittleToTune,
    #[error("cannot be set beside {first}: {difference}")]
    Incomparable { first: String, difference: String },
    #[error("pruning needs a back-off model, and this one gives every unseen word the same share")]
    NotPrunable,
    #[error("its words alone take {0} bytes. Choose a larger size, or train with fewer words")]
    SizeTooSmall(u64),
}

impl Problem {
    /// The error for this problem in a file as a whole.
    pub fn in_file(self, path: &Path) -> Error {
        Error::Data { place: Place { path: path.to_owned(), line: None }, problem: self }
    }

    /// The error for this problem at a line of a file.
    pub fn at(self, path: &Path, line: u64) -> Error {
        Error::Data { place: Place { path: path.to_owned(), line: Some(line) }, problem: self }
    }
}
