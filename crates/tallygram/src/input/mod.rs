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

mod arrow;
mod block;
mod bzip2;
mod cells;
mod compression;
mod content;
mod format;
mod header;
mod json;
mod json_object;
mod labels;
mod lane;
mod line_reader;
mod lines;
mod omissions;
mod open;
mod parquet;
mod parts;
mod pipe;
mod problem;
mod reader;
mod request;
mod rows;
mod sheet;
mod source;
mod steady;
mod table;
mod transcode;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub(crate) use arrow::{Batch, ColumnFile, Group};
pub use block::Skipped;
pub(crate) use block::{Block, Decoded, Record, Shape, lines_of};
pub(crate) use cells::{Cells, Values};
pub use compression::Compression;
pub use format::{Encoding, Format};
pub(crate) use header::TableHead;
pub(crate) use line_reader::LineReader;
pub use lines::MAX_LINE_BYTES;
pub(crate) use lines::{BLOCK_BYTES, Lines, count_lines};
pub(crate) use omissions::{Omissions, Omitted};
pub use problem::InputProblem;
pub(crate) use reader::{Reader, Turn};
pub(crate) use request::{Keeps, Request};
pub(crate) use rows::{Row, Rows};
pub(crate) use sheet::{Sheet, SheetRow};
pub(crate) use source::{Source, Stream};

use crate::{Error, Problem, Result, Runtime};

/// How to read files.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct InputOptions {
    /// The format of every file. By default, each file's extension decides.
    pub format: Option<Format>,
    /// The compression of every file. By default, each file's extension decides.
    pub compression: Option<Compression>,
    /// The field or column of a record that holds its text, or a path to it such as `post.body`.
    pub field: String,
    /// The encoding of files that have no byte-order mark.
    pub encoding: Encoding,
    /// Whether to leave out, and count, lines that cannot be read, instead of stopping.
    pub skip_invalid: bool,
    /// Whether quotes in CSV and TSV enclose a field. If not, they are ordinary text.
    pub quoting: bool,
    /// Whether a table starts with its columns' names. If not, they are `1`, `2` and so on.
    #[serde(default = "has_header", skip_serializing_if = "Clone::clone")]
    pub header: bool,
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
}

impl Default for InputSettings {
    fn default() -> Self {
        Self { field: "field", encoding: "encoding" }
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
            settings: InputSettings::default(),
        }
    }
}

/// Text to be read: files, or text in memory.
#[derive(Clone, Debug)]
pub struct Input {
    sources: Vec<Source>,
    folders: Vec<PathBuf>,
    options: InputOptions,
    sniffs_compression: bool,
}

impl Input {
    /// The given files. `-` is standard input, and a folder stands for its files: recursive,
    /// sorted, and without the hidden ones. A path that does not exist is an error at once.
    pub fn files(
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: InputOptions,
    ) -> Result<Self> {
        let (mut sources, mut folders) = (Vec::new(), Vec::new());
        for path in paths {
            let path = path.as_ref();
            if path == "-" {
                sources.push(Source::Stdin);
            } else if path.metadata().map_err(Error::io("read", path))?.is_dir() {
                sources.extend(files_in(path)?.into_iter().map(|file| Source::File(file, None)));
                folders.push(path.to_owned());
            } else {
                sources.push(Source::File(path.to_owned(), None));
            }
        }
        Ok(Self { sources, folders, options, sniffs_compression: false })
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
            options: InputOptions::default(),
            sniffs_compression: false,
        }
    }

    /// Tells each file's compression by its content, as KenLM's programs do.
    #[doc(hidden)]
    pub fn sniffing_compression(self) -> Self {
        Self { sniffs_compression: true, ..self }
    }

    /// Reads as far as the first text, to find a wrong setting early. A pipe is left alone.
    #[doc(hidden)]
    pub fn check_start(&self) -> Result<()> {
        if self.size().is_none() {
            return Ok(());
        }
        let runtime = Runtime::default();
        let (mut reader, mut block) = (Reader::new(self, &runtime, "Reading"), Block::default());
        while reader.read(&mut block)?.is_some() {
            if !block.decode(&reader.request())?.text().trim_ascii().is_empty() {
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

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !hidden(entry)) {
        let entry = entry.map_err(|error| Error::io("read", folder)(error.into()))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() { Err(InputProblem::EmptyFolder.in_file(folder)) } else { Ok(files) }
}
