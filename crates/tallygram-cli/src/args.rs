//! Groups of options that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::input::{Compression, Encoding, Format, Input, InputOptions};
use tallygram::store::Output;
use tallygram::text::{Normalize, Tokenizer, Tokens};
use tallygram::{Error, Result, Runtime};

use crate::session::Session;
use crate::spelling::spelled;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// text, jsonl, csv, tsv, xlsx, tmx, parquet or arrow, perhaps with .gz, .zst, .xz or .bz2
    /// [default: by extension]
    #[arg(long, value_parser = parse_format)]
    format: Option<(Format, Option<Compression>)>,
    /// The field or column of a record that holds its text, or a path such as post.body
    #[arg(long, default_value = "text", value_name = "NAME")]
    field: String,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, default_value = "utf-8", value_name = "NAME", value_parser = parse::<Encoding>)]
    encoding: Encoding,
    /// Leave out lines that cannot be read, and count them, instead of stopping
    #[arg(long)]
    skip_invalid: bool,
    /// Take quotes in CSV and TSV as ordinary text
    #[arg(long)]
    no_quoting: bool,
    /// A table has no header, and its columns go by number, from 1
    #[arg(long)]
    no_header: bool,
    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl InputArgs {
    pub fn options(&self) -> InputOptions {
        InputOptions {
            format: self.format.map(|(format, _)| format),
            compression: self.format.and_then(|(_, compression)| compression),
            field: self.field.clone(),
            encoding: self.encoding,
            skip_invalid: self.skip_invalid,
            quoting: !self.no_quoting,
            header: !self.no_header,
            sheet: self.sheet.clone(),
            ..InputOptions::default()
        }
    }

    pub fn open(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Input> {
        Input::files(paths, self.options())
    }

    /// A dev or test text. Its own name outweighs --format, which is meant for the main input. It
    /// is tried at once, so that a mistake is not found only after a long run.
    pub fn open_second(&self, path: &Path) -> Result<Input> {
        let mut options = self.options();
        if path != "-" {
            (options.format, options.compression) =
                (Format::named_by(path).or(options.format), None);
        }
        let input = Input::files([path], options)?;
        input.check_start().map(|()| input)
    }
}

/// Refuses a command line that would read standard input twice, and find it empty the second time.
pub fn check_stdin_once<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if paths.into_iter().filter(|path| *path == "-").count() > 1 {
        return Err(Error::option("input", "standard input can be read only once"));
    }
    Ok(())
}

#[derive(Args)]
#[command(next_help_heading = "Tokens")]
pub struct TokenArgs {
    /// whitespace, words, chars, letters or sentencepiece:FILE [default: the model's or the command's own]
    #[arg(long, value_name = "KIND", value_parser = parse_tokens::<Tokens>)]
    tokens: Option<Tokens>,
    /// Put the text in lower case first
    #[arg(long)]
    lowercase: bool,
    /// Rewrite the text first, and make a record one sentence: ccnet, datatrove, or any of lines,
    /// lowercase, accents, digits, numbers, punctuation, controls and join
    #[arg(long, value_name = "STEPS", value_parser = parse::<Normalize>)]
    normalize: Option<Normalize>,
}

impl TokenArgs {
    /// The tokeniser that these options make of the one that would be used without them.
    pub fn over(&self, default: &Tokenizer) -> Tokenizer {
        Tokenizer {
            tokens: self.tokens.as_ref().unwrap_or(&default.tokens).clone(),
            lowercase: self.lowercase || default.lowercase,
            normalize: self.normalize.or(default.normalize),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Memory")]
pub struct MemoryArgs {
    /// Spill to disk past this much, such as 500M or 4G [default: half of what is allowed]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Where to spill [default: the output's folder, else the system's temporary one]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl MemoryArgs {
    pub fn new(memory: Option<u64>, temp_dir: Option<PathBuf>) -> Self {
        Self { memory, temp_dir }
    }

    /// The system's temporary folder is often small, or is memory itself, so it comes last.
    pub fn runtime(&self, session: &Session, output: Option<&Output>) -> Result<Runtime> {
        let runtime =
            output.map_or_else(|| session.runtime(), |output| session.runtime_for(output));
        if let Some(folder) = &self.temp_dir {
            folder.read_dir().map_err(Error::io("use scratch space in", folder))?;
        }
        let beside_output =
            || Some(std::path::absolute(output?.file_path()?).ok()?.parent()?.to_owned());
        Ok(Runtime {
            memory: self.memory,
            temp_dir: self.temp_dir.clone().or_else(beside_output),
            ..runtime
        })
    }
}

/// Parses one of the library's settings. The parser of the command line names the option itself.
pub fn parse<T: std::str::FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(reason)
}

/// A SentencePiece file that cannot be used is bad input and not bad usage, so its error is kept.
pub fn parse_tokens<T: std::str::FromStr<Err = Error>>(
    text: &str,
) -> Result<T, Box<dyn std::error::Error + Send + Sync>> {
    text.parse().map_err(|error| match error {
        Error::InvalidOption { reason, .. } => spelled(&reason).into(),
        other => other.into(),
    })
}

pub fn reason(error: Error) -> String {
    match error {
        Error::InvalidOption { reason, .. } => spelled(&reason),
        other => spelled(&other.message()),
    }
}

pub fn parse_format(text: &str) -> Result<(Format, Option<Compression>), String> {
    match text.split_once('.') {
        Some((format, compression)) => Ok((parse(format)?, Some(parse(compression)?))),
        None => Ok((parse(text)?, None)),
    }
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    tallygram::parse_size(text).map_err(reason)
}
