//! Writes an input without its duplicates.

use std::fs;
use std::path::{Path, PathBuf};

use super::source::takes_whole_files;
use super::{Pair, Per};
use crate::input::{Format, Input};
use crate::records::{Destination, OutputOptions};
use crate::store::{Output, StandIn};
use crate::{Error, Result, Runtime, Unit};

/// Where the documents that are kept go: records to a file in their own format, or files to a new
/// folder. It is made first, so that a bad output is found before any work is done.
pub struct Remainder(Target);

enum Target {
    Records(Box<Destination>),
    Files { input: Input, folder: PathBuf, names: Vec<PathBuf> },
}

impl Remainder {
    /// `per` is as it will be [given](super::Documents::per) when the documents are read.
    pub fn create(
        input: &Input,
        per: Option<Per>,
        output: &Path,
        protected: &[&Path],
        runtime: &Runtime,
    ) -> Result<Self> {
        if takes_whole_files(input, per) {
            let folder = new_folder(input, output)?;
            let names = input.relative_paths()?;
            return Ok(Self(Target::Files { input: input.replayable(runtime)?, folder, names }));
        }
        let mut records =
            Destination::create(input, &[output], protected, OutputOptions::default())?;
        records.make_replayable(runtime)?;
        Ok(Self(Target::Records(Box::new(records))))
    }

    /// What the documents must be read from, since a pipe has been copied to be read twice.
    pub fn input(&self) -> &Input {
        match &self.0 {
            Target::Records(records) => records.input(),
            Target::Files { input, .. } => input,
        }
    }

    /// Whether it writes to standard output.
    pub fn is_stdout(&self) -> bool {
        matches!(&self.0, Target::Records(records) if records.files().any(Output::is_stdout))
    }

    /// Writes every row but those that [`Join::duplicates`](super::Join::duplicates) found.
    pub fn write(self, duplicates: &[Pair], runtime: &Runtime) -> Result<()> {
        let is_kept = |row| duplicates.binary_search_by_key(&row, |pair| pair.right).is_err();
        let (input, folder, names) = match self.0 {
            Target::Files { input, folder, names } => (input, folder, names),
            Target::Records(records) => {
                return records.copy(|row| is_kept(row as usize).then_some(0), runtime).map(drop);
            }
        };
        let failed = Error::io("write", &folder);
        let unfinished = StandIn::beside(&folder).map_err(&failed)?;
        fs::create_dir(unfinished.path()).map_err(&failed)?;
        runtime.start(
            "Writing",
            Some((names.len() - duplicates.len()) as u64),
            Unit::Items("files"),
        );
        let kept = input.sources().iter().zip(names).enumerate().filter(|(row, _)| is_kept(*row));
        runtime.unordered(Vec::from_iter(kept), |(): &mut (), (_, (source, name))| {
            let copy = unfinished.path().join(name);
            fs::create_dir_all(copy.parent().unwrap_or(&copy)).map_err(&failed)?;
            fs::copy(source.name(), copy).map_err(Error::io("copy", source.name()))?;
            source.check_unchanged().map(|()| runtime.advance(1))
        })?;
        // Only an empty folder can be removed, and Windows renames onto none.
        let _ = fs::remove_dir(&folder);
        fs::rename(unfinished.path(), &folder).map_err(&failed)
    }
}

/// The full path of a folder that is empty or not yet there, and outside the input.
fn new_folder(input: &Input, output: &Path) -> Result<PathBuf> {
    let refused =
        |reason: &str| Err(Error::option("output", format!("{} {reason}", output.display())));
    if input.sources().iter().any(|source| input.options().format_of(source) != Format::Text) {
        return refused("cannot take both whole files and records. Give it one kind");
    }
    if output == "-" || output.is_file() || Format::named_by(output).is_some() {
        return refused(
            "must be a folder, since each file is a document. For lines, pass --per line",
        );
    }
    if output.read_dir().is_ok_and(|mut files| files.next().is_some()) {
        return refused("holds files already. Choose a new folder");
    }
    let full =
        std::path::absolute(output).and_then(|full| match (full.parent(), full.file_name()) {
            (Some(parent), Some(name)) if !full.exists() => Ok(parent.canonicalize()?.join(name)),
            _ => full.canonicalize(),
        });
    let full = full.map_err(Error::io("write", output))?;
    if input.folders().iter().flat_map(|f| f.canonicalize()).any(|folder| full.starts_with(folder))
    {
        return refused("is within the input. Choose another folder");
    }
    Ok(full)
}
