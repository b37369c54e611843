//! The options that say how parallel text and links are read.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, Command};
use tallygram::align::{Columns, Gold, Links, PairFiles, Pairs, Placement};
use tallygram::input::{Input, InputOptions};
use tallygram::text::Tokenizer;
use tallygram::{Result, Runtime};

use crate::args::{InputArgs, TokenArgs, check_stdin_once, parse};
use crate::session::Session;

#[derive(Args)]
#[command(
    next_help_heading = "Input",
    mut_arg("skip_invalid", |arg| arg.help("Take a line that cannot be read for an empty pair, and count it, instead of stopping")),
    mut_arg("field", |arg| arg.help("With --target, the field of each file's records that holds its side"))
)]
pub struct PairArgs {
    /// The target sentences, where the first file has only the source sentences
    #[arg(long, value_name = "FILE")]
    target: Option<PathBuf>,
    /// The source's and the target's field: by name, by language in TMX, or from 1 up
    #[arg(long, value_name = "S,T", value_parser = parse::<Columns>, conflicts_with = "target")]
    columns: Option<Columns>,
    #[command(flatten)]
    reading: InputArgs,
}

impl PairArgs {
    /// `others` are the command's other inputs. No output may be one of either.
    pub fn open(&self, path: &Path, others: &[&Path], session: &Session) -> Result<PairFiles> {
        check_stdin_once([path].into_iter().chain(self.target.as_deref()).chain(others.to_vec()))?;
        let files = match &self.target {
            Some(target) => {
                PairFiles::Separate(self.reading.open([path])?, self.reading.open([target])?)
            }
            None => self.open_joined(path)?,
        };
        files.inputs().try_for_each(|input| session.reads(input))?;
        session.outputs().protect(others)?;
        Ok(files)
    }

    pub fn open_joined(&self, path: &Path) -> Result<PairFiles> {
        Ok(PairFiles::Joined(self.reading.open([path])?, self.columns.clone().unwrap_or_default()))
    }
}

/// The options that mean nothing to a command that is given no text.
pub fn text_options() -> ArgGroup {
    let options = TokenArgs::augment_args(PairArgs::augment_args(Command::new("")));
    ArgGroup::new("text").args(options.get_arguments().map(|arg| arg.get_id())).multiple(true)
}

pub fn read_pairs(files: &PairFiles, tokens: &TokenArgs, runtime: &Runtime) -> Result<Pairs> {
    files.read(&tokens.over(&Tokenizer::default()), runtime)
}

pub fn read_links(path: &Path, runtime: &Runtime) -> Result<Links> {
    Links::read(&lines(path)?, runtime)
}

pub fn lines(path: &Path) -> Result<Input> {
    Input::files([path], InputOptions::default())
}

#[derive(Args)]
pub struct PlacementArgs {
    /// Links for only some of the pairs describe the first ones, not the last
    #[arg(long)]
    gold_first: bool,
}

impl PlacementArgs {
    pub fn get(&self) -> Placement {
        if self.gold_first { Placement::First } else { Placement::Last }
    }
}

#[derive(Args)]
pub struct GoldArgs {
    /// Whether the gold links i-j count from 0 or from 1 [default: 0, unless many links have no 0]
    #[arg(long, value_name = "0|1", requires = "gold")]
    gold_from: Option<u16>,
    #[command(flatten)]
    pub placement: PlacementArgs,
}

impl GoldArgs {
    pub fn read(&self, path: &Path, runtime: &Runtime) -> Result<Gold> {
        Gold::read(&lines(path)?, self.gold_from, runtime)
    }
}
