//! Writes an input without its duplicates.

use std::fs;
use std::path::{Path, PathBuf};

use super::source::takes_whole_files;
use super::{Pair, Per, Records};
use crate::input::{Format, Input};
use crate::records::{Destination, OutputOptions};
use crate::store::{Outputs, StandIn, overlap, resolved};
use crate::{Error, Message, Result, Runtime, Setting, Unit, message};

/// Where the documents that are kept go: records to a file in their own format, or files to a new
/// folder. It is made first, so that a bad output is found before any work is done.
pub struct KeptOutput {
    input: Input,
    target: Target,
}

enum Target {
    Records(Box<Destination>),
    Files { folder: PathBuf, names: Vec<PathBuf>, outputs: Outputs },
}

impl KeptOutput {
    /// `per` is as it will be [given](super::Documents::per) when the documents are read.
    pub fn create(
        input: &Input,
        per: Option<Per>,
        output: &Path,
        outputs: &Outputs,
        runtime: &Runtime,
    ) -> Result<Self> {
        if takes_whole_files(input, per) {
            check_new_folder(input, output)?;
            outputs.claim(output)?;
            let (folder, names) = (resolved(output), input.relative_paths()?);
            let target = Target::Files { folder, names, outputs: outputs.clone() };
            return Ok(Self { input: input.replayable(runtime)?, target });
        }
        let mut records = Destination::among(input, &[output], outputs, OutputOptions::default())?;
        records.make_replayable(runtime)?;
        Ok(Self { input: records.input().clone(), target: Target::Records(Box::new(records)) })
    }

    /// What the documents must be read from, since a pipe has been copied to be read twice.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Writes every row but those that [`Duplicates::find`](super::Duplicates::find) gave. They appear
    /// when the outputs are committed.
    pub fn write(self, records: &Records, duplicates: &[Pair], runtime: &Runtime) -> Result<()> {
        let is_kept = |row| duplicates.binary_search_by_key(&row, |pair| pair.right).is_err();
        let (folder, names, outputs) = match self.target {
            Target::Files { folder, names, outputs } => (folder, names, outputs),
            Target::Records(destination) => {
                let counted = destination.with_record_counts(records.rows_by_file());
                return counted.copy(|row| is_kept(row as usize).then_some(0), runtime).map(drop);
            }
        };
        let failed = Error::io("write", &folder);
        let unfinished = StandIn::beside(&folder).map_err(&failed)?;
        fs::create_dir(unfinished.path()).map_err(&failed)?;
        let files = names.len() - duplicates.len();
        runtime.start("Writing", Some(files as u64), Unit::Items("files"));
        let kept =
            self.input.sources().iter().zip(names).enumerate().filter(|(row, _)| is_kept(*row));
        runtime.unordered(Vec::from_iter(kept), |(): &mut (), (_, (source, name))| {
            let copy = unfinished.path().join(name);
            fs::create_dir_all(copy.parent().unwrap_or(&copy)).map_err(&failed)?;
            fs::copy(source.name(), copy).map_err(Error::io("copy", source.name()))?;
            source.check_unchanged().map(|()| runtime.advance(1))
        })?;
        outputs.add_folder(unfinished, &folder);
        Ok(())
    }
}

/// It must be empty or not yet there, and outside the input.
fn check_new_folder(input: &Input, output: &Path) -> Result<()> {
    let refused = |reason: Message| {
        Err(Error::option("output", message!("{} ", output.display()).followed_by(&reason)))
    };
    if input.sources().iter().any(|source| input.options().format_of(source) != Format::Text) {
        return refused("cannot take both whole files and records. Give it one kind".into());
    }
    if output == "-" || output.is_file() || Format::named_by(output).is_some() {
        return refused(message!(
            "must be a folder, since each file is a document. For lines, pass {}",
            Setting::to("per", "line")
        ));
    }
    if output.read_dir().is_ok_and(|mut files| files.next().is_some()) {
        return refused("holds files already. Choose a new folder".into());
    }
    if input.folders().iter().any(|folder| overlap(folder, output)) {
        return refused("is within the input. Choose another folder".into());
    }
    Ok(())
}
