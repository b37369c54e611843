//! The outputs of one run, which are checked against each other and put in place together.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::draft::Finished;
use super::output::refuse_input;
use super::{Output, StandIn};
use crate::{Error, Result};

/// The files that a run reads and writes. None that it writes may be another of either kind.
///
/// An [`Output`] that is made here waits, when it is finished, for [`commit`](Self::commit). So a
/// run that fails at any point leaves every file as it was. Clones share one set.
///
/// ```
/// use tallygram::store::Outputs;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let (kept, rejected) = (folder.path().join("kept"), folder.path().join("rejected"));
/// let outputs = Outputs::reading(["corpus.txt"]);
/// for path in [&kept, &rejected] {
///     outputs.create(path)?.finish()?;
/// }
/// assert!(outputs.create(&kept).is_err() && !kept.exists());
/// outputs.commit()?;
/// assert!(kept.exists() && rejected.exists());
/// # Ok::<(), tallygram::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Outputs(Arc<Mutex<Files>>);

#[derive(Default)]
struct Files {
    read: Vec<PathBuf>,
    /// Standard output is `-` here, whatever it was called.
    written: Vec<PathBuf>,
    finished: Vec<Finished>,
}

impl Outputs {
    /// For a run that reads these files.
    pub fn reading(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let read = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self(Arc::new(Mutex::new(Files { read, ..Files::default() })))
    }

    /// Adds files that the run reads, before or after its outputs are made.
    pub fn protect(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<&Self> {
        let Files { read, written, .. } = &mut *self.0.lock().unwrap();
        let known = read.len();
        read.extend(inputs.into_iter().map(|path| path.as_ref().to_owned()));
        written.iter().try_for_each(|path| refuse_input(path, &read[known..])).map(|()| self)
    }

    /// Opens a file, or standard output for `-`.
    pub fn create(&self, path: impl AsRef<Path>) -> Result<Output> {
        let path = path.as_ref();
        refuse_input(path, &self.0.lock().unwrap().read)?;
        let output = Output::create(path, [])?;
        if output.is_stdout() {
            self.claim("-".as_ref())?;
        } else if output.file_path().is_some() {
            self.claim(path)?;
        }
        Ok(output.within(self.clone()))
    }

    /// Whether one of them is standard output.
    pub fn has_stdout(&self) -> bool {
        self.0.lock().unwrap().written.iter().any(|path| path == "-")
    }

    pub(super) fn has_files(&self) -> bool {
        self.0.lock().unwrap().written.iter().any(|path| path != "-")
    }

    /// Puts every finished output in place. If one cannot be, those before it are taken back.
    pub fn commit(&self) -> Result<()> {
        let finished = std::mem::take(&mut self.0.lock().unwrap().finished);
        Finished::publish_all(finished)
    }

    /// The files that the run reads.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        self.0.lock().unwrap().read.clone()
    }

    /// Reserves a file or a folder, which no other output may be, hold or lie in.
    pub(crate) fn claim(&self, path: &Path) -> Result<()> {
        let written = &mut self.0.lock().unwrap().written;
        let Some(other) = written.iter().find(|other| overlap(other, path)) else {
            written.push(path.to_owned());
            return Ok(());
        };
        let reason = match (path.display(), other.display()) {
            _ if path == "-" => "standard output is named twice. Give one output a file".to_owned(),
            (name, _) if resolved(path) == resolved(other) => format!("{name} is named twice"),
            (name, other) => format!("{name} overlaps the output {other}. Choose another"),
        };
        Err(Error::option("output", reason))
    }

    /// Takes a folder that has been filled under a hidden name, to be `path`, which must be empty.
    pub(crate) fn add_folder(&self, filled: StandIn, path: &Path) {
        self.add(Finished::folder(filled, path));
    }

    pub(super) fn add(&self, finished: Finished) {
        self.0.lock().unwrap().finished.push(finished);
    }
}

/// Whether either is the other, or lies in it.
pub(crate) fn overlap(one: &Path, other: &Path) -> bool {
    if one == "-" || other == "-" {
        return one == other;
    }
    let (one, other) = (resolved(one), resolved(other));
    one.starts_with(&other) || other.starts_with(&one)
}

/// The path without links, as far as it exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    // A link may lead to a file that does not exist yet.
    let linked = path.read_link().map(|link| path.with_file_name("").join(link));
    let path = linked.as_deref().unwrap_or(path);
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(real).map_or_else(|| path.clone(), |real| real.components().collect())
}
