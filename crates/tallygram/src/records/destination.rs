//! Where records go. Everything that can be wrong with that is found before any work is done.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::remote::Role;
use super::writer::Writer;
use crate::input::{Compression, Format, Input};
use crate::store::Output;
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
    /// The other files that the job reads.
    pub(super) protected: Vec<PathBuf>,
    pub(super) role: Role,
}

pub(super) struct Shard {
    pub(super) name: PathBuf,
    pub(super) layout: Layout,
    pub(super) compression: Compression,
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
        let outputs = Vec::from_iter(outputs.iter().map(AsRef::as_ref));
        if outputs.is_empty() {
            return Err(Error::option("output", "give at least one"));
        }
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for (index, &path) in outputs.iter().enumerate() {
            // As a path, `s3://bucket/` would be a new folder `s3:` on this machine.
            if path.to_string_lossy().contains("://") {
                return Err(Error::option(
                    "output",
                    format!("{} is a URL. Give a path", path.display()),
                ));
            }
            let is_folder = is_folder(path, input);
            folders.push(is_folder.then(|| path.to_owned()));
            if is_folder {
                let overlaps = |folder: &&PathBuf| overlap(folder, path);
                if let Some(folder) = input.folders().iter().find(overlaps) {
                    return Err(clash(path, folder, "the input"));
                }
            } else {
                let layout = Layout::of_file(path, input, &options)?;
                let output = Output::create(path, input.paths().chain(protected.iter().copied()))?;
                files.push(Writer::new(output, layout, Compression::of_path(path)));
            }
            let is_device = path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
            if let Some(other) =
                outputs[..index].iter().find(|other| !is_device && overlap(other, path))
            {
                return Err(clash(path, other, "the output"));
            }
        }
        let protected = protected.iter().map(PathBuf::from).collect();
        let mut destination = Self {
            input: input.clone(),
            folders,
            files,
            shards: Vec::new(),
            options,
            protected,
            role: Role::Alone,
        };
        if destination.folder().is_some() {
            destination.shards = destination.plan_shards(input.relative_paths()?)?;
        }
        Ok(destination)
    }

    pub(super) fn plan_shards(&self, names: Vec<PathBuf>) -> Result<Vec<Shard>> {
        let options = self.input.options();
        let read = self.input.paths().chain(self.protected.iter().map(|path| &**path));
        let (read, mut taken) = (HashSet::<_>::from_iter(read.map(resolved)), HashSet::new());
        let shards = self.input.sources().iter().zip(names).map(|(source, name)| {
            let (layout, name) = Layout::of_shard(&name, options.format_of(source), &self.options);
            let refused = |path: &Path, reason| {
                Error::option("output", format!("{} {reason}", path.display()))
            };
            if let Some(path) = self.shard_paths(&name).find(|path| read.contains(&resolved(path)))
            {
                return Err(refused(&path, "is also an input. Choose another folder"));
            }
            if !taken.insert(name.clone()) {
                return Err(refused(&name, "would be the shard of two inputs. Leave one out"));
            }
            Ok(Shard { name, layout, compression: options.compression_of(source) })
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

    /// The input as it is worked on: file by file if there are shards, and else whole.
    pub(crate) fn parts(&self) -> Vec<Input> {
        if self.folder().is_some() {
            self.input.parts().collect()
        } else {
            vec![self.input.clone()]
        }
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

fn overlap(one: &Path, other: &Path) -> bool {
    if one == "-" || other == "-" {
        return one == other;
    }
    let (one, other) = (resolved(one), resolved(other));
    one.starts_with(&other) || other.starts_with(&one)
}

/// The path without links, as far as it exists.
#[doc(hidden)]
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(real).map_or_else(|| path.clone(), |real| real.components().collect())
}

fn clash(output: &Path, other: &Path, role: &str) -> Error {
    let (output, other) = (output.display(), other.display());
    Error::option("output", format!("{output} overlaps {role} {other}. Choose another"))
}
