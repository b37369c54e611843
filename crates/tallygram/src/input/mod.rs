//! Bytes to records: files, folders and pipes, in any supported format, encoding and compression.
//!
//! An [`Input`] only names text. Each job that is given one reads it, as a stream.
//!
//! ```
//! use tallygram::input::{Input, InputOptions};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("posts.csv");
//! # std::fs::write(&path, "id;Body\n1;the cat sat\n").unwrap();
//! let options = InputOptions { field: "body".into(), ..InputOptions::default() };
//! let posts = Input::files([&path], options)?;
//! assert_eq!(posts.paths().count(), 1);
//!
//! let in_memory = Input::text("the cat sat\nthe dog sat");
//! # Ok::<(), tallygram::Error>(())
//! ```

// Reading has two halves. A `Reader` cuts the input into `Block`s, one after another, and does as
// little as it can. Any thread then decodes a block.

#[cfg_attr(not(feature = "parquet"), path = "without_arrow.rs")]
pub(crate) mod arrow;
mod block;
#[cfg(feature = "compression")]
mod bzip2;
#[cfg(feature = "compression")]
mod codecs;
mod compression;
mod content;
mod encoding;
mod folder;
mod format;
mod guard;
mod json;
mod lane;
mod line_reader;
mod lines;
mod omissions;
mod open;
mod parts;
mod pipe;
mod problem;
mod reader;
mod request;
mod rows;
mod source;
mod steady;
mod table;
#[cfg(feature = "encodings")]
mod transcode;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub(crate) use arrow::Batch;
pub use block::Skipped;
pub(crate) use block::{Block, Decoded, Record, Shape, lines_of};
pub use compression::Compression;
pub use encoding::Encoding;
pub(crate) use folder::files_in;
pub use format::Format;
pub(crate) use guard::guarded;
pub use guard::is_panic_caught;
pub(crate) use json::{members_of, strict_members_of, write_strictly};
pub(crate) use line_reader::LineReader;
pub use lines::MAX_LINE_BYTES;
pub(crate) use lines::{BLOCK_BYTES, Lines, count_lines};
pub(crate) use omissions::Omitted;
pub use problem::InputProblem;
pub(crate) use problem::some_of;
pub(crate) use reader::Reader;
pub(crate) use request::{Keeps, Request, column_named};
pub(crate) use rows::{Row, Rows};
pub(crate) use source::{Source, Stream};
#[cfg(all(feature = "tmx", feature = "align"))]
pub(crate) use table::copy_units;
pub(crate) use table::{TableHead, needs_guard};

use crate::{Error, Problem, Result, Runtime, message};

/// How to read files.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct InputOptions {
    /// The format of every file. By default, each file's extension decides.
    pub format: Option<Format>,
    /// The compression of every file. By default, each file's extension decides.
    pub compression: Option<Compression>,
    /// The field or column of a record that holds its text, or a path to it such as `post.body`.
    pub field: String,
    /// The encoding of files that have no byte-order mark and are not plainly UTF-8.
    pub encoding: Encoding,
    /// Whether to leave out, and count, lines that cannot be read, instead of stopping.
    pub skip_invalid: bool,
    /// Whether quotes in CSV and TSV enclose a field, and `'` guards a formula. If not, both are text.
    pub quoting: bool,
    /// Whether a table starts with its columns' names. If not, they are `1`, `2` and so on.
    #[serde(default = "has_header", skip_serializing_if = "Clone::clone")]
    pub header: bool,
    /// The sheet of a workbook. By default, the first that is visible and has any cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// What errors call these options.
    #[serde(skip)]
    pub settings: InputSettings,
}

fn has_header() -> bool {
    true
}

/// The settings that chose how an input is read. A job with two inputs has others for the second.
#[derive(Clone, Copy, Debug)]
pub struct InputSettings {
    /// The name of the setting for [`InputOptions::field`].
    pub field: &'static str,
    /// The name of the setting for [`InputOptions::encoding`].
    pub encoding: &'static str,
    /// The name of the setting for [`InputOptions::format`].
    pub format: &'static str,
    /// The name of the setting for [`InputOptions::header`].
    pub header: &'static str,
    /// The name of the setting for [`InputOptions::sheet`].
    pub sheet: &'static str,
}

impl Default for InputSettings {
    fn default() -> Self {
        Self {
            field: "field",
            encoding: "encoding",
            format: "format",
            header: "header",
            sheet: "sheet",
        }
    }
}

impl Default for InputOptions {
    fn default() -> Self {
        Self {
            format: None,
            compression: None,
            field: "text".to_owned(),
            encoding: Encoding::default(),
            skip_invalid: false,
            quoting: true,
            header: true,
            sheet: None,
            settings: InputSettings::default(),
        }
    }
}

/// Text to be read: files, or text in memory.
#[derive(Clone, Debug)]
pub struct Input {
    sources: Vec<Source>,
    folders: Vec<PathBuf>,
    /// What the folders hold that is not data.
    left_out: Arc<[PathBuf]>,
    options: InputOptions,
    sniffs_compression: bool,
}

impl Input {
    /// The given files. `-` is standard input, and a folder stands for its files: recursive,
    /// sorted, and without those that are hidden or only describe the others, such as `_SUCCESS`.
    /// A path that does not exist is an error at once.
    pub fn files(
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: InputOptions,
    ) -> Result<Self> {
        let (mut sources, mut folders, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let path = path.as_ref();
            if path == "-" {
                sources.push(Source::Stdin);
            } else if path.metadata().map_err(Error::io("read", path))?.is_dir() {
                let (files, others) = files_in(path)?;
                if files.is_empty() {
                    return Err(InputProblem::EmptyFolder.in_file(path));
                }
                sources.extend(files.into_iter().map(|file| Source::File(file, None)));
                left_out.extend(others);
                folders.push(path.to_owned());
            } else {
                sources.push(Source::File(path.to_owned(), None));
            }
        }
        sources.iter().filter_map(Source::path).try_for_each(folder::check_is_no_archive)?;
        Ok(Self { sources, folders, left_out: left_out.into(), options, sniffs_compression: false })
    }

    /// Text in memory, one sentence a line.
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Source::Memory(text.into().into()))
    }

    /// UTF-8 that is made as it is read, one sentence a line. Like a pipe, it can be read once.
    pub fn reader(reader: impl Read + Send + 'static) -> Self {
        Self::of(Source::Reader(source::SharedReader(Arc::new(Mutex::new(reader)))))
    }

    fn of(source: Source) -> Self {
        Self {
            sources: vec![source],
            folders: Vec::new(),
            left_out: Arc::default(),
            options: InputOptions::default(),
            sniffs_compression: false,
        }
    }

    fn with_sources(&self, sources: Vec<Source>) -> Self {
        let (options, left_out) = (self.options.clone(), self.left_out.clone());
        Self { sources, folders: Vec::new(), left_out, options, ..*self }
    }

    /// Tells of the files in its folders that are not read.
    pub(crate) fn note_left_out(&self, runtime: &Runtime) {
        let (named, others) = self.left_out.split_at(self.left_out.len().min(5));
        let names = Vec::from_iter(named.iter().map(|path| path.to_string_lossy())).join(", ");
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        if !named.is_empty() {
            runtime.note(message!("left out what is not data: {names}{more}"));
        }
    }

    /// The field that holds a record's text.
    pub(crate) fn field(&self) -> &str {
        &self.options.field
    }

    /// Tells each file's compression by its content, as KenLM's programs do.
    pub fn sniffing_compression(self) -> Self {
        Self { sniffs_compression: true, ..self }
    }

    /// Reads as far as the first text, to find a wrong setting early. A pipe is left alone.
    pub fn check_start(&self) -> Result<()> {
        if self.size().is_none() {
            return Ok(());
        }
        let runtime = Runtime::default();
        let mut reader = Reader::new(self, &runtime, "Reading");
        while let Some(block) = reader.next()? {
            if !block.text().trim_ascii().is_empty() {
                return Ok(());
            }
        }
        Err(self.error(InputProblem::NoSentences))
    }

    /// Every file that will be read, with `-` for standard input.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(Source::path)
    }

    /// Whether it was given as several files, or as a folder.
    pub(crate) fn is_many(&self) -> bool {
        !self.folders.is_empty() || self.sources.len() > 1
    }

    /// The same input, which must have text, to be read many times even if it is a pipe.
    pub(crate) fn buffered(&self, runtime: &Runtime) -> Result<Self> {
        let input = self.replayable(runtime)?;
        input.check_start().map(|()| input)
    }

    /// The error for a problem with the input as a whole.
    pub(crate) fn error(&self, problem: impl Into<Problem>) -> Error {
        problem.into().in_file(self.name())
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        match &self.sources[..] {
            [only] => only.name(),
            _ => Path::new("the input"),
        }
    }
}
