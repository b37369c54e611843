//! Where records go. Everything that can be wrong with that is found before any work is done.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::layout::{Layout, renamed};
use super::remote::Role;
use super::writer::Writer;
use crate::input::{Compression, Format, Input};
use crate::store::{Output, Outputs, overlap, resolved};
use crate::{Error, Result, Runtime};

/// How records are written.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct OutputOptions {
    /// Goes before the name of each added field.
    pub prefix: String,
    /// Whether the added fields are the point. An output whose name says no other format then
    /// gets them alone, between tabs, and so does the shard of a text file.
    pub answers: bool,
    /// Whether such an output gets JSON Lines instead, in which records keep their own fields.
    pub json: bool,
}

/// An input, and the outputs that its records will be written to.
pub struct Destination {
    pub(super) input: Input,
    /// For each output, its path if it is a folder. The others are the `files`, in order.
    pub(super) folders: Vec<Option<PathBuf>>,
    pub(super) files: Vec<Writer>,
    /// One for each file of the input, if any output is a folder.
    pub(super) shards: Vec<Shard>,
    pub(super) options: OutputOptions,
    /// How many records each file of the input has, if that is known.
    pub(super) record_counts: Option<Vec<u64>>,
    /// The columns that are read in place of a text, if there are any.
    pub(crate) columns: Vec<String>,
    /// The set of its outputs, unless the caller puts them in place.
    pub(super) own_outputs: Option<Outputs>,
    pub(super) role: Role,
}

pub(super) struct Shard {
    pub(super) name: PathBuf,
    pub(super) layout: Layout,
    pub(super) compression: Compression,
    /// Compressed JSON Lines has no empty form that Polars and DuckDB both read.
    pub(super) is_dropped_if_empty: bool,
}

impl Destination {
    /// Opens the outputs, none of which may be in the input or among the `protected` files.
    ///
    /// An output is a folder if it is one already or ends in a slash, or if the input has a folder
    /// and the output's name has no extension that we know. `-` is standard output.
    pub fn create(
        input: &Input,
        outputs: &[impl AsRef<Path>],
        protected: &[&Path],
        options: OutputOptions,
    ) -> Result<Self> {
        let own = Outputs::reading(protected);
        Ok(Self { own_outputs: Some(own.clone()), ..Self::among(input, outputs, &own, options)? })
    }

    /// As [`create`](Self::create), in a run with other outputs. Single files then appear when the
    /// caller commits them all. Shards appear one by one in any case.
    pub fn among(
        input: &Input,
        paths: &[impl AsRef<Path>],
        outputs: &Outputs,
        options: OutputOptions,
    ) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::option("output", "give at least one"));
        }
        outputs.protect(input.paths())?;
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for path in paths.iter().map(AsRef::as_ref) {
            // As a path, `s3://bucket/` would be a new folder `s3:` on this machine.
            if path.to_string_lossy().contains("://") {
                return Err(refused(path, "is a URL. Give a path"));
            }
            let is_folder = is_folder(path, input);
            folders.push(is_folder.then(|| path.to_owned()));
            if !is_folder {
                let layout = Layout::of_file(path, input, &options)?;
                files.push(Writer::new(outputs.create(path)?, layout, Compression::of_path(path)));
            } else if let Some(folder) = input.folders().iter().find(|it| overlap(it, path)) {
                let reason = format!("overlaps the input {}. Choose another", folder.display());
                return Err(refused(path, &reason));
            } else {
                outputs.claim(path)?;
            }
        }
        let mut destination = Self {
            input: input.clone(),
            folders,
            files,
            shards: Vec::new(),
            options,
            record_counts: None,
            columns: Vec::new(),
            own_outputs: None,
            role: Role::Alone,
        };
        if destination.folder().is_some() {
            destination.shards =
                destination.plan_shards(input.relative_paths()?, &outputs.inputs())?;
        }
        Ok(destination)
    }

    /// `read` has the files that no shard may replace.
    pub(super) fn plan_shards(&self, names: Vec<PathBuf>, read: &[PathBuf]) -> Result<Vec<Shard>> {
        let (options, mut taken) = (self.input.options(), HashSet::new());
        // Resolving paths is slow, and a shard that is not there yet is no input.
        let read =
            LazyCell::new(|| HashSet::<_>::from_iter(read.iter().map(|path| resolved(path))));
        let is_read = |path: &PathBuf| path.exists() && read.contains(&resolved(path));
        let shards = self.input.sources().iter().zip(names).map(|(source, name)| {
            let (format, compression) = (options.format_of(source), options.compression_of(source));
            let (layout, mut name) = Layout::of_shard(&name, format, &self.options);
            // Its records become lines, which other programs do not expect under an array's name.
            let as_lines = renamed(&name, "jsonl");
            if as_lines != name && self.input.is_array(source) {
                name = as_lines;
            }
            if let Some(path) = self.shard_paths(&name).find(is_read) {
                return Err(refused(&path, "is also an input. Choose another folder"));
            }
            if !taken.insert(name.clone()) {
                return Err(refused(&name, "would be the shard of two inputs. Leave one out"));
            }
            let is_json = layout == Layout::Json || format == Format::JsonLines;
            let is_dropped_if_empty = is_json && compression != Compression::None;
            Ok(Shard { name, layout, compression, is_dropped_if_empty })
        });
        shards.collect()
    }

    /// The file of that name in each output that is a folder.
    pub(super) fn shard_paths(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        self.folders().map(move |folder| folder.join(name))
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().filter_map(Option::as_deref)
    }

    /// The first output that is a folder. It holds what a killed run needs to resume.
    pub fn folder(&self) -> Option<&Path> {
        self.folders().next()
    }

    /// The outputs that are single files.
    pub fn files(&self) -> impl Iterator<Item = &Output> {
        self.files.iter().map(|writer| &writer.output)
    }

    /// What will be read.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Lets its input be read any number of times, for a job that reads it first.
    pub(crate) fn make_replayable(&mut self, runtime: &Runtime) -> Result<()> {
        self.input = self.input.replayable(runtime)?;
        Ok(())
    }
}

fn is_folder(path: &Path, input: &Input) -> bool {
    let names_file =
        Format::named_by(path).is_some() || Compression::of_path(path) != Compression::None;
    match path.metadata() {
        _ if path == "-" => false,
        Ok(existing) => existing.is_dir(),
        Err(_) => {
            path.to_string_lossy().ends_with(std::path::is_separator)
                || (!input.folders().is_empty() && !names_file)
        }
    }
}

fn refused(output: &Path, reason: &str) -> Error {
    Error::option("output", format!("{} {reason}", output.display()))
}
